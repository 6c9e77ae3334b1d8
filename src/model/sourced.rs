//! What a task keeps of the Spec Kit or Kiro folder that it was imported from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ids::{self, EntryId, TaskId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Feature,
    Heading,
    #[default]
    Box,
}

/// What the last import gave the task. The next one changes only what the files have changed since.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sourced {
    pub part: Part,
    pub number: String,
    /// The digest of its whole title in the file.
    pub title: String,
    /// The digest of each field's value, by the field's name.
    pub values: BTreeMap<String, String>,
    pub labels: Vec<String>,
    pub depends: Vec<TaskId>,
    /// By the digest of each one's text.
    pub decisions: BTreeMap<String, EntryId>,
    /// Its box was marked as in progress.
    pub was_begun: bool,
    /// The digest of the worktree and branch where td found its box ticked, or ticked it.
    pub ticked_in: Option<String>,
    /// Likewise, where its tick was last taken out. Elsewhere a tick may only be old.
    pub emptied_in: Option<String>,
    /// The tick closed the task, and not the other way round. Such a tick reaches other branches through git.
    pub closed_by_tick: bool,
}

pub fn digest(text: &str) -> String {
    format!("{:.16}", ids::derived(text).simple().to_string())
}
