//! Entries are what is written on a task: logs, handoffs, comments and reviews.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::event::{Event, Fields, kind};
use super::handoff_text::Report;
use super::ids;
use super::steps::StepStatus;
use super::time::Time;
use super::values::LogType;

/// The kind of the entries that a handoff's decisions, doubts and blockers are also listed as.
pub const ITEM: &str = "item";
/// The type of an item from a handoff's `uncertain` list.
pub const UNCERTAIN: &str = "uncertain";

/// The lists of a handoff, by their keys in its body.
pub const HANDOFF_LISTS: [&str; 5] = ["done", "remaining", "decisions", "uncertain", "blockers"];

pub mod state {
    pub const OPEN: &str = "open";
    pub const RESOLVED: &str = "resolved";
    pub const SUPERSEDED: &str = "superseded";
    /// Taken back: only the history shows it.
    pub const RETRACTED: &str = "retracted";
}

/// The body of every event that is an entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Body {
    pub alias: String,
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub category: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    #[serde(flatten)]
    pub detail: Fields,
}

impl Body {
    pub fn log(category: LogType, text: &str) -> Body {
        let state = if matches!(category, LogType::Blocker | LogType::Question) { state::OPEN } else { "" };
        Body { category: category.to_string(), text: text.into(), state: state.into(), ..Body::default() }
    }

    pub fn handoff(report: &Report) -> Body {
        let body = Body { text: report.note.clone(), ..Body::default() };
        let lists = HANDOFF_LISTS.into_iter().zip(report.lists());
        let lists = lists.filter(|(_, items)| !items.is_empty());
        lists.fold(body, |body, (name, items)| body.with(name, items.clone()))
    }

    /// Adds a detail, unless it is null or empty text.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Body {
        let value = value.into();
        if !value.is_null() && value != "" {
            self.detail.insert(key.into(), value);
        }
        self
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub subject: Uuid,
    pub lamport: i64,
    pub event: Uuid,
    /// Zero for the event's own entry; the items of a handoff count from one.
    pub part: i64,
    pub kind: String,
    pub session: Uuid,
    pub at: Time,
    pub body: Body,
    /// What was said when its state last changed.
    pub resolution: String,
}

impl std::ops::Deref for Entry {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

/// The beginning of the aliases of a kind of entry; `None` for events that are not entries.
pub fn prefix(event_kind: &str) -> Option<&'static str> {
    match event_kind {
        kind::STEP => Some("st-"),
        kind::EVIDENCE => Some("ev-"),
        kind::LOG => Some("lg-"),
        kind::HANDOFF => Some("ho-"),
        kind::CHECKPOINT => Some("cp-"),
        kind::COMMENT => Some("cm-"),
        kind::REVIEW => Some("rv-"),
        _ => None,
    }
}

impl Entry {
    /// The entries that an event stands for: none, one, or a handoff and its items.
    pub fn of(event: &Event) -> Vec<Entry> {
        let Some(body) = prefix(&event.kind).and_then(|_| event.body_of::<Body>(&event.kind)) else {
            return Vec::new();
        };
        let entry = |part, kind: &str, body| Entry {
            subject: event.subject,
            lamport: event.lamport,
            event: event.id,
            part,
            kind: kind.into(),
            session: event.session,
            at: event.at,
            body,
            resolution: String::new(),
        };
        let mut entries = vec![entry(0, &event.kind, body)];
        if event.kind == kind::HANDOFF {
            for (list, category, state) in [
                ("decisions", "decision", ""),
                ("uncertain", UNCERTAIN, state::OPEN),
                ("blockers", "blocker", state::OPEN),
            ] {
                for text in entries[0].list(list) {
                    let part = entries.len() as i64;
                    let alias = ids::entry_alias("lg-", Uuid::new_v5(&event.id, &part.to_be_bytes()));
                    let body = Body {
                        alias,
                        category: category.into(),
                        text,
                        state: state.into(),
                        detail: Fields::new(),
                    };
                    entries.push(entry(part, ITEM, body));
                }
            }
        }
        entries
    }

    pub fn is(&self, category: LogType) -> bool {
        self.category == category.as_str()
    }

    pub fn is_open(&self) -> bool {
        self.state == state::OPEN
    }

    pub fn is_open_blocker(&self) -> bool {
        self.is(LogType::Blocker) && self.is_open()
    }

    /// Something tried or ruled out, or a step that failed.
    pub fn is_dead_end(&self) -> bool {
        self.is(LogType::Tried)
            || self.is(LogType::Excluded)
            || (self.kind == kind::STEP && self.state == StepStatus::Failed.as_str())
    }

    /// A dead end's text, with why it failed if that was said apart.
    pub fn dead_end(&self) -> String {
        if self.resolution.is_empty() {
            self.text.clone()
        } else {
            format!("{} -> {}", self.text, self.resolution)
        }
    }

    pub fn number(&self, key: &str) -> i64 {
        self.detail.get(key).and_then(Value::as_i64).unwrap_or(0)
    }

    pub fn detail_text(&self, key: &str) -> &str {
        self.detail.get(key).and_then(Value::as_str).unwrap_or("")
    }

    pub fn detail_flag(&self, key: &str) -> bool {
        self.detail.get(key).and_then(Value::as_bool).unwrap_or(false)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self.detail.get(key).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(String::from).collect()
    }
}
