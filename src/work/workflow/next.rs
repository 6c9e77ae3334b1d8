//! Which of the ready tasks to take first.

use anyhow::Result;

use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::query::Expr;
use crate::work::code::dependencies;
use crate::work::tasks::listing;

/// So many of the most urgent are considered.
const CONSIDERED: usize = 20;

/// The most urgent that can be done here and now, or else the most urgent of all. `lost` ones are passed over.
pub fn pick(r: &Reader, filter: &Expr, lost: &[TaskId]) -> Result<Option<Task>> {
    let first = |count| {
        let mut ids = listing::first_ready(r, filter, lost.len() + count)?;
        ids.retain(|id| !lost.contains(id));
        Ok::<_, anyhow::Error>(ids)
    };
    let Some(most_urgent) = r.store.tasks(first(1)?.first().copied())?.pop() else {
        return Ok(None);
    };
    if can_be_done_here(r, &most_urgent)? {
        return Ok(Some(most_urgent));
    }
    for task in r.store.tasks(first(CONSIDERED)?.into_iter().skip(1))? {
        if can_be_done_here(r, &task)? {
            return Ok(Some(task));
        }
    }
    Ok(Some(most_urgent))
}

/// Its parts are done, and this worktree has the code that it builds on.
fn can_be_done_here(r: &Reader, task: &Task) -> Result<bool> {
    let awaits_its_parts = task.is_unbegun() && r.store.has_unfinished_children(task.id)?;
    Ok(!awaits_its_parts && dependencies::are_all_here(r, task)?)
}
