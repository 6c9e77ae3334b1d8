//! OpenSpec changes: the task trees that are rendered to documents.

use std::collections::BTreeSet;

use anyhow::Result;
use uuid::Uuid;

use super::{Reader, Writer};
use crate::model::task::Task;

/// Where a task stands in a change.
#[derive(Debug, Default)]
pub struct Placement {
    pub change: Option<Uuid>,
    pub capability: Option<Uuid>,
    /// The rendered documents that concern it, from the root of the worktree.
    pub documents: Vec<String>,
}

/// `ancestors` runs from the parent up.
pub fn placement(_: &Reader, task: &Task, ancestors: &[Task]) -> Result<Placement> {
    let line: Vec<&Task> = std::iter::once(task).chain(ancestors).collect();
    let Some(height) = line.iter().position(|task| task.change().is_some()) else {
        return Ok(Placement::default());
    };
    let capability = line[..height].last().filter(|below| below.is_capability_of(line[height]));
    Ok(Placement {
        change: Some(line[height].id),
        capability: capability.map(|task| task.id),
        documents: Vec::new(),
    })
}

/// Runs before each commit, with the subjects that the command wrote to.
pub(super) fn note_touched(_: &Writer, _: &BTreeSet<Uuid>) -> Result<()> {
    Ok(())
}

/// One line for the briefing when a change exists and the git hook does not.
pub fn hook_notice(_: &Reader) -> Result<Option<String>> {
    Ok(None)
}
