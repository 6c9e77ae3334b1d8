//! The merge, rebase or the like that a worktree is in the middle of.

use std::fs;

use super::Repo;
use super::status::is_commit_id;
use crate::model::checkpoint::{Operation, OperationKind};

/// The commands of a todo list that replay a commit.
const REPLAYS: &[&str] = &[
    "pick", "p", "reword", "r", "edit", "e", "squash", "s", "fixup", "f",
];

impl Repo {
    pub fn operation(&self) -> Option<Operation> {
        let exists = |name| self.git_dir.join(name).exists();
        let (kind, tip, pending) = if exists("rebase-merge") {
            let pending = self.todo("rebase-merge/git-rebase-todo");
            (
                OperationKind::Rebase,
                self.first_line("rebase-merge/orig-head"),
                pending,
            )
        } else if exists("rebase-apply") {
            (
                OperationKind::Rebase,
                self.first_line("rebase-apply/orig-head"),
                self.unapplied_patches(),
            )
        } else if exists("MERGE_HEAD") {
            (
                OperationKind::Merge,
                self.first_line("MERGE_HEAD"),
                Vec::new(),
            )
        } else if exists("CHERRY_PICK_HEAD") {
            // The first in the list is the one that stopped, whose changes are in the files.
            let pending = self.todo("sequencer/todo").into_iter().skip(1).collect();
            (
                OperationKind::CherryPick,
                self.first_line("CHERRY_PICK_HEAD"),
                pending,
            )
        } else if exists("REVERT_HEAD") {
            (OperationKind::Revert, String::new(), Vec::new())
        } else if exists("BISECT_START") {
            let start = self.first_line("BISECT_START");
            // The file holds a branch or a commit. If git cannot resolve a branch, the tip is left empty
            // below.
            let tip = self
                .commit_named(&format!("refs/heads/{start}"))
                .ok()
                .flatten()
                .unwrap_or(start);
            (OperationKind::Bisect, tip, Vec::new())
        } else {
            return None;
        };
        let stashes = [
            "rebase-merge/autostash",
            "rebase-apply/autostash",
            "MERGE_AUTOSTASH",
        ];
        let stash = stashes
            .into_iter()
            .map(|name| self.first_line(name))
            .find(|commit| is_commit_id(commit));
        Some(Operation {
            kind,
            tip: if is_commit_id(&tip) {
                tip
            } else {
                String::new()
            },
            pending,
            stash,
        })
    }

    /// The branch that a rebase or bisect will return to.
    pub fn suspended_branch(&self) -> Option<String> {
        let names = [
            "rebase-merge/head-name",
            "rebase-apply/head-name",
            "BISECT_START",
        ];
        let name = names
            .into_iter()
            .map(|file| self.first_line(file))
            .find(|name| !name.is_empty())?;
        let is_detached = is_commit_id(&name) || name == "detached HEAD";
        (!is_detached).then(|| name.trim_start_matches("refs/heads/").into())
    }

    fn first_line(&self, name: &str) -> String {
        fs::read_to_string(self.git_dir.join(name))
            .unwrap_or_default()
            .lines()
            .next()
            .unwrap_or("")
            .into()
    }

    fn todo(&self, name: &str) -> Vec<String> {
        let list = fs::read(self.git_dir.join(name)).unwrap_or_default();
        let replayed = |line: &str| {
            let mut words = line
                .split_whitespace()
                .filter(|word| !word.starts_with('-'));
            let command = words.next()?;
            let commit = words.next()?;
            (REPLAYS.contains(&command) && is_commit_id(commit)).then(|| commit.to_owned())
        };
        String::from_utf8_lossy(&list)
            .lines()
            .filter_map(replayed)
            .collect()
    }

    /// Each patch of `git rebase --apply` is a numbered file that begins `From COMMIT`.
    fn unapplied_patches(&self) -> Vec<String> {
        let number = |name| self.first_line(name).parse::<u32>().unwrap_or(0);
        let commit = |patch| {
            let line = self.first_line(&format!("rebase-apply/{patch:04}"));
            line.split(' ').nth(1).map(String::from)
        };
        let waiting = number("rebase-apply/next") + 1..=number("rebase-apply/last");
        waiting
            .filter_map(commit)
            .filter(|commit| is_commit_id(commit))
            .collect()
    }
}
