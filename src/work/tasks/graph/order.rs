//! The order of work that frees the most.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::reach;
use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::Priority;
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
/// free, the one that the most wait for comes first. Any that are held up by a cycle, which a sync
/// can bring, come last.
pub fn working_order(r: &Reader) -> Result<Vec<Step>> {
    let mut graph = Graph::load(r)?;
    let order = graph.order();
    let ready: HashSet<_> = listing::ready(r, &Expr::all([]), None)?
        .ids
        .into_iter()
        .collect();
    let mut steps = Vec::new();
    for Rank {
        unblocks: Reverse(unblocks),
        id,
        ..
    } in order
    {
        if let Some(task) = graph.tasks.remove(&id) {
            steps.push(Step {
                task,
                unblocks,
                ready: ready.contains(&id),
            });
        }
    }
    Ok(steps)
}

/// Of two tasks that are free, the lesser is worked first. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    unblocks: Reverse<usize>,
    priority: Priority,
    created_at: Time,
    id: TaskId,
}

/// The dependencies among unfinished tasks.
#[derive(Default)]
struct Graph {
    tasks: HashMap<TaskId, Task>,
    /// For each task, those that name it as a dependency.
    waiters: HashMap<TaskId, Vec<TaskId>>,
    /// For each task that waits, how many tasks it waits for.
    needs: HashMap<TaskId, usize>,
}

impl Graph {
    fn load(r: &Reader) -> Result<Graph> {
        let mut graph = Graph::default();
        for waiter in r.store.tasks(r.store.waiting_ids()?)? {
            for needed in r
                .store
                .tasks(waiter.dependencies())?
                .into_iter()
                .filter(Task::is_unfinished)
            {
                graph.waiters.entry(needed.id).or_default().push(waiter.id);
                *graph.needs.entry(waiter.id).or_default() += 1;
                graph.tasks.insert(needed.id, needed);
                graph
                    .tasks
                    .entry(waiter.id)
                    .or_insert_with(|| waiter.clone());
            }
        }
        Ok(graph)
    }

    fn waiters_of(&self, id: TaskId) -> impl Iterator<Item = TaskId> {
        self.waiters.get(&id).into_iter().flatten().copied()
    }

    fn ranks(&self) -> HashMap<TaskId, Rank> {
        let tasks: Vec<_> = self.tasks.values().collect();
        let places: HashMap<_, _> = tasks.iter().map(|task| task.id).zip(0..).collect();
        let waiters = |task: &&Task| {
            self.waiters_of(task.id)
                .map(|waiter| places[&waiter])
                .collect()
        };
        let counts = reach::counts(&Vec::from_iter(tasks.iter().map(waiters)));
        let rank = |(task, unblocks): (&Task, usize)| Rank {
            unblocks: Reverse(unblocks),
            priority: task.priority(),
            created_at: task.created_at,
            id: task.id,
        };
        tasks
            .into_iter()
            .zip(counts)
            .map(rank)
            .map(|rank| (rank.id, rank))
            .collect()
    }

    /// A topological sort that always takes the free task of the least rank.
    fn order(&self) -> Vec<Rank> {
        let ranks = self.ranks();
        let mut unmet = self.needs.clone();
        let mut free: BTreeSet<_> = ranks
            .values()
            .filter(|rank| !unmet.contains_key(&rank.id))
            .copied()
            .collect();
        let mut order = Vec::new();
        while let Some(next) = free.pop_first() {
            order.push(next);
            for waiter in self.waiters_of(next.id) {
                let count = unmet.get_mut(&waiter).expect("each dependency was counted");
                *count -= 1;
                if *count == 0 {
                    free.insert(ranks[&waiter]);
                }
            }
        }
        let held_up: BTreeSet<_> = unmet
            .iter()
            .filter(|(_, count)| **count > 0)
            .map(|(id, _)| ranks[id])
            .collect();
        order.extend(held_up);
        order
    }
}
