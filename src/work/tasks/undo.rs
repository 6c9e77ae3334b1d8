//! Reverting a session's last command, by appending its inverse.

use std::collections::HashSet;

use anyhow::Result;
use uuid::Uuid;

use super::dependencies;
use crate::engine::{Reader, Writer, session};
use crate::model::entry::{Entry, EntryKind, EntryState};
use crate::model::error::{Reason, conflict, refuse};
use crate::model::event::{Event, EventBody, Marked, Redacted, Undone};
use crate::model::fields::Slot;
use crate::model::ids::{self, Kind, TaskId};
use crate::model::record::Record;
use crate::model::task::Task;

/// The events of one command, oldest first.
pub struct Action {
    pub events: Vec<Event>,
    pub undone: bool,
}

/// What was erased cannot come back, and merged tasks cannot be parted.
fn has_no_inverse(event: &Event) -> bool {
    event.is::<Redacted>() || event.edits(Task::MERGED_INTO)
}

/// Whether `undo` can revert the command of these events. It passes over td's own writes, a session's
/// writes about itself, and other undos.
fn is_undoable(events: &[Event]) -> bool {
    let is_tds_own = events
        .first()
        .is_some_and(|first| ids::is_unasked(first.command));
    let is_an_undo = events
        .iter()
        .any(|event| event.body_as::<Undone>().is_some());
    let changes_only_the_session = events.iter().all(Event::is_about_its_session);
    !is_tds_own && !is_an_undo && !changes_only_the_session && !events.iter().any(has_no_inverse)
}

/// The caller's last `limit` commands that changed more than a session, newest first.
/// With `pending`, only those that `undo` has yet to revert.
pub fn actions(r: &Reader, limit: usize, pending: bool) -> Result<Vec<Action>> {
    let Some(session) = session::current(r)? else {
        return Ok(Vec::new());
    };
    let mut actions = Vec::new();
    let mut undone = HashSet::new();
    let mut before = i64::MAX;
    while actions.len() < limit {
        let events = r.store.command_before(session.id, before)?;
        let Some(first) = events.first() else { break };
        before = first.lamport;
        let was_undone = undone.contains(&first.command);
        undone.extend(
            events
                .iter()
                .filter_map(Event::body_as::<Undone>)
                .map(|body| body.command),
        );
        if pending && was_undone {
            continue;
        }
        if is_undoable(&events) {
            actions.push(Action {
                events,
                undone: was_undone,
            });
        }
    }
    Ok(actions)
}

pub fn undo(w: &Writer) -> Result<Action> {
    let Some(action) = actions(w, 1, true)?.pop() else {
        return Err(refuse(
            Reason::NothingToUndo,
            "this session has nothing to undo",
            "`td history` shows what others did",
        ));
    };
    let command = action.events[0].command;
    let mut subjects = Vec::new();
    for event in &action.events {
        if !subjects.contains(&event.subject) {
            subjects.push(event.subject);
        }
    }
    for subject in &subjects {
        revert(w, *subject, command)?;
    }
    for task in w.store.tasks(subjects.into_iter().map(TaskId))? {
        let rewired = |event: &Event| event.subject == task.id.0 && event.rewires();
        if action.events.iter().any(rewired) {
            refuse_cycles(w, &task)?;
        }
    }
    Ok(action)
}

/// Others may have linked tasks since, so putting a parent or a dependency back can close a cycle.
fn refuse_cycles(r: &Reader, task: &Task) -> Result<()> {
    let attempt = format!("cannot undo the change to {}", task.name);
    let is_own_ancestor = r
        .store
        .ancestors(task)?
        .last()
        .is_some_and(|top| top.parent() == Some(task.id));
    if is_own_ancestor {
        return Err(conflict(
            format!("{attempt}: it would be its own ancestor"),
            "move it with `td update ID --parent`",
        ));
    }
    dependencies::refuse_cycle(r, task.id, &attempt)
}

fn revert(w: &Writer, subject: Uuid, command: Uuid) -> Result<()> {
    let events = w.store.events_of(subject)?;
    let reversal = Reversal::of(w, subject, command, &events);
    for event in events.iter().rev().filter(|event| event.command == command) {
        reversal.revert(event)?;
    }
    reversal.restore_approval()?;
    w.append(subject, Undone { command })
}

/// One subject's history, split at the command that is to be reverted.
struct Reversal<'a> {
    w: &'a Writer<'a>,
    subject: Uuid,
    all: &'a [Event],
    earlier: &'a [Event],
    /// What other commands have done since, and not undone.
    later: Vec<&'a Event>,
    /// The record as it was.
    before: Record,
}

impl<'a> Reversal<'a> {
    fn of(w: &'a Writer<'a>, subject: Uuid, command: Uuid, all: &'a [Event]) -> Reversal<'a> {
        let first = all
            .iter()
            .position(|event| event.command == command)
            .unwrap_or(all.len());
        let (earlier, rest) = all.split_at(first);
        // A command and its undoing cancel out, so neither stands in the way.
        let mut cancelled = HashSet::new();
        for event in all {
            if let Some(undone) = event.body_as::<Undone>() {
                cancelled.extend([event.command, undone.command]);
            }
        }
        let later = rest
            .iter()
            .filter(|event| event.command != command && !cancelled.contains(&event.command));
        let mut before = all.iter().find_map(Record::created).unwrap_or_default();
        for event in earlier {
            before.apply(event);
        }
        Reversal {
            w,
            subject,
            all,
            earlier,
            later: later.collect(),
            before,
        }
    }

    fn revert(&self, event: &Event) -> Result<()> {
        match event.decode() {
            EventBody::Set(set) => self.revert_edit(&set.slot()),
            EventBody::Appended(added) => self.revert_edit(&added.slot()),
            EventBody::Marked(mark) => self.revert_mark(&mark),
            EventBody::Created(_) => self.revert_creation(),
            // Later checkpoints may name it as their parent, so its entry stays.
            EventBody::Entry(entry) if entry.kind() == EntryKind::Checkpoint => {
                self.w.mark(&entry, EntryState::Dropped, "")
            }
            EventBody::Entry(_) => {
                for entry in Entry::of(event) {
                    self.w.mark(&entry, EntryState::Retracted, "")?;
                }
                Ok(())
            }
            EventBody::Undone(_)
            | EventBody::Redacted(_)
            | EventBody::Compacted(_)
            | EventBody::Truncated(_)
            | EventBody::Imported(_)
            | EventBody::Rendered(_)
            | EventBody::Uncaptured(_)
            | EventBody::Coded(_)
            | EventBody::Unknown => Ok(()),
        }
    }

    fn later_edit(&self, slot: &Slot) -> Option<&'a Event> {
        self.later
            .iter()
            .copied()
            .find(|other| other.slot().as_ref() == Some(slot))
    }

    fn revert_edit(&self, slot: &Slot) -> Result<()> {
        let w = self.w;
        match self.later_edit(slot) {
            // A session that has changed since, as by taking up another task, stays as it is.
            Some(_) if self.before.is(Kind::Session) => Ok(()),
            Some(other) => Err(self.overtaken(&format!("the {}", slot.field()), other)),
            None => w
                .put(self.subject, slot, self.before.fields.at(slot).clone())
                .map(drop),
        }
    }

    fn revert_mark(&self, mark: &Marked) -> Result<()> {
        let on_same_entry = |other: &Event| {
            other
                .body_as::<Marked>()
                .filter(|other| other.entry == mark.entry && other.part == mark.part)
        };
        if let Some(other) = self
            .later
            .iter()
            .find(|other| on_same_entry(other).is_some())
        {
            return Err(self.overtaken("an entry", other));
        }
        let written = self.all.iter().filter(|other| other.id == mark.entry.0);
        let Some(entry) = written
            .flat_map(Entry::of)
            .find(|entry| entry.part == mark.part)
        else {
            return Ok(());
        };
        match self.earlier.iter().rev().find_map(on_same_entry) {
            Some(previous) => self.w.mark(&entry, previous.state, &previous.text),
            None => self.w.mark(&entry, entry.state.clone(), ""),
        }
    }

    fn revert_creation(&self) -> Result<()> {
        if self.before.is(Kind::Session) {
            return Ok(());
        }
        if let Some(other) = self.later.first() {
            return Err(self.overtaken("the contents", other));
        }
        self.w
            .put(
                self.subject,
                &Task::DELETED_AT.slot(),
                self.w.now.time.to_string().into(),
            )
            .map(drop)
    }

    /// Reverting an edit clears the approval, as any edit does. The task is again as it was approved,
    /// so the approval is put back.
    fn restore_approval(&self) -> Result<()> {
        let slot = Task::APPROVAL.slot();
        if self.before.fields.has(Task::APPROVAL) && self.later_edit(&slot).is_none() {
            self.w
                .put(self.subject, &slot, self.before.fields.at(&slot).clone())?;
        }
        Ok(())
    }

    /// The refusal for a change that `by`, a later event, stands in the way of reverting.
    fn overtaken(&self, what: &str, by: &Event) -> anyhow::Error {
        let author = self.w.who(by.session);
        let id = self.w.name(self.subject);
        refuse(
            Reason::ChangedSince,
            format!("cannot undo: {author} has since changed {what} of {id}"),
            format!("see `td history {id}`, and make the change that you want directly"),
        )
    }
}
