//! Taking checkpoints, looking into them and dropping the old ones.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::CheckpointData;
use crate::api::{Call, Operation};
use crate::model::checkpoint::{State, kept};
use crate::work::checkpoints::{self, Occasion};
use crate::work::handoff::capture::{self, loose_work};
use crate::work::sessions::focus;

pub use crate::work::checkpoints::Collected;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TakeCheckpoint {
    pub id: Option<String>,
    pub message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Taken {
    action: &'static str,
    pub id: String,
    /// Null when there was no unfinished work to save.
    pub checkpoint: Option<CheckpointData>,
    /// The checkpoint that records a clean tree.
    #[serde(skip)]
    pub clean_state: Option<String>,
    #[serde(skip)]
    pub is_clean: bool,
}

impl Operation for TakeCheckpoint {
    type Response = Taken;

    fn run(self, call: &Call) -> Result<Taken> {
        let task = call
            .app
            .read(|r| focus::task_or_current(r, self.id.as_deref()))?;
        let saved = checkpoints::save(call.app, task.id, Occasion::Manual, &self.message)?;
        let mut taken = Taken {
            action: "unchanged",
            id: task.name.clone(),
            checkpoint: None,
            clean_state: None,
            is_clean: saved.uncommitted == Some(0),
        };
        match saved.checkpoint {
            Some(entry) if State::of(&entry).has_work() => {
                taken.action = "checkpoint_taken";
                taken.checkpoint = Some(call.app.read(|r| Ok(CheckpointData::of(r, &entry)))?);
            }
            clean => taken.clean_state = clean.map(|entry| entry.alias),
        }
        Ok(taken)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListCheckpoints {
    pub id: Option<String>,
}

/// The newest first.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Checkpoints {
    pub kept: Vec<CheckpointData>,
    #[serde(skip)]
    pub task: String,
}

impl Operation for ListCheckpoints {
    type Response = Checkpoints;

    fn run(self, call: &Call) -> Result<Checkpoints> {
        call.app.read(|r| {
            let task = focus::task_or_current(r, self.id.as_deref())?;
            Ok(Checkpoints {
                kept: kept(&r.story(task.id)?)
                    .rev()
                    .map(|entry| CheckpointData::of(r, entry))
                    .collect(),
                task: task.name.clone(),
            })
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Inspect {
    /// The saved work as a patch; with `staged`, what only the index had.
    Patch {
        id: Option<String>,
        staged: bool,
    },
    File {
        id: String,
        path: String,
    },
}

/// It need not be text.
pub struct SavedBytes {
    pub checkpoint_id: String,
    pub bytes: Vec<u8>,
}

impl Operation for Inspect {
    type Response = SavedBytes;

    fn run(self, call: &Call) -> Result<SavedBytes> {
        call.app.read(|r| {
            let checkpoint = checkpoints::find(
                r,
                match &self {
                    Inspect::Patch { id, .. } => id.as_deref(),
                    Inspect::File { id, .. } => Some(id),
                },
            )?;
            let bytes = match &self {
                Inspect::Patch { staged, .. } => checkpoints::patch(r, &checkpoint, *staged)?,
                Inspect::File { path, .. } => checkpoints::file(r, &checkpoint, path)?,
            };
            Ok(SavedBytes {
                checkpoint_id: checkpoint.alias,
                bytes,
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Collect {
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Collection {
    action: &'static str,
    pub dry_run: bool,
    #[serde(flatten)]
    pub collected: Collected,
}

impl Operation for Collect {
    type Response = Collection;

    fn run(self, call: &Call) -> Result<Collection> {
        if !self.dry_run && call.app.store()?.is_some() {
            loose_work::sweep(call.app)?;
            capture::collect(call.app)?;
        }
        Ok(Collection {
            action: "collected",
            dry_run: self.dry_run,
            collected: checkpoints::gc(call.app, self.dry_run)?,
        })
    }
}
