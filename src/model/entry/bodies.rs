//! The details of each kind of entry. Their names and their order are the stored format.

use serde::{Deserialize, Serialize};

use crate::model::ids::{EntryId, SessionId};
use crate::model::values::{LogType, is_default, stored_words, words};

stored_words!(
    /// A change of status, named for the command that makes it.
    Transition, {
    Start => "start",
    Unstart => "unstart",
    Block => "block",
    Unblock => "unblock",
    Review => "review",
    Approve => "approve",
    Reject => "reject",
    Close => "close",
    Reopen => "reopen",
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Log {
    /// `None` for a type that td lacks.
    #[serde(skip)]
    pub category: Option<LogType>,
    /// Who is to answer a question or lift a blocker.
    #[serde(skip_serializing_if = "is_default")]
    pub owner: String,
    /// The alias of the decision that this one retires.
    #[serde(skip_serializing_if = "is_default")]
    pub supersedes: String,
    #[serde(skip_serializing_if = "is_default")]
    pub transition: Option<Transition>,
    /// It is not stored, but read from the text.
    #[serde(skip)]
    pub start: Option<StartKind>,
    /// The branch that a start was on.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: String,
    #[serde(skip_serializing_if = "is_default")]
    pub automatic: bool,
    /// The alias of the work session that it was logged through.
    #[serde(skip_serializing_if = "is_default")]
    pub work_session: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StartKind {
    /// The task was free, and no reason was given.
    Plain,
    Explained,
    /// It was taken from another holder.
    Takeover,
}

impl Log {
    pub fn of(category: LogType) -> Log {
        Log {
            category: Some(category),
            ..Log::default()
        }
    }
}

words!(HandoffList, "list of a handoff", {
    Done => "done",
    Remaining => "remaining",
    Decisions => "decisions",
    Uncertain => "uncertain",
    Blockers => "blockers",
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handoff {
    #[serde(skip_serializing_if = "is_default")]
    pub done: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub remaining: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub decisions: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub uncertain: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub blockers: Vec<String>,
    /// Its code, if it has any, is in a checkpoint. A handoff without this stands for its own commit.
    #[serde(skip_serializing_if = "is_default")]
    pub code_apart: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub nothing_remains: bool,
    pub duration_seconds: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: String,
    /// `None` when git could not tell.
    #[serde(skip_serializing_if = "is_default")]
    pub dirty_count: Option<usize>,
    /// The first of those files.
    #[serde(skip_serializing_if = "is_default")]
    pub dirty_files: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub automatic: bool,
}

impl Handoff {
    pub fn list(&self, list: HandoffList) -> &[String] {
        match list {
            HandoffList::Done => &self.done,
            HandoffList::Remaining => &self.remaining,
            HandoffList::Decisions => &self.decisions,
            HandoffList::Uncertain => &self.uncertain,
            HandoffList::Blockers => &self.blockers,
        }
    }

    pub fn lists(&self) -> impl Iterator<Item = (HandoffList, &[String])> {
        HandoffList::ALL
            .iter()
            .map(|list| (*list, self.list(*list)))
    }

    pub fn dirty_files(&self) -> &[String] {
        self.dirty_files.as_deref().unwrap_or_default()
    }
}

stored_words!(Item, {
    Decision => "decision",
    Uncertain => "uncertain",
    Blocker => "blocker",
});

stored_words!(
    #[derive(Default)]
    Verdict, {
    Approved => "approved",
    #[default]
    ChangesRequested => "changes_requested",
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    #[serde(skip)]
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "is_default")]
    pub requested_by: Option<SessionId>,
    /// The name of someone outside td whom the approver vouches for.
    #[serde(skip_serializing_if = "is_default")]
    pub reviewed_by: String,
    #[serde(skip_serializing_if = "is_default")]
    pub self_review: bool,
}

/// With no anchor, a step goes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub anchor: Option<Anchor>,
}

/// The step that another was put beside.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Anchor {
    Before(EntryId),
    After(EntryId),
}

/// One run of a command. The entry's text is the command line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Where it ran, from the root of the worktree.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: String,
    pub exit_code: i64,
    pub duration_ms: i64,
    /// The hash of the worktree as it was before.
    #[serde(skip_serializing_if = "is_default")]
    pub tree: String,
    /// The digest of the task's footprint then, if the worktree had that code.
    #[serde(skip_serializing_if = "is_default")]
    pub code: String,
    /// The worktree lacked the task's code, so the run says nothing of it.
    #[serde(skip_serializing_if = "is_default")]
    pub elsewhere: bool,
    /// The end of what it printed.
    #[serde(skip_serializing_if = "is_default")]
    pub output: String,
}

impl Evidence {
    pub fn passed(&self) -> bool {
        self.exit_code == 0
    }
}
