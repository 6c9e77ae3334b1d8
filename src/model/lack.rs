//! The ways in which part of a task's work can be lacking from a worktree.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::EntryId;
use super::manifest::Name;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MissingKind")]
pub enum Kind {
    Files,
    Commit,
    Skipped,
    Submodule,
    Lfs,
    Checkout,
    Conflict,
    Sparse,
    Operation,
    Stash,
    OtherHead,
    NotRestored,
}

/// One part of a checkpoint that a restore could not bring, and that nobody has supplied since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owed {
    /// The checkpoint that has it, or names it.
    pub from: EntryId,
    pub kind: Kind,
    /// A path, or for `Kind::Operation` a commit.
    pub item: Name,
    /// How it stood in the worktree after the restore.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<String>,
}
