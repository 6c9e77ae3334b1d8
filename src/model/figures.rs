//! What counts in the figures, and how it adds up.

use super::entry::{
    Anchor, Entry, EntryBody, EntryKind, EntryState, SENT_TO_REVIEW, StartKind, Transition,
};
use super::ids::{SessionId, TaskId};
use super::moment::{Moment, Trait};
use super::task::{Task, TaskState};
use super::time::Time;
use super::values::{Priority, Status};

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

/// What the figures and the report need of every task.
pub struct Summary {
    pub id: TaskId,
    pub parent: Option<TaskId>,
    pub status: Status,
    pub priority: Priority,
    pub is_epic: bool,
    /// Epics and containers end with their children, so counting them would count that work twice.
    pub is_counted: bool,
    pub has_blocker: bool,
    pub has_holder: bool,
    pub created_at: Time,
    pub updated_at: Time,
    pub closed_at: Option<Time>,
    /// See `completed_at`.
    pub completed_at: Option<Time>,
}

impl Summary {
    pub fn is_closed(&self) -> bool {
        self.status == Status::Closed
    }

    pub fn is_given_up(&self) -> bool {
        self.is_closed() && self.completed_at.is_none()
    }

    /// Whether it had not ended by then.
    pub fn lasted_until(&self, time: Time) -> bool {
        !self.is_closed() || self.closed_at.unwrap_or(self.updated_at) >= time
    }
}

/// `None` unless it was closed as done.
pub fn completed_at(task: &Task) -> Option<Time> {
    match task.state() {
        TaskState::Closed { at } if !task.is_given_up() => Some(at.unwrap_or(task.updated_at)),
        _ => None,
    }
}

/// What a task's entries add to the figures. Deviations are left out: a step does not say when it was settled.
pub fn happenings(task: &Summary, moments: &[Moment], now: Time) -> Vec<Happening> {
    let mut found = Vec::with_capacity(moments.len() + 2);
    let mut add = |at, session, what| found.push(Happening { at, session, what });
    let mut first_start = None;
    let mut worker = None;
    let mut blocked = None;
    for moment in moments.iter().filter(|moment| !moment.is(Trait::Item)) {
        let Moment { at, session, .. } = *moment;
        let affected = worker.unwrap_or(session);
        if moment.is(Trait::Interruption) {
            let is_takeover = moment.is(Trait::Start);
            let interrupted = if is_takeover { affected } else { session };
            add(at, interrupted, What::Interruption);
        } else if moment.is(Trait::Handoff) && !moment.is(Trait::Automatic) {
            add(at, session, What::Handoff);
        } else if moment.is(Trait::Rejection) {
            add(at, affected, What::Rejection);
        }
        add(at, session, What::Work);
        if moment.is(Trait::Block) {
            blocked.get_or_insert((at, affected));
        } else if moment.is(Trait::Transition)
            && let Some((since, session)) = blocked.take()
        {
            add(since, session, What::BlockedUntil(at));
        }
        if moment.is(Trait::Start) {
            first_start.get_or_insert(at);
            worker = Some(session);
        }
    }
    if let Some((since, session)) = blocked {
        let until = if task.status == Status::Blocked {
            now
        } else {
            task.updated_at
        };
        add(since, session, What::BlockedUntil(until));
    }
    if let Some(at) = task.completed_at {
        let session = worker.or(moments.last().map(|moment| moment.session));
        let took = first_start.map(|start| at.seconds_since(start));
        add(at, session.unwrap_or_default(), What::Completion(took));
    }
    found
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    tasks: usize,
    last_task: Option<TaskId>,
    durations: Vec<i64>,
    blocked_nanos: i128,
    pub completed: usize,
    pub handoffs: usize,
    pub interruptions: usize,
    pub rejections: usize,
    pub deviations: usize,
}

impl Tally {
    /// All of one task's happenings must be added before the next task's.
    pub fn add(&mut self, task: TaskId, happening: &Happening) {
        if self.last_task.replace(task) != Some(task) {
            self.tasks += 1;
        }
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
        self.tasks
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
