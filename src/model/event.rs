//! The event: one immutable change. Its fields and bodies are the stored and exported format.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::entry::{Entry, EntryKind, EntryState};
use super::fields::{Field, Slot, Values};
use super::footprint::Coded;
use super::ids::{EntryId, RecordId, SessionId};
use super::record::Record;
use super::rendered::Rendered;
use super::task::Task;
use super::time::Time;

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
    pub session: SessionId,
    pub subject: Uuid,
    pub kind: String,
    /// Kept as JSON, so that what a newer `td` wrote passes through unchanged.
    pub body: Value,
}

/// The body of one kind of event. Entries have theirs in `entry`.
pub trait Body: Serialize + DeserializeOwned {
    const KIND: &str;
}

macro_rules! bodies {
    ($($body:ident => $kind:literal,)+) => {
        /// What an event says.
        #[allow(dead_code, reason = "some bodies are only ever read with `body_as`")]
        pub enum EventBody {
            $($body($body),)+
            /// A handoff's items are not among them: see `Entry::of`.
            Entry(Box<Entry>),
            /// It is of a newer td's kind, or cannot be read.
            Unknown,
        }

        $(impl Body for $body {
            const KIND: &str = $kind;
        })+

        impl Event {
            pub fn decode(&self) -> EventBody {
                let body = match self.kind.as_str() {
                    $($kind => self.body_as().map(EventBody::$body),)+
                    _ => self.entry().map(|entry| EventBody::Entry(Box::new(entry))),
                };
                body.unwrap_or(EventBody::Unknown)
            }
        }
    };
}

bodies! {
    Created => "created",
    Set => "set",
    Appended => "appended",
    Marked => "marked",
    Undone => "undone",
    Redacted => "redacted",
    Compacted => "compacted",
    Truncated => "truncated",
    Imported => "imported",
    Rendered => "rendered",
    Uncaptured => "uncaptured",
    Coded => "coded",
}

/// Body of `created`: a record comes to exist with its first fields.
#[derive(Debug, Serialize, Deserialize)]
pub struct Created {
    pub record: String,
    pub alias: String,
    #[serde(default)]
    pub fields: Values,
    /// When an imported record was last changed at its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Time>,
}

/// Body of `set`: one field, or with `key` one item of it, gets a value. Null removes it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Set {
    field: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    #[serde(default)]
    pub value: Value,
    /// The edit that this one replaces; absent when that is the record's creation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Uuid>,
    /// The edits that had lost to the one replaced, and that its author could therefore have seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settles: Vec<Uuid>,
}

impl Set {
    /// An edit that knows of no other.
    pub fn new(slot: &Slot, value: Value) -> Set {
        Set {
            field: slot.field().into(),
            key: slot.key.clone(),
            value,
            replaces: None,
            settles: Vec::new(),
        }
    }

    /// An edit that has seen every other that `record` knows of.
    pub fn over<Id: RecordId>(record: &Record<Id>, slot: &Slot, value: Value) -> Set {
        Set {
            replaces: record.head(slot),
            settles: record.rivals(slot),
            ..Set::new(slot, value)
        }
    }

    pub fn slot(&self) -> Slot {
        Slot {
            field: self.field.clone().into(),
            key: self.key.clone(),
        }
    }

    /// The value that it gives, if it sets this field.
    pub fn value_of<Id, T: DeserializeOwned>(&self, field: Field<Id, T>) -> Option<T> {
        if self.field == field.name() {
            T::deserialize(&self.value).ok()
        } else {
            None
        }
    }
}

/// Body of `appended`: a text field grows. Concurrent appends all survive.
#[derive(Debug, Serialize, Deserialize)]
pub struct Appended {
    field: String,
    pub text: String,
}

impl Appended {
    pub fn new(slot: &Slot, text: &str) -> Appended {
        Appended {
            field: slot.field().into(),
            text: text.into(),
        }
    }

    pub fn slot(&self) -> Slot {
        Slot {
            field: self.field.clone().into(),
            key: None,
        }
    }
}

/// Body of `marked`: an entry changes state, as when a blocker is resolved.
#[derive(Debug, Serialize, Deserialize)]
pub struct Marked {
    pub entry: EntryId,
    /// Which item of a handoff; zero is the entry itself.
    #[serde(default)]
    pub part: i64,
    pub state: EntryState,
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

/// Body of `uncaptured`: a text was erased from what was captured for the task. Every other copy must go.
#[derive(Debug, Serialize, Deserialize)]
pub struct Uncaptured {}

/// Body of `compacted`: an agent's context was compacted while it had the task.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compacted {
    pub trigger: String,
}

/// Body of `truncated`: a page about the task was cut to fit.
#[derive(Debug, Serialize, Deserialize)]
pub struct Truncated {
    pub budget: usize,
    pub reader: SessionId,
}

/// What td reads of the body of `imported`: a row of another tracker's audit trail.
#[derive(Debug, Serialize, Deserialize)]
pub struct Imported {
    pub action: String,
}

impl Event {
    pub fn is<T: Body>(&self) -> bool {
        self.kind == T::KIND
    }

    pub fn writes(&self, kind: EntryKind) -> bool {
        self.kind == kind.as_str()
    }

    /// The body, if this event is of that kind and this version can read it.
    pub fn body_as<T: Body>(&self) -> Option<T> {
        if self.is::<T>() {
            T::deserialize(&self.body).ok()
        } else {
            None
        }
    }

    /// The field or item that it sets or adds to.
    pub fn slot(&self) -> Option<Slot> {
        let set = self.body_as::<Set>().map(|set| set.slot());
        set.or_else(|| self.body_as::<Appended>().map(|added| added.slot()))
    }

    pub fn edits<Id, T>(&self, field: Field<Id, T>) -> bool {
        self.body["field"] == field.name() && self.slot().is_some()
    }

    /// Whether it changes which task waits for which.
    pub fn rewires(&self) -> bool {
        self.edits(Task::PARENT) || self.edits(Task::DEPENDS)
    }

    /// The same event about another subject. Its id, and those of the events that it names, become their `copy_of`.
    pub fn copied_to(mut self, subject: Uuid, copy_of: impl Fn(&str) -> Uuid) -> Event {
        for key in ["entry", "before", "after", "event"] {
            if let Some(Value::String(id)) = self.body.get_mut(key) {
                *id = copy_of(id).to_string();
            }
        }
        Event {
            id: copy_of(&self.id.to_string()),
            subject,
            ..self
        }
    }

    /// Whether its caller's session wrote it about itself.
    pub fn is_about_its_session(&self) -> bool {
        self.subject == self.session.0
    }
}
