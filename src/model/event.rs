//! The event: one immutable change. Its fields and bodies are the stored and exported format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::time::Time;

pub type Fields = Map<String, Value>;

/// The fields of a new record, written as a JSON object.
macro_rules! fields {
    ($($json:tt)*) => {
        match serde_json::json!({ $($json)* }) {
            serde_json::Value::Object(fields) => fields,
            _ => unreachable!("braces make an object"),
        }
    };
}
pub(crate) use fields;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: Uuid,
    /// Shared by the events of one command.
    pub command: Uuid,
    pub replica: Uuid,
    pub seq: i64,
    /// With `id`, the order of replay. Negative for history imported from another tracker.
    pub lamport: i64,
    pub at: Time,
    pub session: Uuid,
    pub subject: Uuid,
    pub kind: String,
    /// Kept as JSON, so that what a newer `td` wrote passes through unchanged.
    pub body: Value,
}

pub mod kind {
    pub const CREATED: &str = "created";
    pub const SET: &str = "set";
    pub const APPENDED: &str = "appended";
    pub const LOG: &str = "log";
    pub const HANDOFF: &str = "handoff";
    pub const STEP: &str = "step";
    pub const EVIDENCE: &str = "evidence";
    pub const COMPACTED: &str = "compacted";
    pub const REDACTED: &str = "redacted";
    pub const COMMENT: &str = "comment";
    pub const REVIEW: &str = "review";
    pub const CHECKPOINT: &str = "checkpoint";
    /// A page about the task was cut to fit. Its body has `budget`, and `reader`, a session.
    pub const TRUNCATED: &str = "truncated";
    pub const MARKED: &str = "marked";
    pub const UNDONE: &str = "undone";
    /// A row of another tracker's audit trail. Its body has at least `action`.
    pub const IMPORTED: &str = "imported";
}

/// Body of `created`: a record comes to exist with its first fields.
#[derive(Debug, Serialize, Deserialize)]
pub struct Created {
    pub record: String,
    pub alias: String,
    #[serde(default)]
    pub fields: Fields,
    /// When an imported record was last changed at its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Time>,
}

/// Body of `set`: one field, or with `key` one item of it, gets a value. Null removes it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Set {
    pub field: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default)]
    pub value: Value,
    /// The edit that this one replaces; absent when that is the record's creation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Uuid>,
    /// The edits that had lost to the one replaced, and that its author could therefore have seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settles: Vec<Uuid>,
}

/// Body of `appended`: a text field grows. Concurrent appends all survive.
#[derive(Debug, Serialize, Deserialize)]
pub struct Appended {
    pub field: String,
    pub text: String,
}

/// Body of `marked`: an entry changes state, as when a blocker is resolved.
#[derive(Debug, Serialize, Deserialize)]
pub struct Marked {
    pub entry: Uuid,
    /// Which item of a handoff; zero is the entry itself.
    #[serde(default)]
    pub part: i64,
    pub state: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

/// Body of `undone`: the events beside this one revert what that command did to the subject.
#[derive(Debug, Serialize, Deserialize)]
pub struct Undone {
    pub command: Uuid,
}

/// Body of `redacted`: these texts of another event about the subject are erased.
#[derive(Debug, Serialize, Deserialize)]
pub struct Redacted {
    pub event: Uuid,
    /// JSON pointers into its body. Only those of `erasure::written` have any effect.
    pub paths: Vec<String>,
    /// By path, the bytes that were the secret, for a replica to find the quotes that only it has.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub spans: BTreeMap<String, (usize, usize)>,
}

impl Event {
    /// The body, if this event is of that kind and this version can read it.
    pub fn body_of<'a, T: Deserialize<'a>>(&'a self, kind: &str) -> Option<T> {
        (self.kind == kind).then(|| T::deserialize(&self.body).ok()).flatten()
    }
}
