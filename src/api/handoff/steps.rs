//! A task's plan.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{Paired, PlanData};
use crate::api::request::given;
use crate::api::{Call, Operation};
use crate::engine::{Reader, Writer};
use crate::model::entry::{Entry, EntryState};
use crate::model::error::invalid;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::work::handoff::steps::{self, Place};
use crate::work::sessions::focus;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowPlan {
    pub id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Plan {
    pub id: String,
    #[serde(flatten)]
    pub steps: Paired<Story, PlanData>,
}

impl Operation for ShowPlan {
    type Response = Plan;

    fn run(self, call: &Call) -> Result<Plan> {
        call.app.read(|r| {
            let task = focus::task_or_current(r, self.id.as_deref())?;
            Ok(Plan {
                id: task.name.clone(),
                steps: plan_of(call, r, &task)?,
            })
        })
    }
}

fn plan_of(call: &Call, r: &Reader, task: &Task) -> Result<Paired<Story, PlanData>> {
    Paired::new(call, r.story(task.id)?, |story| Ok(PlanData::of(story)))
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanAction {
    #[default]
    Add,
    Push,
    Done,
    Fail,
    Drop,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EditPlan {
    pub id: Option<String>,
    pub action: PlanAction,
    /// To settle, default: the next one
    pub steps: Vec<String>,
    /// The step that added ones go after, in place of the end
    pub after: Option<String>,
    /// What came of a step that you settle
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct PlanEdited {
    pub action: &'static str,
    pub id: String,
    /// The ids of those that were added or settled.
    pub steps: Vec<String>,
    #[serde(flatten)]
    pub plan: Paired<Story, PlanData>,
}

impl Operation for EditPlan {
    type Response = PlanEdited;

    fn run(self, call: &Call) -> Result<PlanEdited> {
        call.app.write(|w| {
            let task = focus::task_or_current(w, self.id.as_deref())?;
            let (action, steps) = match self.action {
                PlanAction::Add => (
                    "added",
                    self.add(
                        w,
                        &task,
                        self.after.as_deref().map_or(Place::Last, Place::After),
                    )?,
                ),
                PlanAction::Push => ("added", self.add(w, &task, Place::Top)?),
                PlanAction::Done => ("done", self.settle(w, &task, EntryState::Done)?),
                PlanAction::Fail => ("failed", self.settle(w, &task, EntryState::Failed)?),
                PlanAction::Drop => ("dropped", self.settle(w, &task, EntryState::Dropped)?),
            };
            Ok(PlanEdited {
                action,
                id: task.name.clone(),
                steps: steps.into_iter().map(|step| step.alias).collect(),
                plan: plan_of(call, w, &task)?,
            })
        })
    }
}

impl EditPlan {
    fn add(&self, w: &Writer, task: &Task, place: Place) -> Result<Vec<Entry>> {
        if self.steps.is_empty() {
            return Err(invalid(
                "no step was given",
                "write `td plan add \"the step\"`",
            ));
        }
        if given(&self.reason).is_some() {
            return Err(invalid(
                "a step that is added has no reason",
                "put it in the step's text, or give it when you settle the step",
            ));
        }
        steps::add(w, task, &self.steps, place)
    }

    fn settle(&self, w: &Writer, task: &Task, state: EntryState) -> Result<Vec<Entry>> {
        let found = match &self.steps[..] {
            [] => vec![steps::find(w, task, None)?],
            named => named
                .iter()
                .map(|typed| steps::find(w, task, Some(typed)))
                .collect::<Result<_>>()?,
        };
        for step in &found {
            steps::settle(w, step, state.clone(), given(&self.reason))?;
        }
        Ok(found)
    }
}
