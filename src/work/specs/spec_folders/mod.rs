//! Tasks that come from Spec Kit's and Kiro's folders: importing them, and ticking their boxes.

pub mod import;
mod matching;
pub mod ticks;

use anyhow::Result;

use crate::engine::{Reader, Writer};
use crate::model::sourced::{self, Sourced};
use crate::model::task::Task;

/// A task of a folder.
struct Known {
    task: Task,
    source: Sourced,
}

/// Oldest first.
fn known(r: &Reader, folder: &str) -> Result<Vec<Known>> {
    let mut tasks = r.store.tasks(r.store.sourced_from(folder)?)?;
    tasks.sort_by_key(|task| (task.created_at, task.id));
    let with_source = |task: Task| {
        let source = task.item(Task::SOURCED, folder)?;
        Some(Known { task, source })
    };
    Ok(tasks.into_iter().filter_map(with_source).collect())
}

/// Tells this worktree on this branch from all others, whose copies of a file may be older.
fn here(w: &Writer) -> String {
    // By git's name for it, which outlasts a move of the project.
    let worktree = w
        .app
        .repo
        .as_ref()
        .and_then(|repo| repo.git_dir.file_name());
    sourced::digest(&format!(
        "{} {} {}",
        w.replica(),
        worktree.unwrap_or_default().display(),
        w.app.head().branch
    ))
}
