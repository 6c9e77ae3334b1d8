//! Checking a task's record against the repository.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Call, Operation};
use crate::work::handoff::verify;

pub use crate::work::handoff::verify::{ColdRead, Verdict};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Verify {
    pub id: Option<String>,
}

impl Operation for Verify {
    type Response = Verdict;

    fn run(self, call: &Call) -> Result<Verdict> {
        verify::verify(call.app, self.id.as_deref())
    }
}
