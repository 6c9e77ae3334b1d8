//! Which files a task or a text is about.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::engine::Reader;
use crate::model::task::Task;

/// Those that it has changed, committed or not, and those that are linked to it.
pub fn of_task(r: &Reader, task: &Task) -> Result<BTreeSet<String>> {
    let mut paths = r.store.dirty_paths(task.id)?;
    let changed = r.store.footprint(task.id)?.paths();
    paths.extend(changed.iter().map(ToString::to_string));
    paths.extend(task.keys(Task::FILES).map(String::from));
    Ok(paths)
}

/// The words of a text that could be a file's path, as `src/net.rs` in "see src/net.rs:12".
pub fn named_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || "/._-".contains(c)));
    words
        .map(|word| word.trim_end_matches('.').trim_start_matches("./"))
        .filter(|word| {
            let ending = word.rsplit_once('.').map(|(_, ending)| ending);
            let has_ending = ending.is_some_and(|ending| ending.starts_with(char::is_alphabetic));
            has_ending && word.len() > 3 && !word.starts_with('/') && !word.contains("..")
        })
}
