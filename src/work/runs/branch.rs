//! A task's worktree, between the runs of its agents: staging, committing, and taking in the branch it lands on.

use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::base::Base;
use crate::engine::App;
use crate::model::checkpoint::OperationKind;
use crate::model::error::invalid;
use crate::model::manifest::Name;
use crate::model::task::Task;
use crate::repo::Repo;
use crate::repo::branches::command_words;
use crate::work::code;

const CONFLICT_MARKER: &str = "^(<<<<<<<|>>>>>>>) ";

pub struct TaskBranch {
    repo: Repo,
    name: String,
    /// td's own documents. Each task would tick its own box in them, and so conflict with the next.
    generated: Vec<String>,
}

pub enum Staged {
    Work,
    Nothing,
    /// These files have conflict markers.
    Conflicts(Vec<Name>),
    /// It is a repository of its own, whose files a commit would not hold.
    Nested(Name),
    /// A rebase or the like has stopped halfway.
    Unfinished(OperationKind),
}

/// The work as it stood before something ran that must not change it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bookmark {
    head: String,
    staged: String,
    is_merging: bool,
    /// The files that are not staged, and stay all the same.
    credentials: Vec<Name>,
}

impl TaskBranch {
    pub fn of(app: &App, task: &Task) -> Result<TaskBranch> {
        let repo = app.worktree().cloned();
        Ok(TaskBranch {
            repo: repo
                .ok_or_else(|| invalid("the task's worktree is gone", "run `td work` again"))?,
            name: Base::branch_of(&task.name),
            generated: app.read(code::generated)?,
        })
    }

    fn head(&self) -> String {
        self.repo.head().commit
    }

    /// Call it when nothing else runs in the worktree.
    pub fn break_locks(&self) {
        self.repo.break_locks(&self.name);
    }

    pub fn unmerged(&self) -> Result<Vec<Name>> {
        self.repo.unmerged()
    }

    /// The new files that are named like credentials.
    pub fn credentials(&self) -> Result<Vec<Name>> {
        let changes = self.repo.changes()?.into_iter();
        let new = changes
            .filter(|(_, change)| change.head.is_none())
            .map(|(path, _)| path);
        Ok(new.filter(Name::looks_like_credentials).collect())
    }

    /// Stages all but td's documents and `credentials`, and judges it against the `tip` of the base.
    pub fn stage(&self, tip: &str, credentials: &[Name]) -> Result<Staged> {
        let operation = self.repo.operation().map(|operation| operation.kind);
        if let Some(kind) = operation.filter(|kind| *kind != OperationKind::Merge) {
            return Ok(Staged::Unfinished(kind));
        }
        let mut left_out = Vec::new();
        // A merge has staged the other side's files, and they must stay.
        if operation.is_none() {
            if self.repo.head().branch != self.name {
                self.repo.take_branch(&self.name)?;
            }
            left_out.extend(
                self.generated
                    .iter()
                    .map(|path| Name(path.as_bytes().into())),
            );
            left_out.extend_from_slice(credentials);
        } else {
            let theirs = self.repo.merge_heads();
            for path in credentials {
                let is_theirs = |commit: &String| {
                    self.repo
                        .object_at(commit, path)
                        .is_ok_and(|it| it.is_some())
                };
                left_out.extend((!theirs.iter().any(is_theirs)).then(|| path.clone()));
            }
        }
        self.repo.stage_all(&left_out)?;
        let heads = [vec![self.head()], self.repo.merge_heads()].concat();
        let fork = self.repo.merge_base(tip, &heads)?.unwrap_or(tip.into());
        let marked = self.repo.staged_since(&fork, Some(CONFLICT_MARKER))?;
        if !marked.is_empty() {
            return Ok(Staged::Conflicts(marked));
        }
        let changed = self.repo.staged_since(&fork, None)?;
        if let Some(path) = changed.iter().find(|path| self.is_nested_repository(path)) {
            self.repo.unstage_repository(path)?;
            return Ok(Staged::Nested(path.clone()));
        }
        Ok(if self.has_code(&changed) {
            Staged::Work
        } else {
            Staged::Nothing
        })
    }

    fn has_code(&self, paths: &[Name]) -> bool {
        paths
            .iter()
            .any(|path| !code::is_among(&self.generated, path))
    }

    fn is_nested_repository(&self, path: &Name) -> bool {
        let (Some(root), path) = (&self.repo.worktree, path.to_string()) else {
            return false;
        };
        let is_submodule =
            || fs::read_to_string(root.join(".gitmodules")).is_ok_and(|all| all.contains(&path));
        root.join(&path).join(".git").exists() && !is_submodule()
    }

    /// Call it when all of the work is staged.
    pub fn bookmark(&self) -> Result<Bookmark> {
        Ok(Bookmark {
            head: self.head(),
            staged: self.repo.staged_tree()?,
            is_merging: self.repo.operation().is_some(),
            credentials: self.credentials()?,
        })
    }

    /// Takes back whatever has been done since, but to ignored files.
    pub fn return_to(&self, bookmark: &Bookmark) -> Result<()> {
        self.break_locks();
        let head = self.repo.head();
        let has_begun_merge = !bookmark.is_merging && self.repo.operation().is_some();
        if head.commit != bookmark.head || head.branch != self.name || has_begun_merge {
            self.repo.force_checkout(&self.name, &bookmark.head)?;
        }
        self.repo
            .restore_tree(&bookmark.staged, &bookmark.credentials)
    }

    pub fn has_changed_since(&self, bookmark: &Bookmark) -> Result<bool> {
        Ok(self.has_code(&self.repo.staged_since(&bookmark.staged, None)?))
    }

    /// The command that commits what is staged. `None` if the agent has committed it all.
    pub fn commit_words(&self, task: &Task) -> Result<Option<Vec<String>>> {
        let subject = match self.repo.operation() {
            Some(_) => format!("Settle the conflicts of {}", self.name),
            None if self.repo.staged_since("HEAD", None)?.is_empty() => return Ok(None),
            None => subject_of(task),
        };
        let message = format!("--message={subject}\n\nTask: {}", task.name);
        Ok(Some(command_words(&[
            "commit",
            "--quiet",
            "--cleanup=whitespace",
            &message,
        ])))
    }

    /// The command that merges the `tip` of the base. `None` if the branch has all of that.
    pub fn merge_words(&self, base: &Base, tip: &str) -> Result<Option<Vec<String>>> {
        if self.repo.descends_from("HEAD", tip)? {
            return Ok(None);
        }
        let message = format!("--message=Merge {} into {}", base.branch, self.name);
        Ok(Some(command_words(&[
            "merge",
            "--ff",
            "--commit",
            "--no-squash",
            &message,
            tip,
        ])))
    }

    /// A commit with the files of HEAD that follows `tip`, and keeps the base's own commits on its first parents.
    pub fn landing(&self, task: &Task, tip: &str) -> Result<String> {
        let head = self.head();
        let own = self.repo.log(&head, &[tip.into()], "%P")?;
        let parents = Vec::from_iter(own.iter().map(|parents| Vec::from_iter(parents.split(' '))));
        if parents.iter().all(|parents| parents.len() == 1) {
            return Ok(head);
        }
        let work = match self.repo.commit_named("HEAD^2")? {
            Some(merged) if merged == tip => "HEAD^",
            _ => "HEAD",
        };
        let message = format!("Merge {}: {}\n", self.name, subject_of(task));
        self.repo.commit_with_parents([tip, work], &message)
    }
}

fn subject_of(task: &Task) -> String {
    let words = task.shown_title().split(char::is_control);
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}
