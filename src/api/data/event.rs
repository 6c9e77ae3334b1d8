//! An event, with the names that it takes to tell of it.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};
use serde_json::Value;
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use crate::api::Call;
use crate::engine::Reader;
use crate::model::event::{Event, EventBody};
use crate::model::ids::{Kind, SessionId};
use crate::model::time::Time;
use crate::work::tasks::history;

/// The ids by which some records are shown.
#[derive(Clone, Default)]
pub struct Names(HashMap<Uuid, String>);

impl Names {
    /// Of the records that these stored values refer to.
    pub(in crate::api) fn within<'a>(
        r: &Reader,
        values: impl IntoIterator<Item = &'a Value>,
    ) -> Names {
        Names(
            values
                .into_iter()
                .filter_map(reference)
                .map(|id| (id, shown_name(r, id)))
                .collect(),
        )
    }

    /// A stored value for a reader: a reference by its record's name, and text without JSON's escapes.
    pub fn shown(&self, value: &Value) -> String {
        if let Some(name) = reference(value).and_then(|id| self.0.get(&id)) {
            return name.clone();
        }
        match value {
            Value::Null => "(none)".into(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

fn shown_name(r: &Reader, id: Uuid) -> String {
    let name = r.name(id);
    if name.starts_with(Kind::Session.prefix()) {
        r.who(SessionId(id))
    } else {
        name
    }
}

/// A reference is stored as a UUID with its hyphens.
fn reference(value: &Value) -> Option<Uuid> {
    value.as_str()?.parse().ok().map(Hyphenated::into_uuid)
}

#[derive(Clone)]
pub struct EventData {
    pub event: Event,
    pub session: String,
    /// That session with its label. Empty unless text was asked for.
    pub author: String,
    pub subject: String,
    /// The value that an edit replaced; null for any other event.
    pub previous: Value,
    pub names: Names,
}

impl EventData {
    pub(in crate::api) fn of(call: &Call, r: &Reader, event: Event) -> Result<EventData> {
        let previous = history::replaced(r, &event)?;
        let names = if call.wants_text() {
            names_in(r, &event, &previous)
        } else {
            Names::default()
        };
        Ok(EventData {
            session: r.name(event.session),
            author: if call.wants_text() {
                r.who(event.session)
            } else {
                String::new()
            },
            subject: r.name(event.subject),
            event,
            previous,
            names,
        })
    }
}

fn names_in(r: &Reader, event: &Event, previous: &Value) -> Names {
    match event.decode() {
        EventBody::Created(created) => {
            Names::within(r, created.fields.iter().map(|(_, value)| value))
        }
        EventBody::Set(set) => Names::within(r, [&set.value, &set.slot().key().into(), previous]),
        _ => Names::default(),
    }
}

#[derive(Serialize, JsonSchema)]
struct EventJson<'a> {
    id: Uuid,
    /// Shared by the events of one command.
    command: Uuid,
    timestamp: Time,
    session: &'a str,
    subject: &'a str,
    kind: &'a str,
    /// As it is stored.
    body: &'a Value,
    /// The value that an edit replaced.
    previous: &'a Value,
}

impl Serialize for EventData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let EventData {
            event,
            session,
            subject,
            previous,
            ..
        } = self;
        EventJson {
            id: event.id,
            command: event.command,
            timestamp: event.at,
            session,
            subject,
            kind: &event.kind,
            body: &event.body,
            previous,
        }
        .serialize(serializer)
    }
}

impl JsonSchema for EventData {
    fn schema_name() -> Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        EventJson::json_schema(generator)
    }
}
