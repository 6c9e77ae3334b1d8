//! Putting a checkpoint's files in this worktree.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::work::checkpoints::{self, Missing, Mode, Restored};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RestoreCheckpoint {
    /// A checkpoint, or a task for its newest
    pub id: Option<String>,
    /// Give the saved bytes, over any local edits
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Restoration {
    action: &'static str,
    dry_run: bool,
    /// Whether all of the checkpoint's work is here.
    complete: bool,
    pub missing: Vec<Missing>,
    #[serde(flatten)]
    pub restored: Restored,
    /// It left conflicts, or as a dry run found that it would be refused.
    #[serde(skip)]
    pub has_failed: bool,
}

impl Operation for RestoreCheckpoint {
    type Response = Restoration;

    fn run(self, call: &Call) -> Result<Restoration> {
        let app = call.app;
        let checkpoint = app.read(|r| checkpoints::find(r, self.id.as_deref()))?;
        let mode = if self.force {
            Mode::Force
        } else {
            Mode::Restore
        };
        let restored = if self.dry_run {
            checkpoints::preview(app, &checkpoint, mode)?.report()
        } else {
            checkpoints::prepare(app, &checkpoint, mode)?.carry_out(app)?
        };
        let would_be_refused = self.dry_run && !self.force && !restored.in_the_way.is_empty();
        Ok(Restoration {
            action: "checkpoint_restored",
            dry_run: self.dry_run,
            complete: restored.missing.is_empty(),
            missing: restored.missing.clone(),
            has_failed: would_be_refused || !restored.conflicts.is_empty(),
            restored,
        })
    }
}
