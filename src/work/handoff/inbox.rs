//! What needs a person.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::{Reader, session};
use crate::model::entry::Entry;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::query::{Expr, Flag, Reference, Sort, SortField};
use crate::store::Need;
use crate::work::code::{self, Code, Depth, landed};
use crate::work::sync::conflicts::{self, Conflict};
use crate::work::tasks::listing::{self, Page};
use crate::work::workflow::claims::{self, Holder};

/// A holder that has been silent for so long is worth a look, though its claim stands.
const STALLED_SECONDS: i64 = 3600;

/// The first of some items, and how many there are.
pub struct Part<T> {
    pub first: Vec<T>,
    pub total: usize,
}

/// Tasks, each with the open entry that it is listed for. A task can be blocked without one.
pub type OpenEntries = Part<(Task, Option<Entry>)>;

pub struct Inbox {
    pub questions: OpenEntries,
    pub blockers: OpenEntries,
    pub reviews: Part<Task>,
    pub conflicts: Part<Conflict>,
    pub stalled: Part<(Task, Holder)>,
    /// Each with where its code is.
    pub not_landed: Part<(Task, String)>,
    /// What handoffs were unsure of.
    pub doubts: OpenEntries,
}

/// How many of each kind `td inbox` lists.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "InboxCounts")]
pub struct Counts {
    pub question: usize,
    pub blocker: usize,
    pub review: usize,
    pub conflict: usize,
    pub stalled: usize,
    /// At most so many: it includes those that git has not been asked about since the default branch moved.
    pub not_landed: usize,
    pub doubt: usize,
    #[serde(skip)]
    pub is_not_landed_sure: bool,
}

/// `limit` is for each kind.
pub fn gather(r: &Reader, limit: Option<usize>) -> Result<Inbox> {
    let reviews = listing::with_status(r, Status::InReview, limit)?;
    let mut conflicts = conflicts::to_settle(r, false)?;
    let total = conflicts.len();
    conflicts.truncate(limit.unwrap_or(total));
    Ok(Inbox {
        questions: open_entries(r, Need::Answer, limit)?,
        blockers: open_entries(r, Need::Unblocking, limit)?,
        reviews: Part {
            first: reviews.tasks(r)?,
            total: reviews.total,
        },
        conflicts: Part {
            first: conflicts,
            total,
        },
        stalled: stalled(r, limit)?,
        not_landed: not_landed(r, limit)?,
        doubts: open_entries(r, Need::Certainty, limit)?,
    })
}

/// It runs no git.
pub fn count(r: &Reader) -> Result<Counts> {
    let (not_landed, perhaps_not_landed) = landed::count_not_landed(r)?;
    let stalled = stalled_claims(r)?
        .into_iter()
        .map(|claims| r.store.count_tasks(&claims, &r.now));
    Ok(Counts {
        question: r.store.count_needs(Need::Answer)?,
        blocker: r.store.count_needs(Need::Unblocking)?,
        review: r
            .store
            .count_tasks(&Expr::living(Status::InReview), &r.now)?,
        conflict: conflicts::to_settle(r, false)?.len(),
        stalled: stalled.sum::<Result<_>>()?,
        not_landed: not_landed + perhaps_not_landed,
        doubt: r.store.count_needs(Need::Certainty)?,
        is_not_landed_sure: perhaps_not_landed == 0,
    })
}

fn open_entries(r: &Reader, need: Need, limit: Option<usize>) -> Result<OpenEntries> {
    let first = r
        .store
        .needs(need, limit)?
        .into_iter()
        .map(|(task, entry)| Ok((r.load(task)?, entry)));
    Ok(Part {
        first: first.collect::<Result<_>>()?,
        total: r.store.count_needs(need)?,
    })
}

/// A filter for the claims of each other session that is gone or has long been idle.
fn stalled_claims(r: &Reader) -> Result<Vec<Expr>> {
    let own = r.store.session_of_caller(&r.app.caller().key)?;
    let mut filters = Vec::new();
    for id in r.store.holders()?.into_iter().filter(|id| Some(*id) != own) {
        let Some(holder) = r.store.record(id)? else {
            continue;
        };
        let idle = r
            .now
            .time
            .seconds_since(session::last_activity(r, &holder)?);
        if idle >= STALLED_SECONDS || session::is_gone(r, &holder)? {
            filters.push(Expr::all([
                Expr::Refers(Reference::Holder, id.0),
                !Expr::Is(Flag::Deleted),
            ]));
        }
    }
    Ok(filters)
}

fn stalled(r: &Reader, limit: Option<usize>) -> Result<Part<(Task, Holder)>> {
    let newest = Sort {
        field: SortField::Updated,
        descending: true,
    };
    let mut tasks = Vec::new();
    let mut total = 0;
    for claims in stalled_claims(r)? {
        let room = limit.map(|limit| limit - tasks.len());
        let page = listing::page(r, claims, newest, room)?;
        total += page.total;
        tasks.extend(page.tasks(r)?);
    }
    let mut first = Vec::new();
    for task in tasks {
        first.extend(claims::holder(r, &task)?.map(|holder| (task, holder)));
    }
    Ok(Part { first, total })
}

/// The first closed come first, as the order to merge them in.
fn not_landed(r: &Reader, limit: Option<usize>) -> Result<Part<(Task, String)>> {
    let page = Page::of(landed::closed_and_not_landed(r)?, limit);
    let mut first = Vec::new();
    for task in page.tasks(r)? {
        let code = Code {
            footprint: code::current(r, &task, Depth::Everything)?,
            task,
        };
        let whereabouts = landed::whereabouts(r, &code)?;
        first.push((code.task, whereabouts));
    }
    Ok(Part {
        first,
        total: page.total,
    })
}
