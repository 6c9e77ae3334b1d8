//! The one path of every change: append an event, which the store projects in the same transaction.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use super::app::HashNeeded;
use super::{App, Reader, session};
use crate::model::entry::{self, Body, Entry};
use crate::model::event::{Appended, Created, Event, Fields, Marked, Set, kind};
use crate::model::ids::{self, Kind};
use crate::model::review;
use crate::model::time::Time;
use crate::store::{Clock, Store};

pub struct Writer<'a> {
    reader: Reader<'a>,
    pub command: Uuid,
    pub(super) clock: Cell<Clock>,
    /// The session that events are written as, once it is known to exist.
    session: Cell<Option<Uuid>>,
    touched: RefCell<BTreeSet<Uuid>>,
    unasked: Cell<bool>,
}

impl<'a> std::ops::Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl Writer<'_> {
    /// Runs `write` with the upkeep that goes with every write.
    pub(super) fn run<T>(app: &App, store: &Store, mut write: impl FnMut(&Writer) -> Result<T>) -> Result<T> {
        Writer::without_upkeep(app, store, |w| {
            let mut value = None;
            (app.upkeep.around_write)(w, &mut || write(w).map(|written| value = Some(written)))?;
            Ok(value.expect("the upkeep runs the write"))
        })
    }

    pub(super) fn without_upkeep<T>(
        app: &App,
        store: &Store,
        write: impl FnOnce(&Writer) -> Result<T>,
    ) -> Result<T> {
        let start = store.clock()?;
        let writer = Writer {
            reader: Reader::new(app, store),
            command: app.env.ordered_id(),
            clock: Cell::new(start),
            session: Cell::default(),
            touched: RefCell::default(),
            unasked: Cell::default(),
        };
        let redactor = app.redactor()?;
        let value = write(&writer)?;
        let removed = Vec::from_iter(redactor.take_removed());
        if !removed.is_empty() {
            app.notice(format!("redacted: {} (--no-redact keeps a text as it is)", removed.join(", ")));
        }

        if writer.clock.get() != start {
            store.set_clock(writer.clock.get())?;
        }
        writer.finish(value)
    }

    /// The caller's session, which begins with its first event.
    pub fn session(&self) -> Result<Uuid> {
        self.session.get().map_or_else(|| session::enter(self), Ok)
    }

    pub fn has_written_as_caller(&self) -> bool {
        self.session.get().is_some_and(|own| !own.is_nil())
    }

    /// The records that this transaction has written to so far, but for housekeeping and the caller's session.
    pub fn touched(&self) -> BTreeSet<Uuid> {
        self.touched.borrow().clone()
    }

    /// Writes what follows as another session: the caller's new one.
    pub fn continue_as(&self, session: Uuid) {
        self.session.set(Some(session));
    }

    /// Makes what follows td's own doing, which `undo` passes over. Unlike what is written `as_nobody`,
    /// it stays in the caller's session, as a hook's handoff must.
    pub fn exempt_from_undo(&self) {
        self.unasked.set(true);
    }

    /// The hash of the worktree's content, less the paths that are `left_out`. Empty outside git.
    ///
    /// git never runs under the write lock, so the first call fails, and `App::write` asks git and writes again.
    pub fn content_hash(&self, left_out: Vec<String>) -> Result<String> {
        let known = self.app.content_hashes.borrow().get(&left_out).cloned();
        known.ok_or_else(|| HashNeeded { left_out }.into())
    }

    /// Writes housekeeping: it is no session's work, so `undo` passes over it and it touches no task.
    pub fn as_nobody<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        let (caller, touched) = (self.session.replace(Some(Uuid::nil())), self.touched.take());
        let result = write();
        self.session.set(caller);
        self.touched.replace(touched);
        result
    }

    pub fn append(&self, subject: Uuid, kind: &str, body: impl Serialize) -> Result<Event> {
        self.append_as(self.app.env.ordered_id(), self.now.time, subject, kind, body)
    }

    fn append_as(
        &self,
        id: Uuid,
        at: Time,
        subject: Uuid,
        kind: &str,
        body: impl Serialize,
    ) -> Result<Event> {
        let session = self.session()?;
        let Clock { replica, seq, lamport } = self.clock.get();
        let (seq, lamport, command) = (seq + 1, lamport + 1, self.command);
        let command = if self.unasked.get() { ids::unasked(command) } else { command };
        self.clock.set(Clock { replica, seq, lamport });
        let mut body = serde_json::to_value(body)?;
        self.app.redactor()?.body(kind, &mut body);
        let event =
            Event { id, command, replica, seq, lamport, at, session, subject, kind: kind.into(), body };
        self.store.append(&event)?;
        if subject != session {
            self.touched.borrow_mut().insert(subject);
        }
        Ok(event)
    }

    /// Makes a record under an alias that no other has. Null and empty fields are left out.
    pub fn create(&self, record: Kind, fields: Fields) -> Result<Uuid> {
        let id = loop {
            let id = self.app.env.random_id();
            if self.store.names_beginning(record, &record.alias(id), 1)?.is_empty() {
                break id;
            }
        };
        self.create_as(id, record, fields).map(|()| id)
    }

    pub fn create_as(&self, id: Uuid, record: Kind, mut fields: Fields) -> Result<()> {
        fields.retain(|_, value| !is_unset(value));
        let body = Created { record: record.to_string(), alias: record.alias(id), fields, updated_at: None };
        self.append(id, kind::CREATED, body).map(drop)
    }

    /// Makes a task `place` nanoseconds into the command, since siblings are in the order of their creation.
    pub fn create_in_order(&self, id: Uuid, alias: String, mut fields: Fields, place: i64) -> Result<()> {
        fields.retain(|_, value| !is_unset(value));
        let body = Created { record: Kind::Task.to_string(), alias, fields, updated_at: None };
        self.append_as(self.app.env.ordered_id(), Time(self.now.time.0 + place), id, kind::CREATED, body)
            .map(drop)
    }

    /// Gives a field a value; null, empty text, zero and false unset it. Says whether it changed.
    pub fn set(&self, subject: Uuid, field: &str, value: impl Serialize) -> Result<bool> {
        let value = serde_json::to_value(value)?;
        self.put(subject, field, None, if is_unset(&value) { Value::Null } else { value })
    }

    pub fn unset(&self, subject: Uuid, field: &str) -> Result<bool> {
        self.put(subject, field, None, Value::Null)
    }

    /// Gives one item of a keyed field a value; only null removes it. Says whether it changed.
    pub fn set_item(&self, subject: Uuid, field: &str, key: &str, value: impl Serialize) -> Result<bool> {
        self.put(subject, field, Some(key), serde_json::to_value(value)?)
    }

    pub fn put(&self, subject: Uuid, field: &str, key: Option<&str>, mut value: Value) -> Result<bool> {
        // What is compared with the stored value must be what would be stored.
        let redactor = self.app.redactor()?;
        redactor.value(field, &mut value);
        let record = self.record(subject)?;
        // An item that was stored with its secret can still be removed.
        let is_stored = value.is_null() && !record.value(field, key).is_null();
        let key = key.map(|key| if is_stored { key.into() } else { redactor.text(key) });
        let key = key.as_deref();
        if *record.value(field, key) == value {
            return Ok(false);
        }
        if record.fields.contains_key("approval") && review::lapses_approval(field, &value) {
            self.unset(subject, "approval")?;
        }
        self.put_over(&record, field, key, value).map(|()| true)
    }

    /// Appends the edit even if the value is the same, which settles any conflict over it.
    pub fn put_over(
        &self,
        record: &crate::model::record::Record,
        field: &str,
        key: Option<&str>,
        value: Value,
    ) -> Result<()> {
        let (replaces, settles) = (record.head(field, key), record.rivals(field, key));
        self.append(
            record.id,
            kind::SET,
            Set { field: field.into(), key: key.map(String::from), value, replaces, settles },
        )
        .map(drop)
    }

    pub fn replica(&self) -> Uuid {
        self.clock.get().replica
    }

    pub fn lamport(&self) -> i64 {
        self.clock.get().lamport
    }

    pub fn become_new_replica(&self) {
        self.clock.set(Clock { replica: self.app.env.random_id(), seq: 0, ..self.clock.get() });
    }

    /// Adds a paragraph to a text field.
    pub fn extend(&self, subject: Uuid, field: &str, text: &str) -> Result<()> {
        if review::lapses_approval(field, &Value::Null) {
            self.unset(subject, "approval")?;
        }
        self.append(subject, kind::APPENDED, Appended { field: field.into(), text: text.into() }).map(drop)
    }

    /// Writes an entry on `subject`, noting the commit that the worktree is on.
    pub fn enter(&self, subject: Uuid, kind: &str, body: Body) -> Result<Entry> {
        let prefix = entry::prefix(kind).expect("only entries are entered");
        let id = self.app.env.ordered_id();
        let mut body = Body { alias: ids::entry_alias(prefix, id), ..body };
        // A checkpoint names the commit that its files were read on.
        if kind != kind::CHECKPOINT {
            body = body.with("commit", self.app.head().commit.as_str());
        }
        Ok(Entry::of(&self.append_as(id, self.now.time, subject, kind, body)?).swap_remove(0))
    }

    /// Changes an entry's state.
    pub fn mark(&self, entry: &Entry, state: &str, text: &str) -> Result<()> {
        let mark = Marked { entry: entry.event, part: entry.part, state: state.into(), text: text.into() };
        self.append(entry.subject, kind::MARKED, mark).map(drop)
    }
}

pub fn is_unset(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value == 0
        || value == false
        || value.as_object().is_some_and(Fields::is_empty)
}
