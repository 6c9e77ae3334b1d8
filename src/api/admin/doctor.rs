//! Checking the store, and mending it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::model::values::is_default;
use crate::work::admin::doctor::{self, Checkup};

pub use crate::store::Recovery;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Check {
    /// Make the tables again from the log
    pub rebuild: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    #[serde(flatten)]
    pub checkup: Checkup,
    #[serde(skip_serializing_if = "is_default")]
    pub hint: Option<&'static str>,
}

impl Operation for Check {
    type Response = Checked;

    fn run(self, call: &Call) -> Result<Checked> {
        let checkup = doctor::check(call.app, self.rebuild)?;
        let hint = checkup
            .damaged
            .then_some("run `td doctor --recover` to save what is readable; it keeps the old file");
        Ok(Checked { checkup, hint })
    }
}

/// Copies what can be read of a damaged store into a new one.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recover {}

#[derive(Serialize, JsonSchema)]
pub struct Recovered {
    #[serde(flatten)]
    pub recovery: Recovery,
    action: &'static str,
}

impl Operation for Recover {
    type Response = Recovered;

    fn run(self, call: &Call) -> Result<Recovered> {
        Ok(Recovered {
            recovery: doctor::recover(call.app)?,
            action: "recovered",
        })
    }
}
