//! What waits for what, across the store.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use uuid::Uuid;

use super::Reader;
use crate::model::task::Task;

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

/// A task that is part of some dependency, and how many unfinished tasks wait for it, directly or not.
pub struct Step {
    pub task: Task,
    pub unblocks: usize,
}

/// The unfinished tasks that are part of a dependency, in an order that can be worked: of those that are
/// free, the one that the most wait for comes first. Any that a merged cycle holds up come last.
pub fn working_order(r: &Reader) -> Result<Vec<Step>> {
    let mut tasks: HashMap<Uuid, Task> = HashMap::new();
    let mut waiters: HashMap<Uuid, Vec<Uuid>> = HashMap::new();
    let mut unmet: HashMap<Uuid, usize> = HashMap::new();
    for waiter in r.store.tasks(r.store.waiting_ids()?)? {
        for needed in r.store.tasks(waiter.references("depends"))?.into_iter().filter(Task::is_unfinished) {
            waiters.entry(needed.id).or_default().push(waiter.id);
            *unmet.entry(waiter.id).or_default() += 1;
            tasks.insert(needed.id, needed);
            tasks.entry(waiter.id).or_insert_with(|| waiter.clone());
        }
    }
    let after = |id: &Uuid| waiters.get(id).into_iter().flatten().copied();
    let reach = |start: Uuid| {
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
    Ok(order
        .into_iter()
        .filter_map(|(Reverse(unblocks), .., id)| Some(Step { task: tasks.remove(&id)?, unblocks }))
        .collect())
}

/// A task and those under it, each after its parent, with its depth. `hidden` counts what `depth` cut off.
pub struct Outline {
    pub tasks: Vec<(usize, Task)>,
    pub hidden: usize,
}

pub fn outline(r: &Reader, root: &Task, depth: Option<usize>) -> Result<Outline> {
    let mut outline = Outline { tasks: Vec::new(), hidden: 0 };
    let mut pending = vec![(0, root.clone())];
    while let Some((level, task)) = pending.pop() {
        let children = r.store.children(task.id)?.into_iter().filter(|child| child.id != root.id);
        pending.extend(children.rev().map(|child| (level + 1, child)));
        match depth {
            Some(depth) if level > depth => outline.hidden += 1,
            _ => outline.tasks.push((level, task)),
        }
    }
    Ok(outline)
}

/// Tasks and the links between them. A link is a pair of places in `tasks`.
pub struct Diagram {
    pub tasks: Vec<Task>,
    /// From a parent to its child.
    pub parts: Vec<(usize, usize)>,
    /// From a task to one that waits for it.
    pub needs: Vec<(usize, usize)>,
}

/// A task and those under it, or with no root every task.
pub fn scope(r: &Reader, root: Option<&Task>) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    match root {
        Some(root) => tasks.extend(outline(r, root, None)?.tasks.into_iter().map(|(_, task)| task)),
        None => r.store.each_task(false, |task| {
            tasks.push(task);
            Ok(())
        })?,
    }
    Ok(tasks)
}

/// The tasks, followed by any others that they depend on.
pub fn diagram(r: &Reader, mut tasks: Vec<Task>) -> Result<Diagram> {
    let mut seen: HashSet<Uuid> = tasks.iter().map(|task| task.id).collect();
    let needed = tasks.iter().flat_map(|task| task.references("depends"));
    let outside = r.store.tasks(needed.filter(|id| seen.insert(*id)))?;
    tasks.extend(outside.into_iter().filter(|task| !task.is_deleted()));
    let places: HashMap<Uuid, usize> = tasks.iter().enumerate().map(|(at, task)| (task.id, at)).collect();
    let (mut parts, mut needs) = (Vec::new(), Vec::new());
    for (place, task) in tasks.iter().enumerate() {
        let link = |from: Uuid| Some((*places.get(&from)?, place));
        parts.extend(task.parent().and_then(link));
        needs.extend(task.references("depends").into_iter().filter_map(link));
    }
    Ok(Diagram { tasks, parts, needs })
}
