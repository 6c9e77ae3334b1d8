//! Erasing texts from a subject's events, for a redaction made here or one that has arrived.

use std::collections::BTreeMap;

use anyhow::Result;
use uuid::Uuid;

use super::{App, Reader, Writer, failures};
use crate::model::erasure::{ERASED, Written, written};
use crate::model::event::{Event, Redacted};
use crate::model::fields::{self, Property};
use crate::model::record::Record;

/// An automatic handoff cuts long texts, so its quote is known by this much of their beginning.
const QUOTE_BYTES: usize = 200;

/// A shorter text is too likely to be part of an innocent one.
pub const LEAST_QUOTE_BYTES: usize = 8;

/// The secrets that another replica's redaction is about to erase here.
pub fn doomed_by(r: &Reader, redaction: &Redacted) -> Result<Vec<String>> {
    let Some(target) = r.store.event(redaction.event)? else {
        return Ok(Vec::new());
    };
    let secret = |text: Written| {
        let (from, to) = *redaction.spans.get(&text.path)?;
        text.text.get(from..to).map(String::from)
    };
    Ok(written(&target).into_iter().filter_map(secret).collect())
}

/// Erases the quotes that the redacting replica had not seen, among the events that arrived up to `last`.
/// A later one may have been written after the redaction, on purpose.
pub fn erase_unseen_quotes(w: &Writer, subject: Uuid, secrets: &[String], last: i64) -> Result<()> {
    let was_here = |event: &Event| {
        Ok(w.store
            .arrival_of(event.id)?
            .is_some_and(|place| place <= last))
    };
    w.as_nobody(|| erase_quotes(w, subject, secrets, was_here))
        .map(drop)
}

/// Erases each text on the subject that is one of `secrets` or quotes one, and says how many there were.
pub fn erase_quotes(
    w: &Writer,
    subject: Uuid,
    secrets: &[String],
    may_erase: impl Fn(&Event) -> Result<bool>,
) -> Result<usize> {
    failures::forget(w.app, |text| span_in(text, secrets).is_some())?;
    let before = w.store.record(subject)?;
    let mut count = 0;
    for event in w.store.events_of(subject)? {
        let redaction = redaction_of(&event, secrets);
        if !redaction.paths.is_empty() && may_erase(&event)? {
            count += redaction.paths.len();
            w.append(subject, redaction)?;
        }
    }
    w.store.refold([subject].into_iter())?;
    if count > 0
        && let Some(before) = before
    {
        restore_items(w, &before, secrets)?;
    }
    Ok(count)
}

/// The redaction of an event's texts that quote a secret. It has no paths if none does.
fn redaction_of(event: &Event, secrets: &[String]) -> Redacted {
    let mut redaction = Redacted {
        event: event.id,
        paths: Vec::new(),
        spans: BTreeMap::new(),
    };
    let is_automatic = event.entry().is_some_and(|entry| entry.is_automatic());
    for text in written(event) {
        let span = span_in(text.text, secrets);
        // Keys can share a path, and a span would not say whose it is.
        if let Some(span) = span
            && !text.is_key()
        {
            redaction.spans.insert(text.path.clone(), span);
        }
        if span.is_some() || (is_automatic && holds_beginning(text.text, secrets)) {
            redaction.paths.push(text.path);
        }
    }
    redaction.paths.dedup();
    redaction
}

/// Erasing a key removes every item that shares its path. This puts back those whose keys hold no secret.
fn restore_items(w: &Writer, before: &Record, secrets: &[String]) -> Result<()> {
    for field in fields::with(Property::ProseKeys) {
        for (key, value) in before.fields.items_at(&field) {
            if span_in(key, secrets).is_some() {
                w.app.notice(format!(
                    "one of the {} of {} held the text, and was removed",
                    field.field(),
                    before.name
                ));
            } else {
                w.put(before.id, &field.item(key), value.clone())?;
            }
        }
    }
    Ok(())
}

/// Where `text` is or quotes one of the secrets.
fn span_in(text: &str, secrets: &[String]) -> Option<(usize, usize)> {
    let is_telling = |secret: &&String| {
        *secret != ERASED && (*secret == text || secret.len() >= LEAST_QUOTE_BYTES)
    };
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
    if let Some(store) = app.store()?
        && !store.scrub()?
    {
        app.notice(
            "a reader is holding the store's WAL, so erased text may linger there; \
             the next `td sync` or `td redact` clears it",
        );
    }
    Ok(())
}
