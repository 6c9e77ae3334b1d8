//! Reading a plan from JSON or from a nested Markdown list.

mod list;

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

use super::json::{Limits, Objects};
use super::object::Fields;
use crate::model::error::{Reason, invalid, nearest, refuse, reword};
use crate::model::plan::{FIELDS, Item, key_of, on_line};

pub use list::has_items;

/// Each dependency is checked for cycles under the write lock.
const MOST_TASKS: usize = 1000;
/// Other spellings of the fields.
const ALIASES: [(&str, &str); 9] = [
    ("dependencies", "depends_on"),
    ("blocked_by", "depends_on"),
    ("depends", "depends_on"),
    ("after", "depends_on"),
    ("checks", "check"),
    ("label", "labels"),
    ("assigned_to", "assign"),
    ("assignee", "assign"),
    ("acceptance_criteria", "acceptance"),
];

#[derive(Default)]
pub struct Plan {
    /// Each has a key of its own.
    pub items: Vec<Item>,
    /// About what was read and not taken.
    pub notices: Vec<String>,
}

/// A task as it was written, before its fields are checked.
#[derive(Default)]
struct Draft {
    line: usize,
    /// Each with its line.
    fields: Vec<(String, Value, usize)>,
    /// The draft that it is nested in.
    within: Option<usize>,
}

pub fn read(text: &str) -> Result<Plan> {
    let text = &unfenced(&text.replace("\r\n", "\n").replace('\r', "\n"));
    let mut plan = Plan::default();
    let drafts = if is_json(text) {
        json_drafts(text)?
    } else {
        list::drafts(text, &mut plan.notices)
    };
    if drafts.is_empty() {
        return Err(invalid(
            "has no tasks: no line is a list item, and it does not begin with a JSON object",
            "write a Markdown list or a JSON array, as `td apply --help` shows",
        ));
    }
    if drafts.len() > MOST_TASKS {
        let message = format!("has {} tasks, and the limit is {MOST_TASKS}", drafts.len());
        return Err(refuse(
            Reason::TooLarge,
            message,
            "split it into several plans",
        ));
    }
    plan.items = drafts.iter().map(decode).collect::<Result<_>>()?;
    give_keys(&mut plan.items)?;
    for (at, draft) in drafts.iter().enumerate() {
        if let Some(outer) = draft.within.filter(|_| plan.items[at].parent.is_empty()) {
            plan.items[at].parent = plan.items[outer].key.clone();
        }
    }
    Ok(plan)
}

/// A model often gives its plan inside one code fence. Each line keeps its number.
fn unfenced(text: &str) -> String {
    let fenced = text
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    match fenced.and_then(|fenced| fenced.split_once('\n')) {
        Some((_, inner)) => {
            "\n".repeat(
                text.lines()
                    .take_while(|line| line.trim().is_empty())
                    .count()
                    + 1,
            ) + inner
        }
        None => text.into(),
    }
}

/// A Markdown file may begin with a link.
fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let inner = text.strip_prefix('[').map_or(text, str::trim_start);
    inner.starts_with(['{', '"', ']']) || (text.starts_with('[') && inner.is_empty())
}

/// Whether these are a plan's tasks. A tracker's records have ids.
pub(super) fn are_items(records: impl Iterator<Item = Fields>) -> bool {
    let mut has_plan_fields = false;
    for record in records {
        let has_any = |keys: &[&str]| keys.iter().any(|key| record.contains_key(*key));
        if has_any(&["id", "_type"]) {
            return false;
        }
        has_plan_fields |= has_any(&["key", "parent", "depends_on", "acceptance", "check"]);
    }
    has_plan_fields
}

fn json_drafts(text: &str) -> Result<Vec<Draft>> {
    let lines: Vec<_> = text.lines().collect();
    let mut objects = Objects::new(text.as_bytes(), Limits::RECORD);
    let mut drafts = Vec::new();
    let malformed = |error| {
        reword(error, |refusal| {
            refusal.hint = "correct it, and apply the plan again".into()
        })
    };
    while let Some((line, object)) = objects.next().map_err(malformed)? {
        let line_of = |name: &str| {
            let quoted = format!("\"{name}\"");
            let further = lines
                .iter()
                .skip(line - 1)
                .position(|text| text.contains(&quoted));
            line + further.unwrap_or(0)
        };
        let given = object.into_iter().filter(|(_, value)| !value.is_null());
        let fields = given
            .map(|(name, value)| (name.clone(), value, line_of(&name)))
            .collect();
        drafts.push(Draft {
            line,
            fields,
            within: None,
        });
    }
    Ok(drafts)
}

/// The field that `typed` is a spelling of.
fn field_named(typed: &str) -> Option<&'static str> {
    let name = typed.to_lowercase().replace(['-', ' '], "_");
    let aliased = ALIASES
        .iter()
        .find(|(alias, _)| *alias == name)
        .map(|(_, field)| *field);
    aliased.or(FIELDS.into_iter().find(|field| *field == name))
}

fn decode(draft: &Draft) -> Result<Item> {
    let mut object = Fields::new();
    let mut field_lines = Vec::new();
    for (typed, value, line) in &draft.fields {
        let name = checked_field(typed, value).map_err(on_line(*line))?;
        field_lines.push((name, *line));
        if object.insert(name.into(), value.clone()).is_some() {
            return Err(on_line(*line)(invalid(
                format!("{name} is given twice"),
                "keep one",
            )));
        }
    }
    let mut item: Item = serde_json::from_value(Value::Object(object))?;
    if item.title.trim().is_empty() {
        return Err(on_line(draft.line)(invalid(
            "the task has no title",
            "give it one",
        )));
    }
    item.line = draft.line;
    item.field_lines = field_lines;
    item.has_own_key = !item.key.is_empty();
    Ok(item)
}

/// Each field is decoded by itself, so that an error can name it.
fn checked_field(typed: &str, value: &Value) -> Result<&'static str> {
    let name = field_named(typed).ok_or_else(|| {
        let hint = match nearest(typed, FIELDS) {
            Some(field) => format!("did you mean {field}?"),
            None => format!("a task has: {}", FIELDS.join(", ")),
        };
        invalid(format!("unknown field {typed:?}"), hint)
    })?;
    let alone = Fields::from_iter([(name.to_owned(), value.clone())]);
    serde_json::from_value::<Item>(Value::Object(alone)).map_err(|error| {
        let said = error.to_string();
        let (cause, hint) = said
            .split_once('\n')
            .unwrap_or((&said, "correct it, and apply the plan again"));
        invalid(format!("{name}: {cause}"), hint)
    })?;
    Ok(name)
}

/// A task without a key gets one from its title, with a number if that is taken.
fn give_keys(items: &mut [Item]) -> Result<()> {
    let mut lines = HashMap::new();
    for item in items.iter().filter(|item| item.has_own_key) {
        if let Some(first) = lines.insert(item.key.clone(), item.line) {
            let taken = invalid(
                format!("the key {:?} is on line {first} too", item.key),
                "give each task its own key",
            );
            return Err(on_line(item.line)(taken));
        }
    }
    for item in items.iter_mut().filter(|item| !item.has_own_key) {
        let plain = key_of(&item.title);
        let numbered = (2..).map(|number| format!("{plain}-{number}"));
        let mut keys = [plain.clone()].into_iter().chain(numbered);
        item.key = keys
            .find(|key| !lines.contains_key(key))
            .unwrap_or_default();
        lines.insert(item.key.clone(), item.line);
    }
    Ok(())
}
