//! All that is known about a task.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::data::{ContextData, OneOrMany, Paired};
use crate::api::tasks::tree::{self, Outline};
use crate::api::{Call, Ids, Operation};
use crate::engine::Reader;
use crate::model::error::invalid;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::time::Now;
use crate::work::handoff::context;
use crate::work::sessions::focus;
use crate::work::tasks::graph;

pub use crate::work::handoff::context::Context;

/// What a task's page is made from.
pub struct Page {
    pub context: Context,
    pub now: Now,
}

pub type TaskPage = Paired<Page, ContextData>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Show {
    pub id: Ids,
    /// Put the tasks directly under it on the page. JSON always has them
    pub children: bool,
    /// Most tokens to return
    pub budget: Option<usize>,
}

impl Operation for Show {
    /// With a budget it has no JSON of its own, since that is the page as a view has fitted it.
    type Response = OneOrMany<TaskPage>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        if self.budget.is_some() && self.id.0.len() > 1 {
            return Err(budget_is_for_one_page());
        }
        let with_children = self.children || (self.budget.is_some() && !call.wants_text());
        each_to_read(call, &self.id, |r, task| {
            let context = context::gather(r, task, with_children)?
                .with_ephemeral(r)?
                .with_captured(r)?;
            page(call, r, context, self.budget)
        })
    }
}

pub fn budget_is_for_one_page() -> anyhow::Error {
    invalid(
        "--budget is for the page of one task",
        "give one id, and no --format pr",
    )
}

pub(super) fn page(
    call: &Call,
    r: &Reader,
    context: Context,
    budget: Option<usize>,
) -> Result<TaskPage> {
    let page = Page {
        context,
        now: r.now,
    };
    if budget.is_some() {
        return Ok(Paired::without_json(page));
    }
    Paired::new(call, page, |page| ContextData::of(r, &page.context))
}

/// Deleted tasks can be read too. With no id it is the caller's task, or else the only one in progress.
fn each_to_read<T>(
    call: &Call,
    ids: &Ids,
    read: impl Fn(&Reader, Task) -> Result<T>,
) -> Result<OneOrMany<T>> {
    call.app.read(|r| {
        let task = |id: Option<&str>| match id {
            Some(id) => r.load(r.find(id)?),
            None => focus::task_to_read(r),
        };
        ids.or_current()
            .into_iter()
            .map(|id| read(r, task(id)?))
            .collect()
    })
}

/// Tasks without their entries.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Glance {
    pub id: Ids,
    pub children: bool,
}

pub struct Glimpse {
    pub task: Task,
    pub children: Vec<Task>,
}

impl Operation for Glance {
    type Response = OneOrMany<Glimpse>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_to_read(call, &self.id, |r, task| {
            let children = if self.children {
                r.store.children(task.id)?
            } else {
                Vec::new()
            };
            Ok(Glimpse { task, children })
        })
    }
}

/// The whole tree under each task.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowTrees {
    pub id: Ids,
}

impl Operation for ShowTrees {
    type Response = OneOrMany<Outline>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_to_read(call, &self.id, |r, task| tree::outline(call, r, &task, 0))
    }
}

/// The contexts of a task's tree for others to read: they have nothing ephemeral, and know which evidence is stale.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowShared {
    pub id: Ids,
}

impl Operation for ShowShared {
    /// In each tree, a task comes before those under it.
    type Response = OneOrMany<Vec<Context>>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_to_read(call, &self.id, |r, root| {
            let tree = graph::scope(r, Some(&root))?.into_iter();
            tree.map(|task| context::gather(r, task, false)?.against_tree(r))
                .collect()
        })
    }
}

/// Records for traces that the caller was given a page with parts left out. It neither waits nor fails.
pub struct NoteCutPage {
    pub task: TaskId,
    pub budget: usize,
}

impl Operation for NoteCutPage {
    type Response = ();

    fn run(self, call: &Call) -> Result<()> {
        context::note_truncation(call.app, self.task, self.budget);
        Ok(())
    }
}

/// The page that a hook gives an agent. It has nothing ephemeral, and does not look at the worktree.
pub struct ShowPlain {
    pub task: TaskId,
}

impl Operation for ShowPlain {
    type Response = Page;

    fn run(self, call: &Call) -> Result<Page> {
        call.app.read(|r| {
            let Page { context, now } = Page::plain(r, self.task)?;
            let context = context.with_memories(r)?;
            Ok(Page { context, now })
        })
    }
}

impl Page {
    pub(in crate::api) fn plain(r: &Reader, task: TaskId) -> Result<Page> {
        Ok(Page {
            context: context::gather(r, r.load(task)?, false)?.with_captured(r)?,
            now: r.now,
        })
    }
}
