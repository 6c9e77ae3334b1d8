//! Projecting subjects again from all of their events, whatever order those arrived in.

use anyhow::Result;
use uuid::Uuid;

use super::Store;
use super::events::Unparsed;
use super::projection::Effect;
use super::relations::Moved;
use crate::meter::Meter;
use crate::model::event::Event;
use crate::model::footprint::{Coded, Footprint};
use crate::model::ids::TaskId;
use crate::model::record::Record;
use crate::relay::relay;

/// Every table that `rebuild` fills from the log.
pub(super) const PROJECTIONS: &[&str] = &[
    "records",
    "tasks",
    "task_counts",
    "items",
    "entries",
    "footprints",
    "needs",
];

/// What one subject's events add up to.
struct Fold {
    subject: Uuid,
    record: Option<Record>,
    footprint: Option<Footprint>,
    effects: Vec<Effect>,
}

impl Fold {
    fn of((subject, events): (Uuid, Vec<Unparsed>)) -> Result<Fold> {
        let events = events.into_iter().map(Unparsed::parse);
        let events: Vec<(i64, Event)> = events.collect::<Result<_, _>>()?;
        let mut fold = Fold {
            subject,
            record: events.iter().find_map(|(_, event)| Record::created(event)),
            footprint: None,
            effects: Vec::new(),
        };
        for (place, event) in &events {
            if event.is::<Coded>() {
                let footprint = fold.footprint.get_or_insert_default();
                if let Some(coded) = event.body_as() {
                    footprint.apply(coded);
                }
            } else if !fold
                .record
                .as_mut()
                .is_some_and(|record| record.apply(event))
            {
                fold.effects.push(Effect::of(*place, event));
            }
        }
        Ok(fold)
    }
}

impl Store {
    /// Call `derive_all` afterwards, or `derive_from` for each. A second thread folds while this one reads and writes.
    pub fn refold(&self, subjects: impl ExactSizeIterator<Item = Uuid>) -> Result<()> {
        let meter = Meter::new("Indexing records", subjects.len() as u64);
        relay(
            subjects.map(|subject| Ok((subject, self.events_to_fold(subject)?))),
            |(_, events)| events.iter().map(Unparsed::bytes).sum(),
            Fold::of,
            |fold| {
                meter.step();
                self.save_fold(fold?)
            },
        )
    }

    fn events_to_fold(&self, subject: Uuid) -> Result<Vec<Unparsed>> {
        let events = self.unparsed_events_of(subject)?;
        if !events.iter().any(Unparsed::is_redaction) {
            return Ok(events);
        }
        self.erase_redacted(&mut self.events_of(subject)?)?;
        self.unparsed_events_of(subject)
    }

    fn save_fold(&self, fold: Fold) -> Result<()> {
        let subject = fold.subject;
        let had_entries = self.run("DELETE FROM entries WHERE subject = ?1", [subject])? > 0;
        let mut any_blocker = false;
        let mut may_need = had_entries;
        for effect in &fold.effects {
            let touched = self.project_entries(subject, effect)?;
            any_blocker |= touched.blockers;
            may_need |= touched.open || touched.states;
        }
        if let Some(footprint) = &fold.footprint {
            self.save_footprint(TaskId(subject), footprint)?;
        }
        let Some(record) = fold.record else {
            return Ok(());
        };
        self.save_record(self.record(subject)?.as_ref(), &record)?;
        let Some(task) = record.of_kind() else {
            return Ok(());
        };
        let blockers = if any_blocker {
            self.count_blockers(subject)?
        } else {
            0
        };
        self.index_task(&task, Some(blockers))?;
        if may_need {
            self.index_needs(task.id)?;
        }
        Ok(())
    }

    /// Derives what follows from one refolded subject, which for a few is cheaper than `derive_all`.
    pub fn derive_from(&self, subject: Uuid) -> Result<()> {
        let Some(task) = self.task(TaskId(subject))? else {
            return Ok(());
        };
        self.index_task(&task, None)?;
        self.spread(task.id, Moved::EVERYTHING, true)
    }

    /// Throws the projections away and replays the log.
    pub fn rebuild(&self) -> Result<()> {
        self.widen_cache()?;
        let subjects: Vec<Uuid> = self.column("SELECT DISTINCT subject FROM events", [])?;
        for table in PROJECTIONS {
            self.run(&format!("DELETE FROM {table}"), [])?;
        }
        // First, since a refold may finish an erasure, which takes the old words out of the index.
        self.reindex_words()?;
        self.refold(subjects.into_iter())?;
        self.derive_all()
    }
}
