//! What follows the commit: the review, the landing, and the task's last status.

use std::time::Duration;

use super::job::{Blame, Ending, Flow, Halt, Job, back, end, unless_stopped};
use super::lease;
use super::process::Program;
use super::prompt;
use super::proof::listed;
use super::summary::Outcome;
use crate::api::handoff::context::ShowPlain;
use crate::api::runs::{Aftermath, Base, LookAt, TaskBranch};
use crate::api::sessions::own::SetSession;
use crate::api::workflow::review::{Approve, Submit};
use crate::api::workflow::status::Close;
use crate::model::error::{Reason, unless_refused};
use crate::model::task::Task;
use crate::model::values::Status;
use crate::view::budget;
use crate::view::resume::DEFAULT_BUDGET;

/// The user may commit during the checks, or their git may hold the index for a moment.
const TRIES_TO_LAND: u32 = 6;

impl Job<'_> {
    pub(super) fn reviewer_session(&self) -> String {
        format!("{}-review", self.session())
    }

    pub(super) fn submit(&self) -> anyhow::Result<()> {
        let request = Submit {
            id: self.ids(),
            ..Submit::default()
        };
        self.execute(request).map(drop)
    }

    /// With `--reviewer`, it returns only on an approval.
    pub(super) fn have_reviewed(&mut self) -> Flow<()> {
        let pool = &self.run.reviewers;
        let Some(reviewer) = pool.agents.first() else {
            return Ok(());
        };
        self.submit()?;
        let session = self.reviewer_session();
        let label = Some(format!("{} (td work, reviewing)", reviewer.name));
        self.execute_as(&session, SetSession { new: false, label })?;
        let branch = self.branch()?;
        let mut tries = 0;
        while tries < self.run.options.attempts {
            self.wait_for(pool, 0)?;
            let page = self.execute_as(&session, ShowPlain { task: self.task.id })?;
            let page = budget::page(&page.context, &page.now, "", DEFAULT_BUDGET)?;
            let input = prompt::for_reviewer(&self.task.name, &page.text);
            self.line.show(&format!("in review by `{}`", reviewer.name));
            let program = Program {
                role: "review",
                words: &reviewer.words,
                session: &session,
                input: &input,
            };
            let ran = self.leaving_no_trace(&branch, |job| job.run_program(&program))?;
            self.look_for_rejection()?;
            if self.task.is_approved() {
                return Ok(());
            }
            match self.judge(pool, 0, &ran, false) {
                Ok(()) => tries += 1,
                Err(Halt::Back(setback)) => {
                    self.line.say(&setback.what);
                    tries += u32::from(setback.blame != Blame::Limit);
                }
                Err(other) => return Err(other),
            }
        }
        end(Outcome::InReview, "the reviewer gave no verdict")
    }

    /// The reviewer may reject it, and so may a person at any moment until it lands.
    fn look_for_rejection(&mut self) -> Flow<()> {
        self.look()?;
        if self.run.options.reviewer.is_some() && self.task.status() != Status::InReview {
            return back(
                Blame::Work,
                "it was rejected",
                self.task.text(Task::REJECTION),
            );
        }
        Ok(())
    }

    /// With `--merge`. One task lands at a time, so what was checked is what lands.
    pub(super) fn land(&mut self) -> Flow<()> {
        if !self.run.options.merge {
            return Ok(());
        }
        let base = &self.run.base;
        let branch = self.branch()?;
        self.line.show(&format!("landing on {}", base.branch));
        let _turn = lease::turn(&base.folder, "landing", true)?;
        let mut said = String::new();
        for _ in 0..TRIES_TO_LAND {
            unless_stopped()?;
            let tip = base.tip()?;
            self.take_in(&branch, &tip)?;
            self.look_for_rejection()?;
            if self.run.options.reviewer.is_some() && !self.task.is_approved() {
                return end(Outcome::InReview, "the task was edited after its approval");
            }
            let commit = branch.landing(&self.task, &tip)?;
            self.lease
                .note(|progress| progress.landing = Some(commit.clone()))?;
            let Err(refusal) = base.advance(&commit)? else {
                self.has_landed = true;
                return Ok(());
            };
            said = Vec::from_iter(refusal.split_whitespace()).join(" ");
            std::thread::sleep(Duration::from_millis(100));
        }
        let name = Base::branch_of(&self.task.name);
        let advice = format!("land it with `git merge --no-overwrite-ignore {name}`");
        end(
            Outcome::InReview,
            format!(
                "{} could not be moved; {advice}. git said: {said}",
                base.branch
            ),
        )
    }

    fn take_in(&mut self, branch: &TaskBranch, tip: &str) -> Flow<()> {
        let base = &self.run.base;
        let Some(words) = branch.merge_words(base, tip)? else {
            return Ok(());
        };
        let before = branch.bookmark()?;
        branch.return_to(&before)?;
        let Some(output) = self.run_git(branch, &before, &words)? else {
            return self.check(branch, &format!(" after merging {}", base.branch));
        };
        let paths = branch.unmerged()?;
        if paths.is_empty() {
            return back(
                Blame::Work,
                format!("git refused to merge {}", base.branch),
                output,
            );
        }
        // An agent that was given this very merge has backed out of it.
        let is_repeat = std::mem::replace(&mut self.conflicted_with, tip.into()) == tip;
        let blame = if is_repeat { Blame::Work } else { Blame::Base };
        back(
            blame,
            format!("it conflicts with {} in {}", base.branch, listed(&paths)),
            output,
        )
    }

    /// Closes the task if it is approved, or has landed and needs no review. Otherwise it goes to review.
    pub(super) fn finish(&mut self) -> Flow<Ending> {
        (self.task, _) = self.execute(LookAt(self.task.id))?;
        match self.task.status() {
            Status::Closed => {}
            Status::InReview if self.task.is_approved() => {
                let request = Approve {
                    id: self.ids(),
                    reason: Some("its reviewer approved it, and its checks pass".into()),
                    ..Approve::default()
                };
                self.execute_as(&self.reviewer_session(), request)?;
            }
            Status::InReview => {}
            _ if self.has_landed => {
                let request = Close {
                    id: self.ids(),
                    reason: Some(format!("landed on {}", self.run.base.branch)),
                    ..Close::default()
                };
                if unless_refused(self.execute(request), &[Reason::ReviewRequired])?.is_none() {
                    self.submit()?;
                }
            }
            _ => self.submit()?,
        }
        (self.task, _) = self.execute(LookAt(self.task.id))?;
        let is_closed = self.task.status() == Status::Closed;
        if is_closed {
            self.notes = self.execute(Aftermath(&self.task))?;
        }
        Ok(Ending {
            outcome: if is_closed {
                Outcome::Closed
            } else {
                Outcome::InReview
            },
            reason: String::new(),
        })
    }
}
