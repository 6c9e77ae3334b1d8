//! What `td work` asks beyond the operations that agents have. `Base` and `TaskBranch` only run git.

use anyhow::Result;

use crate::api::tasks::filter::Among;
use crate::api::{Call, Operation};
use crate::child::Finished;
use crate::model::entry::Entry;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::work::code::dependencies;
use crate::work::runs::queue;
use crate::work::workflow::evidence;

pub use crate::work::runs::base::Base;
pub use crate::work::runs::branch::{Bookmark, Staged, TaskBranch};
pub use crate::work::runs::queue::{Checks, Picked, Standing};

pub struct FindBase {
    pub will_merge: bool,
}

impl Operation for FindBase {
    type Response = Base;

    fn run(self, call: &Call) -> Result<Base> {
        // A setting that cannot be read would otherwise fail each task in turn.
        call.app.config()?.review()?;
        Base::of(call.app, self.will_merge)
    }
}

/// It claims nothing.
pub struct Pick<'a> {
    pub among: &'a Among,
    pub checks: &'a Checks,
    pub passed: &'a [TaskId],
    pub most: usize,
}

impl Operation for Pick<'_> {
    type Response = Picked;

    fn run(self, call: &Call) -> Result<Picked> {
        call.app.read(|r| {
            queue::pick(
                r,
                &self.among.filter(r)?,
                self.checks,
                self.passed,
                self.most,
            )
        })
    }
}

/// A task that an earlier run has left something of, and whether it is among those wanted.
pub struct FindLeft<'a> {
    pub task: TaskId,
    pub among: &'a Among,
}

impl Operation for FindLeft<'_> {
    type Response = Option<(Task, bool)>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        call.app.read(|r| {
            let is_wanted = queue::passes(r, &self.among.filter(r)?, self.task)?;
            Ok(r.store.task(self.task)?.map(|task| (task, is_wanted)))
        })
    }
}

pub struct LookAt(pub TaskId);

impl Operation for LookAt {
    type Response = (Task, Standing);

    fn run(self, call: &Call) -> Result<(Task, Standing)> {
        call.app.read(|r| {
            let task = r.load(self.0)?;
            queue::standing(r, &task).map(|standing| (task, standing))
        })
    }
}

/// A sentence for each dependency whose code this worktree lacks.
pub struct AbsentDependencies(pub TaskId);

impl Operation for AbsentDependencies {
    type Response = Vec<String>;

    fn run(self, call: &Call) -> Result<Vec<String>> {
        call.app
            .read(|r| dependencies::warnings(r, &r.load(self.0)?))
    }
}

pub struct Aftermath<'a>(pub &'a Task);

impl Operation for Aftermath<'_> {
    type Response = Vec<String>;

    fn run(self, call: &Call) -> Result<Vec<String>> {
        call.app.read(|r| queue::aftermath(r, self.0))
    }
}

pub struct OpenBranch<'a>(pub &'a Task);

impl Operation for OpenBranch<'_> {
    type Response = TaskBranch;

    fn run(self, call: &Call) -> Result<TaskBranch> {
        TaskBranch::of(call.app, self.0)
    }
}

/// It differs whenever the worktree's content does, td's own documents aside.
pub struct Fingerprint;

impl Operation for Fingerprint {
    type Response = String;

    fn run(self, call: &Call) -> Result<String> {
        call.app.read(evidence::tree_hash)
    }
}

/// Keeps as evidence what `run` says of a check.
pub struct Witness<'a, Run> {
    pub task: &'a Task,
    pub check: &'a str,
    pub run: Run,
}

impl<Run: FnOnce() -> Result<Finished>> Operation for Witness<'_, Run> {
    type Response = Entry;

    fn run(self, call: &Call) -> Result<Entry> {
        evidence::witness(call.app, self.task, self.check, self.run)
    }
}
