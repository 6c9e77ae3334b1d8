//! How a worktree's HEAD came to be where it is.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Repo;
use super::objects::records;
use crate::model::manifest::Name;

const MOST_MOVES: &str = "--max-count=1000";
/// The moves by which someone in this worktree made new content, as against fetching or replaying it.
const AUTHORED: [&str; 4] = ["commit", "cherry-pick", "revert", "rebase (continue)"];

#[derive(Default)]
pub struct Moves {
    /// HEAD went on from the commit without being reset or switched away, so it holds that commit's work.
    pub went_on: bool,
    /// The paths that commits made here have changed.
    pub committed: BTreeSet<Name>,
}

impl Repo {
    /// What happened since HEAD was last on `commit`. `None` when git's log of HEAD does not go back that
    /// far.
    pub fn moves_since(&self, commit: &str) -> Result<Option<Moves>> {
        let args = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            MOST_MOVES,
            "--format=%H %gs",
            "HEAD",
            "--",
        ];
        let log = self.git(args).output()?.stdout;
        let log = String::from_utf8_lossy(&log);
        let log: Vec<_> = log
            .lines()
            .filter_map(|line| line.split_once(' '))
            .collect();
        let Some(start) = log.iter().position(|(at, _)| *at == commit) else {
            return Ok(None);
        };
        let mut went_on = true;
        let mut pairs = String::new();
        for step in log[..=start].windows(2) {
            let [(to, how), (from, _)] = step else {
                continue;
            };
            if AUTHORED.iter().any(|verb| how.starts_with(verb)) {
                pairs += &format!("{to} {from}\n");
            }
            went_on &= to == from || !(how.starts_with("reset") || how.starts_with("checkout"));
        }
        Ok(Some(Moves {
            went_on,
            committed: self.paths_changed(pairs.into())?,
        }))
    }

    /// As `moves_since`, from the history alone: what has not landed counts as made here.
    pub fn commits_since(&self, commit: &str, landed: &[String]) -> Result<Moves> {
        let mut git = self.git([
            "rev-list",
            "--no-merges",
            "--ignore-missing",
            "HEAD",
            "--not",
        ]);
        git.command
            .args(landed)
            .args((!commit.is_empty()).then_some(commit));
        Ok(Moves {
            went_on: false,
            committed: self.paths_changed(git.bytes()?)?,
        })
    }

    /// Each line is a commit, and perhaps another to compare it with in place of its parent.
    pub fn paths_changed(&self, lines: Vec<u8>) -> Result<BTreeSet<Name>> {
        let args = [
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--root",
            "--name-only",
            "--no-commit-id",
            "--no-renames",
        ];
        Ok(records(&self.git(args).input(lines).bytes()?)
            .map(|path| Name(path.into()))
            .collect())
    }
}
