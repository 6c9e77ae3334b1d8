//! The audit trail, and taking a command back.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::lists::Count;
use crate::api::data::EventData;
use crate::api::{Call, Operation, Streaming};
use crate::engine::Reader;
use crate::model::error::{Reason, unless_refused};
use crate::model::event::Event;
use crate::model::ids::{self, Kind};
use crate::model::time::Time;
use crate::work::checkpoints::carriers;
use crate::work::reports::stats;
use crate::work::tasks::{history, undo};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct History {
    /// A task, a session, a note or a board. With none, the whole store
    pub id: Option<String>,
    /// A length of time such as 2h, or a date
    pub since: Option<String>,
    /// Only the newest so many
    pub limit: Option<usize>,
}

impl Streaming for History {
    type Item = EventData;
    type End = Count;

    fn run(self, call: &Call, give: &mut dyn FnMut(EventData) -> Result<()>) -> Result<Count> {
        call.app.read(|r| {
            let subject = self
                .id
                .as_deref()
                .map(|typed| find_subject(r, typed))
                .transpose()?;
            let since = self
                .since
                .as_deref()
                .map(|typed| stats::since(r, typed))
                .transpose()?;
            let (ids, total) = r.store.latest_events(subject, since, self.limit)?;
            for id in &ids {
                if let Some(event) = r.store.event(*id)? {
                    give(EventData::of(call, r, event)?)?;
                }
            }
            Ok(Count {
                shown: ids.len(),
                total,
            })
        })
    }
}

/// Tasks are tried first, since an imported one may have the prefix of another kind.
fn find_subject(r: &Reader, typed: &str) -> Result<Uuid> {
    let by_prefix = Kind::ALL
        .iter()
        .copied()
        .filter(|kind| typed.starts_with(kind.prefix()));
    for kind in [Kind::Task].into_iter().chain(by_prefix) {
        if let Some(id) = unless_refused(
            r.find_of_kind(kind, typed),
            &[Reason::NotFound, Reason::AmbiguousId],
        )? {
            return Ok(id);
        }
    }
    r.find_of_kind(Kind::Task, typed)
}

/// One command, told by the event that says most about it.
#[derive(Serialize, JsonSchema)]
pub struct PastCommand {
    id: String,
    session_id: String,
    pub action_type: String,
    entity_type: String,
    entity_id: String,
    /// JSON in a string; empty when nothing was replaced.
    previous_data: String,
    /// The event's body: JSON in a string.
    new_data: String,
    timestamp: Time,
    pub undone: bool,
    #[serde(skip)]
    pub gist: EventData,
}

impl PastCommand {
    fn of(call: &Call, r: &Reader, action: &undo::Action) -> Result<PastCommand> {
        let (event, action_type) = history::gist(&action.events);
        let gist = EventData::of(call, r, event.clone())?;
        let entity_type = match r.store.record(event.subject)? {
            Some(record) if record.is(Kind::Task) => "issue".into(),
            Some(record) => record.kind,
            None => String::new(),
        };
        Ok(PastCommand {
            id: ids::entry_alias("al-", event.command),
            session_id: gist.session.clone(),
            action_type,
            entity_type,
            entity_id: gist.subject.clone(),
            previous_data: if gist.previous.is_null() {
                String::new()
            } else {
                gist.previous.to_string()
            },
            new_data: event.body.to_string(),
            timestamp: event.at,
            undone: action.undone,
            gist,
        })
    }
}

/// The caller's commands, the newest first.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LastCommands {
    pub limit: Option<usize>,
}

impl Operation for LastCommands {
    type Response = Vec<PastCommand>;

    fn run(self, call: &Call) -> Result<Vec<PastCommand>> {
        call.app.read(|r| {
            undo::actions(r, self.limit.unwrap_or(usize::MAX), false)?
                .iter()
                .map(|action| PastCommand::of(call, r, action))
                .collect()
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Undo {}

#[derive(Serialize, JsonSchema)]
pub struct Undone {
    action: &'static str,
    id: String,
    pub undone: PastCommand,
}

impl Operation for Undo {
    type Response = Undone;

    fn run(self, call: &Call) -> Result<Undone> {
        call.app.write(|w| {
            let action = undo::Action {
                undone: true,
                ..undo::undo(w)?
            };
            for entry in action.events.iter().rev().filter_map(Event::entry) {
                if entry.checkpoint().is_some() {
                    carriers::note_undone(w, &entry)?;
                }
            }
            let undone = PastCommand::of(call, w, &action)?;
            Ok(Undone {
                action: "undone",
                id: undone.entity_id.clone(),
                undone,
            })
        })
    }
}
