//! Removing a text after the fact. The event keeps its place, and every replica erases the same words.

use std::collections::BTreeMap;

use anyhow::Result;
use uuid::Uuid;

use crate::engine::{App, Reader, Writer, failures};
use crate::model::entry::Entry;
use crate::model::erasure::{ERASED, KEYED_FIELDS, Written, written};
use crate::model::error::{invalid, not_found};
use crate::model::event::{Event, Redacted, kind};
use crate::model::ids::Kind;

/// An automatic handoff cuts long texts, so its quote is known by this much of their beginning.
const QUOTE_BYTES: usize = 200;
/// A shorter text is too likely to be part of an innocent one.
const LEAST_QUOTE_BYTES: usize = 8;

pub enum Target<'a> {
    Entry,
    /// Every value that this field of a record has had.
    Field(&'a str),
    /// Whatever on a record holds these words.
    Text(&'a str),
}

/// Erases the target and its quotes. Returns the record that they were on, and how many texts went.
pub fn redact(w: &Writer, typed: &str, target: &Target) -> Result<(Uuid, usize)> {
    let record = || w.find(Kind::Task, typed).or_else(|error| w.find(Kind::Note, typed).map_err(|_| error));
    let (subjects, secrets) = match *target {
        Target::Entry => entry_texts(w, typed)?,
        Target::Field(field) => {
            let subject = record()?;
            let events = w.store.events_of(subject)?;
            let values = events.iter().flat_map(written).filter(|text| text.field == field);
            (vec![subject], values.map(|value| value.text.to_owned()).collect())
        }
        Target::Text(text) if text.len() < LEAST_QUOTE_BYTES => {
            let message = format!("--text needs at least {LEAST_QUOTE_BYTES} bytes");
            return Err(invalid(message, "add the words around the secret"));
        }
        Target::Text(text) => (vec![record()?], vec![text.to_owned()]),
    };
    let mut count = 0;
    for subject in &subjects {
        count += erase_quotes(w, *subject, &secrets, |_| Ok(true))?;
    }
    if count == 0 && matches!(target, Target::Text(_)) {
        return Err(not_found(format!("nothing on {typed} holds that text"), "check its spelling and case"));
    }
    Ok((subjects[0], count))
}

/// The tasks that an entry is on, and its texts. A work session writes one entry on several.
fn entry_texts(r: &Reader, typed: &str) -> Result<(Vec<Uuid>, Vec<String>)> {
    let (mut subjects, mut texts) = (Vec::new(), Vec::<Vec<String>>::new());
    for (subject, id, part) in r.store.entries_with_alias(&typed.trim().to_lowercase())? {
        let Some(event) = r.store.event(id)? else { continue };
        if event.kind == kind::CHECKPOINT && prose(&event).is_empty() {
            let message = format!("{typed} is a checkpoint, whose files are never altered");
            return Err(invalid(message, "rotate the secret; `td gc` drops old checkpoints"));
        }
        let items = Entry::of(&event).into_iter().filter(|entry| entry.part == part);
        subjects.push(subject);
        texts.push(match part {
            0 => prose(&event).iter().map(|text| text.text.to_owned()).collect(),
            _ => items.map(|entry| entry.body.text).collect(),
        });
    }
    texts.dedup();
    match texts.pop() {
        Some(only) if texts.is_empty() => Ok((subjects, only)),
        Some(_) => Err(invalid(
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

/// The secrets that another replica's redaction is about to erase here.
pub fn doomed_by(r: &Reader, redaction: &Redacted) -> Result<Vec<String>> {
    let Some(target) = r.store.event(redaction.event)? else { return Ok(Vec::new()) };
    let secret = |text: Written| {
        let (from, to) = *redaction.spans.get(&text.path)?;
        text.text.get(from..to).map(String::from)
    };
    Ok(written(&target).into_iter().filter_map(secret).collect())
}

fn prose(event: &Event) -> Vec<Written<'_>> {
    written(event).into_iter().filter(Written::is_prose).collect()
}

/// Erases the quotes that the redacting replica had not seen, among the events that arrived up to `last`.
/// A later one may have been written after the redaction, on purpose.
pub fn erase_unseen_quotes(w: &Writer, subject: Uuid, secrets: &[String], last: i64) -> Result<()> {
    let was_here = |event: &Event| Ok(w.store.arrival_of(event.id)?.is_some_and(|place| place <= last));
    w.as_nobody(|| erase_quotes(w, subject, secrets, was_here)).map(drop)
}

/// Erases each text on the subject that is one of `secrets` or quotes one.
fn erase_quotes(
    w: &Writer,
    subject: Uuid,
    secrets: &[String],
    is_suspect: impl Fn(&Event) -> Result<bool>,
) -> Result<usize> {
    let is_guilty = |text: &str| span_in(text, secrets).is_some();
    failures::forget(w.app, is_guilty)?;
    let (before, mut count) = (w.store.record(subject)?, 0);
    for event in w.store.events_of(subject)? {
        let mut redaction = Redacted { event: event.id, paths: Vec::new(), spans: BTreeMap::new() };
        for text in written(&event) {
            let span = span_in(text.text, secrets);
            if span.is_some() || (event.body["automatic"] == true && holds_beginning(text.text, secrets)) {
                // Keys can share a path, and a span would not say whose it is.
                redaction.spans.extend(span.filter(|_| !text.is_key()).map(|span| (text.path.clone(), span)));
                redaction.paths.push(text.path);
            }
        }
        redaction.paths.dedup();
        if !redaction.paths.is_empty() && is_suspect(&event)? {
            count += redaction.paths.len();
            w.append(subject, kind::REDACTED, redaction)?;
        }
    }
    w.store.refold(subject)?;
    let Some(before) = before.filter(|_| count > 0) else { return Ok(count) };
    for field in KEYED_FIELDS {
        for (key, value) in before.items(field) {
            if is_guilty(key) {
                w.app.notice(format!("one of the {field} of {} held the text, and was removed", before.name));
            } else {
                w.set_item(subject, field, key, value)?;
            }
        }
    }
    Ok(count)
}

/// Where `text` is or quotes one of the secrets.
fn span_in(text: &str, secrets: &[String]) -> Option<(usize, usize)> {
    let is_telling =
        |secret: &&String| *secret != ERASED && (*secret == text || secret.len() >= LEAST_QUOTE_BYTES);
    secrets
        .iter()
        .filter(is_telling)
        .find_map(|secret| text.find(secret).map(|from| (from, from + secret.len())))
}

fn holds_beginning(text: &str, secrets: &[String]) -> bool {
    let mut long = secrets.iter().filter(|secret| secret.len() > QUOTE_BYTES);
    long.any(|secret| text.contains(&secret[..secret.floor_char_boundary(QUOTE_BYTES)]))
}

/// Clears the store's files of whatever was erased, here or by a replica's redaction that has just arrived.
pub fn scrub(app: &App) -> Result<()> {
    if !app.store()?.map_or(Ok(true), |store| store.scrub())? {
        app.notice(
            "a reader is holding the store's WAL, so erased text may linger there; \
             the next `td sync` or `td redact` clears it",
        );
    }
    Ok(())
}
