//! What a worktree remembers of a task whose code it carries.

use serde::{Deserialize, Serialize};

use super::checkpoint::State;
use super::ids::{EntryId, SessionId};
use super::lack::Owed;
use super::manifest::Name;
use super::time::Time;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carrier {
    /// Tells this worktree from an earlier one at the same path.
    pub worktree_made_at: Option<Time>,
    /// Who holds the task here, or last did.
    pub session: Option<SessionId>,
    pub claimed_at: Option<Time>,
    /// The states that this worktree last took or restored. Its next checkpoint follows them.
    pub parents: Vec<EntryId>,
    /// What the worktree held then. After a restore on another base, that is no checkpoint's state.
    pub seen: Option<State>,
    /// When the files of `seen` were read.
    pub seen_at: Option<Time>,
    /// The stamp of an index that was found to hide no file from `git status`.
    pub plain_index: Option<String>,
    pub source: Source,
    /// The dirty files in `seen` that were here before a restore, and are not the task's.
    pub foreign: Vec<Name>,
    /// See `State::began`.
    pub began: String,
    /// The branch that it was on then.
    pub branch: String,
    /// Where the work was left, while the worktree is at work on another branch.
    pub home: Option<Home>,
    /// What the last restore could not bring.
    pub owed: Vec<Owed>,
    /// Another task has been taken up here since, so what has changed may be that task's doing.
    pub was_left: bool,
    /// The holder came by without claiming or restoring the task here.
    pub is_visit: bool,
    /// The task was unstarted, so hooks no longer save it.
    pub is_given_back: bool,
    /// While a restore is under way: each path that it changes, and the blob hash of what it writes there.
    pub restoring: Option<Vec<(Name, Option<String>)>>,
    /// The store's upgrade made this record, and knew only the worktree.
    pub is_from_upgrade: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Home {
    pub parents: Vec<EntryId>,
    pub seen: State,
}

/// How the worktree came by the state that was last seen in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// It was here when the task was claimed.
    #[default]
    Found,
    /// It was made here, and is a checkpoint.
    Taken,
    Restored,
}
