//! Where a document has stock text because its task lacks something.

use schemars::JsonSchema;
use serde::Serialize;

/// Something that a task lacks, and what the documents do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    Why,
    Purpose,
    Shall,
    Scenario,
    Capability,
}

impl Gap {
    /// The command that fills it in on the task `id`.
    pub fn remedy(self, id: &str) -> String {
        match self {
            Gap::Why | Gap::Purpose | Gap::Shall => format!("td update {id} --description TEXT"),
            Gap::Scenario => format!("td update {id} --acceptance TEXT"),
            Gap::Capability => format!("td update {id} --parent CAPABILITY"),
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Filler {
    pub id: String,
    pub missing: Gap,
}
