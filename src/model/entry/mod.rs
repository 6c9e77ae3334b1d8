//! Entries are what is written on a task: logs, handoffs, comments, reviews, steps, evidence and checkpoints.

mod bodies;
mod stored;

use uuid::Uuid;

pub use bodies::{
    Anchor, Evidence, Handoff, HandoffList, Item, Log, Review, StartKind, Step, Transition, Verdict,
};
pub use stored::{Details, Origin, SENT_TO_REVIEW, STARTED, StoredEntry, TOOK_OVER};

use super::checkpoint::{Checkpoint, CheckpointKind};
use super::ids::{EntryId, SessionId, TaskId};
use super::time::Time;
use super::values::{LogType, stored_words};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its task; or a work session, for what was logged in one that had no task.
    pub subject: Uuid,
    pub lamport: i64,
    pub event: EntryId,
    /// Zero for the event's own entry; the items of a handoff count from one.
    pub part: i64,
    pub session: SessionId,
    pub at: Time,
    pub alias: String,
    pub text: String,
    pub state: EntryState,
    /// What was said when its state last changed.
    pub resolution: String,
    /// The commit that the worktree was on. Empty where there was none.
    pub commit: String,
    pub body: EntryBody,
    /// The `type` as it was written, for showing. Other trackers have words that `body` cannot hold.
    type_word: String,
    details: Details,
}

/// What is particular to each kind of entry.
#[derive(Clone, Debug, PartialEq)]
pub enum EntryBody {
    Log(Log),
    Handoff(Box<Handoff>),
    /// One of a handoff's decisions, doubts or blockers, which can be resolved on its own.
    Item(Item),
    Comment,
    Review(Review),
    Step(Step),
    Evidence(Evidence),
    Checkpoint(Box<Checkpoint>),
    /// A newer td, which shares the store, has a kind of this name.
    Unknown(String),
}

stored_words!(EntryKind, {
    Log => "log",
    Handoff => "handoff",
    Item => "item",
    Comment => "comment",
    Review => "review",
    Step => "step",
    Evidence => "evidence",
    Checkpoint => "checkpoint",
});

impl EntryKind {
    /// The beginning of its entries' aliases. `None` unless it is also a kind of event.
    pub fn prefix(&self) -> Option<&'static str> {
        match self {
            EntryKind::Log => Some("lg-"),
            EntryKind::Handoff => Some("ho-"),
            EntryKind::Comment => Some("cm-"),
            EntryKind::Review => Some("rv-"),
            EntryKind::Step => Some("st-"),
            EntryKind::Evidence => Some("ev-"),
            EntryKind::Checkpoint => Some("cp-"),
            EntryKind::Item | EntryKind::Other(_) => None,
        }
    }
}

stored_words!(
    #[derive(Default)]
    EntryState, {
    /// Nothing has become of it, and nothing needs to.
    #[default]
    Standing => "",
    Open => "open",
    Resolved => "resolved",
    Superseded => "superseded",
    /// Taken back: only the history shows it.
    Retracted => "retracted",
    Pending => "pending",
    Done => "done",
    Failed => "failed",
    /// A step that was given up, or a checkpoint whose content was. That still links its parents to its children.
    Dropped => "dropped",
});

impl EntryBody {
    pub fn kind(&self) -> EntryKind {
        match self {
            EntryBody::Log(_) => EntryKind::Log,
            EntryBody::Handoff(_) => EntryKind::Handoff,
            EntryBody::Item(_) => EntryKind::Item,
            EntryBody::Comment => EntryKind::Comment,
            EntryBody::Review(_) => EntryKind::Review,
            EntryBody::Step(_) => EntryKind::Step,
            EntryBody::Evidence(_) => EntryKind::Evidence,
            EntryBody::Checkpoint(_) => EntryKind::Checkpoint,
            EntryBody::Unknown(name) => EntryKind::Other(name.clone()),
        }
    }

    /// The state that a new entry has.
    fn first_state(&self) -> EntryState {
        let open_if = |is_open| {
            if is_open {
                EntryState::Open
            } else {
                EntryState::Standing
            }
        };
        match self {
            EntryBody::Log(log) => open_if(matches!(
                log.category,
                Some(LogType::Blocker | LogType::Question)
            )),
            EntryBody::Item(item) => open_if(*item != Item::Decision),
            // A failure is open, so that `td resolve` can retire a run that was a mistake.
            EntryBody::Evidence(run) => open_if(!run.passed()),
            EntryBody::Step(_) => EntryState::Pending,
            EntryBody::Handoff(_)
            | EntryBody::Comment
            | EntryBody::Review(_)
            | EntryBody::Checkpoint(_)
            | EntryBody::Unknown(_) => EntryState::Standing,
        }
    }
}

impl Entry {
    pub fn task(&self) -> TaskId {
        TaskId(self.subject)
    }

    pub fn kind(&self) -> EntryKind {
        self.body.kind()
    }

    /// `decision`, `approved`, `passed` and so on. It is for showing: rules ask `body`.
    pub fn type_word(&self) -> &str {
        &self.type_word
    }

    pub fn log(&self) -> Option<&Log> {
        match &self.body {
            EntryBody::Log(log) => Some(log),
            _ => None,
        }
    }

    pub fn handoff(&self) -> Option<&Handoff> {
        match &self.body {
            EntryBody::Handoff(handoff) => Some(handoff),
            _ => None,
        }
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        match &self.body {
            EntryBody::Evidence(run) => Some(run),
            _ => None,
        }
    }

    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        match &self.body {
            EntryBody::Checkpoint(checkpoint) => Some(checkpoint),
            _ => None,
        }
    }

    /// The change of status that it logs.
    pub fn transition(&self) -> Option<&Transition> {
        self.log()?.transition.as_ref()
    }

    /// What was given as the reason for a change of status. Its text has that after td's own words.
    pub fn reason(&self) -> Option<&str> {
        let (_, reason) = self.transition().and(self.text.split_once(": "))?;
        Some(reason)
    }

    pub fn is_start(&self) -> bool {
        self.transition() == Some(&Transition::Start)
    }

    /// What a log entry or a handoff's item is.
    pub fn log_type(&self) -> Option<LogType> {
        match &self.body {
            EntryBody::Log(log) => log.category,
            EntryBody::Item(Item::Decision) => Some(LogType::Decision),
            EntryBody::Item(Item::Blocker) => Some(LogType::Blocker),
            _ => None,
        }
    }

    pub fn is(&self, category: LogType) -> bool {
        self.log_type() == Some(category)
    }

    pub fn is_checkpoint(&self, kind: CheckpointKind) -> bool {
        self.checkpoint()
            .is_some_and(|checkpoint| checkpoint.kind == kind)
    }

    /// Whether td wrote it unasked, from what the record already held.
    pub fn is_automatic(&self) -> bool {
        self.log().is_some_and(|log| log.automatic)
            || self.handoff().is_some_and(|handoff| handoff.automatic)
    }

    /// Progress that someone logged, and not that which comes with a change of status.
    pub fn is_logged_progress(&self) -> bool {
        self.is(LogType::Progress) && self.transition().is_none()
    }

    /// A comment, or a log entry that changes no status. Most entries are.
    pub fn is_routine(&self) -> bool {
        self.body == EntryBody::Comment || self.log().is_some_and(|log| log.transition.is_none())
    }

    pub fn is_open(&self) -> bool {
        self.state == EntryState::Open
    }

    pub fn is_open_blocker(&self) -> bool {
        self.is(LogType::Blocker) && self.is_open()
    }

    /// A question, or one of a handoff's doubts.
    pub fn is_question(&self) -> bool {
        self.is(LogType::Question) || self.body == EntryBody::Item(Item::Uncertain)
    }

    /// A decision that no later one has superseded.
    pub fn is_standing_decision(&self) -> bool {
        self.is(LogType::Decision) && self.state == EntryState::Standing
    }

    /// A question that has its answer.
    pub fn is_ruling(&self) -> bool {
        self.is_question()
            && self.state == EntryState::Resolved
            && !self.resolution.trim().is_empty()
    }

    /// A decision or a ruling that nothing has superseded.
    pub fn is_binding(&self) -> bool {
        self.is_standing_decision() || self.is_ruling()
    }

    /// A decision's text, or a ruling's answer with its question.
    pub fn as_decision(&self) -> String {
        if self.is_ruling() {
            format!(
                "Ruling: {} (asked: {})",
                self.resolution.trim(),
                self.text.trim()
            )
        } else {
            self.text.clone()
        }
    }

    /// Who is to answer it. Empty when nobody was named.
    pub fn owner(&self) -> &str {
        self.log().map_or("", |log| &log.owner)
    }

    /// Something tried or ruled out, or a step that failed.
    pub fn is_dead_end(&self) -> bool {
        let is_failed_step = self.kind() == EntryKind::Step && self.state == EntryState::Failed;
        self.is(LogType::Tried) || self.is(LogType::Excluded) || is_failed_step
    }

    /// A dead end's text, with why it failed if that was said apart.
    pub fn dead_end(&self) -> String {
        if self.resolution.is_empty() {
            self.text.clone()
        } else {
            format!("{} -> {}", self.text, self.resolution)
        }
    }
}
