//! The order of work that frees the most.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::query::Expr;
use crate::work::tasks::listing;

/// A task that is part of some dependency, and how many unfinished tasks wait for it, directly or not.
pub struct Step {
    pub task: Task,
    pub unblocks: usize,
    /// Whether `td ready` offers it.
    pub ready: bool,
}

/// The unfinished tasks that are part of a dependency, in an order that can be worked: of those that are
/// free, the one that the most wait for comes first. Any that a merged cycle holds up come last.
pub fn working_order(r: &Reader) -> Result<Vec<Step>> {
    let mut tasks: HashMap<TaskId, Task> = HashMap::new();
    let mut waiters: HashMap<TaskId, Vec<TaskId>> = HashMap::new();
    let mut unmet: HashMap<TaskId, usize> = HashMap::new();
    for waiter in r.store.tasks(r.store.waiting_ids()?)? {
        for needed in r.store.tasks(waiter.dependencies())?.into_iter().filter(Task::is_unfinished) {
            waiters.entry(needed.id).or_default().push(waiter.id);
            *unmet.entry(waiter.id).or_default() += 1;
            tasks.insert(needed.id, needed);
            tasks.entry(waiter.id).or_insert_with(|| waiter.clone());
        }
    }
    let after = |id: &TaskId| waiters.get(id).into_iter().flatten().copied();
    let reach = |start: TaskId| {
        let (mut seen, mut pending) = (HashSet::from([start]), vec![start]);
        while let Some(id) = pending.pop() {
            pending.extend(after(&id).filter(|waiter| seen.insert(*waiter)));
        }
        seen.len() - 1
    };
    let rank: HashMap<_, _> = tasks
        .values()
        .map(|task| (task.id, (Reverse(reach(task.id)), task.priority(), task.created_at, task.id)))
        .collect();
    let mut free: BTreeSet<_> = rank.values().filter(|(.., id)| !unmet.contains_key(id)).copied().collect();
    let mut order = Vec::new();
    while let Some(first) = free.pop_first() {
        order.push(first);
        for waiter in after(&first.3) {
            if *unmet.entry(waiter).and_modify(|count| *count -= 1).or_default() == 0 {
                free.insert(rank[&waiter]);
            }
        }
    }
    order.extend(
        unmet.iter().filter(|(_, count)| **count > 0).map(|(id, _)| rank[id]).collect::<BTreeSet<_>>(),
    );
    let ready: HashSet<_> = listing::ready(r, &Expr::all([]), None)?.ids.into_iter().collect();
    Ok(order
        .into_iter()
        .filter_map(|(Reverse(unblocks), .., id)| {
            Some(Step { task: tasks.remove(&id)?, unblocks, ready: ready.contains(&id) })
        })
        .collect())
}
