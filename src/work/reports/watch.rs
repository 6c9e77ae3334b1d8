//! Following the log in the order in which events reached this store. A cursor is a place in that order.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::engine::{App, Reader};
use crate::model::entry::{Entry, EntryKind, Transition};
use crate::model::error::invalid;
use crate::model::event::{Event, EventBody};
use crate::model::ids::Kind;
use crate::model::rendered::Rendered;
use crate::model::task::Task;
use crate::model::values::{LogType, Status};
use crate::store::{FILE_NAME, beside};

/// The most events that one read takes.
const BATCH: i64 = 500;

pub struct Arrival {
    pub cursor: i64,
    pub event: Event,
    /// Whether the event is about a task.
    pub on_task: bool,
}

impl Arrival {
    /// What happened, in one word for a supervisor to match.
    pub fn name(&self) -> String {
        let word = match self.event.decode() {
            EventBody::Created(_) if self.on_task => "create",
            EventBody::Created(created) if created.record == Kind::Session.as_str() => "session",
            // Every route to completion sets the status, so that event is the `close`, and not its log entry.
            EventBody::Set(set)
                if self.on_task && set.value_of(Task::STATUS) == Some(Status::Closed) =>
            {
                "close"
            }
            EventBody::Set(_) | EventBody::Appended(_) if self.on_task => "update",
            EventBody::Entry(entry) => return entry_name(&entry),
            _ => &self.event.kind,
        };
        word.into()
    }
}

fn entry_name(entry: &Entry) -> String {
    match entry.transition() {
        Some(Transition::Block) => "blocker".into(),
        Some(transition) if *transition != Transition::Close => transition.to_string(),
        _ if entry.is(LogType::Blocker) => "blocker".into(),
        _ if entry.kind() == EntryKind::Review => "verdict".into(),
        _ => entry.kind().to_string(),
    }
}

/// The cursor of the newest event.
pub fn end(app: &App) -> Result<i64> {
    if app.store()?.is_none() {
        return Ok(0);
    }
    app.read(|r| r.store.last_arrival())
}

/// The next events, less the bookkeeping of documents. Moves `cursor` past them.
pub fn after(r: &Reader, cursor: &mut i64) -> Result<Vec<Arrival>> {
    let end = r.store.last_arrival()?;
    if *cursor > end {
        return Err(invalid(
            format!("the cursor {cursor} is past this store's last event, {end}"),
            "a cursor belongs to one store; use --since 0 to read this one from the beginning",
        ));
    }
    let mut arrivals = Vec::new();
    for (place, event) in r.store.arrived_after(*cursor, BATCH)? {
        *cursor = place;
        if !event.is::<Rendered>() {
            let on_task = r
                .store
                .record(event.subject)?
                .is_some_and(|it| it.is(Kind::Task));
            arrivals.push(Arrival {
                cursor: place,
                event,
                on_task,
            });
        }
    }
    Ok(arrivals)
}

/// False only if the store's files are well older than `time`, which costs far less to learn than `end`.
/// The margin is for coarse file times, and for a commit that is still being flushed.
pub fn was_written_since(app: &App, time: SystemTime) -> bool {
    const MARGIN: Duration = Duration::from_secs(5);
    let file = app.home.local.join(FILE_NAME);
    [beside(&file, "-wal"), file].iter().any(|file| {
        file.metadata()
            .and_then(|file| file.modified())
            .map_or(true, |written| written + MARGIN >= time)
    })
}
