//! How the worktree differs from HEAD.

use std::path::PathBuf;

use anyhow::Result;

use super::Repo;
use crate::os::path_from_bytes;

/// A path whose staged or working content is not that of HEAD.
#[derive(Clone, Debug)]
pub struct Dirty {
    pub path: PathBuf,
    pub untracked: bool,
}

impl Repo {
    pub fn dirty(&self) -> Result<Vec<Dirty>> {
        if self.worktree.is_none() {
            return Ok(Vec::new());
        }
        let listing = self
            .git([
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=all",
            ])
            .bytes()?;
        let entries = listing
            .split(|byte| *byte == 0)
            .filter_map(|entry| entry.split_at_checked(3))
            .filter(|(_, path)| !is_agents_worktree(path));
        Ok(entries
            .map(|(code, path)| Dirty {
                path: path_from_bytes(path),
                untracked: code == b"?? ",
            })
            .collect())
    }
}

/// Whether this path from `git status` is a worktree that Claude Code has made inside this one, and so no
/// change to it. Git ends the path of another repository with a slash.
pub(super) fn is_agents_worktree(path: &[u8]) -> bool {
    path.starts_with(b".claude/worktrees/") && path.ends_with(b"/")
}

/// Stored commits come from imports and other replicas too, so each is checked before git sees it.
pub fn is_commit_id(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
