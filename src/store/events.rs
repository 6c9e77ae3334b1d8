//! The event log: appending, and reading it back.

use anyhow::Result;
use rusqlite::{Row, params};
use uuid::Uuid;

use super::{Store, json};
use crate::model::event::Event;
use crate::model::time::Time;

pub(super) const COLUMNS: &str = "id, command, replica, seq, lamport, at, session, subject, kind, body";

/// This replica's identity, and the numbers of the last event that it wrote or saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    pub replica: Uuid,
    pub seq: i64,
    pub lamport: i64,
}

pub(super) fn read(row: &Row) -> rusqlite::Result<Event> {
    Ok(Event {
        id: row.get(0)?,
        command: row.get(1)?,
        replica: row.get(2)?,
        seq: row.get(3)?,
        lamport: row.get(4)?,
        at: row.get(5)?,
        session: row.get(6)?,
        subject: row.get(7)?,
        kind: row.get(8)?,
        body: json(row, 9)?,
    })
}

impl Store {
    pub fn clock(&self) -> Result<Clock> {
        let read = |row: &Row| Ok(Clock { replica: row.get(0)?, seq: row.get(1)?, lamport: row.get(2)? });
        let clock = self.one("SELECT replica, seq, lamport FROM clock", [], read)?;
        Ok(clock.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn set_clock(&self, clock: Clock) -> Result<()> {
        self.run(
            "UPDATE clock SET replica = ?1, seq = ?2, lamport = ?3",
            (clock.replica, clock.seq, clock.lamport),
        )?;
        Ok(())
    }

    /// Appends an event that is later than every other, and brings the projections up to date.
    pub fn append(&self, event: &Event) -> Result<()> {
        self.insert_event(event)?;
        self.project(event)
    }

    /// Adds an event to the log and the search index, and says whether it was new. Its subject must then be refolded.
    pub fn insert_event(&self, event: &Event) -> Result<bool> {
        let Event { id, command, replica, seq, lamport, at, session, subject, kind, body } = event;
        let added = self.run(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
            params![id, command, replica, seq, lamport, at, session, subject, kind, body.to_string()],
        )?;
        if added == 1 {
            self.index_words(self.conn.last_insert_rowid(), event)?;
        }
        Ok(added == 1)
    }

    /// The events about one subject, in the order of replay.
    pub fn events_of(&self, subject: Uuid) -> Result<Vec<Event>> {
        self.all(
            &format!("SELECT {COLUMNS} FROM events WHERE subject = ?1 ORDER BY lamport, id"),
            [subject],
            read,
        )
    }

    pub fn event_count(&self) -> Result<i64> {
        Ok(self.value("SELECT count(*) FROM events", [])?.unwrap_or(0))
    }

    /// When a session last wrote anything.
    pub fn last_activity(&self, session: Uuid) -> Result<Option<Time>> {
        self.value("SELECT at FROM events WHERE session = ?1 ORDER BY lamport DESC LIMIT 1", [session])
    }
}
