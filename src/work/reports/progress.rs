//! How far the tasks of a report have got.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::report::Excerpt;
use super::stats::Epics;
use crate::engine::Reader;
use crate::model::figures::Summary;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::Status;
use crate::work::code::landed;

const MOST_PRESSING: usize = 100;
const MOST_OF_A_STATUS: usize = 50;
/// What needs a person comes first.
const ORDER: [Status; 5] = [
    Status::Blocked,
    Status::InReview,
    Status::InProgress,
    Status::Open,
    Status::Closed,
];

/// Its lists are of the tasks that count as work.
pub struct Progress {
    /// One for each task that was not given up.
    pub statuses: Vec<Status>,
    /// Those tasks, by status and then by priority.
    pub pressing: Excerpt<Task>,
    pub done: Excerpt<Task>,
    pub in_review: Excerpt<Task>,
    /// Each with its next step.
    pub in_progress: Excerpt<(Task, Option<String>)>,
    /// Those that have no blocker to say why.
    pub blocked: Excerpt<Task>,
    pub given_up: Excerpt<Task>,
    /// Each epic, with the statuses of the work under it.
    pub epics: Vec<(Task, Vec<Status>)>,
    pub not_landed: HashSet<TaskId>,
}

pub fn of(r: &Reader, scope: &[Summary], since: Option<Time>) -> Result<Progress> {
    let is_current = |task: &&Summary| since.is_none_or(|since| task.lasted_until(since));
    let (mut given_up, mut work): (Vec<_>, Vec<_>) = scope
        .iter()
        .filter(|task| task.is_counted)
        .partition(|task| task.is_given_up());
    let epics = epics(r, scope.iter().filter(is_current), &work)?;
    work.retain(is_current);
    given_up.retain(is_current);
    let with_status = |status| {
        work.iter()
            .copied()
            .filter(move |task| task.status == status)
    };
    let listed = |status| excerpt(r, with_status(status), MOST_OF_A_STATUS);
    let unexplained = with_status(Status::Blocked).filter(|task| !task.has_blocker);
    let mut pressing = work.clone();
    pressing.sort_by_cached_key(|task| {
        let rank = ORDER.iter().position(|status| *status == task.status);
        (rank, task.priority, Reverse(task.updated_at))
    });
    Ok(Progress {
        statuses: work.iter().map(|task| task.status).collect(),
        pressing: excerpt(r, pressing.into_iter(), MOST_PRESSING)?,
        done: listed(Status::Closed)?,
        in_review: listed(Status::InReview)?,
        in_progress: with_next_steps(r, listed(Status::InProgress)?)?,
        blocked: excerpt(r, unexplained, MOST_OF_A_STATUS)?,
        given_up: excerpt(r, given_up.into_iter(), MOST_OF_A_STATUS)?,
        epics,
        not_landed: landed::closed_and_not_landed(r)?.into_iter().collect(),
    })
}

fn excerpt<'a>(
    r: &Reader,
    tasks: impl Iterator<Item = &'a Summary>,
    most: usize,
) -> Result<Excerpt<Task>> {
    let ids: Vec<TaskId> = tasks.map(|task| task.id).collect();
    Ok(Excerpt {
        total: ids.len(),
        shown: r.store.tasks(ids.into_iter().take(most))?,
    })
}

fn with_next_steps(r: &Reader, tasks: Excerpt<Task>) -> Result<Excerpt<(Task, Option<String>)>> {
    let mut shown = Vec::new();
    for task in tasks.shown {
        let step = r.story(task.id)?.next_step();
        shown.push((task, step));
    }
    Ok(Excerpt {
        shown,
        total: tasks.total,
    })
}

/// Those of `candidates` that are the nearest epic above some `work`.
fn epics<'a>(
    r: &Reader,
    candidates: impl Iterator<Item = &'a Summary>,
    work: &[&Summary],
) -> Result<Vec<(Task, Vec<Status>)>> {
    let mut under: HashMap<TaskId, Vec<Status>> = HashMap::new();
    let mut epics = Epics::default();
    for task in work {
        if let Some(epic) = epics.above(r, task)? {
            under.entry(epic).or_default().push(task.status);
        }
    }
    candidates
        .filter_map(|epic| under.remove_entry(&epic.id))
        .map(|(epic, statuses)| Ok((r.load(epic)?, statuses)))
        .collect()
}
