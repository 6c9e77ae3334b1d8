//! What a report says of a task and those under it, or of the whole store.
//!
//! Every task is counted from its summary and its moments. Only those that the report shows are read whole.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::citations::{Citations, Cited};
use super::lanes::{Lanes, Timeline};
use super::progress::{self, Progress};
use super::stats;
use crate::engine::Reader;
use crate::meter::Meter;
use crate::model::figures::{Summary, Tally};
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::work::tasks::graph::{self, Diagram};

/// Far more than a page can draw.
const MOST_DEPENDENCIES: usize = 500;

/// The part of a list that a report shows.
pub struct Excerpt<T> {
    pub shown: Vec<T>,
    /// With those that are not shown.
    pub total: usize,
}

pub struct Findings {
    pub progress: Progress,
    pub tally: Tally,
    pub timeline: Timeline,
    pub cited: Cited,
    /// The ends of some dependencies, those of unfinished tasks first.
    pub diagram: Diagram,
    /// With those that the diagram lacks.
    pub dependencies: usize,
}

/// With `since`, what ended or was written earlier is left out. What is still open is not.
pub fn gather(r: &Reader, root: Option<&Task>, since: Option<Time>) -> Result<Findings> {
    let mut tasks = scope(r, root)?;
    let mut tally = Tally::default();
    let mut lanes = Lanes::default();
    let mut citations = Citations::default();
    let meter = Meter::new("Reading tasks", tasks.len() as u64);
    for task in &tasks {
        meter.step();
        let moments = r.store.moments(task.id)?;
        if task.is_counted {
            for happening in stats::happenings(r, task, &moments, since)? {
                tally.add(task.id, &happening);
            }
        }
        lanes.add(r, task, &moments)?;
        citations.add(r, task, &moments)?;
    }
    drop(meter);
    if root.is_none() {
        tasks.sort_unstable_by_key(|task| (task.created_at, task.id));
    }
    let progress = progress::of(r, &tasks, since)?;
    if let Some(since) = since {
        lanes.cut(since);
        citations.cut(since);
        let mentioned: HashSet<TaskId> = lanes.tasks().chain(citations.tasks()).collect();
        tasks.retain(|task| task.lasted_until(since) || mentioned.contains(&task.id));
    }
    let (diagram, dependencies) = diagram(r, &tasks)?;
    Ok(Findings {
        progress,
        tally,
        timeline: lanes.into_timeline(r)?,
        cited: citations.read(r)?,
        diagram,
        dependencies,
    })
}

fn scope(r: &Reader, root: Option<&Task>) -> Result<Vec<Summary>> {
    if root.is_none() {
        return r.store.summaries();
    }
    let tree = graph::scope(r, root)?;
    tree.iter()
        .filter_map(|task| r.store.summary(task.id).transpose())
        .collect()
}

/// What the tasks wait for, and how many such links there are.
fn diagram(r: &Reader, tasks: &[Summary]) -> Result<(Diagram, usize)> {
    let places: HashMap<TaskId, usize> = tasks.iter().map(|task| task.id).zip(0..).collect();
    let mut links = Vec::new();
    for (waiter, needed) in r.store.dependencies()? {
        let Some(&place) = places.get(&waiter) else {
            continue;
        };
        let is_needed_closed = match places.get(&needed) {
            Some(&place) => Some(tasks[place].is_closed()),
            None => r.store.summary(needed)?.map(|task| task.is_closed()),
        };
        if let Some(is_needed_closed) = is_needed_closed {
            links.push((tasks[place].is_closed(), is_needed_closed, place, needed));
        }
    }
    links.sort_unstable();
    let first = links.iter().take(MOST_DEPENDENCIES);
    let mut ends =
        Vec::from_iter(first.flat_map(|&(_, _, place, needed)| [tasks[place].id, needed]));
    ends.sort_by_key(|id| (places.get(id).copied().unwrap_or(usize::MAX), *id));
    ends.dedup();
    let diagram = graph::among(r.store.tasks(ends)?);
    // Tasks outside the report may wait for each other too.
    let total = links.len().max(diagram.needs.len());
    Ok((diagram, total))
}
