//! Asking the store a question in plain words.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::model::memory::MemoryKind;
use crate::model::time::Time;
use crate::model::values::{Status, is_default};
use crate::work::memory::recall::{self, Asked};
use crate::work::memory::{Reason, meaning};

pub use crate::work::memory::Hit;

const DEFAULT_LIMIT: usize = 5;
/// So many words are named as the reason for a hit.
const MOST_WORDS: usize = 4;
const MOST_ALSO: usize = 3;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recall {
    pub text: String,
    /// Only about this path
    pub file: Option<String>,
    pub limit: Option<usize>,
    /// Leave out the model, if the store has one
    pub words: bool,
}

/// One thing that the project knows.
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Memory")]
pub struct MemoryData {
    /// Null for a lesson or a note.
    pub task: Option<String>,
    /// The id of the entry, the lesson or the note. Null for a task's own text.
    pub entry: Option<String>,
    pub kind: MemoryKind,
    pub text: String,
    /// From 0 to 1.
    score: f64,
    /// Its files have changed much since it was written.
    pub stale: bool,
    pub at: Time,
    /// Why it was given.
    pub reason: String,
    /// The task's.
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The superseded decision that matched, in whose place this one stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// With a task's own text: its likeliest decisions, dead ends, findings and answers, and how many it has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Also>,
    #[serde(skip_serializing_if = "is_default")]
    pub also_total: usize,
    #[serde(skip)]
    pub words: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "FurtherMemory")]
pub struct Also {
    entry: Option<String>,
    pub kind: MemoryKind,
    pub text: String,
}

impl MemoryData {
    pub fn of(hit: &Hit) -> MemoryData {
        let task = hit.task.as_ref();
        let also = hit.also.iter().take(MOST_ALSO).map(|memory| Also {
            entry: memory.entry.clone(),
            kind: memory.kind,
            text: memory.text.clone(),
        });
        MemoryData {
            also: also.collect(),
            also_total: hit.also.len(),
            task: task.map(|task| task.name.clone()),
            entry: hit.memory.entry.clone(),
            kind: hit.memory.kind,
            text: hit.memory.text.clone(),
            score: (f64::from(hit.score) * 1000.0).round() / 1000.0,
            stale: hit.stale,
            at: hit.memory.at,
            reason: said(&hit.reason),
            title: task.map_or("", |task| task.shown_title()).into(),
            status: task.map(|task| task.status()),
            replaces: hit.replaces.clone(),
            words: hit.reason.words.clone(),
        }
    }
}

/// `words: cache, login; file: src/a.rs; meaning`
fn said(reason: &Reason) -> String {
    let words = &reason.words[..reason.words.len().min(MOST_WORDS)];
    let parts = [
        (!words.is_empty()).then(|| format!("words: {}", words.join(", "))),
        reason.file.as_ref().map(|file| format!("file: {file}")),
        reason.by_meaning.then(|| "meaning".into()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

/// The best first, and each task at most once.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Recalled {
    pub hits: Vec<MemoryData>,
    #[serde(skip)]
    pub now: Time,
}

impl Operation for Recall {
    type Response = Recalled;

    fn run(self, call: &Call) -> Result<Recalled> {
        let asked = Asked {
            text: &self.text,
            file: self.file.as_deref(),
            most: match self.limit {
                None => DEFAULT_LIMIT,
                Some(0) => usize::MAX,
                Some(limit) => limit,
            },
            words_only: self.words,
        };
        Ok(Recalled {
            hits: recall::recall(call.app, &asked)?
                .iter()
                .map(MemoryData::of)
                .collect(),
            now: call.app.env.time(),
        })
    }
}

/// Gives every memory a vector, so that `Recall` goes by meaning too. It may download the model.
pub struct Index {
    /// A name on the hub, a folder, or `none`.
    pub model: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Indexed {
    action: &'static str,
    /// Null once recall by meaning is turned off.
    pub model: Option<String>,
    pub vectors: usize,
}

impl Operation for Index {
    type Response = Indexed;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<Indexed> {
        let (model, vectors) = meaning::index(call.app, self.model.as_deref())?;
        Ok(Indexed {
            action: "indexed",
            model,
            vectors,
        })
    }
}
