//! Lists of tasks.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::{Among, Matching};
use crate::api::data::TaskData;
use crate::api::{Call, Operation, Streaming};
use crate::engine::Reader;
use crate::model::error::{Reason, unless_refused};
use crate::model::ids::TaskId;
use crate::model::values::Status;
use crate::query::{Expr, Flag};
use crate::work::tasks::listing::{self, Page};
use crate::work::workflow::verdicts;

pub use crate::query::{Sort, SortField};

/// What says which tasks a list has.
pub trait Selects {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page>;
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct List<S: Default> {
    #[serde(flatten)]
    pub select: S,
    pub limit: Option<usize>,
    pub ids_only: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Listed {
    Id(String),
    Task(Box<TaskData>),
}

/// How many of the tasks that matched were given.
#[derive(Clone, Copy)]
pub struct Count {
    pub shown: usize,
    pub total: usize,
}

impl<S: Selects + Default> Streaming for List<S> {
    type Item = Listed;
    type End = Count;

    fn run(self, call: &Call, give: &mut dyn FnMut(Listed) -> Result<()>) -> Result<Count> {
        call.app.read(|r| {
            let page = self.select.page(r, self.limit)?;
            for id in &page.ids {
                give(if self.ids_only {
                    Listed::Id(r.name(*id))
                } else {
                    Listed::Task(Box::new(TaskData::of(call, r, r.load(*id)?)))
                })?;
            }
            Ok(Count {
                shown: page.ids.len(),
                total: page.total,
            })
        })
    }
}

impl Selects for Matching {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        let (filter, sort) = self.selection(r)?;
        if self.reviewable {
            return Ok(Page::of(
                verdicts::reviewable(r, filter, sort, self.include_approved)?,
                limit,
            ));
        }
        listing::page(r, filter, sort, limit)
    }
}

/// What anyone could take up now.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ready {
    #[serde(flatten)]
    pub among: Among,
}

impl Selects for Ready {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        listing::ready(r, &self.among.filter(r)?, limit)
    }
}

/// The tasks whose status is blocked, or that have an open blocker.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Blocked {}

impl Selects for Blocked {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        let page = listing::stuck(r, limit)?;
        let held_up = r.store.count_tasks(
            &Expr::all([Expr::Is(Flag::Unfinished), Expr::Is(Flag::Blocked)]),
            &r.now,
        )?;
        if held_up > page.total {
            r.app.notice(format!(
                "{} more wait for a dependency; see `td list blocked`",
                held_up - page.total
            ));
        }
        Ok(page)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InReview {}

impl Selects for InReview {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        listing::with_status(r, Status::InReview, limit)
    }
}

/// The deleted tasks, the latest first.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Deleted {}

impl Selects for Deleted {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        listing::page(
            r,
            Expr::Is(Flag::Deleted),
            Sort {
                field: SortField::Deleted,
                descending: true,
            },
            limit,
        )
    }
}

/// Whether a word is all of a task's id, with or without its prefix, or the name of a change.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IsWholeId {
    pub word: String,
    /// A change's name counts too
    pub or_change: bool,
}

impl Operation for IsWholeId {
    type Response = bool;

    fn run(self, call: &Call) -> Result<bool> {
        let is_whole = call.app.read(|r| {
            let task = r.load(r.find::<TaskId>(&self.word)?)?;
            let names = [
                Some(task.name.as_str()),
                task.name.strip_prefix("td-"),
                task.change().filter(|_| self.or_change),
            ];
            Ok(names
                .into_iter()
                .flatten()
                .any(|name| name.eq_ignore_ascii_case(&self.word)))
        });
        // Whatever is wrong with having no store is for the command itself to say.
        let no_task = [
            Reason::NotFound,
            Reason::AmbiguousId,
            Reason::NoStore,
            Reason::NotImported,
        ];
        Ok(unless_refused(is_whole, &no_task)?.unwrap_or(false))
    }
}

/// Fails unless the id is that of a task that is not deleted.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RequireTask {
    pub id: String,
}

impl Operation for RequireTask {
    type Response = ();

    fn run(self, call: &Call) -> Result<()> {
        call.app.read(|r| r.task(&self.id).map(drop))
    }
}
