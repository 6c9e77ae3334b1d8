//! Removing a text after the fact. The event keeps its place, and every replica erases the same words.

use anyhow::Result;
use uuid::Uuid;

use crate::engine::erasure::{LEAST_QUOTE_BYTES, erase_quotes};
use crate::engine::{Reader, Writer};
use crate::model::entry::{Entry, EntryKind};
use crate::model::erasure::{Written, written};
use crate::model::error::{Reason, invalid, not_found, refuse, unless_refused};
use crate::model::event::Event;
use crate::model::ids::{Kind, NoteId, TaskId};
use crate::work::handoff::capture;
use crate::work::tasks::captures;

/// As a field, it stands for all that was captured of a task's conversations.
pub const CAPTURED: &str = "captured";

pub enum Target<'a> {
    Entry,
    /// Every value that this field of a record has had.
    Field(&'a str),
    /// Whatever on a record holds these words.
    Text(&'a str),
}

/// Erases the target and its quotes. Returns the record that they were on, and how many texts went.
pub fn redact(w: &Writer, typed: &str, target: &Target) -> Result<(Uuid, usize)> {
    capture::read_all_to_end(w)?;
    let record = || match unless_refused(w.find::<NoteId>(typed), &[Reason::NotFound])? {
        Some(note) if unless_refused(w.find::<TaskId>(typed), &[Reason::NotFound])?.is_none() => {
            Ok(note.0)
        }
        _ => w.find_of_kind(Kind::Task, typed),
    };
    let (subjects, secrets) = match *target {
        Target::Entry => entry_texts(w, typed)?,
        Target::Field(CAPTURED) => {
            let task: TaskId = w.find(typed)?;
            return Ok((Uuid::from(task), captures::erase_all(w, task)?));
        }
        Target::Field(field) => {
            let subject = record()?;
            let events = w.store.events_of(subject)?;
            let values = events
                .iter()
                .flat_map(written)
                .filter(|text| text.field == field);
            (
                vec![subject],
                values.map(|value| value.text.to_owned()).collect(),
            )
        }
        Target::Text(text) if text.len() < LEAST_QUOTE_BYTES => {
            let message = format!("--text needs at least {LEAST_QUOTE_BYTES} bytes");
            return Err(invalid(message, "add the words around the secret"));
        }
        Target::Text(text) => (vec![record()?], vec![text.to_owned()]),
    };
    let mut count = captures::erase_quotes(w, &secrets)?;
    for subject in &subjects {
        count += erase_quotes(w, *subject, &secrets, |_| Ok(true))?;
    }
    if count == 0 && matches!(target, Target::Text(_)) {
        return Err(not_found(
            format!("nothing on {typed} holds that text"),
            "check its spelling and case",
        ));
    }
    Ok((subjects[0], count))
}

/// The tasks that an entry is on, and its texts. A work session writes one entry on several.
fn entry_texts(r: &Reader, typed: &str) -> Result<(Vec<Uuid>, Vec<String>)> {
    let mut subjects = Vec::new();
    let mut texts: Vec<Vec<String>> = Vec::new();
    for (subject, id, part) in r.store.entries_with_alias(&typed.trim().to_lowercase())? {
        let Some(event) = r.store.event(id)? else {
            continue;
        };
        if event.writes(EntryKind::Checkpoint) && prose(&event).is_empty() {
            let message = format!("{typed} is a checkpoint, whose files are never altered");
            return Err(invalid(
                message,
                "rotate the secret; `td gc` drops old checkpoints",
            ));
        }
        let items = Entry::of(&event)
            .into_iter()
            .filter(|entry| entry.part == part);
        subjects.push(subject);
        texts.push(match part {
            0 => prose(&event)
                .iter()
                .map(|text| text.text.to_owned())
                .collect(),
            _ => items.map(|entry| entry.text).collect(),
        });
    }
    texts.dedup();
    match texts.pop() {
        Some(only) if texts.is_empty() => Ok((subjects, only)),
        Some(_) => Err(refuse(
            Reason::AmbiguousId,
            format!("{typed} is the id of different entries"),
            "name the task instead: `td redact TASK --text WORDS`",
        )),
        // What was typed may be the secret itself, and errors are logged.
        None => Err(not_found(
            "no entry has that id",
            "`td show ID --long` has the ids; with a task's id, add --field or --text",
        )),
    }
}

fn prose(event: &Event) -> Vec<Written<'_>> {
    written(event)
        .into_iter()
        .filter(Written::is_prose)
        .collect()
}
