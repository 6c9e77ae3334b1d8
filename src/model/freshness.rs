//! What a run is compared with, to tell whether it was of the task's code as that is now.

use super::entry::Evidence;

#[derive(Clone, Debug, Default)]
pub struct Freshness {
    /// The hash of the caller's worktree. `None` once the work is done with, when that may hold anything.
    pub tree: Option<String>,
    /// The digest of the task's footprint. `None` in the worktree where the task is being worked on.
    pub code: Option<String>,
}

impl Freshness {
    pub fn of_tree(tree: String) -> Freshness {
        Freshness {
            tree: Some(tree),
            code: None,
        }
    }

    pub fn is_stale(&self, run: &Evidence) -> bool {
        match (&self.code, &self.tree) {
            (Some(code), _) if !run.code.is_empty() => run.code != *code,
            (_, Some(tree)) => run.tree != *tree,
            (_, None) => false,
        }
    }
}
