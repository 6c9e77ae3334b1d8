//! Which task waits for which.

use std::cmp::Reverse;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{TaskData, TaskIds};
use crate::api::{Call, Operation};
use crate::engine::Writer;
use crate::model::error::invalid;
use crate::model::task::Task;
use crate::model::values::split_commas;
use crate::work::sessions::focus;
use crate::work::tasks::{dependencies, graph};

pub use crate::work::tasks::graph::Step;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetDependencies {
    pub id: String,
    /// The tasks that it is to wait for
    pub needed: Vec<String>,
    /// It is to wait for them no longer
    pub remove: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Rewired {
    action: &'static str,
    id: String,
    depends_on: Vec<String>,
    #[serde(skip)]
    pub waiter: Task,
    #[serde(skip)]
    pub effects: Vec<(Task, Effect)>,
}

pub enum Effect {
    Added,
    Unchanged,
    Removed,
}

impl Operation for SetDependencies {
    type Response = Rewired;

    fn run(self, call: &Call) -> Result<Rewired> {
        let needed = split_commas(&self.needed);
        if needed.is_empty() {
            return Err(invalid(
                "two tasks are needed",
                "write `td dep add A B`, where A waits for B",
            ));
        }
        let action = if self.remove {
            "dependency_removed"
        } else {
            "dependency_added"
        };
        let change = if self.remove { remove } else { add };
        call.app.write(|w| {
            let waiter = w.task(&self.id)?;
            let effects = needed
                .iter()
                .map(|id| change(w, &waiter, id))
                .collect::<Result<Vec<_>>>()?;
            let depends_on = effects.iter().map(|(task, _)| task.name.clone()).collect();
            Ok(Rewired {
                action,
                id: waiter.name.clone(),
                depends_on,
                waiter,
                effects,
            })
        })
    }
}

fn add(w: &Writer, waiter: &Task, id: &str) -> Result<(Task, Effect)> {
    let needed = w.task(id)?;
    let is_new = dependencies::add(w, waiter, &needed)?;
    Ok((
        needed,
        if is_new {
            Effect::Added
        } else {
            Effect::Unchanged
        },
    ))
}

/// The task that was needed may be deleted.
fn remove(w: &Writer, waiter: &Task, id: &str) -> Result<(Task, Effect)> {
    let needed = w.load(w.find(id)?)?;
    dependencies::remove(w, waiter, &needed)?;
    Ok((needed, Effect::Removed))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowNeeds {
    pub id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Needs {
    pub issue: TaskData,
    pub dependencies: TaskIds,
    /// What it waits for because a task above it does.
    pub inherited: TaskIds,
}

impl Operation for ShowNeeds {
    type Response = Needs;

    fn run(self, call: &Call) -> Result<Needs> {
        call.app.read(|r| {
            let task = focus::task_or_current(r, self.id.as_deref())?;
            let (own, inherited) = dependencies::needs(r, &task)?;
            Ok(Needs {
                issue: TaskData::of(call, r, task),
                dependencies: TaskIds(own),
                inherited: TaskIds(inherited),
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowWaiters {
    pub id: Option<String>,
    /// Leave out those that wait only through another task
    pub direct: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Waiters {
    pub issue: TaskData,
    pub direct: TaskIds,
    /// The direct ones first.
    pub all: TaskIds,
    direct_count: usize,
    transitive_count: usize,
}

/// The shape in which `dep --blocking` gives them.
#[derive(Serialize, JsonSchema)]
pub struct DirectWaiters {
    pub issue: TaskData,
    pub blocked: TaskIds,
}

impl From<Waiters> for DirectWaiters {
    fn from(waiters: Waiters) -> DirectWaiters {
        DirectWaiters {
            issue: waiters.issue,
            blocked: waiters.direct,
        }
    }
}

impl Operation for ShowWaiters {
    type Response = Waiters;

    fn run(self, call: &Call) -> Result<Waiters> {
        call.app.read(|r| {
            let task = focus::task_or_current(r, self.id.as_deref())?;
            let (direct, mut further) = graph::waiters(r, &task)?;
            if self.direct {
                further.clear();
            }
            Ok(Waiters {
                issue: TaskData::of(call, r, task),
                direct_count: direct.len(),
                transitive_count: further.len(),
                all: TaskIds([direct.clone(), further].concat()),
                direct: TaskIds(direct),
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowWorkingOrder {
    /// The most tasks in each list
    pub limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct WorkingOrder {
    critical_path: Vec<String>,
    ready_to_start: Vec<String>,
    bottleneck_ranking: Vec<Bottleneck>,
    pub total: usize,
    #[serde(skip)]
    pub steps: Vec<Step>,
}

#[derive(Serialize, JsonSchema)]
struct Bottleneck {
    id: String,
    unblocks: usize,
}

impl Operation for ShowWorkingOrder {
    type Response = WorkingOrder;

    fn run(self, call: &Call) -> Result<WorkingOrder> {
        let order = call.app.read(graph::working_order)?;
        let limit = self.limit.unwrap_or(usize::MAX);
        let id = |step: &Step| step.task.name.clone();
        let mut ranking: Vec<_> = order
            .iter()
            .filter(|step| step.unblocks > 0)
            .map(|step| Bottleneck {
                id: id(step),
                unblocks: step.unblocks,
            })
            .collect();
        ranking.sort_by_key(|task| Reverse(task.unblocks));
        ranking.truncate(limit);
        Ok(WorkingOrder {
            critical_path: order.iter().take(limit).map(id).collect(),
            ready_to_start: order
                .iter()
                .filter(|step| step.ready)
                .take(limit)
                .map(id)
                .collect(),
            bottleneck_ranking: ranking,
            total: order.len(),
            steps: order.into_iter().take(limit).collect(),
        })
    }
}
