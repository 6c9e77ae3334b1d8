//! What a merge left for a person to look at, and choosing between its values.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::data::{CheckpointData, Names};
use crate::api::{Call, Operation};
use crate::engine::Reader;
use crate::model::error::{Reason, refuse};
use crate::model::event::{Event, Set};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::work::checkpoints;
use crate::work::sync::conflicts::{self, Conflict};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListConflicts {}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "Conflict")]
pub enum ConflictData {
    /// Two sessions claimed one task.
    Claim(Rivals),
    Field(Rivals),
    /// Of `parents` or of `dependencies`.
    Cycle {
        of: &'static str,
        ids: Vec<String>,
    },
    /// States of one task's code, none of which came from another.
    Heads {
        id: String,
        heads: Vec<CheckpointData>,
        #[serde(skip)]
        descriptions: Vec<String>,
    },
    /// Several tasks had this id, and now have these.
    Clash {
        id: String,
        ids: Vec<String>,
    },
}

/// Edits of one field that were made without knowledge of each other.
#[derive(Serialize, JsonSchema)]
pub struct Rivals {
    pub id: String,
    pub field: String,
    /// Which item of the field.
    key: Option<String>,
    pub winner: RivalEdit,
    pub losers: Vec<RivalEdit>,
    #[serde(skip)]
    pub shown_key: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct RivalEdit {
    pub id: String,
    /// A reference is given by its record's id.
    pub value: Value,
    pub session: String,
    pub timestamp: Time,
    /// The session, with its label.
    #[serde(skip)]
    pub by: String,
}

impl Operation for ListConflicts {
    type Response = Vec<ConflictData>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        call.app.read(|r| {
            conflicts::all(r, true)?
                .into_iter()
                .map(|conflict| ConflictData::of(r, conflict))
                .collect()
        })
    }
}

impl ConflictData {
    pub fn of(r: &Reader, conflict: Conflict) -> Result<ConflictData> {
        Ok(match conflict {
            Conflict::Field {
                record,
                winner,
                losers,
            } => {
                let slot = set_of(&winner)?.slot();
                let rivals = Rivals {
                    id: record.name,
                    field: slot.field().into(),
                    key: slot.key().map(String::from),
                    winner: RivalEdit::of(r, &winner)?,
                    losers: losers
                        .iter()
                        .map(|loser| RivalEdit::of(r, loser))
                        .collect::<Result<_>>()?,
                    shown_key: slot.key().map(|key| shown(r, &key.into())),
                };
                if slot.is_in(Task::HOLDER) {
                    ConflictData::Claim(rivals)
                } else {
                    ConflictData::Field(rivals)
                }
            }
            Conflict::Cycle { of, tasks } => ConflictData::Cycle {
                of,
                ids: tasks.into_iter().map(|id| r.name(id)).collect(),
            },
            Conflict::Heads(heads) => ConflictData::Heads {
                id: r.name(heads[0].subject),
                descriptions: heads
                    .iter()
                    .map(|head| checkpoints::describe(r, head))
                    .collect(),
                heads: heads
                    .iter()
                    .map(|head| CheckpointData::of(r, head))
                    .collect(),
            },
            Conflict::Clash { alias, names } => ConflictData::Clash {
                id: alias,
                ids: names,
            },
        })
    }
}

impl RivalEdit {
    fn of(r: &Reader, edit: &Event) -> Result<RivalEdit> {
        let value = set_of(edit)?.value;
        Ok(RivalEdit {
            id: conflicts::handle(edit),
            value: if value.is_string() {
                shown(r, &value).into()
            } else {
                value
            },
            session: r.name(edit.session),
            timestamp: edit.at,
            by: r.who(edit.session),
        })
    }
}

fn set_of(edit: &Event) -> Result<Set> {
    edit.body_as().ok_or_else(|| {
        refuse(
            Reason::StoreFailed,
            format!("the event {} is not an edit", edit.id),
            "run `td doctor --rebuild`",
        )
    })
}

fn shown(r: &Reader, value: &Value) -> String {
    Names::within(r, [value]).shown(value)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Choose {
    /// The id of an edit, or of a checkpoint
    pub value: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Chosen {
    action: &'static str,
    pub id: String,
    /// `code` when a checkpoint was chosen.
    pub field: String,
    value: Value,
    /// The id of what was chosen.
    #[serde(skip)]
    pub choice: String,
    #[serde(skip)]
    pub is_code: bool,
}

impl Operation for Choose {
    type Response = Chosen;

    fn run(self, call: &Call) -> Result<Chosen> {
        call.app.write(|w| {
            if self.value.trim().to_lowercase().starts_with("cp-") {
                let head = checkpoints::choose(w, self.value.trim())?;
                return Ok(Chosen {
                    action: "chosen",
                    id: w.name(head.subject),
                    field: "code".into(),
                    value: head.alias.as_str().into(),
                    choice: head.alias,
                    is_code: true,
                });
            }
            let edit = conflicts::choose(w, &self.value)?;
            let set = set_of(&edit)?;
            Ok(Chosen {
                action: "chosen",
                id: w.name(edit.subject),
                field: set.slot().field().into(),
                value: set.value,
                choice: self.value.clone(),
                is_code: false,
            })
        })
    }
}
