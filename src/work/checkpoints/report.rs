//! What a restore did, or would do.

use schemars::JsonSchema;
use serde::Serialize;

use super::missing::Missing;

/// Paths are from the root of the worktree.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Restored {
    #[serde(rename = "checkpoint_id")]
    pub checkpoint: String,
    /// False for a preview, and when there was nothing to change.
    pub applied: bool,
    /// The work is here already, in the files or in commits.
    pub present: bool,
    /// The commit that HEAD moves to.
    pub fast_forward: Option<String>,
    pub missing_commit: Option<String>,
    /// The branch that the work was done on.
    pub branch: String,
    /// The work's commits that HEAD lacked, newest first. Without a fast-forward, their changes arrive as
    /// edits.
    pub commits: Vec<String>,
    /// How many commits under those HEAD lacked too. Their changes arrive in the same way.
    pub base_commits: usize,
    /// Why there is no fast-forward, although HEAD is behind the work.
    #[serde(rename = "head_stays_because")]
    pub stays_because: Option<String>,
    pub written: Vec<String>,
    pub removed: Vec<String>,
    /// Those that HEAD changed too, without conflict.
    pub merged: Vec<String>,
    pub conflicts: Vec<String>,
    /// Local edits that the restore would replace.
    pub in_the_way: Vec<String>,
    /// Files that were changed here after the checkpoint, and stay so.
    pub newer: Vec<String>,
    /// Files that had other content in the index.
    pub staged: Vec<String>,
    /// Files that had been taken out of the index.
    pub untracked: Vec<String>,
    /// Files that were written, and that git ignores here.
    pub ignored: Vec<String>,
    /// Files that the checkpoint left out.
    pub skipped: Vec<String>,
    /// The checkpoint of what was here before.
    pub safety: Option<String>,
    /// Git could not make the files, so none was changed.
    #[serde(skip)]
    pub failed: bool,
    #[serde(skip)]
    pub missing: Vec<Missing>,
}
