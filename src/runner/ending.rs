//! Putting a task down: its record, its claim and its worktree.

use anyhow::Result;

use super::job::{Ending, Job};
use super::lease::{self, Progress};
use super::proof::listed;
use super::summary::{Outcome, Worked};
use crate::api::handoff::autosave::Exit;
use crate::api::handoff::handoffs::HandOff;
use crate::api::runs::{Base, LookAt};
use crate::api::tasks::comments::AddComment;
use crate::api::workflow::review::Reject;
use crate::api::workflow::status::Block;
use crate::model::handoff_text::Report;
use crate::model::values::Status;

impl Job<'_> {
    pub(super) fn put_down(mut self, ending: Ending) -> Worked {
        let has_sent_it = matches!(ending.outcome, Outcome::Closed | Outcome::InReview);
        let recorded = self.record(&ending);
        let is_over = has_sent_it && recorded.is_ok() && !self.keeps_credentials();
        self.or_note(recorded);
        for session in [self.session().to_owned(), self.reviewer_session()] {
            self.or_note(self.execute_as(&session, Exit::default()));
        }
        self.or_note(self.run.sync());
        // Work that was stopped between its agent and its end is not given to an agent again.
        let is_paused = ending.outcome == Outcome::Stopped && self.lease.progress.is_agent_done;
        let tidied = if is_paused {
            Ok(())
        } else {
            self.let_go(is_over)
        };
        self.or_note(tidied);
        let worked = Worked {
            id: self.task.name.clone(),
            title: self.task.shown_title().into(),
            outcome: ending.outcome,
            finished: has_sent_it && ending.reason.is_empty(),
            landed: self.has_landed,
            attempts: self.runs,
            reason: ending.reason,
            notes: std::mem::take(&mut self.notes),
            branch: (!self.has_landed).then(|| Base::branch_of(&self.task.name)),
            worktree: self
                .worktree
                .exists()
                .then(|| self.worktree.display().to_string()),
            logs: self.logs().display().to_string(),
        };
        self.line.say(&worked.result());
        worked
    }

    /// They are in no commit and no checkpoint, so their worktree stays.
    fn keeps_credentials(&mut self) -> bool {
        let paths = self
            .branch()
            .and_then(|branch| branch.credentials())
            .unwrap_or_default();
        if !paths.is_empty() {
            self.notes.push(format!(
                "not committed, since named like credentials: {}, in {}",
                listed(&paths),
                self.worktree.display()
            ));
        }
        !paths.is_empty()
    }

    /// Says on the task why it is not finished, saves its code, and frees it.
    fn record(&mut self, Ending { outcome, reason }: &Ending) -> Result<()> {
        (self.task, _) = self.execute(LookAt(self.task.id))?;
        let id = Some(self.task.id.to_string());
        let is_in_review = self.task.status() == Status::InReview;
        match outcome {
            Outcome::Closed | Outcome::Lost => Ok(()),
            Outcome::InReview if reason.is_empty() => Ok(()),
            Outcome::InReview => {
                if !is_in_review {
                    self.submit()?;
                }
                self.execute(AddComment {
                    id,
                    text: format!("td work: {reason}"),
                })
                .map(drop)
            }
            Outcome::Blocked => {
                let reason = Some(reason.clone());
                if is_in_review {
                    self.execute(Reject {
                        id: self.ids(),
                        reason: reason.clone(),
                    })?;
                }
                self.execute(Block {
                    id: self.ids(),
                    reason,
                })
                .map(drop)
            }
            Outcome::Stopped if self.runs == 0 && self.page.is_none() => Ok(()),
            Outcome::Waiting | Outcome::Stopped => {
                let report = Report {
                    note: format!("td work put it down: {reason}"),
                    ..Report::default()
                };
                self.execute(HandOff {
                    id,
                    report,
                    sync: false,
                })
                .map(drop)
            }
        }
    }

    /// The next run begins afresh with this task, in the same worktree if that stays.
    pub(super) fn let_go(&mut self, removes_worktree: bool) -> Result<()> {
        if !removes_worktree {
            return self.lease.note(|progress| *progress = Progress::default());
        }
        let _turn = lease::turn(&self.run.base.folder, "worktrees", false)?;
        self.run
            .base
            .remove_worktree(&self.task.name, self.has_landed)?;
        self.lease.remove()
    }
}
