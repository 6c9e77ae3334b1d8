//! Handing tasks to workers, until none is ready and none is being worked on.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;

use super::Run;
use super::agents::Availability;
use super::job::{self, Report};
use super::lease::{self, Lease};
use super::process::end_strays;
use super::summary::{Outcome, Skipped, Summary, Worked};
use crate::api::runs::{FindLeft, Pick};
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::os;

/// While others work, a free worker looks this often for a new task or an answer.
const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Dispatcher {
    /// What earlier runs were in the middle of.
    left_over: Vec<(Task, Lease)>,
    running: Vec<TaskId>,
    /// In the order in which they were first put down. A task that waited may be taken again.
    worked: Vec<(TaskId, Worked)>,
    /// Those that a worker could not take. They are tried again once more work has landed.
    passed: BTreeMap<TaskId, Skipped>,
    /// Those that the last look passed over.
    skipped: Vec<(TaskId, Skipped)>,
}

pub fn until_done(run: &Run) -> Result<Summary> {
    let mut dispatcher = Dispatcher::default();
    dispatcher.recover(run)?;
    let (reports, inbox) = mpsc::channel();
    let mut failure = None;
    std::thread::scope(|scope| {
        loop {
            while failure.is_none() && dispatcher.has_room(run) {
                let next = dispatcher.next(run).unwrap_or_else(|error| {
                    failure = Some(error);
                    None
                });
                let Some((task, lease)) = next else { break };
                dispatcher.running.push(task.id);
                let reports = reports.clone();
                scope.spawn(move || {
                    let _ = reports.send((task.clone(), job::work_on(run, task, lease)));
                });
            }
            if dispatcher.running.is_empty() {
                break;
            }
            if let Ok((task, report)) = inbox.recv_timeout(LOOK_EVERY) {
                dispatcher.take(&task, report);
            }
        }
    });
    match failure {
        Some(error) if dispatcher.worked.is_empty() => Err(error),
        failure => Ok(dispatcher.summary(failure)),
    }
}

impl Dispatcher {
    /// Ends what killed runs left running, queues their tasks, and removes the worktrees of finished ones.
    fn recover(&mut self, run: &Run) -> Result<()> {
        for id in Lease::tasks(&run.base.folder) {
            let among = &run.options.among;
            let (Some(lease), Some((task, is_wanted))) = (
                Lease::take(&run.base.folder, id)?,
                run.ask(FindLeft { task: id, among })?,
            ) else {
                continue;
            };
            let was_under_way = !lease.progress.session.is_empty();
            if was_under_way {
                end_strays(&lease.progress.session);
            }
            let is_over =
                !task.is_unfinished() || (task.status() == Status::InReview && !was_under_way);
            if !is_over {
                self.left_over
                    .extend((was_under_way && is_wanted).then_some((task, lease)));
                continue;
            }
            let landing = lease.progress.landing.as_deref();
            let has_landed = landing.map_or(Ok(false), |commit| run.base.has(commit))?;
            if !has_landed && run.base.has_edits_in_worktree(&task.name)? {
                let folder = run.base.worktree_of(&task.name);
                run.display.note(&format!(
                    "{} stays, since it has uncommitted files",
                    folder.display()
                ));
                continue;
            }
            let _turn = lease::turn(&run.base.folder, "worktrees", false)?;
            run.base.remove_worktree(&task.name, has_landed)?;
            lease.remove()?;
        }
        Ok(())
    }

    fn has_room(&self, run: &Run) -> bool {
        let is_ending = os::stop_signal().is_some() || run.is_exhausted.load(Ordering::SeqCst);
        // A claim that no agent can work on would only keep the task from other machines.
        let would_wait =
            !self.running.is_empty() && !matches!(run.agents.next(0), Availability::Now(_));
        !is_ending && !would_wait && self.running.len() < run.options.workers
    }

    fn has_worked_on(&self, task: TaskId) -> bool {
        self.worked.iter().any(|(id, _)| *id == task)
    }

    fn next(&mut self, run: &Run) -> Result<Option<(Task, Lease)>> {
        let begun = self
            .running
            .iter()
            .filter(|id| !self.has_worked_on(**id))
            .count();
        if self.worked.len() + begun >= run.options.max_tasks {
            return Ok(None);
        }
        if let Some(left_over) = self.left_over.pop() {
            return Ok(Some(left_over));
        }
        // One that could not be put down properly may still look ready.
        let failed = self
            .worked
            .iter()
            .filter(|(_, worked)| matches!(worked.outcome, Outcome::Stopped | Outcome::Blocked));
        let mut passed = Vec::from_iter(failed.map(|(id, _)| *id));
        passed.extend(self.running.iter().chain(self.passed.keys()));
        loop {
            let mut picked = run.ask(Pick {
                among: &run.options.among,
                checks: &run.options.checks,
                passed: &passed,
                most: 1,
            })?;
            self.skipped = picked
                .skipped
                .iter()
                .map(|(task, why)| (task.id, Skipped::of(task, why)))
                .collect();
            let Some(task) = picked.tasks.pop() else {
                return Ok(None);
            };
            run.base.prepare()?;
            match Lease::take(&run.base.folder, task.id)? {
                Some(lease) => return Ok(Some((task, lease))),
                None => passed.push(task.id),
            }
        }
    }

    fn take(&mut self, task: &Task, report: Report) {
        self.running.retain(|id| *id != task.id);
        let mut worked = match report {
            Report::Worked(worked) => worked,
            Report::Passed(why) => {
                self.passed.insert(task.id, Skipped::of(task, &why));
                return;
            }
        };
        if worked.landed {
            self.passed.clear();
        }
        match self.worked.iter_mut().find(|(id, _)| *id == task.id) {
            Some((_, earlier)) => {
                worked.attempts += earlier.attempts;
                *earlier = worked;
            }
            None => self.worked.push((task.id, worked)),
        }
    }

    fn summary(mut self, failure: Option<anyhow::Error>) -> Summary {
        let skipped = std::mem::take(&mut self.passed)
            .into_iter()
            .chain(std::mem::take(&mut self.skipped));
        let skipped = skipped
            .filter(|(id, _)| !self.has_worked_on(*id))
            .map(|(_, skipped)| skipped)
            .collect();
        let tasks = self.worked.into_iter().map(|(_, worked)| worked).collect();
        Summary::of(tasks, skipped, failure.map(|error| format!("{error:#}")))
    }
}
