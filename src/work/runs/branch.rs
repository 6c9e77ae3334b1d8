//! A task's worktree, between the runs of its agents: staging, committing, and taking in the branch it lands on.

use anyhow::Result;

use super::base::Base;
use crate::engine::App;
use crate::model::checkpoint::OperationKind;
use crate::model::error::invalid;
use crate::model::manifest::Name;
use crate::model::task::Task;
use crate::repo::Repo;
use crate::repo::branches::Refused;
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
    /// A rebase or the like has stopped halfway.
    Unfinished(OperationKind),
}

pub enum Merged {
    /// The branch had all of it.
    Already,
    Cleanly,
    Not(Refused),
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

    pub fn head(&self) -> String {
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
        let has_work = changed
            .iter()
            .any(|path| !code::is_among(&self.generated, path));
        Ok(if has_work {
            Staged::Work
        } else {
            Staged::Nothing
        })
    }

    /// Takes back what checks have written since the work was staged.
    pub fn discard_unstaged(&self, credentials: &[Name]) -> Result<()> {
        self.repo.discard_unstaged(credentials)
    }

    /// Takes back whatever a reviewer has done to the code.
    pub fn return_to(&self, commit: &str, credentials: &[Name]) -> Result<()> {
        if self.head() != commit || self.repo.dirty()?.iter().any(|file| !file.untracked) {
            self.repo.reset_to(commit)?;
        }
        if self.repo.head().branch != self.name {
            self.repo.take_branch(&self.name)?;
        }
        self.discard_unstaged(credentials)
    }

    /// There is nothing to do if the agent has committed it all.
    pub fn commit(&self, task: &Task, session: &str) -> Result<Result<(), Refused>> {
        if self.repo.operation().is_none() && self.repo.staged_since("HEAD", None)?.is_empty() {
            return Ok(Ok(()));
        }
        let subject = match self.repo.operation() {
            Some(_) => format!("Settle the conflicts of {}", self.name),
            None => subject_of(task),
        };
        self.repo
            .commit_staged(&format!("{subject}\n\nTask: {}\n", task.name), session)
    }

    pub fn take_in(&self, base: &Base, tip: &str, session: &str) -> Result<Merged> {
        if self.repo.descends_from("HEAD", tip)? {
            return Ok(Merged::Already);
        }
        let message = format!("Merge {} into {}", base.branch, self.name);
        Ok(self
            .repo
            .merge(tip, &message, session)?
            .map_or_else(Merged::Not, |()| Merged::Cleanly))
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
