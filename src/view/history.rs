//! Events, in words and as JSON.

use serde_json::{Value, json};
use uuid::Uuid;

use super::text::{clip, hanging};
use crate::engine::Reader;
use crate::model::entry::{Entry, Handoff};
use crate::model::event::{Created, Event, EventBody, Set};
use crate::model::task::Task;
use crate::work::tasks::undo::Action;

/// A stored value for a reader: a reference by its record's name, and text without JSON's escapes.
pub fn shown(r: &Reader, value: &Value) -> String {
    match value {
        Value::Null => "(none)".into(),
        Value::String(text) => text
            .parse::<Uuid>()
            .map_or_else(|_| text.clone(), |id| if text.len() == 36 { r.name(id) } else { text.clone() }),
        other => other.to_string(),
    }
}

pub fn describe(r: &Reader, event: &Event, previous: &Value) -> String {
    let words = match event.decode() {
        EventBody::Created(created) => {
            let fields =
                created.fields.iter().map(|(field, value)| format!("{}={}", field.field(), shown(r, value)));
            format!("created {}: {}", created.record, fields.collect::<Vec<_>>().join(", "))
        }
        EventBody::Set(set) => describe_edit(r, &set, previous),
        EventBody::Appended(added) => format!("{}: appended {}", added.slot().field(), added.text),
        EventBody::Marked(mark) => format!("entry {} {}", mark.state, mark.text),
        EventBody::Truncated(cut) => format!("context cut to {} tokens", cut.budget),
        EventBody::Undone(_) => "undid an earlier command".into(),
        EventBody::Imported(row) => format!("{} {}", event.kind, row.action),
        EventBody::Entry(entry) => describe_entry(&entry),
        EventBody::Redacted(_) | EventBody::Compacted(_) | EventBody::Rendered(_) | EventBody::Unknown => {
            event.kind.clone()
        }
    };
    hanging(words.trim_end(), 4).into()
}

fn describe_edit(r: &Reader, set: &Set, previous: &Value) -> String {
    let slot = set.slot();
    let (field, value) = (slot.field(), shown(r, &set.value));
    match slot.key().map(|key| shown(r, &key.into())) {
        None => format!("{field}: {} -> {value}", shown(r, previous)),
        Some(key) if set.value.is_null() => format!("{field}: removed {key}"),
        Some(key) if set.value == true || slot.is_in(Task::LABELS) => format!("{field}: added {key}"),
        Some(key) => format!("{field}: {key} = {value}"),
    }
}

fn describe_entry(entry: &Entry) -> String {
    let kind = entry.kind();
    let label = if entry.type_word().is_empty() { kind.as_str() } else { entry.type_word() };
    let lists = entry.handoff().into_iter().flat_map(Handoff::lists).filter(|(_, items)| !items.is_empty());
    let lists = lists.map(|(list, items)| format!("\n{list}: {}", items.join("; ")));
    format!("{label} {}: {}{}", entry.alias, entry.text, lists.collect::<String>())
}

pub fn json(r: &Reader, event: &Event, previous: &Value) -> Value {
    json!({
        "id": event.id,
        "command": event.command,
        "timestamp": event.at,
        "session": r.name(event.session),
        "subject": r.name(event.subject),
        "kind": event.kind,
        "body": event.body,
        "previous": previous,
    })
}

/// The event that says most about what a command did, and the command's name in the Go td's words.
pub fn gist(action: &Action) -> (&Event, String) {
    let own =
        || action.events.iter().filter(|event| !event.is_about_its_session() && !event.edits(Task::APPROVAL));
    let transition_of = |event: &Event| event.entry()?.transition().cloned();
    let event = own()
        .find(|event| event.is::<Created>())
        .or_else(|| own().find(|event| transition_of(event).is_some()))
        .or_else(|| own().next())
        .unwrap_or(&action.events[0]);
    let name = match event.decode() {
        EventBody::Created(_) => "create",
        EventBody::Marked(_) => "resolve",
        EventBody::Set(set) => edit_name(&set),
        EventBody::Appended(_) => "update",
        _ => {
            return (
                event,
                transition_of(event).map_or_else(|| event.kind.clone(), |transition| transition.to_string()),
            );
        }
    };
    (event, name.into())
}

fn edit_name(set: &Set) -> &'static str {
    let slot = set.slot();
    let (adding, removing) = if slot.is_in(Task::DEPENDS) {
        ("add_dependency", "remove_dependency")
    } else if slot.is_in(Task::FILES) {
        ("link_file", "unlink_file")
    } else if slot.is_in(Task::DELETED_AT) {
        ("delete", "restore")
    } else {
        return "update";
    };
    if set.value.is_null() { removing } else { adding }
}

/// `update td-1a2b3c (priority: P2 -> P0)`
pub fn summary(r: &Reader, action: &Action, previous: &Value) -> String {
    let (event, name) = gist(action);
    format!("{name} {} ({})", r.name(event.subject), clip(&describe(r, event, previous), 100))
}
