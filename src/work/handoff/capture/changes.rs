//! Telling what a conversation with no task has changed from what was dirty before.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::engine::App;
use crate::model::time::Time;

/// Only so many dirty files are compared.
const MOST: usize = 500;

/// Each dirty file, with a stamp that changes when the file does.
pub type Stamps = BTreeMap<String, String>;

pub fn stamps(app: &App) -> Result<Stamps> {
    let Some(repo) = app.worktree() else {
        return Ok(Stamps::new());
    };
    let stamp = |path: &Path| match app.root().join(path).symlink_metadata() {
        // Another repository or worktree, whose files are its own.
        Ok(file) if file.is_dir() => None,
        Ok(file) => Some(format!(
            "{} {:?}",
            file.len(),
            file.modified().ok().map(Time::from)
        )),
        Err(_) => Some("deleted".into()),
    };
    let dirty = repo.dirty()?;
    Ok(dirty
        .iter()
        .filter_map(|file| Some((file.path.to_string_lossy().into(), stamp(&file.path)?)))
        .take(MOST)
        .collect())
}

pub fn since(baseline: &Stamps, now: &Stamps) -> Vec<String> {
    now.iter()
        .filter(|(path, stamp)| baseline.get(*path) != Some(stamp))
        .map(|(path, _)| path.clone())
        .collect()
}
