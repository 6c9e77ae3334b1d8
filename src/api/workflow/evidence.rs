//! Running a command, and keeping its result as evidence.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::EvidenceData;
use crate::api::{Call, Operation};
use crate::model::error::invalid;
use crate::model::freshness::Freshness;
use crate::work::workflow::evidence;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Run {
    pub id: Option<String>,
    /// The program and its arguments
    pub words: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ran {
    action: &'static str,
    id: String,
    pub evidence: EvidenceData,
}

impl Operation for Run {
    type Response = Ran;

    /// Where stdout is for JSON, the program's goes to stderr.
    fn run(self, call: &Call) -> Result<Ran> {
        if self.words.is_empty() {
            return Err(invalid(
                "no command was given",
                "write `td run -- cargo test`",
            ));
        }
        let evidence::Ran { task, entry, tree } =
            evidence::run(call.app, self.id.as_deref(), &self.words, call.wants_json())?;
        let run = entry.evidence().expect("it was written as a run");
        call.app.read(|r| {
            Ok(Ran {
                action: "ran",
                id: task.name.clone(),
                evidence: EvidenceData::of(r, &entry, run, Some(&Freshness::of_tree(tree))),
            })
        })
    }
}
