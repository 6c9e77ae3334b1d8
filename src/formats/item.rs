//! What every source is read into. Things are still named by their source's ids.

use std::collections::HashSet;

use serde_json::Value;

use crate::model::blob::Blob;
use crate::model::capture::Capture;
use crate::model::entry::{EntryKind, EntryState, StoredEntry};
use crate::model::event::{Body, Event, Imported};
use crate::model::fields::{Slot, Values};
use crate::model::ids::{self, Kind};
use crate::model::time::Time;

pub enum Item {
    Record(Box<Incoming>),
    /// A session, which must come before anything that names it.
    Session(Box<Incoming>, Option<Explicit>),
    /// History that belongs to no record but its session.
    Stray(Happening),
    Event(Event),
    Blob(Blob),
    /// A setting that the source worked under.
    Capture(Box<Capture>),
    Setting(&'static str, String),
    Warning(String),
}

/// The caller that `TD_SESSION_ID` and `TD_CONTEXT_ID` named.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Explicit {
    pub agent: String,
    pub context: Option<String>,
    /// Whether this is the session that the caller goes on with.
    pub continues: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Who {
    #[default]
    Nobody,
    Session(String),
    Author(String),
}

impl Who {
    pub fn session(id: String) -> Who {
        if id.is_empty() {
            Who::Nobody
        } else {
            Who::Session(id)
        }
    }

    pub fn author(name: String) -> Who {
        if name.is_empty() {
            Who::Nobody
        } else {
            Who::Author(name)
        }
    }
}

#[derive(Debug)]
pub struct Incoming {
    pub kind: Kind,
    pub alias: String,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    /// Every field that the source has a say in, unset ones included.
    pub fields: Values,
    /// The fields that hold a session.
    pub people: Vec<(Slot, Who)>,
    pub implementers: Vec<Who>,
    pub history: Vec<Happening>,
    pub links: Vec<Link>,
    /// The source's status, if td lacks it and took it for `open`; otherwise empty.
    pub odd_status: String,
}

impl Incoming {
    pub fn new(kind: Kind, alias: String, created_at: Option<Time>, fields: Values) -> Incoming {
        Incoming {
            kind,
            alias,
            created_at,
            updated_at: None,
            fields,
            people: Vec::new(),
            implementers: Vec::new(),
            history: Vec::new(),
            links: Vec::new(),
            odd_status: String::new(),
        }
    }
}

impl From<Incoming> for Item {
    fn from(record: Incoming) -> Item {
        Item::Record(Box::new(record))
    }
}

/// An entry, or a row of the source's audit trail.
#[derive(Clone, Debug, Default)]
pub struct Happening {
    /// `None` for a row of the audit trail.
    pub kind: Option<EntryKind>,
    /// What tells it from the others of its kind on one record, in every snapshot of the source.
    pub key: String,
    pub at: Option<Time>,
    pub by: Who,
    pub body: StoredEntry,
    /// The details that hold a session.
    pub people: Vec<(&'static str, Who)>,
    /// The parts that are no longer open: each with its state, and what was said.
    pub marks: Vec<(i64, EntryState, String)>,
    /// Whether it is the approval that its task has now.
    pub stands: bool,
}

impl Happening {
    /// The kind of the event that it becomes.
    pub fn event_kind(&self) -> &str {
        self.kind.as_ref().map_or(Imported::KIND, EntryKind::as_str)
    }

    /// One with the source's `id`, which stays its alias if it looks like one of ours.
    pub fn new(
        kind: Option<EntryKind>,
        id: &str,
        at: Option<Time>,
        by: Who,
        mut body: StoredEntry,
    ) -> Happening {
        if kind
            .as_ref()
            .and_then(EntryKind::prefix)
            .is_some_and(|prefix| id.starts_with(prefix))
        {
            body.alias = id.into();
        }
        let name = if id.is_empty() {
            serde_json::json!(body).to_string()
        } else {
            id.into()
        };
        let key = format!("{name} {}", at.unwrap_or_default().0);
        Happening {
            kind,
            key,
            at,
            by,
            body,
            ..Happening::default()
        }
    }
}

#[derive(Debug)]
pub struct Link {
    pub target: String,
    pub role: Role,
    pub at: Option<Time>,
    pub by: Who,
}

#[derive(Debug)]
pub enum Role {
    Parent,
    Depends,
    /// An informational link of this kind.
    Related(String),
    /// A field that holds one record of this kind.
    Field(Slot, Kind),
    /// An item, keyed by a task, and its value.
    Item(Slot, Box<Value>),
}

impl Link {
    pub fn new(role: Role, target: String) -> Link {
        Link {
            target,
            role,
            at: None,
            by: Who::Nobody,
        }
    }
}

impl Role {
    pub fn name(&self) -> &str {
        match self {
            Role::Parent => "parent",
            Role::Depends => "depends_on",
            Role::Related(kind) => kind,
            Role::Field(field, _) | Role::Item(field, _) => field.field(),
        }
    }
}

/// The items of `Task::LABELS`: each name with its place.
pub fn labels(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<(String, i64)> {
    let mut seen = HashSet::new();
    let names = names
        .into_iter()
        .map(|name| name.as_ref().trim().to_owned());
    names
        .filter(|name| !name.is_empty() && seen.insert(name.clone()))
        .zip(0..)
        .collect()
}

/// An id for a record that came without one.
pub fn alias_for(kind: Kind, title: &str) -> String {
    kind.alias(ids::derived(title))
}
