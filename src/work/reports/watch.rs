//! Following the log in the order in which events reached this store. A cursor is a place in that order.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde_json::Value;

use crate::engine::{App, Reader};
use crate::model::error::invalid;
use crate::model::event::{Event, kind};
use crate::model::ids::Kind;
use crate::model::rendered;
use crate::model::values::Status;
use crate::store::{FILE_NAME, beside};
use crate::work::tasks::history;

/// The most events that one read takes.
const BATCH: i64 = 500;

pub struct Arrival {
    pub cursor: i64,
    pub event: Event,
    pub previous: Value,
    pub on_task: bool,
}

impl Arrival {
    /// What happened, in one word for a supervisor to match.
    pub fn name(&self) -> &str {
        let body = &self.event.body;
        match self.event.kind.as_str() {
            kind::CREATED if self.on_task => "create",
            kind::CREATED if body["record"] == "session" => "session",
            // Every route to completion sets the status, so that event is the `close`, and not its log entry.
            kind::SET
                if self.on_task && body["field"] == "status" && body["value"] == Status::Closed.as_str() =>
            {
                "close"
            }
            kind::SET | kind::APPENDED if self.on_task => "update",
            kind::LOG => match body["transition"].as_str() {
                Some("block") => "blocker",
                Some(transition) if transition != "close" => transition,
                _ if body["type"] == "blocker" => "blocker",
                _ => "log",
            },
            kind::REVIEW => "verdict",
            other => other,
        }
    }
}

/// The cursor of the newest event.
pub fn end(app: &App) -> Result<i64> {
    app.store()?.map_or(Ok(0), |_| app.read(|r| r.store.last_arrival()))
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
        if event.kind != rendered::KIND {
            let on_task = r.store.record(event.subject)?.is_some_and(|it| it.kind == Kind::Task.as_str());
            arrivals.push(Arrival { cursor: place, previous: history::replaced(r, &event)?, event, on_task });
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
        file.metadata().and_then(|file| file.modified()).map_or(true, |written| written + MARGIN >= time)
    })
}
