//! A feature as its folder describes it.

use super::boxes;
use crate::model::values::Priority;

pub const TASKS_FILE: &str = "tasks.md";

pub fn tasks_file(folder: &str) -> String {
    format!("{folder}/{TASKS_FILE}")
        .trim_start_matches('/')
        .into()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    SpecKit,
    Kiro,
}

impl Tool {
    pub fn as_str(self) -> &'static str {
        match self {
            Tool::SpecKit => "spec-kit",
            Tool::Kiro => "kiro",
        }
    }
}

/// One feature.
pub struct Folder {
    /// From the root of the worktree, or else absolute.
    pub path: String,
    pub tool: Tool,
    pub title: String,
    pub description: String,
    pub design: String,
    pub acceptance: String,
    pub decisions: Vec<String>,
    /// How many stories and requirements it states.
    pub requirements: usize,
    /// In the file's order, so a parent comes before its children.
    pub items: Vec<Item>,
    /// The ids that a task names as its dependencies, and that no task has.
    pub unknown_ids: Vec<String>,
    /// The files that nothing was taken from.
    pub passed_over: Vec<String>,
}

/// A box of tasks.md, or a heading that has boxes under it.
#[derive(Debug, Default)]
pub struct Item {
    /// `None` for a heading.
    pub mark: Option<char>,
    /// Such as `T012` or `2.1`.
    pub number: String,
    pub title: String,
    pub description: String,
    pub acceptance: String,
    /// The stories and requirements that it is for.
    pub serves: String,
    pub labels: Vec<String>,
    pub priority: Option<Priority>,
    pub is_optional: bool,
    /// Its work is that of the items under it.
    pub is_group: bool,
    /// By place among the items.
    pub parent: Option<usize>,
    /// What the file says that it depends on.
    pub stated_needs: Vec<usize>,
    /// What it waits for because of where it stands.
    pub implied_needs: Vec<usize>,
}

impl Item {
    pub fn is_ticked(&self) -> bool {
        self.mark.is_some_and(boxes::is_tick)
    }

    /// Kiro's mark for work in progress.
    pub fn is_begun(&self) -> bool {
        self.mark == Some('-')
    }
}
