//! An imported document as a task stores it: verbatim blocks, some of them bound to tasks.

use serde::{Deserialize, Serialize};

use super::ids::TaskId;

/// A document without td's comments. It is stored in events, so its form can only be added to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub bom: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Block {
    pub role: Role,
    /// Whole lines, with their endings.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskId>,
    /// The parent that its place in tasks.md stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<TaskId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A heading of tasks.md.
    Group,
    Box,
    /// A box in code or in a comment. OpenSpec counts it, but an id would show there or end the comment.
    HiddenBox,
    /// A `## ` heading of a spec.
    Section,
    Requirement,
    Rename,
    #[default]
    #[serde(other)]
    Text,
}

impl Block {
    pub fn new(role: Role, text: &str) -> Self {
        Block {
            role,
            text: text.into(),
            ..Block::default()
        }
    }
}

impl Layout {
    pub fn text(&self) -> String {
        self.blocks
            .iter()
            .map(|block| block.text.as_str())
            .collect()
    }

    pub fn line_ending(&self) -> &'static str {
        let first = self
            .blocks
            .iter()
            .find_map(|block| block.text.split_once('\n'));
        if first.is_some_and(|(line, _)| line.ends_with('\r')) {
            "\r\n"
        } else {
            "\n"
        }
    }
}
