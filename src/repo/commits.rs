//! Questions about commits that the record names.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::Repo;
use super::objects::{index_info, listed};
use super::status::is_commit_id;
use crate::model::manifest::{Name, Object};

/// What was committed after some commit, up to HEAD.
#[derive(Debug, Default, Serialize, JsonSchema)]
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
        Ok(self
            .git(["merge-base", "--is-ancestor", ancestor, commit])
            .output()?
            .status
            .success())
    }

    /// Whether HEAD or any ref still leads to `commit`. One that was rebased away lingers, but is gone.
    /// Git fails on a commit that it does not have, so any failure means no.
    pub fn reaches(&self, commit: &str) -> bool {
        let in_head = || self.descends_from("HEAD", commit).unwrap_or(false);
        let in_ref = || {
            self.git(["for-each-ref", "--count=1", "--contains", commit])
                .text()
                .is_ok_and(|refs| !refs.is_empty())
        };
        is_commit_id(commit) && (in_head() || in_ref())
    }

    /// The newest ancestors that `commit` shares with any of `others`. There are several after merges.
    pub fn merge_bases(&self, commit: &str, others: &[String]) -> Result<Vec<String>> {
        if others.is_empty() {
            return Ok(Vec::new());
        }
        let mut git = self.git(["merge-base", "--all", commit]);
        git.command.args(others);
        Ok(String::from_utf8_lossy(&git.output()?.stdout)
            .lines()
            .map(String::from)
            .collect())
    }

    pub fn merge_base(&self, commit: &str, others: &[String]) -> Result<Option<String>> {
        Ok(self.merge_bases(commit, others)?.into_iter().next())
    }

    /// Those of these commits that are no ancestor of another.
    pub fn independent(&self, commits: &[String]) -> Result<Vec<String>> {
        if commits.len() < 2 {
            return Ok(commits.into());
        }
        let mut git = self.git(["merge-base", "--independent"]);
        git.command.args(commits);
        Ok(git.text()?.lines().map(String::from).collect())
    }

    /// The commits of `tip` that `without` lacks, newest first, each in the `git log` format given.
    pub fn log(&self, tip: &str, without: &[String], format: &str) -> Result<Vec<String>> {
        let mut git = self.git([
            "log",
            "--no-show-signature",
            &format!("--format={format}"),
            tip,
            "--not",
        ]);
        git.command
            .args(without.iter().filter(|commit| !commit.is_empty()))
            .arg("--");
        Ok(git.text()?.lines().map(String::from).collect())
    }

    /// The last so many commits up to `tip`, in the format given. There are none when `tip` is not here.
    pub fn latest(&self, tip: &str, most: usize, format: &str) -> Vec<String> {
        let most = format!("--max-count={most}");
        let format = format!("--format={format}");
        let log = self
            .git([
                "log",
                "--no-show-signature",
                &most,
                &format,
                "--end-of-options",
                tip,
                "--",
            ])
            .text();
        log.unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn commit_named(&self, name: &str) -> Result<Option<String>> {
        let found = self
            .git([
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
            .output()?;
        Ok(found
            .status
            .success()
            .then(|| String::from_utf8_lossy(&found.stdout).trim().into()))
    }

    /// Moves HEAD and the index on to a commit whose `changes` are in the files already. `absent` paths are
    /// outside a sparse checkout's cone, and stay off the disk.
    pub fn fast_forward(
        &self,
        (from, to): (&str, &str),
        changes: &[(Name, Option<Object>)],
        absent: &[Name],
    ) -> Result<()> {
        let entries = index_info(changes, to.len());
        self.git(["update-index", "--replace", "-z", "--index-info"])
            .input(entries)
            .bytes()?;
        if !absent.is_empty() {
            self.git(["update-index", "--skip-worktree", "-z", "--stdin"])
                .input(listed(absent))
                .bytes()?;
        }
        self.git(["update-ref", "-m", "td: fast-forward", "HEAD", to, from])
            .bytes()?;
        // This only spares the next `git status` some reading, and fails whenever a file is dirty.
        self.git(["update-index", "-q", "--refresh"])
            .output()
            .map(drop)
    }

    /// Leaves out the ancestors of `known` too. `None` when git fails, as when it does not have `commit`.
    pub fn since(&self, commit: &str, known: &[&str]) -> Option<Since> {
        if !is_commit_id(commit) {
            return None;
        }
        let known: Vec<_> = known
            .iter()
            .copied()
            .filter(|other| is_commit_id(other) && *other != commit)
            .collect();
        let without: Vec<_> = self
            .held(&known)
            .ok()?
            .into_iter()
            .chain([commit])
            .map(String::from)
            .collect();
        let log = self.log("HEAD", &without, "%H %h %s").ok()?;
        let (ids, commits): (Vec<_>, Vec<_>) =
            log.iter().filter_map(|line| line.split_once(' ')).unzip();
        if ids.is_empty() {
            return Some(Since::default());
        }
        let files = self.paths_changed((ids.join("\n") + "\n").into()).ok()?;
        Some(Since {
            commits: commits.into_iter().map(String::from).collect(),
            files: files.iter().map(Name::to_string).collect(),
        })
    }

    /// Where HEAD was before the commits that were last made in this worktree, going back no further than `seen`.
    /// `None` if anything else moved it last, such as a checkout or a pull.
    pub fn base_of_new_commits(&self, seen: &str) -> Option<String> {
        let moves = self
            .git([
                "log",
                "--walk-reflogs",
                "--no-show-signature",
                "--max-count=100",
                "--format=%H %gs",
                "HEAD",
                "--",
            ])
            .text()
            .ok()?;
        let (place, (base, _)) = moves
            .lines()
            .filter_map(|line| line.split_once(' '))
            .enumerate()
            .find(|(_, (commit, how))| *commit == seen || !how.starts_with("commit"))?;
        (place > 0).then(|| base.into())
    }

    /// `None` when git fails, as when it does not have `commit`.
    pub fn progress_since(&self, commit: &str) -> Option<Progress> {
        if !is_commit_id(commit) {
            return None;
        }
        let commits = self
            .git(["rev-list", "--count", &format!("{commit}..HEAD")])
            .text()
            .ok()?
            .parse()
            .ok()?;
        let mut progress = Progress {
            commits,
            ..Progress::default()
        };
        for line in self
            .git(["diff", "--numstat", "--no-ext-diff", commit, "--"])
            .text()
            .ok()?
            .lines()
        {
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            progress.files += 1;
            progress.additions += counts.next().unwrap_or(0);
            progress.deletions += counts.next().unwrap_or(0);
        }
        Some(progress)
    }
}
