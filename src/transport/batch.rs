//! A batch: a header, then one event, blob, bundle or claim to a line, as JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::model::blob::{Blob, BlobLine};
use crate::model::capture::Capture;
use crate::model::event::Event;
use crate::model::ids::{SessionId, TaskId};
use crate::repo::status::is_commit_id;

const FORMAT: u64 = 1;
/// A batch is closed once it has passed this size.
pub const FULL_BYTES: usize = 4 << 20;
/// A larger one is not read.
pub const MOST_BYTES: usize = 48 << 20;
/// No blob or bundle that is sent is larger, so that in base64 it fits a batch.
pub const MOST_ITEM_BYTES: usize = 30 << 20;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub td_sync: u64,
    /// The replica that sent it, which need not be the one that wrote its events.
    pub sender: Uuid,
}

/// A bid for a task. Its winner then appends the claim as events, which name `id`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub id: Uuid,
    pub task: TaskId,
    pub session: SessionId,
    /// The session's name, for those that it has not reached yet.
    pub name: String,
}

pub enum Line {
    Event(Event),
    Blob(Blob),
    Capture(Box<Capture>),
    /// A git bundle of the commits up to this one.
    Bundle {
        commit: String,
        bytes: Vec<u8>,
    },
    Claim(Claim),
}

impl Line {
    pub fn encode(&self) -> String {
        match self {
            Line::Event(event) => serde_json::to_string(event).expect("an event is JSON"),
            Line::Blob(blob) => json!(blob.to_line()).to_string(),
            Line::Bundle { commit, bytes } => {
                json!({ "commit": commit, "bundle": STANDARD.encode(bytes) }).to_string()
            }
            Line::Capture(capture) => {
                json!(BlobLine::of_capture(capture).expect("a capture is JSON")).to_string()
            }
            Line::Claim(claim) => json!({ "claim": claim }).to_string(),
        }
    }

    pub fn decode(line: &[u8]) -> Result<Line, String> {
        let problem = match serde_json::from_slice(line) {
            Ok(event) => return Ok(Line::Event(event)),
            Err(error) => error.to_string(),
        };
        let value: Value = serde_json::from_slice(line).map_err(|_| problem.clone())?;
        if let Some(capture) = BlobLine::capture_in(&value) {
            return Ok(Line::Capture(Box::new(capture)));
        }
        let bundle = || {
            let commit = value["commit"]
                .as_str()
                .filter(|commit| is_commit_id(commit))?;
            Some(Line::Bundle {
                commit: commit.into(),
                bytes: STANDARD.decode(value["bundle"].as_str()?).ok()?,
            })
        };
        let claim = || Claim::deserialize(&value["claim"]).ok().map(Line::Claim);
        Blob::from_json(&value)
            .map(Line::Blob)
            .or_else(bundle)
            .or_else(claim)
            .ok_or(problem)
    }
}

/// The beginning of a new batch.
pub fn begin(sender: Uuid) -> Vec<u8> {
    format!(
        "{}\n",
        json!(Header {
            td_sync: FORMAT,
            sender
        })
    )
    .into_bytes()
}

/// A batch's header and its other lines, or why it cannot be read.
pub fn split(bytes: &[u8]) -> Result<(Header, impl Iterator<Item = &[u8]>), String> {
    let mut lines = bytes
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.is_empty());
    let first: Value = lines
        .next()
        .and_then(|line| serde_json::from_slice(line).ok())
        .unwrap_or_default();
    if first["td_sync"]
        .as_u64()
        .is_some_and(|format| format > FORMAT)
    {
        return Err("a newer td wrote it; install that".into());
    }
    Ok((
        Header::deserialize(first).map_err(|_| "it is damaged, or not td's")?,
        lines,
    ))
}

/// The lines that can be read, for a second pass over a batch whose faults the first has reported.
pub fn readable_lines(batch: &Result<Vec<u8>, String>) -> impl Iterator<Item = Line> {
    let lines = batch
        .as_deref()
        .ok()
        .and_then(|bytes| split(bytes).ok())
        .map(|(_, lines)| lines);
    lines
        .into_iter()
        .flatten()
        .filter_map(|line| Line::decode(line).ok())
}
