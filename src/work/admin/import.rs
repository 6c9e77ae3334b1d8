//! Importing: a source's records become events that every clone derives alike, all in one transaction.

mod history;
mod links;
mod records;
mod sessions;

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use crate::engine::foreign_events::{ForeignEvents, take_in};
use crate::engine::{App, Writer, erasure, settings};
use crate::formats::item::{Item, Who};
use crate::formats::{Format, Source};
use crate::model::event::{Body, Event, Set};
use crate::model::fields::Slot;
use crate::model::ids::{self, Kind, SessionId, TaskId};
use crate::model::record::Record;
use crate::model::time::Time;
use crate::work::specs::stand_ins;

#[derive(Clone, Copy)]
pub struct Options {
    pub dry_run: bool,
    /// Give records that are here already the source's values.
    pub force: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "ImportSummary")]
pub struct Summary {
    /// How many of each thing were new, by its name in the singular.
    pub added: BTreeMap<String, usize>,
    /// How many of the new tasks are deleted ones.
    pub deleted: usize,
    /// Tasks that were here already and were left as they are; events, for an export of events.
    pub skipped: usize,
    /// Records that `--force` changed.
    pub updated: usize,
    pub dangling: Vec<links::Dangling>,
    pub settings: BTreeMap<&'static str, String>,
    pub warnings: Vec<String>,
}

pub fn run(app: &App, source: &Source, options: Options) -> Result<Summary> {
    let config = app.config()?;
    let write = |w: &Writer| {
        let summary = take_in(w, |foreign| {
            Importer::run(w, foreign, source, options.force)
        })?;
        stand_ins::merge(w)?;
        Ok(summary)
    };
    let mut summary = if options.dry_run {
        app.rehearse(write)?
    } else {
        app.write_or_start(write)?
    };
    summary.settings.retain(|key, _| !config.is_set(key));
    if !options.dry_run {
        erasure::scrub(app)?;
        // The tasks are in by now, so a setting that cannot be written is no failure of the import.
        for (key, value) in summary.settings.clone() {
            if let Err(error) = settings::set(&app.home.root, key, Some(&value)) {
                summary.settings.remove(key);
                summary
                    .warnings
                    .push(format!("{key} was not set: {error:#}"));
            }
        }
    }
    Ok(summary)
}

/// While it runs, the store's records are still those from before the import, `--force` aside.
struct Importer<'a, 'b> {
    w: &'a Writer<'a>,
    foreign: &'a mut ForeignEvents<'b>,
    force: bool,
    summary: Summary,
    /// The source's records by their ids, each with a digest of its content.
    seen: HashMap<(Kind, String), (Uuid, u64)>,
    /// The session of each person met so far, and its actor.
    people: HashMap<Who, (SessionId, String)>,
    unlinked: Vec<links::Unlinked>,
    /// The records that `--force` changed.
    forced: HashSet<Uuid>,
    /// How many new tasks had each status that td lacks.
    odd_statuses: BTreeMap<String, usize>,
}

/// When something happened at the source, and who did it.
#[derive(Clone, Copy)]
struct Stamp {
    at: Time,
    lamport: i64,
    session: SessionId,
}

impl Stamp {
    /// Its place is by the source's time, and before every edit made in td.
    fn new(at: Time, session: SessionId) -> Stamp {
        Stamp {
            at,
            lamport: (at.0 / 1000 - (1 << 53)).min(-(1 << 32)),
            session,
        }
    }
}

/// Takes in one task with its history, as an import would. Returns its id, and how many of each thing were new.
pub fn one_task(w: &Writer, item: Item) -> Result<(TaskId, BTreeMap<String, usize>)> {
    take_in(w, |foreign| {
        let mut importer = Importer::new(w, foreign, false);
        importer.take(item)?;
        let task = importer
            .seen
            .iter()
            .find(|((kind, _), _)| *kind == Kind::Task);
        let (_, (id, _)) = task.ok_or_else(|| anyhow::anyhow!("the item is no task"))?;
        Ok((TaskId(*id), importer.summary.added))
    })
}

impl<'a, 'b> Importer<'a, 'b> {
    fn new(w: &'a Writer<'a>, foreign: &'a mut ForeignEvents<'b>, force: bool) -> Self {
        Importer {
            w,
            foreign,
            force,
            summary: Summary::default(),
            seen: HashMap::new(),
            people: HashMap::new(),
            unlinked: Vec::new(),
            forced: HashSet::new(),
            odd_statuses: BTreeMap::new(),
        }
    }

    fn run(
        w: &Writer,
        foreign: &mut ForeignEvents,
        source: &Source,
        force: bool,
    ) -> Result<Summary> {
        let mut importer = Importer::new(w, foreign, force);
        source.read(&mut |item| importer.take(item))?;
        importer.link_all()?;
        for (status, count) in &importer.odd_statuses {
            importer.summary.warnings.push(format!(
                "td has no status {status:?}; tasks that had it are open: {count}"
            ));
        }
        importer.summary.updated = importer.forced.len();
        if source.format != Format::Events {
            let forced = w
                .store
                .tasks(importer.forced.into_iter().map(TaskId))?
                .len();
            importer.summary.skipped = importer.summary.skipped.saturating_sub(forced);
        }
        Ok(importer.summary)
    }

    fn take(&mut self, item: Item) -> Result<()> {
        match item {
            Item::Record(record) => self.record(*record)?,
            Item::Session(session, caller) => self.session(*session, caller)?,
            Item::Stray(happening) => self.stray(happening)?,
            Item::Event(mut event) => {
                self.w.app.redactor()?.body(&event.kind, &mut event.body);
                if self.foreign.add(&event)?.is_some() {
                    self.count("event")
                } else {
                    self.summary.skipped += 1
                }
            }
            Item::Blob(blob) if self.w.store.put_blob(&blob)? => self.count("blob"),
            Item::Capture(capture) if self.w.store.take_capture(&capture)? => self.count("capture"),
            Item::Blob(_) | Item::Capture(_) => {}
            Item::Setting(key, value) => drop(self.summary.settings.insert(key, value)),
            Item::Warning(text) => self.summary.warnings.push(text),
        }
        Ok(())
    }

    fn count(&mut self, what: &str) {
        *self.summary.added.entry(what.into()).or_default() += 1;
    }

    /// Writes the event that `id` stands for, and says whether it was new.
    fn write(
        &mut self,
        id: Uuid,
        subject: Uuid,
        kind: &str,
        stamp: Stamp,
        mut body: Value,
    ) -> Result<bool> {
        self.w.app.redactor()?.body(kind, &mut body);
        let Stamp {
            at,
            lamport,
            session,
        } = stamp;
        self.foreign.add_as_own(Event {
            id,
            command: id,
            replica: Uuid::nil(),
            seq: 0,
            lamport,
            at,
            session,
            subject,
            kind: kind.into(),
            body,
        })
    }

    /// Writes an event whose id follows from all that it says. So clones that import different
    /// snapshots of one source never hold different events under one id.
    fn state<B: Body>(&mut self, subject: Uuid, stamp: Stamp, body: B) -> Result<bool> {
        let kind = B::KIND;
        let body = serde_json::to_value(body)?;
        let id = ids::derived(&format!(
            "import {subject} {kind} {} {} {body}",
            stamp.lamport, stamp.session
        ));
        self.write(id, subject, kind, stamp, body)
    }

    /// Gives a field or an item its first value. One that has, or ever had, a value is left alone.
    fn fill(&mut self, record: &Record, slot: &Slot, value: Value, stamp: Stamp) -> Result<bool> {
        if !record.fields.at(slot).is_null() || record.head(slot).is_some() {
            return Ok(false);
        }
        self.state(record.id, stamp, Set::new(slot, value))
    }

    /// Changes a value by an ordinary edit of the caller's.
    fn overwrite(&mut self, subject: Uuid, slot: &Slot, value: Value) -> Result<()> {
        if self.w.put(subject, slot, value)? {
            self.forced.insert(subject);
        }
        Ok(())
    }
}
