//! What follows an agent that ended well: the checks, the commit, the review and the landing.

use std::time::Duration;

use anyhow::anyhow;

use super::job::{Blame, Ending, Flow, Halt, Job, STOPPED, back, end, unless_stopped};
use super::lease;
use super::process::{End, Program};
use super::prompt;
use super::summary::Outcome;
use crate::api::handoff::context::ShowPlain;
use crate::api::runs::{Base, LookAt, Merged, Staged, TaskBranch, Witness};
use crate::api::sessions::own::SetSession;
use crate::api::workflow::review::{Approve, Submit};
use crate::api::workflow::status::Close;
use crate::child::Finished;
use crate::model::error::{Reason, some_of, unless_refused};
use crate::model::manifest::Name;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::os;
use crate::view::budget;
use crate::view::resume::DEFAULT_BUDGET;

/// As `timeout` gives it.
const TIMED_OUT: i32 = 124;
/// The user's own git may hold the index for a moment.
const TRIES_TO_LAND: u32 = 3;

fn listed(paths: &[Name]) -> String {
    some_of(&Vec::from_iter(paths.iter().map(ToString::to_string)))
}

impl Job<'_> {
    pub(super) fn reviewer_session(&self) -> String {
        format!("{}-review", self.session())
    }

    /// Commits the work, if there is any and its checks pass.
    pub(super) fn prove(&mut self) -> Flow<()> {
        // The agent may have given the task back.
        if !self.look()? {
            self.resume(false)?;
        }
        if let Some(why) = self.run.options.checks.untrusted(&self.task) {
            return end(Outcome::Blocked, why);
        }
        let branch = self.branch()?;
        let unmerged = branch.unmerged()?;
        if !unmerged.is_empty() && !self.has_changed {
            return back(
                Blame::Work,
                format!("the conflicts in {} are not settled", listed(&unmerged)),
                "",
            );
        }
        let credentials = branch.credentials()?;
        match branch.stage(&self.run.base.tip()?, &credentials)? {
            Staged::Work => {}
            Staged::Nothing => return back(Blame::Work, "the change is empty", ""),
            Staged::Conflicts(paths) => {
                return back(
                    Blame::Work,
                    format!("conflict markers are left in {}", listed(&paths)),
                    "",
                );
            }
            Staged::Unfinished(operation) => {
                return back(
                    Blame::Work,
                    format!("a {operation} is unfinished; continue it or abort it"),
                    "",
                );
            }
        }
        self.check(&branch, &credentials, "")?;
        if let Err(output) = branch.commit(&self.task, self.session())? {
            return back(Blame::Work, "git refused the commit", output);
        }
        if !credentials.is_empty() {
            self.line.say(&format!(
                "left out of its commit, as credentials: {}",
                listed(&credentials)
            ));
        }
        Ok(())
    }

    /// Runs each check on what is staged, as evidence. `when` says which work that is, if not the agent's alone.
    fn check(&self, branch: &TaskBranch, credentials: &[Name], when: &str) -> Flow<()> {
        for check in self.run.options.checks.to_run(&self.task) {
            unless_stopped()?;
            self.line.show(&format!("checking `{check}`{when}"));
            let recorded = self.execute(Witness {
                task: &self.task,
                check: &check,
                run: || self.run_check(&check),
            });
            branch.break_locks();
            branch.discard_unstaged(credentials)?;
            if let Some(run) = recorded?.evidence().filter(|run| !run.passed()) {
                let what = format!(
                    "the check `{check}` failed with exit code {}{when}",
                    run.exit_code
                );
                return back(Blame::Work, what, &run.output);
            }
        }
        Ok(())
    }

    fn run_check(&self, check: &str) -> anyhow::Result<Finished> {
        let ran = self.run_program(&Program {
            role: "check",
            words: &os::shell_words(check),
            session: self.session(),
            input: "",
        })?;
        let (exit_code, remark) = match ran.end {
            End::Exited(code) => (code, ""),
            End::TimedOut => (TIMED_OUT, "\ntd work: it ran out of time\n"),
            End::Stopped => return Err(anyhow!(STOPPED)),
        };
        Ok(Finished {
            exit_code,
            duration: ran.duration,
            tail: ran.tail + remark,
            drops_later_output: false,
        })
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
        let (submitted, credentials) = (branch.head(), branch.credentials()?);
        let mut tries = 0;
        while tries < self.run.options.attempts {
            self.wait_for(pool, 0)?;
            let page = self.execute_as(&session, ShowPlain { task: self.task.id })?;
            let page = budget::page(&page.context, &page.now, "", DEFAULT_BUDGET)?;
            self.line.show(&format!("{} is reviewing", reviewer.name));
            let ran = self.run_program(&Program {
                role: "review",
                words: &reviewer.words,
                session: &session,
                input: &prompt::for_reviewer(&self.task.name, &page.text),
            })?;
            branch.break_locks();
            branch.return_to(&submitted, &credentials)?;
            self.look()?;
            if self.task.is_approved() {
                return Ok(());
            }
            if self.task.status() != Status::InReview {
                let why = self.task.text(Task::REJECTION);
                return back(Blame::Work, "the reviewer rejected it", why);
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

    /// With `--merge`. One task lands at a time, so what was checked is what lands.
    pub(super) fn land(&mut self) -> Flow<()> {
        if !self.run.options.merge {
            return Ok(());
        }
        let base = &self.run.base;
        let branch = self.branch()?;
        let credentials = branch.credentials()?;
        self.line.show(&format!("landing on {}", base.branch));
        let _turn = lease::turn(&base.folder, "landing", true)?;
        let mut tries = 0;
        loop {
            unless_stopped()?;
            let tip = base.tip()?;
            self.take_in(&branch, &tip, &credentials)?;
            // A person may have closed it, or taken it, while it was being checked.
            self.look()?;
            let commit = branch.landing(&self.task, &tip)?;
            self.lease
                .note(|progress| progress.landing = Some(commit.clone()))?;
            match base.advance(&commit)? {
                Ok(()) => break,
                Err(_) if base.tip()? != tip => {}
                Err(_) if tries < TRIES_TO_LAND => {
                    tries += 1;
                    std::thread::sleep(Duration::from_millis(100));
                }
                Err(said) => {
                    let (name, said) = (
                        Base::branch_of(&self.task.name),
                        Vec::from_iter(said.split_whitespace()),
                    );
                    let why = format!(
                        "{} could not be moved; `git merge {name}` lands it. git said: {}",
                        base.branch,
                        said.join(" ")
                    );
                    return end(Outcome::InReview, why);
                }
            }
        }
        self.has_landed = true;
        Ok(())
    }

    fn take_in(&self, branch: &TaskBranch, tip: &str, credentials: &[Name]) -> Flow<()> {
        let base = &self.run.base;
        branch.discard_unstaged(credentials)?;
        match branch.take_in(base, tip, self.session())? {
            Merged::Already => Ok(()),
            Merged::Cleanly => self.check(
                branch,
                credentials,
                &format!(" after merging {}", base.branch),
            ),
            Merged::Not(output) => match &branch.unmerged()?[..] {
                [] => back(
                    Blame::Work,
                    format!("git refused to merge {}", base.branch),
                    output,
                ),
                paths => back(
                    Blame::Base,
                    format!("it conflicts with {} in {}", base.branch, listed(paths)),
                    output,
                ),
            },
        }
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
