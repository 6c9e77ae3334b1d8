//! What `td work` needs beyond the other operations: which task is next, and each task's worktree and branch.

pub mod base;
pub mod branch;
pub mod queue;
