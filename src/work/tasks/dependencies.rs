//! Dependencies between tasks.

use std::collections::hash_map::Entry::Vacant;
use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;

use crate::engine::{Reader, Writer};
use crate::model::error::{Reason, not_found, refuse};
use crate::model::ids::TaskId;
use crate::model::task::Task;

/// The tasks that `task` names itself, and then the unfinished ones that it waits for through a parent.
pub fn needs(r: &Reader, task: &Task) -> Result<(Vec<Task>, Vec<Task>)> {
    let mut own = r.store.tasks(task.dependencies())?;
    own.retain(|needed| !needed.is_deleted());
    let mut inherited = r.store.waits_for(task)?;
    inherited.retain(|needed| !own.contains(needed));
    Ok((own, inherited))
}

/// Makes `waiter` wait for `needed`, unless nothing could then be finished. Says whether that is new.
pub fn add(w: &Writer, waiter: &Task, needed: &Task) -> Result<bool> {
    let added = w.set_item(waiter.id, Task::DEPENDS, needed.id, true)?;
    if added {
        refuse_cycle(
            w,
            waiter.id,
            &format!("{} cannot wait for {}", waiter.name, needed.name),
        )?;
    }
    Ok(added)
}

pub fn remove(w: &Writer, waiter: &Task, needed: &Task) -> Result<()> {
    if !w.remove_item(waiter.id, Task::DEPENDS, needed.id)? {
        let message = format!("{} does not depend on {}", waiter.name, needed.name);
        return Err(not_found(
            message,
            format!(
                "see `td dep {}`; the task that waits comes first",
                waiter.name
            ),
        ));
    }
    Ok(())
}

/// Fails, showing the cycle, if `task` or a task under it has come to wait for itself.
pub fn refuse_cycle(r: &Reader, task: TaskId, attempt: &str) -> Result<()> {
    let mut cleared = HashSet::new();
    for start in r.store.subtree(task)? {
        if let Some(cycle) = cycle_through(r, start, &mut cleared)? {
            let names: Vec<_> = cycle.into_iter().map(|id| r.name(id)).collect();
            return Err(refuse(
                Reason::Cycle,
                format!("{attempt}: that makes a cycle, {}", names.join(" -> ")),
                "each waits for the next, itself or through a parent; remove a link with `td dep rm A B`",
            ));
        }
    }
    Ok(())
}

/// The shortest way from `start` back to itself. `cleared` gathers tasks that wait for nothing.
fn cycle_through(
    r: &Reader,
    start: TaskId,
    cleared: &mut HashSet<TaskId>,
) -> Result<Option<Vec<TaskId>>> {
    let mut came_from = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(id) = queue.pop_front() {
        let Some(task) = r.store.task(id)? else {
            continue;
        };
        if cleared.contains(&id) {
            continue;
        }
        // A closed dependency still counts, since it can be reopened.
        let mut needs = task.dependencies();
        needs.extend(r.store.waits_for(&task)?.iter().map(|needed| needed.id));
        if needs.is_empty() {
            cleared.insert(id);
        }
        for needed in needs {
            if needed == start {
                let back = std::iter::successors(Some(id), |id| came_from.get(id).copied());
                let mut cycle: Vec<_> = std::iter::once(start).chain(back).collect();
                cycle.reverse();
                return Ok(Some(cycle));
            }
            if let Vacant(slot) = came_from.entry(needed) {
                slot.insert(id);
                queue.push_back(needed);
            }
        }
    }
    Ok(None)
}
