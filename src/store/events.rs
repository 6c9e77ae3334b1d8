//! The event log: appending, and reading it back.

use anyhow::Result;
use rusqlite::{Row, params};
use serde_json::Value;
use uuid::Uuid;

use super::{Store, json, parse_json};
use crate::model::entry::Entry;
use crate::model::event::{Event, Redacted};
use crate::model::ids::{SessionId, TaskId};
use crate::model::time::Time;

pub(super) const COLUMNS: &str =
    "id, command, replica, seq, lamport, at, session, subject, kind, body";

/// This replica's identity, and the numbers of the last event that it wrote or saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    pub replica: Uuid,
    pub seq: i64,
    pub lamport: i64,
}

const BODY: usize = 9;

pub(super) fn read(row: &Row) -> rusqlite::Result<Event> {
    Ok(Event {
        body: json(row, BODY)?,
        ..read_envelope(row)?
    })
}

fn read_envelope(row: &Row) -> rusqlite::Result<Event> {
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
        body: Value::Null,
    })
}

/// An event whose body is still text, so that another thread can parse it.
pub(super) struct Unparsed {
    place: i64,
    envelope: Event,
    body: String,
}

impl Unparsed {
    /// The row has `COLUMNS`, and then `n`.
    pub fn read(row: &Row) -> rusqlite::Result<Unparsed> {
        Ok(Unparsed {
            place: row.get(BODY + 1)?,
            envelope: read_envelope(row)?,
            body: row.get(BODY)?,
        })
    }

    pub fn bytes(&self) -> usize {
        self.body.len()
    }

    pub fn is_redaction(&self) -> bool {
        self.envelope.is::<Redacted>()
    }

    /// The event, with its place in the log.
    pub fn parse(self) -> rusqlite::Result<(i64, Event)> {
        let body = parse_json(&self.body, BODY)?;
        Ok((
            self.place,
            Event {
                body,
                ..self.envelope
            },
        ))
    }
}

impl Store {
    pub fn clock(&self) -> Result<Clock> {
        let read = |row: &Row| {
            Ok(Clock {
                replica: row.get(0)?,
                seq: row.get(1)?,
                lamport: row.get(2)?,
            })
        };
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
        let Some(place) = self.insert_event(event)? else {
            anyhow::bail!("the log has an event {} already", event.id);
        };
        self.index_words(place, event)?;
        self.project(place, event)
    }

    /// Adds an event to the log, and returns its place there if it was new.
    /// Its words must then be indexed, and its subject refolded.
    pub fn insert_event(&self, event: &Event) -> Result<Option<i64>> {
        let Event {
            id,
            command,
            replica,
            seq,
            lamport,
            at,
            session,
            subject,
            kind,
            body,
        } = event;
        let added = self.run(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
            params![id, command, replica, seq, lamport, at, session, subject, kind, serde_json::to_string(body)?],
        )?;
        if added == 0 {
            return Ok(None);
        }
        let place = self.conn.last_insert_rowid();
        self.queue_news(place, event)?;
        Ok(Some(place))
    }

    /// The events about one subject, in the order of replay.
    pub fn events_of(&self, subject: impl Into<Uuid>) -> Result<Vec<Event>> {
        let events = self.unparsed_events_of(subject.into())?;
        events
            .into_iter()
            .map(|event| Ok(event.parse()?.1))
            .collect()
    }

    pub(super) fn unparsed_events_of(&self, subject: Uuid) -> Result<Vec<Unparsed>> {
        let sql =
            format!("SELECT {COLUMNS}, n FROM events WHERE subject = ?1 ORDER BY lamport, id");
        self.all(&sql, [subject], Unparsed::read)
    }

    /// The first `limit` events that reached this store after a place, each with its own.
    pub fn arrived_after(&self, place: i64, limit: i64) -> Result<Vec<(i64, Event)>> {
        let sql = format!("SELECT {COLUMNS}, n FROM events WHERE n > ?1 ORDER BY n LIMIT ?2");
        self.all(&sql, (place, limit), |row| Ok((row.get(10)?, read(row)?)))
    }

    pub fn event(&self, id: Uuid) -> Result<Option<Event>> {
        self.one(
            &format!("SELECT {COLUMNS} FROM events WHERE id = ?1"),
            [id],
            read,
        )
    }

    pub fn creation_of(&self, subject: Uuid) -> Result<Option<Event>> {
        self.one(
            &format!("SELECT {COLUMNS} FROM events WHERE subject = ?1 AND kind = 'created' ORDER BY lamport"),
            [subject],
            read,
        )
    }

    /// The event that last changed an entry's state.
    pub fn last_mark(&self, entry: &Entry) -> Result<Option<Event>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM events WHERE subject = ?1 AND kind = 'marked' AND body ->> 'entry' = ?2
             AND ifnull(body ->> 'part', 0) = ?3 ORDER BY lamport DESC, id DESC"
        );
        self.one(
            &sql,
            (entry.subject, entry.event.to_string(), entry.part),
            read,
        )
    }

    /// The last `limit` events about a subject or in the store, oldest first, and how many there are.
    pub fn latest_events(
        &self,
        subject: Option<Uuid>,
        since: Option<Time>,
        limit: Option<usize>,
    ) -> Result<(Vec<Uuid>, usize)> {
        let limit = limit.map_or(-1, |limit| i64::try_from(limit).unwrap_or(-1));
        let (among, order) = match subject {
            Some(_) => ("subject = ?1", "lamport DESC, id DESC"),
            None => ("?1 IS NULL AND kind != 'rendered'", "n DESC"),
        };
        let among = match since {
            Some(Time(since)) => format!("{among} AND at >= {since}"),
            None => among.into(),
        };
        let mut ids = self.column(
            &format!("SELECT id FROM events WHERE {among} ORDER BY {order} LIMIT ?2"),
            (subject, limit),
        )?;
        ids.reverse();
        let total: Option<i64> = self.value(
            &format!("SELECT count(*) FROM events WHERE {among}"),
            [subject],
        )?;
        Ok((ids, total.unwrap_or(0) as usize))
    }

    /// The events of a session's last command before a point, oldest first. Imported history has no commands.
    pub fn command_before(&self, session: SessionId, lamport: i64) -> Result<Vec<Event>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM events WHERE session = ?1 AND lamport BETWEEN 0 AND ?2 - 1 ORDER BY lamport DESC"
        );
        let mut events: Vec<Event> = Vec::new();
        for event in self
            .conn
            .prepare_cached(&sql)?
            .query_map((session, lamport), read)?
        {
            let event = event?;
            if events
                .first()
                .is_some_and(|newest| newest.command != event.command)
            {
                break;
            }
            events.push(event);
        }
        events.reverse();
        Ok(events)
    }

    pub fn tasks_touched_by(&self, session: SessionId) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT DISTINCT subject FROM events CROSS JOIN tasks t ON t.id = subject WHERE session = ?1",
            [session],
        )
    }

    pub fn event_count(&self) -> Result<i64> {
        Ok(self.value("SELECT count(*) FROM events", [])?.unwrap_or(0))
    }

    /// When a session last wrote anything.
    pub fn last_activity(&self, session: SessionId) -> Result<Option<Time>> {
        self.value(
            "SELECT at FROM events WHERE session = ?1 ORDER BY lamport DESC LIMIT 1",
            [session],
        )
    }
}
