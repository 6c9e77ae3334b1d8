//! The progress files, and the variables of their templates. Every text here is already safe Markdown.

use serde::Serialize;

use crate::model::values::words;

/// Where the files of a tree that is not a change go, from the root of a worktree.
pub const FOLDER: &str = ".td/progress";

words!(Sheet, "progress file", {
    Plan => "plan",
    Findings => "findings",
    Progress => "progress",
    Changelog => "changelog",
    Features => "features",
});

impl Sheet {
    pub fn file_name(self) -> String {
        format!(
            "{self}.{}",
            if self == Sheet::Features {
                "json"
            } else {
                "md"
            }
        )
    }
}

#[derive(Default, Serialize)]
pub struct Progress {
    /// The root first, and each task before those under it.
    pub tasks: Vec<Item>,
    /// `not started`, `in progress`, `in review` or `complete`.
    pub phase: &'static str,
    pub decisions: Vec<Remark>,
    pub findings: Vec<Remark>,
    pub dead_ends: Vec<Remark>,
    pub errors: Vec<Remark>,
    pub blockers: Vec<Remark>,
    pub changes: Vec<Remark>,
}

#[derive(Serialize)]
pub struct Item {
    pub id: String,
    pub title: String,
    pub depth: usize,
    pub status: String,
    /// It is closed, and this branch has its code.
    pub done: bool,
    /// False for a task that only groups or describes work.
    pub work: bool,
    pub commit: Option<String>,
    pub tested: bool,
    pub next_step: Option<String>,
    pub steps: Vec<Outcome>,
    pub tests: Vec<Outcome>,
}

/// A step or a command, and how it stands.
#[derive(Serialize)]
pub struct Outcome {
    pub text: String,
    pub status: String,
}

#[derive(Serialize)]
pub struct Remark {
    pub task: String,
    /// The day in UTC, so that every clone renders the same bytes.
    pub date: String,
    pub text: String,
    /// Why it was done, or how it was settled; may be empty.
    pub note: String,
    pub superseded: bool,
}
