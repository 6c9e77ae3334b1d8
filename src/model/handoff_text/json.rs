//! A handoff that is one JSON object.

use serde::de::IgnoredAny;

use super::Report;
use super::draft::Draft;
use super::names::list_named;

/// The source text of each key and value directly inside a JSON object or array.
/// A `serde_json::Value` would lose repeated keys and round long numbers.
fn json_parts(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let mut rest = text.strip_prefix(open)?.strip_suffix(close)?.trim();
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let (part, after) = rest.split_at_checked(values.byte_offset())?;
        parts.push(part);
        rest = after.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
    }
    Some(parts)
}

pub fn read(text: &str) -> Option<Report> {
    let string = |json: &str| serde_json::from_str::<String>(json).ok();
    let mut draft = Draft::default();
    for member in json_parts(text, '{', '}')?.chunks(2) {
        let &[key, value] = member else { return None };
        let key = string(key)?;
        let Some(list) = list_named(&key) else {
            let own = ["note", "notes", "summary"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(&key));
            draft.note.push(match string(value) {
                Some(text) if own => text,
                text => format!("{key}: {}", text.as_deref().unwrap_or(value)),
            });
            continue;
        };
        let elements = json_parts(value, '[', ']').unwrap_or_else(|| vec![value]);
        if elements.is_empty() {
            draft.add(list, Vec::new());
        }
        let mut others = Vec::new();
        for element in elements {
            match string(element) {
                Some(item) => draft.add(list, vec![item]),
                None => others.push(element),
            }
        }
        if !others.is_empty() {
            draft.note.push(format!("{key}: {}", others.join(", ")));
        }
    }
    Some(draft.finish())
}
