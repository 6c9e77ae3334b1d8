//! Questions about commits that the record names.

use anyhow::Result;
use serde::Serialize;

use super::Repo;
use super::status::is_commit_id;

/// What was committed after some commit, up to HEAD.
#[derive(Debug, Default, Serialize)]
pub struct Since {
    /// Newest first: a short id and the subject.
    pub commits: Vec<String>,
    pub files: Vec<String>,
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
    pub fn descends_from(&self, commit: &str, ancestor: &str) -> Result<bool> {
        Ok(self.git(["merge-base", "--is-ancestor", ancestor, commit]).output()?.status.success())
    }

    /// Whether HEAD or any ref still leads to `commit`. One that was rebased away lingers, but is gone.
    pub fn reaches(&self, commit: &str) -> bool {
        let in_head = || self.descends_from("HEAD", commit).unwrap_or(false);
        let in_ref = || {
            self.git(["for-each-ref", "--count=1", "--contains", commit])
                .text()
                .is_ok_and(|refs| !refs.is_empty())
        };
        is_commit_id(commit) && (in_head() || in_ref())
    }

    pub fn fast_forward(&self, commit: &str) -> Result<()> {
        self.git(["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit])
            .bytes()
            .map(drop)
    }

    /// `None` when this repository does not have `commit`.
    pub fn since(&self, commit: &str) -> Option<Since> {
        if !is_commit_id(commit) {
            return None;
        }
        let log = self
            .git(["log", "--no-show-signature", "--format=%h %s", &format!("{commit}..HEAD")])
            .text()
            .ok()?;
        if log.is_empty() {
            return Some(Since::default());
        }
        let files = self.git(["diff", "--name-only", "-z", commit, "HEAD", "--"]).text().ok()?;
        Some(Since {
            commits: log.lines().map(String::from).collect(),
            files: files.split_terminator('\0').map(String::from).collect(),
        })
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
