//! What an agent's hooks save unasked.
//!
//! These run often and inside a time limit, so only a compaction and an exit bring live documents up to date.

use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Call, Client, Operation};
use crate::model::error::{Reason, unless_refused};
use crate::model::ids::TaskId;
use crate::model::manifest::Name;
use crate::repo::relative_path;
use crate::work::checkpoints::Occasion;
use crate::work::handoff::{autosave, subagents};

pub use crate::work::handoff::autosave::Sign;

/// The `checkpoint.interval_seconds` that the user has set.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SaveInterval {}

impl Operation for SaveInterval {
    type Response = Option<Duration>;

    fn run(self, call: &Call) -> Result<Option<Duration>> {
        Ok(call
            .app
            .config()?
            .checkpoint_interval_seconds
            .map(Duration::from_secs))
    }
}

/// The names from the worktree's top of the files that a tool gave. None, unless all are in this worktree.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NameFiles {
    pub paths: Vec<String>,
}

impl Operation for NameFiles {
    type Response = Vec<Name>;

    fn run(self, call: &Call) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        for path in &self.paths {
            let inside = relative_path(call.app.root(), &call.app.cwd, path.trim().as_ref());
            match unless_refused(inside, &[Reason::InvalidInput])?.map(|path| Name(path.into())) {
                Some(name) if name.is_safe() => names.push(name),
                _ => return Ok(Vec::new()),
            }
        }
        Ok(names)
    }
}

/// Checkpoints this worktree on the caller's tasks.
pub struct Autosave<'a> {
    /// All that a tool changed, if it said.
    pub edited: &'a [Name],
    /// Not every tool gets a look.
    pub is_spaced: bool,
}

impl Operation for Autosave<'_> {
    /// What it cost to look at every file, if that was done.
    type Response = Option<Duration>;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<Option<Duration>> {
        autosave::checkpoint(
            call.app,
            Occasion::Hook {
                edited: self.edited,
                spaced: self.is_spaced,
            },
        )
    }
}

/// A conversation has begun, or goes on.
pub struct GoOn(pub Sign);

impl Operation for GoOn {
    type Response = ();
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<()> {
        autosave::go_on(call.app, self.0)
    }
}

/// The model's service has failed, as at a rate limit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fail {
    pub cause: String,
}

impl Operation for Fail {
    type Response = ();

    fn run(self, call: &Call) -> Result<()> {
        autosave::pause_after_failure(call.app, &self.cause)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BeforeCompaction {
    /// What set it off, when it is certain to happen
    pub trigger: Option<String>,
}

impl Operation for BeforeCompaction {
    /// Whether there was anything to hand off.
    type Response = bool;

    fn run(self, call: &Call) -> Result<bool> {
        autosave::before_compaction(call.app, self.trigger.as_deref())
    }
}

/// The conversation has ended.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exit {
    /// The failure of the model's service that ended it
    pub stopped_by: Option<String>,
}

impl Operation for Exit {
    type Response = ();

    fn run(self, call: &Call) -> Result<()> {
        autosave::exit(call.app, self.stopped_by.as_deref())
    }
}

/// The caller is the parent.
pub struct BeginSubagent<'a> {
    /// `None` where the harness gives a subagent no id, and so it has no session.
    pub child: Option<&'a Client>,
    pub role: &'a str,
}

impl Operation for BeginSubagent<'_> {
    /// The task that it works on.
    type Response = Option<TaskId>;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<Option<TaskId>> {
        subagents::begin(call.app, self.child.map(|child| &child.app), self.role)
    }
}

pub struct FinishSubagent<'a> {
    pub child: &'a Client,
    pub role: &'a str,
    pub last_message: Option<&'a str>,
}

impl Operation for FinishSubagent<'_> {
    type Response = ();
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<()> {
        subagents::finish(call.app, &self.child.app, self.role, self.last_message)
    }
}
