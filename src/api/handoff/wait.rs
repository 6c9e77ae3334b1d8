//! One look at a task or an entry that someone waits for.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::model::task::Task;
use crate::work::handoff::waiting::{self, Awaited};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LookAt {
    /// A task, or a question or blocker as lg-…
    pub id: String,
}

pub enum Standing {
    Over(Outcome),
    /// How it stands, as a sentence.
    Pending(String),
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "WaitEnding")]
pub enum Ending {
    Answered,
    Closed,
    WontDo,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Waited")]
pub struct Outcome {
    pub action: Ending,
    /// The task.
    pub id: String,
    pub entry: Option<String>,
    /// The answer, or why the task will not be done.
    pub answer: String,
    /// Who answered or closed it.
    session: Option<String>,
    /// That session, with its label.
    #[serde(skip)]
    pub by: String,
}

impl Operation for LookAt {
    type Response = Standing;

    fn run(self, call: &Call) -> Result<Standing> {
        call.app.read(|r| {
            let over = |action, task: &Task, entry, answer, by: Option<_>| {
                Standing::Over(Outcome {
                    action,
                    id: task.name.clone(),
                    entry,
                    answer,
                    session: by.map(|id| r.name(id)),
                    by: r.who(by),
                })
            };
            Ok(match waiting::look(r, &self.id)? {
                Awaited::Task(task) if task.is_unfinished() => {
                    Standing::Pending(format!("{} is still {}", task.name, task.status()))
                }
                Awaited::Task(task) => {
                    let ending = if task.is_given_up() {
                        Ending::WontDo
                    } else {
                        Ending::Closed
                    };
                    over(
                        ending,
                        &task,
                        None,
                        task.text(Task::WONT_DO).into(),
                        task.get(Task::CLOSED_BY),
                    )
                }
                Awaited::Entry(_, entry, _) if entry.is_open() => {
                    Standing::Pending(format!("{} has no answer", entry.alias))
                }
                Awaited::Entry(task, entry, answer) => {
                    let by = answer.map(|event| event.session);
                    over(
                        Ending::Answered,
                        &task,
                        Some(entry.alias),
                        entry.resolution,
                        by,
                    )
                }
            })
        })
    }
}
