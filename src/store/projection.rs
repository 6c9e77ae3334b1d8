//! From events to the tables that commands read. Live appends and rebuilds take the same steps.

use anyhow::Result;
use uuid::Uuid;

use super::Store;
use crate::meter::Meter;
use crate::model::entry::Entry;
use crate::model::event::{Event, Marked, kind};
use crate::model::ids::Kind;
use crate::model::record::Record;

/// Every table that `rebuild` fills from the log.
pub(super) const PROJECTIONS: &[&str] = &["records", "tasks", "task_counts", "items", "entries"];

/// The fields that the `tasks` table, or another task's row in it, is derived from.
const INDEXED: &[&str] = &[
    "status",
    "type",
    "priority",
    "deleted_at",
    "closed_at",
    "defer_until",
    "due_date",
    "parent",
    "holder",
    "change",
    "depends",
];

impl Store {
    /// Applies an event that is later than every other event about its subject.
    pub(super) fn project(&self, event: &Event) -> Result<()> {
        let subject = event.subject;
        if let Some(record) = Record::created(event) {
            self.save_record(None, &record)?;
            return self.settle(None, &record);
        }
        if matches!(event.kind.as_str(), kind::SET | kind::APPENDED) {
            let Some(before) = self.record(subject)? else { return Ok(()) };
            let mut record = before.clone();
            if record.apply(event) {
                self.save_record(Some(&before), &record)?;
                self.settle(Some(&before), &record)?;
            }
        } else if self.project_entries(event)?
            && let Some(record) = self.record(subject)?
        {
            self.index_task(&record, Some(self.count_blockers(subject)?))?;
        }
        Ok(())
    }

    /// Says whether the number of open blockers may have changed.
    fn project_entries(&self, event: &Event) -> Result<bool> {
        if let Some(mark) = event.body_of::<Marked>(kind::MARKED) {
            self.mark_entry(event.subject, &mark)?;
            return Ok(true);
        }
        let entries = Entry::of(event);
        entries.iter().try_for_each(|entry| self.insert_entry(entry))?;
        Ok(entries.iter().any(Entry::is_open_blocker))
    }

    /// Indexes a record that changed, and updates the tasks whose readiness follows from it.
    fn settle(&self, before: Option<&Record>, record: &Record) -> Result<()> {
        if record.kind != Kind::Task.as_str() {
            return Ok(());
        }
        let differs = |field| before.and_then(|before| before.fields.get(field)) != record.fields.get(field);
        // A command's later edits share the time of its first, and many touch nothing that is indexed.
        if before.is_some_and(|before| before.updated_at == record.updated_at)
            && !INDEXED.iter().any(|field| differs(*field))
        {
            return Ok(());
        }
        let moved = self.index_task(record, None)?;
        self.spread(record, moved, differs("parent") || differs("depends"))
    }

    /// Projects one subject again from all of its events. Call `derive_all` after the last one.
    pub fn refold(&self, subject: Uuid) -> Result<()> {
        let mut events = self.events_of(subject)?;
        self.erase_redacted(&mut events)?;
        self.run("DELETE FROM entries WHERE subject = ?1", [subject])?;
        let mut record = events.iter().find_map(Record::created);
        let mut any_blocker = false;
        for event in &events {
            if !record.as_mut().is_some_and(|record| record.apply(event)) {
                any_blocker |= self.project_entries(event)?;
            }
        }
        if let Some(record) = record {
            self.save_record(self.record(subject)?.as_ref(), &record)?;
            self.index_task(&record, Some(if any_blocker { self.count_blockers(subject)? } else { 0 }))?;
        }
        Ok(())
    }

    /// Derives what follows from one refolded subject, which for a few is cheaper than `derive_all`.
    pub fn derive_from(&self, subject: Uuid) -> Result<()> {
        self.task(subject)?.map_or(Ok(()), |task| {
            self.index_task(&task, None)?;
            self.spread(&task, super::relations::Moved::EVERYTHING, true)
        })
    }

    /// Throws the projections away and replays the log.
    pub fn rebuild(&self) -> Result<()> {
        self.widen_cache()?;
        let subjects: Vec<Uuid> = self.column("SELECT DISTINCT subject FROM events", [])?;
        for table in PROJECTIONS {
            self.run(&format!("DELETE FROM {table}"), [])?;
        }
        let meter = Meter::new("Rebuilding records", Some(subjects.len() as u64));
        subjects.into_iter().try_for_each(|subject| self.refold(subject).map(|()| meter.step()))?;
        drop(meter);
        self.reindex_words()?;
        self.derive_all()
    }
}
