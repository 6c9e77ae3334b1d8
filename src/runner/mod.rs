//! `td work`: a loop that gives each ready task a worktree and an agent, and finishes it on proof.
//!
//! `dispatch` hands tasks to threads. A `job` is one task, from its claim to its `ending`: it has `rounds` of
//! agents, the `proof` of their work, and its `delivery`. Its `lease` lets the next run carry on after a kill.

mod agents;
mod delivery;
mod dispatch;
mod display;
mod ending;
mod job;
mod lease;
mod process;
mod prompt;
mod proof;
mod rounds;
mod summary;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Result;

use crate::api::runs::{Base, Checks, FindBase, Pick};
use crate::api::sync::exchange::Sync;
use crate::api::tasks::filter::Among;
use crate::api::{Client, Env, Form, Operation};
use crate::model::error::invalid;
use crate::model::session::Caller;
use crate::os;
use agents::Pool;
use display::Display;

pub use summary::{Rehearsal, Summary};

pub struct Options {
    pub agents: Vec<String>,
    pub reviewer: Option<String>,
    pub workers: usize,
    pub checks: Checks,
    pub among: Among,
    pub merge: bool,
    pub sync: bool,
    /// For each run of an agent or a check.
    pub timeout: Duration,
    pub attempts: u32,
    pub max_tasks: usize,
}

/// What the workers share.
struct Run {
    options: Options,
    base: Base,
    /// The folder that the command runs in, and that of the store.
    cwd: PathBuf,
    local: PathBuf,
    agents: Pool,
    reviewers: Pool,
    display: Display,
    /// No agent can work, so no further task is taken.
    is_exhausted: AtomicBool,
    /// One exchange with the remote at a time.
    remote: Mutex<()>,
}

impl Run {
    fn new(client: &Client, options: Options) -> Result<Run> {
        let place = client.place();
        Ok(Run {
            base: client.execute(FindBase {
                will_merge: options.merge,
            })?,
            agents: Pool::of(&options.agents, place.local, options.timeout)?,
            reviewers: Pool::of(options.reviewer.as_slice(), place.local, options.timeout)?,
            cwd: place.cwd.into(),
            local: place.local.into(),
            display: Display::new(),
            is_exhausted: AtomicBool::new(false),
            remote: Mutex::new(()),
            options,
        })
    }

    /// Each operation has a client of its own, as a command would, since agents change HEAD and the store.
    fn execute<O: Operation>(
        &self,
        folder: &Path,
        caller: Option<Caller>,
        request: O,
    ) -> Result<O::Response> {
        let mut client = Client::open(Some(folder), Env::of_process()?, &["work"], Form::Text)?;
        if let Some(caller) = caller {
            client = client.with_caller(caller);
        }
        let response = client.execute(request);
        for notice in client.take_notices() {
            self.display.note(&notice);
        }
        response
    }

    /// As the person who started the run.
    fn ask<O: Operation>(&self, request: O) -> Result<O::Response> {
        self.execute(&self.cwd, None, request)
    }

    /// With `--sync`, exchanges the events and the saved code.
    fn sync(&self) -> Result<()> {
        if !self.options.sync {
            return Ok(());
        }
        let _turn = self.remote.lock();
        let request = Sync {
            checkpoints: true,
            ..Sync::default()
        };
        self.ask(request).map(drop)
    }
}

pub fn work(client: &Client, options: Options) -> Result<Summary> {
    let run = Run::new(client, options)?;
    run.agents.check_installed()?;
    run.reviewers.check_installed()?;
    if run.options.checks.given.is_empty() && !run.options.checks.trusts_stored {
        run.display
            .note("no --check was given, so any change passes");
    }
    if let Some(check) = run
        .options
        .checks
        .given
        .iter()
        .find(|check| !os::may_run(check))
    {
        return Err(invalid(
            format!("the program of the check `{check}` is not on PATH"),
            "install it, or correct --check",
        ));
    }
    run.sync()?;
    os::catch_stop_signals();
    dispatch::until_done(&run)
}

/// What `work` would begin with. It changes nothing.
pub fn rehearse(client: &Client, options: Options) -> Result<Rehearsal> {
    let run = Run::new(client, options)?;
    let picked = run.ask(Pick {
        among: &run.options.among,
        checks: &run.options.checks,
        passed: &[],
        most: run.options.max_tasks,
    })?;
    Ok(Rehearsal::of(&run, picked))
}
