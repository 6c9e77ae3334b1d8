//! The parts of an event that a redaction may erase. Replay keeps to them, so none can destroy a record.

use serde_json::Value;

use super::entry::HANDOFF_LISTS;
use super::event::{Event, kind};

/// What stands where a text was erased.
pub const ERASED: &str = "[redacted]";
/// The fields whose values someone wrote.
pub const TEXT_FIELDS: [&str; 6] = ["title", "description", "acceptance", "design", "content", "metadata"];
/// The fields whose keys someone wrote. A key cannot be blanked, so its item goes.
pub const KEYED_FIELDS: [&str; 2] = ["labels", "checks"];

/// One text in an event's body.
pub struct Written<'a> {
    /// A JSON pointer. The keys that a record was created with share that of their field, since a key's own would quote it.
    pub path: String,
    /// The record's field that it belongs to; empty in an entry.
    pub field: &'a str,
    pub text: &'a str,
}

impl Written<'_> {
    pub fn is_key(&self) -> bool {
        KEYED_FIELDS.contains(&self.field)
    }
}

/// The texts of an event that are not erased yet.
pub fn written(event: &Event) -> Vec<Written<'_>> {
    let (body, mut found) = (&event.body, Vec::new());
    let is_text = |field: &str| TEXT_FIELDS.contains(&field) || field == "rejection";
    match (event.kind.as_str(), body["field"].as_str()) {
        (kind::CREATED, _) => {
            for (field, value) in body["fields"].as_object().into_iter().flatten() {
                let path = format!("/fields/{field}");
                if is_text(field) {
                    collect(value, path, field, &mut found);
                } else if KEYED_FIELDS.contains(&field.as_str()) {
                    let keys = value.as_object().into_iter().flatten();
                    found.extend(keys.map(|(text, _)| Written { path: path.clone(), field, text }));
                }
            }
        }
        (_, Some(field)) => {
            let parts = match field {
                _ if is_text(field) => &["value", "text"][..],
                _ if KEYED_FIELDS.contains(&field) => &["key"],
                _ => &[],
            };
            parts.iter().for_each(|part| collect(&body[part], format!("/{part}"), field, &mut found));
        }
        (_, None) => {
            for part in ["text", "output", "row"].iter().chain(&HANDOFF_LISTS) {
                collect(&body[part], format!("/{part}"), "", &mut found);
            }
        }
    }
    found
}

fn collect<'a>(value: &'a Value, path: String, field: &'a str, found: &mut Vec<Written<'a>>) {
    match value {
        Value::String(text) if text != ERASED => found.push(Written { path, field, text }),
        Value::Array(items) => {
            for (place, item) in items.iter().enumerate() {
                collect(item, format!("{path}/{place}"), field, found);
            }
        }
        Value::Object(items) => {
            for (key, item) in items {
                collect(item, format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")), field, found);
            }
        }
        _ => {}
    }
}

/// The event without its texts at `paths`; `None` when it has none there.
pub fn erased(event: &Event, paths: &[String]) -> Option<Event> {
    let mut after = event.clone();
    for text in written(event).iter().filter(|text| paths.contains(&text.path)) {
        if text.is_key() && event.kind == kind::CREATED {
            after.body["fields"].as_object_mut()?.shift_remove(text.field);
            continue;
        }
        *after.body.pointer_mut(&text.path)? = ERASED.into();
        if text.is_key() {
            after.body["value"] = Value::Null;
        }
    }
    (after != *event).then_some(after)
}
