//! The tree under a task, and the links between tasks.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{BriefTask, Paired};
use crate::api::{Call, Operation};
use crate::engine::Reader;
use crate::model::task::Task;
use crate::work::sessions::focus;
use crate::work::tasks::graph;

pub use crate::work::tasks::graph::Diagram;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tree {
    pub id: Option<String>,
    /// How many levels; 0 is all
    pub depth: usize,
}

/// Each task comes after its parent, with its depth.
pub type Outline = Paired<Vec<(usize, Task)>, Branch>;

#[derive(Serialize, JsonSchema)]
pub struct Branch {
    #[serde(flatten)]
    task: BriefTask,
    children: Vec<Branch>,
}

impl Operation for Tree {
    type Response = Outline;

    fn run(self, call: &Call) -> Result<Outline> {
        call.app.read(|r| {
            outline(
                call,
                r,
                &focus::task_or_current(r, self.id.as_deref())?,
                self.depth,
            )
        })
    }
}

pub(in crate::api) fn outline(
    call: &Call,
    r: &Reader,
    root: &Task,
    depth: usize,
) -> Result<Outline> {
    Paired::new(call, tasks_under(r, root, depth)?, |tasks| {
        Ok(nested(tasks))
    })
}

fn tasks_under(r: &Reader, root: &Task, depth: usize) -> Result<Vec<(usize, Task)>> {
    let outline = graph::outline(r, root, (depth > 0).then_some(depth))?;
    if outline.hidden > 0 {
        r.app.notice(format!(
            "{} deeper tasks are left out; --depth 0 shows all",
            outline.hidden
        ));
    }
    Ok(outline.tasks)
}

fn nested(tasks: &[(usize, Task)]) -> Branch {
    // From the last task back, each one's children are on top of the stack.
    let mut built: Vec<(usize, Branch)> = Vec::new();
    for (level, task) in tasks.iter().rev() {
        let children = std::iter::from_fn(|| built.pop_if(|(deeper, _)| *deeper > *level));
        let children = children.map(|(_, child)| child).collect();
        built.push((
            *level,
            Branch {
                task: BriefTask::of(task),
                children,
            },
        ));
    }
    built.pop().expect("an outline has its root").1
}

/// The links in a tree. With no id and no depth, those of every task that has any.
#[derive(Deserialize, JsonSchema)]
pub struct Links(pub Tree);

pub struct Linked {
    pub diagram: Diagram,
    /// How many tasks were left out for having no link.
    pub alone: usize,
}

impl Operation for Links {
    type Response = Linked;

    fn run(self, call: &Call) -> Result<Linked> {
        let Tree { id, depth } = self.0;
        call.app.read(|r| {
            if id.is_none() && depth == 0 {
                let (diagram, alone) = graph::diagram(r, graph::scope(r, None)?)?.without_loners();
                return Ok(Linked { diagram, alone });
            }
            let tasks = tasks_under(r, &focus::task_or_current(r, id.as_deref())?, depth)?;
            Ok(Linked {
                diagram: graph::diagram(r, tasks.into_iter().map(|(_, task)| task).collect())?,
                alone: 0,
            })
        })
    }
}
