//! One task, from its claim until it is finished or put down.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use uuid::Uuid;

use super::Run;
use super::display::Line;
use super::lease::{self, Lease};
use super::process::end_strays;
use super::summary::{Outcome, Worked};
use crate::api::handoff::autosave::Autosave;
use crate::api::handoff::log::Log;
use crate::api::handoff::resume::Resume;
use crate::api::runs::{AbsentDependencies, Base, LookAt, OpenBranch, Standing, TaskBranch};
use crate::api::{Ids, Operation};
use crate::model::error::{Reason, reason_of};
use crate::model::session::{Caller, WORKER};
use crate::model::task::Task;
use crate::model::values::{LogType, Status};
use crate::os;
use crate::view::resume::{self, DEFAULT_BUDGET};
use crate::view::text::counted;

/// Of the runs that cost no attempt.
const MOST_FREE_RUNS: u32 = 100;

/// Why an attempt did not finish the task. Another may.
pub struct Setback {
    /// One line.
    pub what: String,
    /// What the next agent needs to see.
    pub output: String,
    pub blame: Blame,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Blame {
    /// The work is wrong, and the next agent is told how.
    Work,
    /// Other work landed first. That costs no attempt.
    Base,
    /// The agent crashed or hung.
    Agent,
    /// The agent could not work at all. That costs no attempt either.
    Limit,
}

pub struct Ending {
    pub outcome: Outcome,
    /// Why it is not finished. Empty if it is.
    pub reason: String,
}

/// Why the steps of an attempt do not go on.
pub enum Halt {
    Back(Setback),
    End(Ending),
    Error(anyhow::Error),
}

pub type Flow<T> = Result<T, Halt>;

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Halt {
        Halt::Error(error)
    }
}

pub fn back<T>(blame: Blame, what: impl Into<String>, output: impl Into<String>) -> Flow<T> {
    Err(Halt::Back(Setback {
        what: what.into(),
        output: output.into(),
        blame,
    }))
}

pub fn end<T>(outcome: Outcome, reason: impl Into<String>) -> Flow<T> {
    Err(Halt::End(Ending {
        outcome,
        reason: reason.into(),
    }))
}

pub const STOPPED: &str = "the run was interrupted";

pub fn unless_stopped() -> Flow<()> {
    os::stop_signal().map_or(Ok(()), |_| end(Outcome::Stopped, STOPPED))
}

pub enum Report {
    Worked(Worked),
    /// It was not taken, for this reason.
    Passed(String),
}

pub struct Job<'a> {
    pub run: &'a Run,
    pub task: Task,
    pub lease: Lease,
    pub worktree: PathBuf,
    pub line: Line<'a>,
    /// The page of the latest claim, if no agent has had it yet.
    pub page: Option<String>,
    /// The place in the list of the agent whose turn it is.
    pub turn: usize,
    /// How often an agent was run, and how many of those runs count against `--attempts`.
    pub runs: u32,
    pub attempts: u32,
    /// How many agents in a row ended well and changed nothing.
    pub idle_rounds: usize,
    pub has_changed: bool,
    /// How long it has waited for agents that rest.
    pub waited: Duration,
    /// The commit of the base that it last conflicted with.
    pub conflicted_with: String,
    pub has_landed: bool,
    /// What a person should know, although it may be finished.
    pub notes: Vec<String>,
}

pub fn work_on(run: &Run, task: Task, lease: Lease) -> Report {
    let mut job = Job {
        run,
        worktree: run.base.worktree_of(&task.name),
        line: run.display.line(&task),
        task,
        lease,
        page: None,
        turn: 0,
        runs: 0,
        attempts: 0,
        idle_rounds: 0,
        has_changed: false,
        waited: Duration::ZERO,
        conflicted_with: String::new(),
        has_landed: false,
        notes: Vec::new(),
    };
    let ending = match job.take_up() {
        Ok(None) => job.carry_through(),
        Ok(Some(why)) => return Report::Passed(why),
        Err(error) => job.after_error(&error),
    };
    Report::Worked(job.put_down(ending))
}

impl Job<'_> {
    pub(super) fn session(&self) -> &str {
        &self.lease.progress.session
    }

    pub(super) fn logs(&self) -> PathBuf {
        self.run
            .local
            .join("logs")
            .join(Base::slug(&self.task.name))
    }

    pub(super) fn ids(&self) -> Ids {
        Ids(vec![self.task.id.to_string()])
    }

    /// In the task's worktree, or if there is none, where the run began.
    pub(super) fn execute_as<O: Operation>(
        &self,
        session: &str,
        request: O,
    ) -> Result<O::Response> {
        let has_worktree = self.worktree.join(".git").exists();
        let folder = if has_worktree {
            &self.worktree
        } else {
            &self.run.cwd
        };
        self.run
            .execute(folder, Some(Caller::runner(session)), request)
    }

    /// As the worker.
    pub(super) fn execute<O: Operation>(&self, request: O) -> Result<O::Response> {
        self.execute_as(self.session(), request)
    }

    pub(super) fn or_note<T>(&self, result: Result<T>) {
        if let Err(error) = result {
            self.run
                .display
                .note(&format!("{}: {error:#}", self.task.name));
        }
    }

    pub(super) fn branch(&self) -> Result<TaskBranch> {
        anyhow::ensure!(self.worktree.join(".git").exists(), "its worktree is gone");
        self.execute(OpenBranch(&self.task))
    }

    pub(super) fn save(&self) -> Result<()> {
        let request = Autosave {
            edited: &[],
            is_spaced: false,
        };
        self.execute(request).map(drop)
    }

    /// Claims the task unless the worker holds it, brings its code, and keeps its page.
    pub(super) fn resume(&mut self, on_remote: bool) -> Result<()> {
        let _turn = on_remote.then(|| self.run.remote.lock());
        let resumed = self.execute(Resume {
            id: Some(self.task.id.to_string()),
            sync: on_remote,
            budget: Some(DEFAULT_BUDGET),
            ..Resume::default()
        })?;
        let page = resume::page(&resumed, DEFAULT_BUDGET, false)?;
        let lacks = page.notices.iter().map(|notice| format!("{notice}\n"));
        self.page = Some(lacks.chain([page.fitted.page.text]).collect());
        let has_failed = resumed.restored.is_some_and(|restored| restored.failed);
        anyhow::ensure!(
            !has_failed,
            "its saved code could not be restored; see `td verify {}`",
            self.task.name
        );
        Ok(())
    }

    /// Reads the task again, and ends the job if it is to wait or is someone else's. Says whether the worker holds it.
    pub(super) fn look(&mut self) -> Flow<bool> {
        let standing;
        (self.task, standing) = self.execute(LookAt(self.task.id))?;
        match standing {
            Standing::Workable { is_held } => Ok(is_held),
            Standing::Waiting(why) => end(Outcome::Waiting, why),
            Standing::Gone(why) => end(Outcome::Lost, why),
        }
    }

    /// Opens the worktree, and claims the task or carries on from a run that was killed. Returns why not, if not.
    fn take_up(&mut self) -> Result<Option<String>> {
        let other_base = self.run.base.other_base(&self.task.name)?;
        if let Some(other) = other_base.filter(|_| self.run.options.merge) {
            return Ok(Some(format!(
                "its branch was begun from {other}; run `td work` there"
            )));
        }
        let is_left_over = !self.session().is_empty();
        if is_left_over {
            end_strays(self.session());
            self.line.say("carries on from an earlier run");
        } else {
            let session = format!("{WORKER}{:.8}", Uuid::new_v4().simple().to_string());
            self.lease.note(|progress| progress.session = session)?;
        }
        if let Some(commit) = &self.lease.progress.landing {
            self.has_landed = self.run.base.has(commit)?;
        }
        let turn = lease::turn(&self.run.base.folder, "worktrees", false)?;
        let is_new = self.run.base.open_worktree(&self.task.name)?;
        drop(turn);
        if is_left_over && !is_new {
            let branch = self.branch()?;
            branch.break_locks();
            if let Some(bookmark) = &self.lease.progress.bookmark {
                branch.return_to(bookmark)?;
            }
            self.save()?;
        }
        self.lease.progress.bookmark = None;
        if self.has_landed {
            return Ok(None);
        }
        self.lease.progress.is_agent_done &= !is_new && !self.task.has(Task::REJECTION);
        let obstacle = self.claim(is_new)?;
        if obstacle.is_some() {
            self.let_go(is_new)?;
        }
        Ok(obstacle)
    }

    /// Returns what keeps the worker from the task, if anything does.
    fn claim(&mut self, is_new_worktree: bool) -> Result<Option<String>> {
        if is_new_worktree
            && let Some(absent) = self
                .execute(AbsentDependencies(self.task.id))?
                .into_iter()
                .next()
        {
            return Ok(Some(absent));
        }
        // Another runner may have finished it since it was picked, and a claim would take it out of review.
        self.run.sync()?;
        let (task, _) = self.execute(LookAt(self.task.id))?;
        if task.status() == Status::InReview && !self.lease.progress.is_agent_done {
            return Ok(Some("it is in review".into()));
        }
        match self.resume(self.run.options.sync) {
            Err(error)
                if matches!(
                    reason_of(&error),
                    Some(Reason::Held | Reason::WrongStatus | Reason::Deleted)
                ) =>
            {
                Ok(Some(error.to_string()))
            }
            other => other.map(|()| None),
        }
    }

    fn carry_through(&mut self) -> Ending {
        let mut fault = None;
        loop {
            let setback = match self.attempt(fault.as_ref()) {
                Ok(ending) | Err(Halt::End(ending)) => return ending,
                Err(Halt::Error(error)) => return self.after_error(&error),
                Err(Halt::Back(setback)) => setback,
            };
            match self.after_setback(&setback) {
                Ok(None) => {}
                Ok(Some(reason)) => {
                    return Ending {
                        outcome: Outcome::Blocked,
                        reason,
                    };
                }
                Err(error) => return self.after_error(&error),
            }
            if matches!(setback.blame, Blame::Work | Blame::Base) {
                fault = Some(setback);
            }
        }
    }

    fn attempt(&mut self, fault: Option<&Setback>) -> Flow<Ending> {
        if !self.has_landed {
            if !self.lease.progress.is_agent_done {
                self.round(fault)?;
            }
            self.prove()?;
            self.have_reviewed()?;
            self.land()?;
        }
        self.finish()
    }

    /// Puts it on record. Returns why the task is given up, if it is.
    fn after_setback(&mut self, setback: &Setback) -> Result<Option<String>> {
        self.lease.note(|progress| progress.is_agent_done = false)?;
        self.page = None;
        self.line.say(&setback.what);
        self.execute(Log {
            id: Some(self.task.id.to_string()),
            text: format!("td work: {}", setback.what),
            category: Some(LogType::Error),
            ..Log::default()
        })?;
        self.attempts += u32::from(matches!(setback.blame, Blame::Work | Blame::Agent));
        let is_stuck = self.idle_rounds >= self.run.agents.agents.len().max(2);
        let why = if is_stuck {
            format!("{} rounds that changed nothing", self.idle_rounds)
        } else if self.attempts >= self.run.options.attempts {
            counted(self.attempts as usize, "attempt")
        } else if self.runs - self.attempts.min(self.runs) >= MOST_FREE_RUNS {
            format!("{MOST_FREE_RUNS} limits and conflicts")
        } else {
            return Ok(None);
        };
        Ok(Some(format!(
            "td work gave up after {why}: {}",
            setback.what
        )))
    }

    /// Ctrl-C also ends the git that td is waiting for, which is no fault of the task. Nor is a remote that is away.
    fn after_error(&self, error: &anyhow::Error) -> Ending {
        let is_claimed = self.runs > 0 || self.page.is_some();
        let (outcome, reason) = match os::stop_signal() {
            Some(_) => (Outcome::Stopped, STOPPED.into()),
            None if is_claimed => (
                Outcome::Blocked,
                format!("td work could not go on: {error:#}"),
            ),
            None => (
                Outcome::Stopped,
                format!("it could not be taken up: {error:#}"),
            ),
        };
        Ending { outcome, reason }
    }
}
