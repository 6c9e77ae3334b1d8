//! Removing a text after the fact. The event keeps its place, and every replica erases the same words.

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use super::{App, Writer};
use crate::model::entry::Entry;
use crate::model::error::{invalid, not_found};
use crate::model::event::{ERASED, Event, Redacted, kind};
use crate::model::ids::Kind;

/// The parts of an entry that hold what someone wrote.
const WRITTEN: &[&str] = &["text", "output", "done", "remaining", "decisions", "uncertain", "blockers"];
/// A copy elsewhere on the task is known by this much of the text's beginning, if there is at least that much.
const COPY_BYTES: (usize, usize) = (200, 8);

/// Every text in a value, with its JSON pointer.
fn texts<'a>(value: &'a Value, path: String, found: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => found.push((path, text)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(place, item)| texts(item, format!("{path}/{place}"), found))
        }
        Value::Object(keys) => keys.iter().for_each(|(key, item)| {
            texts(item, format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")), found)
        }),
        _ => {}
    }
}

fn texts_under<'a>(event: &'a Event, paths: &[String]) -> Vec<(String, &'a str)> {
    let mut found = Vec::new();
    paths.iter().for_each(|path| {
        event.body.pointer(path).into_iter().for_each(|value| texts(value, path.clone(), &mut found))
    });
    found
}

/// Where an event holds what someone wrote; with `field`, only the values of that field.
fn written(event: &Event, field: Option<&str>) -> Vec<String> {
    match (event.kind.as_str(), field) {
        (kind::CREATED, Some(field)) => vec![format!("/fields/{field}")],
        (kind::CREATED, None) => vec!["/fields".into()],
        (_, Some(field)) if event.body["field"] != field => Vec::new(),
        _ => WRITTEN.iter().chain(&["value"]).map(|key| format!("/{key}")).collect(),
    }
}

/// Erases an entry's text, or every value that a record's `field` has had. Returns the record and how many texts went.
pub fn redact(w: &Writer, typed: &str, field: Option<&str>) -> Result<(Uuid, usize)> {
    let mut targets: Vec<(Uuid, Vec<String>)> = Vec::new();
    if let Some(field) = field {
        let subject =
            w.find(Kind::Task, typed).or_else(|error| w.find(Kind::Note, typed).map_err(|_| error))?;
        let events = w.store.events_of(subject)?;
        let values = events.iter().flat_map(|event| texts_under(event, &written(event, Some(field))));
        targets.push((subject, values.map(|(_, text)| text.to_owned()).collect()));
    }
    for (subject, id, part) in
        w.store.entries_with_alias(&typed.trim().to_lowercase())?.into_iter().filter(|_| field.is_none())
    {
        let Some(event) = w.store.event(id)? else { continue };
        let own = match part {
            0 => texts_under(&event, &written(&event, None))
                .into_iter()
                .map(|(_, text)| text.to_owned())
                .collect(),
            _ => Entry::of(&event)
                .into_iter()
                .filter(|entry| entry.part == part)
                .map(|entry| entry.body.text)
                .collect(),
        };
        targets.push((subject, own));
    }
    if targets.windows(2).any(|pair| pair[0].1 != pair[1].1) {
        return Err(invalid(
            format!("{typed} is the id of different entries"),
            "this is very rare; redact on the replica that wrote the one you mean",
        ));
    }
    let subject = targets.first().map(|(subject, _)| *subject).ok_or_else(|| {
        not_found(
            format!("no entry has the id {typed}"),
            "`td show ID --long` has the ids; for a task's own text, add --field description",
        )
    })?;
    let mut count = 0;
    for (subject, secrets) in targets {
        count += erase_copies(w, subject, &secrets)?;
    }
    Ok((subject, count))
}

/// Erases each text on the subject that is one of `secrets` or quotes one, as an automatic handoff does.
fn erase_copies(w: &Writer, subject: Uuid, secrets: &[String]) -> Result<usize> {
    let holds = |text: &str, secret: &String| {
        text == secret
            || (secret.len() >= COPY_BYTES.1
                && text.contains(&secret[..secret.floor_char_boundary(COPY_BYTES.0)]))
    };
    let mut count = 0;
    for event in w.store.events_of(subject)? {
        let is_text_field = |path: &str| {
            let field = path
                .strip_prefix("/fields/")
                .or(event.body["field"].as_str())
                .map(|field| field.split('/').next().unwrap_or(field));
            field.is_none_or(|field| TEXT_FIELDS.contains(&field) || field == "rejection")
        };
        let copies = texts_under(&event, &written(&event, None)).into_iter();
        let copies = copies.filter(|(path, text)| {
            *text != ERASED && is_text_field(path) && secrets.iter().any(|secret| holds(text, secret))
        });
        let paths: Vec<_> = copies.map(|(path, _)| path).collect();
        if !paths.is_empty() {
            count += paths.len();
            w.append(subject, kind::REDACTED, Redacted { event: event.id, paths })?;
        }
    }
    w.store.refold(subject).map(|()| count)
}

/// The fields that `--field` can name.
pub const TEXT_FIELDS: [&str; 6] = ["title", "description", "acceptance", "design", "content", "metadata"];

/// Clears the store's files of whatever was erased, here or by a replica's redaction that has just arrived.
pub fn scrub(app: &App) -> Result<()> {
    if !app.store()?.map_or(Ok(true), |store| store.scrub())? {
        app.notice("a reader is holding the store's WAL, so erased text may linger there; the next `td sync` or `td redact` clears it");
    }
    Ok(())
}
