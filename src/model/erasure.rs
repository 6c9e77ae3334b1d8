//! The parts of an event that a redaction may erase. Replay keeps to them, so none can destroy a record.

use serde_json::Value;
use uuid::Uuid;

use super::entry::HandoffList;
use super::event::{Body, Created, Event, Redacted};
use super::fields::{self, Property};
use super::footprint::Coded;
use super::rendered::Rendered;

/// What stands where a text was erased.
pub const ERASED: &str = "[redacted]";

/// The keys whose values are td's own words and hashes, as are those of the fields marked `Structure`.
const STRUCTURE: &[&str] = &[
    "record",
    "alias",
    "field",
    "category",
    "state",
    "transition",
    "commit",
    "tree",
    "code",
    "sha",
    "manifest",
];

/// Whether a value under this key or field is never someone's text.
pub fn is_structure(name: &str) -> bool {
    STRUCTURE.contains(&name) || fields::has(name, Property::Structure) || name.ends_with("_at")
}

/// One text in an event's body.
pub struct Written<'a> {
    /// A JSON pointer. In a `created` event an item's key has its field's pointer, since its own would quote the key.
    pub path: String,
    /// The record's field or the entry's detail that it belongs to.
    pub field: &'a str,
    pub text: &'a str,
}

impl Written<'_> {
    pub fn is_key(&self) -> bool {
        fields::has(self.field, Property::ProseKeys)
    }

    /// Whether it is the point of its event, and not a name such as a branch's, which others repeat innocently.
    pub fn is_prose(&self) -> bool {
        fields::has(self.field, Property::Prose)
            || HandoffList::ALL
                .iter()
                .any(|list| list.as_str() == self.field)
            || matches!(self.field, "text" | "output")
    }
}

/// The texts of an event that are not erased yet: all but its structure, so those of a newer td's fields too.
pub fn written(event: &Event) -> Vec<Written<'_>> {
    let body = &event.body;
    let mut found = Vec::new();
    match (event.kind.as_str(), body["field"].as_str()) {
        (Redacted::KIND | Rendered::KIND | Coded::KIND, _) => {}
        (Created::KIND, _) => {
            for (field, value) in body["fields"].as_object().into_iter().flatten() {
                let path = pointer("/fields", field);
                if fields::has(field.as_str(), Property::ProseKeys) {
                    let keys = value.as_object().into_iter().flatten();
                    found.extend(keys.map(|(text, _)| Written {
                        path: path.clone(),
                        field,
                        text,
                    }));
                } else if !is_structure(field) {
                    collect(value, path, field, &mut found);
                }
            }
        }
        (_, Some(field)) if is_structure(field) => {}
        (_, Some(field)) => {
            let parts = if fields::has(field, Property::ProseKeys) {
                &["key"][..]
            } else {
                &["value", "text"]
            };
            for part in parts {
                collect(&body[part], pointer("", part), field, &mut found);
            }
        }
        (_, None) => {
            for (part, value) in body
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(part, _)| !is_structure(part))
            {
                collect(value, pointer("", part), part, &mut found);
            }
        }
    }
    found
}

fn pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn collect<'a>(value: &'a Value, path: String, field: &'a str, found: &mut Vec<Written<'a>>) {
    match value {
        Value::String(text) if text != ERASED => {
            let written = Written { path, field, text };
            // A UUID is a reference, unless someone wrote it: some services' tokens are UUIDs.
            if written.is_prose() || Uuid::try_parse(text).is_err() {
                found.push(written);
            }
        }
        Value::Array(items) => {
            for (place, item) in items.iter().enumerate() {
                collect(item, format!("{path}/{place}"), field, found);
            }
        }
        Value::Object(items) => {
            for (key, item) in items {
                collect(item, pointer(&path, key), field, found);
            }
        }
        _ => {}
    }
}

/// The event without its texts at `paths`; `None` when it has none there.
pub fn erased(event: &Event, paths: &[String]) -> Option<Event> {
    let mut after = event.clone();
    for text in written(event)
        .iter()
        .filter(|text| paths.contains(&text.path))
    {
        if text.is_key() && event.is::<Created>() {
            after.body["fields"]
                .as_object_mut()?
                .shift_remove(text.field);
            continue;
        }
        *after.body.pointer_mut(&text.path)? = ERASED.into();
        if text.is_key() {
            after.body["value"] = Value::Null;
        }
    }
    (after != *event).then_some(after)
}
