//! From one new event to the tables that commands read. A refold takes the same steps.

use anyhow::Result;
use uuid::Uuid;

use super::Store;
use crate::model::checkpoint;
use crate::model::entry::Entry;
use crate::model::event::{Appended, Event, Marked, Set, Uncaptured};
use crate::model::fields::{self, Property, Slot, Values};
use crate::model::footprint::Coded;
use crate::model::ids::TaskId;
use crate::model::record::Record;
use crate::model::task::Task;

/// What an event that edits no record does.
pub(super) enum Effect {
    /// `place` is the event's own in the log. One of an unknown kind has no entries.
    Enters {
        place: i64,
        entries: Vec<Entry>,
    },
    Marks(Marked),
    Uncaptures,
}

impl Effect {
    pub fn of(place: i64, event: &Event) -> Effect {
        if let Some(mark) = event.body_as() {
            Effect::Marks(mark)
        } else if event.is::<Uncaptured>() {
            Effect::Uncaptures
        } else {
            let entries = Entry::of(event);
            Effect::Enters { place, entries }
        }
    }
}

/// What an event may have changed among its subject's entries.
#[derive(Default)]
pub(super) struct Touched {
    pub blockers: bool,
    /// Those that are open, of any type.
    pub open: bool,
    /// The states of its code.
    pub states: bool,
}

impl Store {
    /// Applies an event that is later than every other event about its subject.
    pub(super) fn project(&self, place: i64, event: &Event) -> Result<()> {
        let subject = event.subject;
        if let Some(record) = Record::created(event) {
            self.save_record(None, &record)?;
            return self.settle(None, record);
        }
        if let Some(coded) = event.body_as::<Coded>() {
            let mut footprint = self.footprint(TaskId(subject))?;
            footprint.apply(coded);
            return self.save_footprint(TaskId(subject), &footprint);
        }
        if event.is::<Set>() || event.is::<Appended>() {
            let Some(before) = self.record(subject)? else {
                return Ok(());
            };
            let mut record = before.clone();
            if record.apply(event) {
                self.save_record(Some(&before), &record)?;
                self.settle(Some(&before), record)?;
            }
            return Ok(());
        }
        let touched = self.project_entries(subject, &Effect::of(place, event))?;
        if touched.blockers
            && let Some(task) = self.record(subject)?.and_then(Record::of_kind)
        {
            let moved = self.index_task(&task, Some(self.count_blockers(subject)?))?;
            self.spread(task.id, moved, false)?;
        }
        if touched.open {
            self.index_open_entries(TaskId(subject))?;
        }
        if touched.states {
            self.index_heads(TaskId(subject))?;
        }
        Ok(())
    }

    pub(super) fn project_entries(&self, subject: Uuid, effect: &Effect) -> Result<Touched> {
        match effect {
            Effect::Marks(mark) => {
                self.mark_entry(subject, mark)?;
                Ok(Touched {
                    blockers: true,
                    open: true,
                    states: true,
                })
            }
            Effect::Uncaptures => {
                self.forget_uncleaned_captures(TaskId(subject))?;
                Ok(Touched::default())
            }
            Effect::Enters { place, entries } => {
                for entry in entries {
                    self.insert_entry(*place, entry)?;
                }
                Ok(Touched {
                    blockers: entries.iter().any(Entry::is_open_blocker),
                    open: entries.iter().any(Entry::is_open),
                    states: entries.iter().any(checkpoint::is_state),
                })
            }
        }
    }

    /// Indexes a record that changed, and updates the tasks whose readiness follows from it.
    fn settle(&self, before: Option<&Record>, record: Record) -> Result<()> {
        let Some(task) = record.of_kind::<TaskId>() else {
            return Ok(());
        };
        let nothing = Values::new();
        let old = before.map_or(&nothing, |before| &before.fields);
        let differs = |field: Slot| old.at(&field) != task.fields.at(&field);
        // A command's later edits share the time of its first, and many touch nothing that is indexed.
        if before.is_some_and(|before| before.updated_at == task.updated_at)
            && !fields::with(Property::Indexed).any(differs)
        {
            return Ok(());
        }
        let moved = self.index_task(&task, None)?;
        self.spread(
            task.id,
            moved,
            differs(Task::PARENT.slot()) || differs(Task::DEPENDS.slot()),
        )
    }
}
