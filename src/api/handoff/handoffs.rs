//! Handing a task off.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{CheckpointData, HandoffData};
use crate::api::request::NO_SUCH_TASK;
use crate::api::{Call, Operation};
use crate::model::entry::Entry;
use crate::model::error::unless_refused;
use crate::model::handoff_text::Report;
use crate::model::values::is_default;
use crate::work::handoff::handoffs::{self, Recorded, Uncommitted};
use crate::work::sessions::focus;
use crate::work::sync;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HandOff {
    pub id: Option<String>,
    #[serde(flatten)]
    pub report: Report,
    /// Then sync, and publish the uncommitted work too
    pub sync: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct HandedOff {
    action: &'static str,
    pub id: String,
    pub handoff: HandoffData,
    /// Null when there was no unfinished work to save.
    pub checkpoint: Option<CheckpointData>,
    /// Given when a sync was asked for.
    #[serde(skip_serializing_if = "is_default")]
    pub synced: Option<bool>,
    #[serde(skip)]
    pub sync: Option<sync::Outcome>,
    #[serde(skip)]
    pub entry: Entry,
}

impl Operation for HandOff {
    type Response = HandedOff;

    fn run(self, call: &Call) -> Result<HandedOff> {
        let app = call.app;
        // If no task is meant, the write below says so, and the failure is then on record.
        let task = unless_refused(
            app.read(|r| focus::task_or_current(r, self.id.as_deref())),
            NO_SUCH_TASK,
        )?;
        let work = Uncommitted::read(app, task.as_slice());
        let mut done = app.write(|w| {
            let task = focus::task_or_current(w, self.id.as_deref())?;
            let Recorded {
                handoff: entry,
                checkpoint,
            } = handoffs::hand_off(w, &task, &self.report, &work)?;
            Ok(HandedOff {
                action: "handoff_recorded",
                id: task.name.clone(),
                handoff: HandoffData::of(
                    w,
                    &entry,
                    entry.handoff().expect("it was written as one"),
                ),
                checkpoint: checkpoint.map(|saved| CheckpointData::of(w, &saved)),
                synced: None,
                sync: None,
                entry,
            })
        })?;
        if self.sync {
            match sync::sync(
                app,
                sync::Options {
                    checkpoints: true,
                    ..Default::default()
                },
            ) {
                Ok(outcome) => done.sync = Some(outcome),
                // The handoff is stored by now. Failing would invite the caller to write it again.
                Err(error) => app.notice(format!("the handoff was not sent: {error}")),
            }
            done.synced = Some(done.sync.is_some());
        }
        Ok(done)
    }
}

/// Takes the private keys out of a text that is about to be split into items, none of which would look like one.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WithoutKeyBlocks {
    pub text: String,
}

impl Operation for WithoutKeyBlocks {
    type Response = String;

    fn run(self, call: &Call) -> Result<String> {
        Ok(call.app.redactor()?.without_key_blocks(self.text))
    }
}
