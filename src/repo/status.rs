//! How the worktree differs from a commit.

use std::path::PathBuf;

use anyhow::Result;

use super::Repo;

/// A path whose staged or working content is not that of HEAD.
#[derive(Clone, Debug)]
pub struct Dirty {
    pub path: PathBuf,
    pub untracked: bool,
}

/// The work since an earlier commit, uncommitted changes included.
#[derive(Debug, Default)]
pub struct Progress {
    pub commits: u64,
    pub files: u64,
    pub additions: u64,
    pub deletions: u64,
}

impl Repo {
    pub fn dirty(&self) -> Result<Vec<Dirty>> {
        if self.worktree.is_none() {
            return Ok(Vec::new());
        }
        let listing =
            self.git(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]).bytes()?;
        let entries = listing.split(|byte| *byte == 0).filter_map(|entry| entry.split_at_checked(3));
        Ok(entries
            .map(|(code, path)| Dirty { path: crate::os::path_from_bytes(path), untracked: code == b"?? " })
            .collect())
    }

    /// `None` when this repository does not have `commit`.
    pub fn progress_since(&self, commit: &str) -> Option<Progress> {
        if !is_commit_id(commit) {
            return None;
        }
        let commits =
            self.git(["rev-list", "--count", &format!("{commit}..HEAD")]).text().ok()?.parse().ok()?;
        let mut progress = Progress { commits, ..Progress::default() };
        for line in self.git(["diff", "--numstat", "--no-ext-diff", commit, "--"]).text().ok()?.lines() {
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            progress.files += 1;
            progress.additions += counts.next().unwrap_or(0);
            progress.deletions += counts.next().unwrap_or(0);
        }
        Some(progress)
    }
}

/// Stored commits come from imports and other replicas too, so each is checked before git sees it.
pub fn is_commit_id(text: &str) -> bool {
    text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
