//! What counts in the figures, and how it adds up.

use std::collections::HashSet;

use super::entry::{
    Anchor, Entry, EntryBody, EntryKind, EntryState, SENT_TO_REVIEW, StartKind, Transition,
};
use super::ids::{SessionId, TaskId};
use super::story::Story;
use super::task::{Task, TaskState};
use super::time::Time;
use super::values::Status;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    /// Any entry: it only makes the task one of those worked on.
    Work,
    /// With the seconds since its first start, if it was ever started.
    Completion(Option<i64>),
    Handoff,
    Interruption,
    BlockedUntil(Time),
    Rejection,
    Deviation,
}

#[derive(Clone, Copy, Debug)]
pub struct Happening {
    pub at: Time,
    /// The session whose work it counts towards.
    pub session: SessionId,
    pub what: What,
}

impl Entry {
    /// A takeover, a handoff that a hook wrote, or a step pushed ahead of a pending one.
    pub fn is_interruption(&self) -> bool {
        match &self.body {
            EntryBody::Log(log) => log.start == Some(StartKind::Takeover),
            EntryBody::Handoff(handoff) => handoff.automatic && self.text != SENT_TO_REVIEW,
            EntryBody::Step(step) => matches!(step.anchor, Some(Anchor::Before(_))),
            _ => false,
        }
    }

    pub fn is_verdict(&self) -> bool {
        matches!(
            self.transition(),
            Some(Transition::Approve | Transition::Reject)
        )
    }

    pub fn is_deviation(&self) -> bool {
        self.kind() == EntryKind::Step
            && matches!(self.state, EntryState::Failed | EntryState::Dropped)
    }
}

/// What a task's entries add to the figures. Deviations are left out: a step does not say when it was settled.
pub fn happenings(task: &Task, story: &Story, now: Time) -> Vec<Happening> {
    let mut found = Vec::new();
    let mut add = |at, session, what| found.push(Happening { at, session, what });
    let mut first_start = None;
    let mut worker = None;
    let mut blocked = None;
    for entry in story.0.iter().filter(|entry| entry.part == 0) {
        let at = entry.at;
        let transition = entry.transition();
        let affected = worker.unwrap_or(entry.session);
        if entry.is_interruption() {
            add(
                at,
                if entry.is_start() {
                    affected
                } else {
                    entry.session
                },
                What::Interruption,
            );
        } else if entry.kind() == EntryKind::Handoff && !entry.is_automatic() {
            add(at, entry.session, What::Handoff);
        } else if transition == Some(&Transition::Reject) {
            add(at, affected, What::Rejection);
        }
        add(at, entry.session, What::Work);
        if transition == Some(&Transition::Block) {
            blocked.get_or_insert((at, affected));
        } else if transition.is_some()
            && let Some((since, session)) = blocked.take()
        {
            add(since, session, What::BlockedUntil(at));
        }
        if entry.is_start() {
            first_start.get_or_insert(at);
            worker = Some(entry.session);
        }
    }
    if let Some((since, session)) = blocked {
        let until = if task.status() == Status::Blocked {
            now
        } else {
            task.updated_at
        };
        add(since, session, What::BlockedUntil(until));
    }
    if let TaskState::Closed { at } = task.state()
        && !task.is_given_up()
    {
        let at = at.unwrap_or(task.updated_at);
        let session = worker
            .or(task.get(Task::IMPLEMENTER))
            .or(story.0.last().map(|entry| entry.session));
        let took = first_start.map(|start| at.seconds_since(start));
        add(at, session.unwrap_or_default(), What::Completion(took));
    }
    found
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    worked_on: HashSet<TaskId>,
    durations: Vec<i64>,
    blocked_nanos: i128,
    pub completed: usize,
    pub handoffs: usize,
    pub interruptions: usize,
    pub rejections: usize,
    pub deviations: usize,
}

impl Tally {
    pub fn add(&mut self, task: TaskId, happening: &Happening) {
        self.worked_on.insert(task);
        match happening.what {
            What::Work => {}
            What::Completion(took) => {
                self.completed += 1;
                self.durations.extend(took);
            }
            What::Handoff => self.handoffs += 1,
            What::Interruption => self.interruptions += 1,
            What::BlockedUntil(end) => {
                self.blocked_nanos += i128::from(end.0.saturating_sub(happening.at.0).max(0));
            }
            What::Rejection => self.rejections += 1,
            What::Deviation => self.deviations += 1,
        }
    }

    pub fn tasks(&self) -> usize {
        self.worked_on.len()
    }

    pub fn blocked_seconds(&self) -> i64 {
        (self.blocked_nanos / 1_000_000_000) as i64
    }

    /// To two decimal places; `None` when no task was worked on.
    pub fn per_task(&self, count: usize) -> Option<f64> {
        (self.tasks() > 0).then(|| (count as f64 * 100.0 / self.tasks() as f64).round() / 100.0)
    }

    pub fn median_seconds(&self) -> Option<i64> {
        let mut sorted = self.durations.clone();
        sorted.sort_unstable();
        let last = sorted.len().checked_sub(1)?;
        Some(sorted[last / 2].midpoint(sorted[sorted.len() / 2]))
    }
}
