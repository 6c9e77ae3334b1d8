//! What a run did, and what one would do.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Run;
use super::agents::Agent;
use crate::api::runs::{Base, Picked};
use crate::model::task::Task;
use crate::model::values::words;
use crate::os;
use crate::view::AsText;
use crate::view::text::{clip, counted, line, say};

words!(Outcome, "outcome", {
    Closed => "closed",
    InReview => "in_review",
    // For an answer, or for another task.
    Waiting => "waiting",
    // The run gave it up.
    Blocked => "blocked",
    // It is handed off, for the next run.
    Stopped => "stopped",
    // Someone else took it over or ended it.
    Lost => "lost",
});

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WorkedTask")]
pub struct Worked {
    pub id: String,
    pub title: String,
    pub outcome: Outcome,
    /// It got as far as the run was asked to take it.
    pub finished: bool,
    pub landed: bool,
    /// How often an agent was run on it.
    pub attempts: u32,
    /// Why it is not finished.
    pub reason: String,
    /// What is left for a person, although it may be finished.
    pub notes: Vec<String>,
    /// Null once it has landed.
    pub branch: Option<String>,
    /// Null once it is removed.
    pub worktree: Option<String>,
    /// The folder with the output of its agents and checks.
    pub logs: String,
}

impl Worked {
    pub fn result(&self) -> String {
        let outcome = self.outcome.as_str().replace('_', " ");
        match &self.branch {
            _ if !self.finished => format!("{outcome}: {}", self.reason),
            Some(branch) => format!("{outcome}, on branch {branch}"),
            None => format!("landed, {outcome}"),
        }
    }
}

/// A ready task that was not taken.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SkippedTask")]
pub struct Skipped {
    id: String,
    reason: String,
}

impl Skipped {
    pub fn of(task: &Task, why: &str) -> Skipped {
        Skipped {
            id: task.name.clone(),
            reason: why.into(),
        }
    }
}

fn say_skipped(out: &mut String, skipped: &[Skipped]) {
    for Skipped { id, reason } in skipped {
        say!(out, "Not taken: {}: {}", line(id), clip(reason, 300));
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WorkSummary")]
pub struct Summary {
    action: &'static str,
    /// Every task that was taken is finished, and the run came to its own end.
    ok: bool,
    interrupted: bool,
    /// Why no further task could be looked for.
    error: Option<String>,
    tasks: Vec<Worked>,
    skipped: Vec<Skipped>,
}

impl Summary {
    pub fn of(tasks: Vec<Worked>, skipped: Vec<Skipped>, error: Option<String>) -> Summary {
        let interrupted = os::stop_signal().is_some();
        Summary {
            action: "worked",
            ok: tasks.iter().all(|task| task.finished) && !interrupted && error.is_none(),
            interrupted,
            error,
            tasks,
            skipped,
        }
    }

    pub fn exit_code(&self) -> u8 {
        os::stop_signal().map_or(u8::from(!self.ok), |signal| 128 + signal)
    }
}

impl AsText for Summary {
    fn text(&self) -> String {
        let finished = self.tasks.iter().filter(|task| task.finished).count();
        let mut out = match self.tasks.len() {
            0 => "No task was taken.\n".into(),
            all => format!("FINISHED {finished} of {}\n", counted(all, "task")),
        };
        for task in &self.tasks {
            say!(
                out,
                "{} {}: {}",
                line(&task.id),
                clip(&task.title, 60),
                clip(&task.result(), 500)
            );
            if !task.finished && task.attempts > 0 {
                say!(out, "  logs: {}", line(&task.logs));
            }
        }
        for note in BTreeSet::from_iter(self.tasks.iter().flat_map(|task| &task.notes)) {
            say!(out, "Note: {}", line(note));
        }
        say_skipped(&mut out, &self.skipped);
        if let Some(error) = &self.error {
            say!(out, "No further task was taken: {}", line(error));
        }
        out
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WorkRehearsal")]
pub struct Rehearsal {
    action: &'static str,
    /// The command lines, in their order.
    agents: Vec<String>,
    reviewer: Option<String>,
    /// The branch that work would land on.
    merge: Option<String>,
    /// Those that are ready now. Others become so as these close.
    tasks: Vec<Planned>,
    skipped: Vec<Skipped>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RehearsedTask")]
struct Planned {
    id: String,
    title: String,
    branch: String,
    checks: Vec<String>,
}

impl Rehearsal {
    pub(super) fn of(run: &Run, picked: Picked) -> Rehearsal {
        let planned = |task: &Task| Planned {
            id: task.name.clone(),
            title: task.shown_title().into(),
            branch: Base::branch_of(&task.name),
            checks: run.options.checks.to_run(task),
        };
        Rehearsal {
            action: "would_work",
            agents: run.agents.agents.iter().map(Agent::command_line).collect(),
            reviewer: run.reviewers.agents.first().map(Agent::command_line),
            merge: run.options.merge.then(|| run.base.branch.clone()),
            tasks: picked.tasks.iter().map(planned).collect(),
            skipped: picked
                .skipped
                .iter()
                .map(|(task, why)| Skipped::of(task, why))
                .collect(),
        }
    }
}

impl AsText for Rehearsal {
    fn text(&self) -> String {
        let mut out = format!(
            "WOULD TAKE {}, and any that become ready\n",
            counted(self.tasks.len(), "task")
        );
        for agent in &self.agents {
            say!(out, "Agent: {}", line(agent));
        }
        if let Some(reviewer) = &self.reviewer {
            say!(out, "Reviewer: {}", line(reviewer));
        }
        if let Some(branch) = &self.merge {
            say!(out, "Lands on: {}", line(branch));
        }
        for task in &self.tasks {
            say!(
                out,
                "{} {} (branch {})",
                line(&task.id),
                line(&task.title),
                task.branch
            );
            for check in &task.checks {
                say!(out, "  check: {}", line(check));
            }
        }
        say_skipped(&mut out, &self.skipped);
        out
    }
}
