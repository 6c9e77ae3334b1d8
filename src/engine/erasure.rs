//! Erasing texts from a subject's events, for a redaction made here or one that has arrived.

use std::collections::BTreeMap;

use anyhow::Result;
use uuid::Uuid;

use super::{App, Reader, Writer, failures};
use crate::model::erasure::{ERASED, Written, written};
use crate::model::event::{Event, Redacted};
use crate::model::fields::{self, Property};

/// An automatic handoff cuts long texts, so its quote is known by this much of their beginning.
const QUOTE_BYTES: usize = 200;

/// A shorter text is too likely to be part of an innocent one.
pub const LEAST_QUOTE_BYTES: usize = 8;

/// The secrets that another replica's redaction is about to erase here.
pub fn doomed_by(r: &Reader, redaction: &Redacted) -> Result<Vec<String>> {
    let Some(target) = r.store.event(redaction.event)? else { return Ok(Vec::new()) };
    let secret = |text: Written| {
        let (from, to) = *redaction.spans.get(&text.path)?;
        text.text.get(from..to).map(String::from)
    };
    Ok(written(&target).into_iter().filter_map(secret).collect())
}

/// Erases the quotes that the redacting replica had not seen, among the events that arrived up to `last`.
/// A later one may have been written after the redaction, on purpose.
pub fn erase_unseen_quotes(w: &Writer, subject: Uuid, secrets: &[String], last: i64) -> Result<()> {
    let was_here = |event: &Event| Ok(w.store.arrival_of(event.id)?.is_some_and(|place| place <= last));
    w.as_nobody(|| erase_quotes(w, subject, secrets, was_here)).map(drop)
}

/// Erases each text on the subject that is one of `secrets` or quotes one.
pub fn erase_quotes(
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
        let is_automatic = event.entry().is_some_and(|entry| entry.is_automatic());
        for text in written(&event) {
            let span = span_in(text.text, secrets);
            if span.is_some() || (is_automatic && holds_beginning(text.text, secrets)) {
                // Keys can share a path, and a span would not say whose it is.
                redaction.spans.extend(span.filter(|_| !text.is_key()).map(|span| (text.path.clone(), span)));
                redaction.paths.push(text.path);
            }
        }
        redaction.paths.dedup();
        if !redaction.paths.is_empty() && is_suspect(&event)? {
            count += redaction.paths.len();
            w.append(subject, redaction)?;
        }
    }
    w.store.refold(subject)?;
    let Some(before) = before.filter(|_| count > 0) else { return Ok(count) };
    for field in fields::with(Property::ProseKeys) {
        for (key, value) in before.fields.items_at(&field) {
            if is_guilty(key) {
                w.app.notice(format!(
                    "one of the {} of {} held the text, and was removed",
                    field.field(),
                    before.name
                ));
            } else {
                w.put(subject, &field.item(key), value.clone())?;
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
