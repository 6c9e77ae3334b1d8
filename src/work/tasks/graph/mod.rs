//! What waits for what, across the store.

mod diagram;
mod order;
mod outline;

use std::collections::HashSet;

use anyhow::Result;

use crate::engine::Reader;
use crate::model::task::Task;

pub use diagram::{Diagram, diagram};
pub use order::{Step, working_order};
pub use outline::{outline, scope};

/// The tasks that wait for `task`: those that name it, and then those that wait for them.
pub fn waiters(r: &Reader, task: &Task) -> Result<(Vec<Task>, Vec<Task>)> {
    let (mut found, mut seen) = (vec![task.clone()], HashSet::from([task.id]));
    let (mut next, mut direct) = (0, 1);
    while let Some(needed) = found.get(next) {
        let mut more = r.store.tasks(r.store.dependents(needed.id)?)?;
        more.retain(|waiter| !waiter.is_deleted() && seen.insert(waiter.id));
        more.sort_by_key(|waiter| waiter.created_at);
        found.extend(more);
        if next == 0 {
            direct = found.len();
        }
        next += 1;
    }
    let further = found.split_off(direct);
    Ok((found.split_off(1), further))
}
