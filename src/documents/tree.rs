//! What the documents are made from: tasks as they are stored, with no escaping.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::model::ids::TaskId;
use crate::model::layout::Layout;
use crate::model::values::Delta;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub id: String,
    /// 0 for the root.
    pub depth: usize,
    pub title: String,
    pub first_title: String,
    pub description: String,
    pub acceptance: String,
    pub design: String,
    pub kind: String,
    pub status: String,
    /// Whether its box is ticked.
    pub done: bool,
    pub priority: String,
    pub labels: Vec<String>,
    pub change: Option<String>,
    pub capability: Option<String>,
    pub uuid: TaskId,
    pub parent: Option<TaskId>,
    pub delta: Delta,
    pub renamed_from: String,
    /// An imported requirement or group, which gets no box.
    pub not_work: bool,
    /// A change that came from files, which gets a document that it lacked only once that has content.
    pub imported: bool,
    /// Its imported documents, by file name.
    pub documents: BTreeMap<String, Layout>,
}

impl Node {
    /// Given that the root is a change.
    pub fn is_capability(&self) -> bool {
        self.depth == 1 && self.kind == "feature"
    }

    /// Whether it gets a box in an imported tasks.md.
    pub fn has_box(&self) -> bool {
        !self.not_work && !self.is_capability()
    }
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub task: String,
    pub text: String,
}

/// Flat, so that no depth can overflow the stack.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Never empty. Each task comes before its children, and siblings are oldest first.
    pub nodes: Vec<Node>,
    /// Oldest first.
    pub decisions: Vec<Decision>,
}

impl Tree {
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// For each child of the root, the range that holds it and its descendants.
    pub fn branches(&self) -> Vec<Range<usize>> {
        let starts: Vec<usize> = (0..self.nodes.len())
            .filter(|&at| self.nodes[at].depth == 1)
            .collect();
        let ends = starts.iter().skip(1).copied().chain([self.nodes.len()]);
        starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| start..end)
            .collect()
    }
}
