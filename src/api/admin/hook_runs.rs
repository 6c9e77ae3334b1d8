//! When each harness's hook last ran.

use anyhow::Result;

use crate::api::{Call, Operation};
use crate::model::harness::Harness;
use crate::model::time::Time;
use crate::work::admin::hook_runs;

pub struct NoteHookRun {
    pub harness: Harness,
}

impl Operation for NoteHookRun {
    type Response = ();

    fn run(self, call: &Call) -> Result<()> {
        hook_runs::note(call.app, self.harness)
    }
}

pub struct LastHookRun {
    pub harness: Harness,
}

impl Operation for LastHookRun {
    type Response = Option<Time>;

    fn run(self, call: &Call) -> Result<Option<Time>> {
        Ok(hook_runs::last(call.app, self.harness))
    }
}
