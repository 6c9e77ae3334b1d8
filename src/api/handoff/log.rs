//! Logging on a task, and settling what a log entry left open.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{EphemeralData, LogData};
use crate::api::{Call, Operation};
use crate::model::values::{LogType, typed};
use crate::work::handoff::{ephemeral, log};
use crate::work::sessions::focus;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Log {
    pub id: Option<String>,
    pub text: String,
    /// progress by default
    #[serde(rename = "type", deserialize_with = "typed")]
    pub category: Option<LogType>,
    /// Who is to answer the question
    pub owner: Option<String>,
    /// The earlier decision that this one retires
    pub supersedes: Option<String>,
    /// Show it only to this session, and erase it when the session ends
    pub ephemeral: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Logged {
    action: &'static str,
    pub id: String,
    #[serde(flatten)]
    pub entry: LoggedEntry,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum LoggedEntry {
    Kept {
        log: LogData,
        #[serde(skip)]
        category: LogType,
        #[serde(skip)]
        is_open: bool,
    },
    Ephemeral {
        ephemeral: bool,
        log: EphemeralData,
    },
}

impl Operation for Log {
    type Response = Logged;

    fn run(self, call: &Call) -> Result<Logged> {
        let category = self.category.unwrap_or(LogType::Progress);
        call.app.write(|w| {
            let task = focus::task_or_current(w, self.id.as_deref())?;
            let entry = if self.ephemeral {
                let note = ephemeral::add(w, &task, category, &self.text)?;
                LoggedEntry::Ephemeral {
                    ephemeral: true,
                    log: EphemeralData::of(&note),
                }
            } else {
                let entry = log::note(
                    w,
                    &task,
                    category,
                    &self.text,
                    self.owner.as_deref(),
                    self.supersedes.as_deref(),
                )?;
                LoggedEntry::Kept {
                    log: LogData::of(w, &task.name, &entry),
                    category,
                    is_open: entry.is_open(),
                }
            };
            Ok(Logged {
                action: "logged",
                id: task.name.clone(),
                entry,
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resolve {
    /// Its id, lg-…
    pub entry: String,
    /// How it was settled
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Resolved {
    action: &'static str,
    /// The task.
    pub id: String,
    pub entry: String,
    resolution: String,
}

impl Operation for Resolve {
    type Response = Resolved;

    fn run(self, call: &Call) -> Result<Resolved> {
        call.app.write(|w| {
            let entry = log::settle(w, &self.entry, &self.text)?;
            Ok(Resolved {
                action: "resolved",
                id: w.name(entry.subject),
                entry: entry.alias,
                resolution: w.app.redacted(&self.text),
            })
        })
    }
}
