//! The parts that many responses share.

mod code;
mod context;
mod entry;
mod event;
mod export;
mod record;
mod task;

use std::borrow::Cow;
use std::ops::Deref;

use anyhow::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize, Serializer};

use super::Call;

pub use code::CodeData;
pub use context::ContextData;
pub use entry::{
    CheckpointData, CommentData, EntryData, EphemeralData, EvidenceData, HandoffData, LogData,
    PlanData,
};
pub use event::{EventData, Names};
pub use export::ExportedTask;
pub use record::{FileData, NoteData, WorkSessionData};
pub use task::{BriefTask, TaskData, TaskIds};

/// What a text is made from, with its JSON if the front end wants that. It serializes as the JSON.
#[derive(Clone)]
pub struct Paired<Facts, Json> {
    pub facts: Facts,
    json: Option<Json>,
}

impl<Facts, Json> Paired<Facts, Json> {
    pub(super) fn new(
        call: &Call,
        facts: Facts,
        json: impl FnOnce(&Facts) -> Result<Json>,
    ) -> Result<Self> {
        let json = call.wants_json().then(|| json(&facts)).transpose()?;
        Ok(Paired { facts, json })
    }

    /// For facts of which a view makes the JSON too.
    pub(super) fn without_json(facts: Facts) -> Self {
        Paired { facts, json: None }
    }
}

impl<Facts, Json> Deref for Paired<Facts, Json> {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl<Facts, Json: Serialize> Serialize for Paired<Facts, Json> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = self
            .json
            .as_ref()
            .ok_or_else(|| serde::ser::Error::custom("no JSON was asked for"))?;
        json.serialize(serializer)
    }
}

impl<Facts, Json: JsonSchema> JsonSchema for Paired<Facts, Json> {
    fn schema_name() -> Cow<'static, str> {
        Json::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        Json::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Json::json_schema(generator)
    }
}

/// An array, unless there is just one.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            OneOrMany::One(only) => std::slice::from_ref(only),
            OneOrMany::Many(all) => all,
        }
    }

    pub fn into_vec(self) -> Vec<T> {
        match self {
            OneOrMany::One(only) => vec![only],
            OneOrMany::Many(all) => all,
        }
    }
}

impl<T> FromIterator<T> for OneOrMany<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut all = Vec::from_iter(items);
        if all.len() == 1 {
            OneOrMany::One(all.remove(0))
        } else {
            OneOrMany::Many(all)
        }
    }
}

/// Another answer, after the word for what was done.
#[derive(Serialize, JsonSchema)]
pub struct Done<T> {
    pub action: &'static str,
    #[serde(flatten)]
    pub what: T,
}
