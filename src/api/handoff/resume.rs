//! Taking up a task: the claim, its code and its context.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::{TaskPage, page};
use crate::api::{Call, Operation, arrival};
use crate::model::checkpoint::State;
use crate::model::entry::Entry;
use crate::model::error::invalid;
use crate::work::handoff::resume::{self, Options};
use crate::work::handoff::{capture, context};

pub use crate::repo::commits::Since;
pub use crate::work::checkpoints::{Missing, Restored, shell_words};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resume {
    /// Default: the last unfinished task
    pub id: Option<String>,
    /// A harness, for its newest conversation here, or a transcript's path
    pub from: Option<String>,
    /// Take it from its holder
    pub force: bool,
    /// Sync first, and win the claim on the remote
    pub sync: bool,
    /// Leave the files alone
    pub no_restore: bool,
    /// Most tokens to return
    pub budget: Option<usize>,
}

/// A page has no room for anything under this many tokens.
const LEAST_BUDGET: usize = 100;

/// How a resume went.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Summary {
    action: &'static str,
    pub has_conflicts: bool,
    /// Whether all of the task's work is here.
    complete: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Resumed {
    #[serde(flatten)]
    pub summary: Summary,
    pub missing: Vec<Missing>,
    /// Null when there was no work to restore.
    pub restored: Option<Restored>,
    pub since_handoff: Option<Since>,
    /// A sentence for each dependency whose code this worktree lacks.
    pub absent_dependencies: Vec<String>,
    #[serde(flatten)]
    pub page: TaskPage,
    /// The state that is the task's work, if it has one.
    #[serde(skip)]
    pub state: Option<Entry>,
    /// The other tasks that were worked on where that state was saved.
    #[serde(skip)]
    pub shared_with: Vec<String>,
}

impl Resumed {
    /// The task is claimed all the same.
    pub fn has_failed(&self) -> bool {
        self.summary.has_conflicts
            || self
                .restored
                .as_ref()
                .is_some_and(|restored| restored.failed)
    }
}

impl Operation for Resume {
    type Response = Resumed;

    fn run(self, call: &Call) -> Result<Resumed> {
        if let Some(budget @ ..LEAST_BUDGET) = self.budget {
            return Err(invalid(
                format!("a budget of {budget} tokens is too small to say anything"),
                format!("give {LEAST_BUDGET} or more"),
            ));
        }
        let options = Options {
            force: self.force,
            restore: !self.no_restore,
            sync: self.sync,
        };
        let adopted = self
            .from
            .as_deref()
            .map(|source| capture::adopt(call.app, source, self.id.as_deref()))
            .transpose()?;
        let id = adopted.map(|task| task.to_string()).or(self.id);
        let resume::Resumed {
            task,
            state,
            restored,
            missing,
            since,
        } = resume::resume(call.app, id.as_deref(), options)?;
        let summary = Summary {
            action: "resumed",
            has_conflicts: restored
                .as_ref()
                .is_some_and(|restored| !restored.conflicts.is_empty()),
            complete: missing.is_empty(),
        };
        let absent_dependencies = arrival::absent_dependencies(call.app, task);
        call.app.read(|r| {
            let context = context::gather(r, r.load(task)?, !call.wants_text())?
                .against_tree(r)?
                .with_captured(r)?
                .with_memories(r)?;
            let shared_with = state
                .iter()
                .flat_map(|state| State::of(state).shared_with)
                .map(|other| r.name(other))
                .collect();
            Ok(Resumed {
                summary,
                missing,
                restored,
                since_handoff: since,
                absent_dependencies,
                page: page(call, r, context, self.budget)?,
                state,
                shared_with,
            })
        })
    }
}
