//! What a change of status leaves on a task: its log entry, and the end of its blockers.

use anyhow::Result;

use crate::engine::Writer;
use crate::model::entry::{Body, state};
use crate::model::task::Task;
use crate::model::values::LogType;
use crate::work::tasks::entries;

/// Logs a change of status, in the words that scripts know from the Go td.
pub fn log(w: &Writer, task: &Task, name: &str, words: &str, reason: Option<&str>) -> Result<()> {
    let text = reason.map_or_else(|| words.into(), |reason| format!("{words}: {reason}"));
    let category = if name == "block" && reason.is_some() { LogType::Blocker } else { LogType::Progress };
    let branch = if name == "start" { w.app.head().branch.as_str() } else { "" };
    entries::log(w, task, Body::log(category, &text).with("transition", name).with("branch", branch))
        .map(drop)
}

/// Resolves every open blocker of a task, and says how many there were.
pub fn resolve_blockers(w: &Writer, task: &Task, text: &str) -> Result<usize> {
    if task.blockers == 0 {
        return Ok(0);
    }
    let story = w.story(task.id)?;
    story
        .open_blockers()
        .try_fold(0, |count, blocker| w.mark(blocker, state::RESOLVED, text).map(|()| count + 1))
}
