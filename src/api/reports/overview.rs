//! What a live board shows, from one snapshot of the store. Every list is bounded.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::data::EventData;
use crate::api::handoff::context::Page;
use crate::api::{Call, Operation};
use crate::engine::{Reader, session};
use crate::model::entry::Entry;
use crate::model::event::Event;
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::{Session, chosen_name};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::Status;
use crate::query::{self, Expr, Reference, Sort, SortField};
use crate::work::tasks::{history, listing};

/// The most rows of one kind.
pub const ROWS: usize = 200;
/// How many of the newest events the feed is made from.
const EVENTS: i64 = 500;
/// For how many seconds a session that holds nothing counts as active.
const ACTIVE: i64 = 3600;

/// The first of something, and how many there are.
pub struct Listing<T> {
    pub first: Vec<T>,
    pub total: usize,
}

pub struct ShowOverview {
    /// The task whose page is open.
    pub page: Option<TaskId>,
}

pub struct Overview {
    pub cursor: i64,
    pub now: Time,
    /// The open blockers, questions and doubts.
    pub open: Listing<(Entry, Task)>,
    pub in_review: Listing<Task>,
    pub sessions: Listing<ActiveSession>,
    /// The commands that changed a task, the newest first.
    pub feed: Vec<Happened>,
    pub page: Option<Page>,
}

pub struct ActiveSession {
    pub id: SessionId,
    pub name: String,
    pub last_activity: Time,
    pub is_gone: bool,
    /// The task that it changed last comes first.
    pub held: Listing<Task>,
}

pub struct Happened {
    pub task: Task,
    pub by: String,
    /// The event that says most about it.
    pub gist: EventData,
}

impl Operation for ShowOverview {
    type Response = Overview;

    fn run(self, call: &Call) -> Result<Overview> {
        call.app.read(|r| {
            let cursor = r.store.last_arrival()?;
            let recent: Vec<_> = r
                .store
                .arrived_after(cursor - EVENTS, EVENTS)?
                .into_iter()
                .map(|(_, event)| event)
                .collect();
            let reviews = listing::with_status(r, Status::InReview, Some(ROWS))?;
            Ok(Overview {
                cursor,
                now: r.now.time,
                open: open_entries(r)?,
                in_review: Listing {
                    first: reviews.tasks(r)?,
                    total: reviews.total,
                },
                sessions: active_sessions(r, &recent)?,
                feed: feed(call, r, &recent)?,
                page: self.page.map(|task| Page::plain(r, task)).transpose()?,
            })
        })
    }
}

fn open_entries(r: &Reader) -> Result<Listing<(Entry, Task)>> {
    let (entries, total) = r.store.open_entries(ROWS)?;
    let first = entries
        .into_iter()
        .map(|entry| r.load(entry.task()).map(|task| (entry, task)))
        .collect::<Result<_>>()?;
    Ok(Listing { first, total })
}

/// A session's label, or else the name that it was given in the environment, or else its id.
fn who(r: &Reader, session: SessionId) -> Result<String> {
    let Some(record) = r.store.record(session)? else {
        return Ok(r.name(session));
    };
    let name = record
        .text_if_set(Session::NAME)
        .or(chosen_name(record.text(Session::AGENT)));
    Ok(name.unwrap_or(&record.name).into())
}

/// Those that hold a task come first, and then the latest to write.
fn active_sessions(r: &Reader, recent: &[Event]) -> Result<Listing<ActiveSession>> {
    let holders: BTreeSet<_> = r.store.holders()?.into_iter().collect();
    let mut ids = holders.clone();
    ids.extend(recent.iter().map(|event| event.session));
    let mut active = Vec::new();
    for id in ids {
        let Some(session) = r.store.record(id)? else {
            continue;
        };
        let last_activity = session::last_activity(r, &session)?;
        let is_gone = session::is_gone(r, &session)?;
        let holds = holders.contains(&id);
        if holds || (!is_gone && r.now.time.seconds_since(last_activity) < ACTIVE) {
            active.push((holds, last_activity, id, is_gone));
        }
    }
    active.sort_unstable_by(|a, b| b.cmp(a));
    let mut first = Vec::new();
    for &(_, last_activity, id, is_gone) in active.iter().take(ROWS) {
        let latest = Sort {
            field: SortField::Updated,
            descending: true,
        };
        let held = listing::page(r, Expr::Refers(Reference::Holder, id.0), latest, Some(1))?;
        first.push(ActiveSession {
            id,
            name: who(r, id)?,
            last_activity,
            is_gone,
            held: Listing {
                first: held.tasks(r)?,
                total: held.total,
            },
        });
    }
    Ok(Listing {
        first,
        total: active.len(),
    })
}

fn feed(call: &Call, r: &Reader, recent: &[Event]) -> Result<Vec<Happened>> {
    let mut feed = Vec::new();
    for events in recent
        .chunk_by(|a, b| a.command == b.command && a.subject == b.subject)
        .rev()
    {
        let Some(task) = r.store.task(TaskId(events[0].subject))? else {
            continue;
        };
        let (event, _) = history::gist(events);
        feed.push(Happened {
            task,
            by: who(r, event.session)?,
            gist: EventData::of(call, r, event.clone())?,
        });
    }
    Ok(feed)
}

/// One column of the board, and the length of each.
#[derive(Deserialize, JsonSchema)]
pub struct ShowColumn {
    pub filter: String,
    pub status: Status,
}

pub struct Column {
    /// Each with its holder's name.
    pub tasks: Vec<(Task, Option<String>)>,
    /// In the order of `Status::ALL`.
    pub counts: Vec<usize>,
}

impl Operation for ShowColumn {
    type Response = Column;

    fn run(self, call: &Call) -> Result<Column> {
        call.app.read(|r| {
            let query = query::parse(&self.filter, r)?;
            let newest = Sort {
                field: SortField::Closed,
                descending: true,
            };
            let sort = query.sort.unwrap_or(if self.status == Status::Closed {
                newest
            } else {
                Sort::PRIORITY
            });
            let page = |status: &Status| {
                listing::page(
                    r,
                    Expr::living(*status),
                    sort,
                    Some(if *status == self.status { ROWS } else { 0 }),
                )
            };
            let pages = if self.filter.is_empty() {
                Status::ALL.iter().map(page).collect::<Result<_>>()?
            } else {
                listing::by_status(r, query.filter, sort, ROWS)?
            };
            let mut tasks = Vec::new();
            for (_, page) in Status::ALL
                .iter()
                .zip(&pages)
                .filter(|(status, _)| **status == self.status)
            {
                for task in page.tasks(r)? {
                    let holder = task.holder().map(|holder| who(r, holder)).transpose()?;
                    tasks.push((task, holder));
                }
            }
            Ok(Column {
                tasks,
                counts: pages.iter().map(|page| page.total).collect(),
            })
        })
    }
}
