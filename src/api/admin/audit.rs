//! The rules that were set aside, and the commands that failed.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::data::LogData;
use crate::api::{Call, Operation};
use crate::engine::failures;
use crate::model::values::LogType;

pub use crate::engine::failures::Failure;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListExceptions {}

impl Operation for ListExceptions {
    type Response = Vec<LogData>;

    fn run(self, call: &Call) -> Result<Vec<LogData>> {
        call.app.read(|r| {
            Ok(r.store
                .entries_of_type(LogType::Security)?
                .iter()
                .map(|entry| LogData::of(r, &r.name(entry.subject), entry))
                .collect())
        })
    }
}

/// The newest first.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListFailures {
    /// Empty the list
    pub clear: bool,
}

impl Operation for ListFailures {
    type Response = Vec<Failure>;

    fn run(self, call: &Call) -> Result<Vec<Failure>> {
        if self.clear {
            failures::clear(call.app)?;
        }
        Ok(failures::all(call.app))
    }
}
