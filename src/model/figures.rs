//! What counts in the figures, and how it adds up.

use std::collections::HashSet;

use uuid::Uuid;

use super::entry::Entry;
use super::event::kind;
use super::steps::StepStatus;
use super::story::Story;
use super::task::{IMPLEMENTER, Task};
use super::time::Time;
use super::values::Status;

/// How the log entry of a takeover begins.
pub const TOOK_OVER: &str = "Took over from";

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
    /// Whose work it befell.
    pub session: Uuid,
    pub what: What,
}

impl Entry {
    /// A takeover, an automatic handoff, or a step pushed ahead of a pending one.
    pub fn is_interruption(&self) -> bool {
        (self.detail_text("transition") == "start" && self.text.starts_with(TOOK_OVER))
            || (self.kind == kind::HANDOFF && self.detail_flag("automatic"))
            || (self.kind == kind::STEP && !self.detail_text("before").is_empty())
    }

    pub fn is_verdict(&self) -> bool {
        matches!(self.detail_text("transition"), "approve" | "reject")
    }

    pub fn is_deviation(&self) -> bool {
        self.kind == kind::STEP && matches!(self.state.parse(), Ok(StepStatus::Failed | StepStatus::Dropped))
    }
}

/// All that a task's story counts for, but for deviations: a step does not say when it was settled.
pub fn happenings(task: &Task, story: &Story, now: Time) -> Vec<Happening> {
    let mut found = Vec::new();
    let mut add = |at, session, what| found.push(Happening { at, session, what });
    let (mut first_start, mut worker, mut blocked) = (None, None, None);
    for entry in story.0.iter().filter(|entry| entry.part == 0) {
        let (at, transition) = (entry.at, entry.detail_text("transition"));
        let befallen = worker.unwrap_or(entry.session);
        if entry.is_interruption() {
            add(at, if transition == "start" { befallen } else { entry.session }, What::Interruption);
        } else if entry.kind == kind::HANDOFF {
            add(at, entry.session, What::Handoff);
        } else if transition == "reject" {
            add(at, befallen, What::Rejection);
        }
        add(at, entry.session, What::Work);
        if transition == "block" {
            blocked.get_or_insert((at, befallen));
        } else if let Some((since, session)) = blocked.take_if(|_| !transition.is_empty()) {
            add(since, session, What::BlockedUntil(at));
        }
        if transition == "start" {
            first_start.get_or_insert(at);
            worker = Some(entry.session);
        }
    }
    if let Some((since, session)) = blocked {
        let until = if task.status() == Status::Blocked { now } else { task.updated_at };
        add(since, session, What::BlockedUntil(until));
    }
    if task.status() == Status::Closed {
        let at = task.time("closed_at").unwrap_or(task.updated_at);
        let session = worker.or(task.reference(IMPLEMENTER)).or(story.0.last().map(|entry| entry.session));
        let took = first_start.map(|start| at.seconds_since(start));
        add(at, session.unwrap_or_default(), What::Completion(took));
    }
    found
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    worked_on: HashSet<Uuid>,
    durations: Vec<i64>,
    blocked_nanos: i128,
    pub completed: usize,
    pub handoffs: usize,
    pub interruptions: usize,
    pub rejections: usize,
    pub deviations: usize,
}

impl Tally {
    pub fn add(&mut self, task: Uuid, happening: &Happening) {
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
