//! Naming a commit's task in its message, for git's commit-msg hook.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::engine::{App, Reader};
use crate::model::task::Task;
use crate::work::sessions::focus;

/// A merge gets none, and a message that has the trailer keeps its own.
pub fn add(caller: &App, message: &Path) -> Result<()> {
    let app = caller.for_git()?;
    let Some(repo) = app.worktree().filter(|repo| repo.operation().is_none()) else {
        return Ok(());
    };
    if app.store()?.is_none() {
        return Ok(());
    }
    let Some(task) = app.read(task_here)? else {
        return Ok(());
    };
    if !repo.says_anything(fs::read(message)?)? {
        return Ok(());
    }
    repo.add_trailer(message, &format!("Task: {}", task.name))
}

/// The one task that this worktree's commits count for; of several, the caller's current one.
fn task_here(r: &Reader) -> Result<Option<Task>> {
    let mut tasks = r.store.tasks(r.store.tracks_in(&r.app.worktree_key())?)?;
    tasks.retain(|task| !task.is_loose());
    if tasks.len() > 1 {
        let current = focus::hand(r)?.current.map(|task| task.id);
        tasks.retain(|task| Some(task.id) == current);
    }
    Ok(tasks.pop())
}
