//! Reverting a session's last command, by appending its inverse.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use super::dependencies;
use crate::engine::{Reader, Writer, session};
use crate::model::checkpoint::DROPPED;
use crate::model::entry::{Entry, state};
use crate::model::error::{Reason, conflict, refuse};
use crate::model::event::{Appended, Event, Marked, Set, Undone, kind};
use crate::model::ids::{self, Kind};
use crate::model::record::{MERGED_INTO, Record};

/// The events of one command, oldest first.
pub struct Action {
    pub events: Vec<Event>,
    pub undone: bool,
}

/// What was erased cannot come back, and merged tasks cannot be parted.
fn has_no_inverse(event: &Event) -> bool {
    event.kind == kind::REDACTED || event.body["field"] == MERGED_INTO
}

/// The caller's last `limit` commands that changed more than a session, newest first.
/// With `pending`, only those that `undo` has yet to revert.
pub fn actions(r: &Reader, limit: usize, pending: bool) -> Result<Vec<Action>> {
    let Some(session) = session::current(r)? else { return Ok(Vec::new()) };
    let (mut actions, mut undone, mut before) = (Vec::new(), HashSet::new(), i64::MAX);
    while actions.len() < limit {
        let events = r.store.command_before(session.id, before)?;
        let Some(first) = events.first() else { break };
        before = first.lamport;
        let was_undone = undone.contains(&first.command);
        let reverted: Vec<_> =
            events.iter().filter_map(|event| event.body_of::<Undone>(kind::UNDONE)).collect();
        undone.extend(reverted.iter().map(|body| body.command));
        let passed_over = ids::is_unasked(first.command)
            || events.iter().all(|event| event.subject == session.id)
            || events.iter().any(has_no_inverse)
            || (pending && was_undone);
        if reverted.is_empty() && !passed_over {
            actions.push(Action { events, undone: was_undone });
        }
    }
    Ok(actions)
}

pub fn undo(w: &Writer) -> Result<Action> {
    let action = actions(w, 1, true)?.pop();
    let action = action.ok_or_else(|| {
        refuse(
            Reason::NothingToUndo,
            "this session has nothing to undo",
            "`td history` shows what others did",
        )
    })?;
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
    for task in w.store.tasks(subjects)? {
        let rewired = |event: &Event| {
            event.subject == task.id && matches!(event.body["field"].as_str(), Some("parent" | "depends"))
        };
        if action.events.iter().any(rewired) {
            let attempt = format!("cannot undo the change to {}", task.name);
            if w.store.ancestors(&task)?.last().is_some_and(|top| top.parent() == Some(task.id)) {
                return Err(conflict(
                    format!("{attempt}: it would be its own ancestor"),
                    "move it with `td update ID --parent`",
                ));
            }
            dependencies::refuse_cycle(w, task.id, &attempt)?;
        }
    }
    Ok(action)
}

/// The field or item that an event edits.
fn slot(event: &Event) -> Option<(String, Option<String>)> {
    let set = event.body_of::<Set>(kind::SET).map(|set| (set.field, set.key));
    set.or_else(|| event.body_of::<Appended>(kind::APPENDED).map(|added| (added.field, None)))
}

fn revert(w: &Writer, subject: Uuid, command: Uuid) -> Result<()> {
    let events = w.store.events_of(subject)?;
    let first = events.iter().position(|event| event.command == command).unwrap_or(events.len());
    // A command and its undoing cancel out, so neither stands in the way.
    let cancelled: HashSet<Uuid> = events
        .iter()
        .filter_map(|event| Some([event.command, event.body_of::<Undone>(kind::UNDONE)?.command]))
        .flatten()
        .collect();
    let later: Vec<_> = events[first..]
        .iter()
        .filter(|event| event.command != command && !cancelled.contains(&event.command))
        .collect();
    let mut before = events.iter().find_map(Record::created).unwrap_or_default();
    events[..first].iter().for_each(|event| _ = before.apply(event));
    let is_session = before.kind == Kind::Session.as_str();
    let overtaken = |what: &str, by: &Event| {
        refuse(
            Reason::ChangedSince,
            format!("cannot undo: {} has since changed {what} of {}", w.name(by.session), w.name(subject)),
            format!("see `td history {}`, and make the change that you want directly", w.name(subject)),
        )
    };
    for event in events.iter().rev().filter(|event| event.command == command) {
        if let Some((field, key)) = slot(event) {
            match later
                .iter()
                .find(|other| slot(other).is_some_and(|(other, item)| other == field && item == key))
            {
                Some(other) if !is_session => return Err(overtaken(&format!("the {field}"), other)),
                None if field != "lost" || subject != w.session()? => {
                    w.put(subject, &field, key.as_deref(), before.value(&field, key.as_deref()).clone())?;
                }
                _ => {}
            }
        } else if let Some(mark) = event.body_of::<Marked>(kind::MARKED) {
            let same = |other: &Event| {
                other
                    .body_of::<Marked>(kind::MARKED)
                    .filter(|other| (other.entry, other.part) == (mark.entry, mark.part))
            };
            if let Some(other) = later.iter().find(|other| same(other).is_some()) {
                return Err(overtaken("an entry", other));
            }
            let entry = events
                .iter()
                .filter(|other| other.id == mark.entry)
                .flat_map(Entry::of)
                .find(|entry| entry.part == mark.part);
            let previous = events[..first].iter().rev().find_map(same).map(|mark| (mark.state, mark.text));
            if let Some(entry) = entry {
                let (state, text) = previous.unwrap_or((entry.state.clone(), String::new()));
                w.mark(&entry, &state, &text)?;
            }
        } else if event.kind == kind::CREATED && !is_session {
            if let Some(other) = later.first() {
                return Err(overtaken("the contents", other));
            }
            w.set(subject, "deleted_at", w.now.time)?;
        } else if event.kind == kind::CHECKPOINT {
            // Later checkpoints may name it as their parent, so its entry stays.
            Entry::of(event).iter().try_for_each(|entry| w.mark(entry, DROPPED, ""))?;
        } else {
            Entry::of(event).iter().try_for_each(|entry| w.mark(entry, state::RETRACTED, ""))?;
        }
    }
    // Going back is no new edit, so it does not make an earlier approval stale.
    let approval = before.value("approval", None);
    if *approval != Value::Null
        && !later.iter().any(|other| slot(other).is_some_and(|(field, _)| field == "approval"))
    {
        w.put(subject, "approval", None, approval.clone())?;
    }
    w.append(subject, kind::UNDONE, Undone { command }).map(drop)
}
