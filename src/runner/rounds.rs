//! One run of an agent, and what its end means.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::agents::{self, Availability, Pool};
use super::job::{Blame, Flow, Job, STOPPED, Setback, back, end, unless_stopped};
use super::process::{End, Program, Ran};
use super::prompt;
use super::summary::Outcome;
use crate::api::runs::Fingerprint;
use crate::api::sessions::own::SetSession;
use crate::model::time::span;
use crate::view::text::clip;

const PAUSE: Duration = Duration::from_millis(50);
/// A shell's exit codes for a program that cannot be run, and for one that it cannot find.
const CANNOT_START: [i32; 2] = [126, 127];

impl Job<'_> {
    /// Waits for an agent of the pool, for as long in all as the task's attempts could take.
    pub(super) fn wait_for(&mut self, pool: &Pool, first: usize) -> Flow<usize> {
        let patience = self
            .run
            .options
            .timeout
            .saturating_mul(self.run.options.attempts);
        let mut has_said = false;
        let why = loop {
            unless_stopped()?;
            match pool.next(first) {
                Availability::Now(place) => return Ok(place),
                Availability::Never => break "no agent can be started".to_owned(),
                Availability::Later if self.waited >= patience => {
                    break format!(
                        "no agent came back from its limit in {}",
                        span(patience.as_secs() as i64)
                    );
                }
                Availability::Later => {}
            }
            if !std::mem::replace(&mut has_said, true) {
                self.line.show("waits for an agent at its limit");
            }
            std::thread::sleep(PAUSE);
            self.waited += PAUSE;
        };
        self.run.is_exhausted.store(true, Ordering::SeqCst);
        end(Outcome::Stopped, why)
    }

    /// It returns only if the agent ended well, with nothing to wait for.
    pub(super) fn round(&mut self, fault: Option<&Setback>) -> Flow<()> {
        let pool = &self.run.agents;
        let place = self.wait_for(pool, self.turn)?;
        let agent = &pool.agents[place];
        self.look()?;
        if self.page.is_none() {
            self.save()?;
            self.resume(false)?;
        }
        self.execute(SetSession {
            new: false,
            label: Some(format!("{} (td work)", agent.name)),
        })?;
        let branch = self.branch()?;
        let checks = self.run.options.checks.to_run(&self.task);
        let page = self.page.take().unwrap_or_default();
        let input = prompt::for_agent(&self.task.name, &checks, &branch.unmerged()?, fault, &page);
        let before = self.execute(Fingerprint)?;

        self.runs += 1;
        self.line.show(&format!(
            "attempt {} by `{}`",
            self.attempts + 1,
            agent.name
        ));
        let ran = self.run_program(&Program {
            role: "agent",
            words: &agent.words,
            session: self.session(),
            input: &input,
        })?;
        branch.break_locks();
        self.has_changed = self.execute(Fingerprint)? != before;
        let verdict = self.judge(pool, place, &ran, self.has_changed);
        if verdict.is_ok() {
            self.lease.note(|progress| progress.is_agent_done = true)?;
        }
        self.save()?;

        if self.has_changed {
            self.idle_rounds = 0;
        } else if verdict.is_ok() {
            self.idle_rounds += 1;
        }
        self.turn = if verdict.is_ok() && self.has_changed {
            place
        } else {
            place + 1
        };
        self.look()?;
        verdict
    }

    /// `has_worked` says that it did something, so a mention of a limit or a missing program is only part of that.
    pub(super) fn judge(&self, pool: &Pool, place: usize, ran: &Ran, has_worked: bool) -> Flow<()> {
        let name = &pool.agents[place].name;
        let code = match ran.end {
            End::Stopped => return end(Outcome::Stopped, STOPPED),
            End::TimedOut => {
                let limit = span(self.run.options.timeout.as_secs() as i64);
                return back(Blame::Agent, format!("{name} timed out after {limit}"), "");
            }
            End::Exited(code) => code,
        };
        if let Some(said) = agents::limit_in(code, &ran.tail)
            .filter(|_| code != 0 || (!has_worked && is_one_line(&ran.tail)))
        {
            pool.rest(place);
            return back(
                Blame::Limit,
                format!("{name} is at its usage limit: {said}"),
                "",
            );
        }
        pool.note_worked(place);
        if code == 0 {
            return Ok(());
        }
        let last = ran.tail.lines().rfind(|line| !line.trim().is_empty());
        let said = last
            .map(|line| format!(": {}", clip(line.trim(), 200)))
            .unwrap_or_default();
        if CANNOT_START.contains(&code) && !has_worked {
            pool.note_cannot_start(place);
            return back(Blame::Limit, format!("{name} cannot be started{said}"), "");
        }
        back(
            Blame::Agent,
            format!("{name} crashed with exit code {code}{said}"),
            "",
        )
    }
}

/// An agent that ends well may be telling of a task about limits. One that is at its own has nothing else to say.
fn is_one_line(output: &str) -> bool {
    output.trim().lines().count() == 1 && output.len() < 200
}
