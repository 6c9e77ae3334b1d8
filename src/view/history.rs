//! Events, in words and as JSON.

use serde_json::{Value, json};

use super::text::{clip, hanging};
use crate::engine::Reader;
use crate::model::entry::{Entry, HANDOFF_LISTS};
use crate::model::event::{Event, kind};
use crate::work::tasks::undo::Action;

/// A stored value for a reader: a reference by its record's name, and text without JSON's escapes.
pub fn shown(r: &Reader, value: &Value) -> String {
    match value {
        Value::Null => "(none)".into(),
        Value::String(text) => text
            .parse()
            .map_or_else(|_| text.clone(), |id| if text.len() == 36 { r.name(id) } else { text.clone() }),
        other => other.to_string(),
    }
}

pub fn describe(r: &Reader, event: &Event, previous: &Value) -> String {
    let body = &event.body;
    let text = |key: &str| body[key].as_str().unwrap_or("");
    let words = match event.kind.as_str() {
        kind::CREATED => {
            let fields = body["fields"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(field, value)| format!("{field}={}", shown(r, value)));
            format!("created {}: {}", text("record"), fields.collect::<Vec<_>>().join(", "))
        }
        kind::SET => match (&body["key"], &body["value"]) {
            (Value::Null, value) => {
                format!("{}: {} -> {}", text("field"), shown(r, previous), shown(r, value))
            }
            (key, Value::Null) => format!("{}: removed {}", text("field"), shown(r, key)),
            (key, value) if value == true || text("field") == "labels" => {
                format!("{}: added {}", text("field"), shown(r, key))
            }
            (key, value) => format!("{}: {} = {}", text("field"), shown(r, key), shown(r, value)),
        },
        kind::APPENDED => format!("{}: appended {}", text("field"), text("text")),
        kind::MARKED => format!("entry {} {}", text("state"), text("text")),
        kind::TRUNCATED => format!("context cut to {} tokens", body["budget"]),
        kind::UNDONE => "undid an earlier command".into(),
        other => match Entry::of(event).first() {
            Some(entry) => {
                let lists = HANDOFF_LISTS.map(|list| (list, entry.list(list)));
                let lists = lists
                    .iter()
                    .filter(|(_, items)| !items.is_empty())
                    .map(|(list, items)| format!("\n{list}: {}", items.join("; ")));
                let label = if entry.category.is_empty() { other } else { &entry.category };
                format!("{label} {}: {}{}", entry.alias, entry.text, lists.collect::<String>())
            }
            None => format!("{other} {}", text("action")),
        },
    };
    hanging(words.trim_end(), 4).into()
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
pub fn gist(action: &Action) -> (&Event, &str) {
    let own: Vec<_> = action
        .events
        .iter()
        .filter(|event| event.subject != event.session && event.body["field"] != "approval")
        .collect();
    let first = |wanted: &dyn Fn(&Event) -> bool| own.iter().copied().find(|event| wanted(event));
    let event = first(&|event| event.kind == kind::CREATED)
        .or_else(|| first(&|event| event.body["transition"].is_string()))
        .or(own.first().copied())
        .unwrap_or(&action.events[0]);
    let name = match (event.kind.as_str(), event.body["field"].as_str(), event.body["value"].is_null()) {
        (kind::CREATED, ..) => "create",
        (kind::MARKED, ..) => "resolve",
        (_, Some("depends"), false) => "add_dependency",
        (_, Some("depends"), true) => "remove_dependency",
        (_, Some("files"), false) => "link_file",
        (_, Some("files"), true) => "unlink_file",
        (_, Some("deleted_at"), false) => "delete",
        (_, Some("deleted_at"), true) => "restore",
        (_, Some(_), _) => "update",
        (other, None, _) => event.body["transition"].as_str().unwrap_or(other),
    };
    (event, name)
}

/// `update td-1a2b3c (priority: P2 -> P0)`
pub fn summary(r: &Reader, action: &Action, previous: &Value) -> String {
    let (event, name) = gist(action);
    format!("{name} {} ({})", r.name(event.subject), clip(&describe(r, event, previous), 100))
}
