//! Entries as events and the `entries` table hold them, and the one place where they are decoded.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::{
    Entry, EntryBody, EntryKind, EntryState, HandoffList, Item, Log, Review, StartKind, Transition,
};
use crate::model::checkpoint::Checkpoint;
use crate::model::event::Event;
use crate::model::ids::{self, EntryId, SessionId};
use crate::model::time::Time;
use crate::model::values::{LogType, is_default};

/// How the text of a start begins. The stored format has no other sign of which kind it was.
pub const STARTED: &str = "Started work";
pub const TOOK_OVER: &str = "Took over from";
/// The text of the handoff that td writes for work that goes to review without one.
pub const SENT_TO_REVIEW: &str = "Sent to review with no written handoff";
const COMMIT: &str = "commit";

/// All that an entry holds beside its alias, type, text and state, with whatever a newer td has added.
pub type Details = Map<String, Value>;

/// The body of an event that is an entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredEntry {
    pub alias: String,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub type_word: String,
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub state: EntryState,
    #[serde(flatten)]
    pub details: Details,
}

/// The event that an entry came from.
#[derive(Clone, Copy)]
pub struct Origin {
    pub subject: Uuid,
    pub lamport: i64,
    pub event: EntryId,
    pub part: i64,
    pub session: SessionId,
    pub at: Time,
}

fn encode(details: impl Serialize) -> Details {
    match serde_json::to_value(details) {
        Ok(Value::Object(details)) => details,
        _ => unreachable!("the details of every kind are a struct of plain values"),
    }
}

/// A detail of another type, as a newer td or another tracker may have written, costs only itself.
fn decode<T: DeserializeOwned + Default>(details: &Details) -> T {
    T::deserialize(details).unwrap_or_else(|_| {
        let mut readable = details.clone();
        readable.retain(|key, value| {
            T::deserialize(Details::from_iter([(key.clone(), value.clone())])).is_ok()
        });
        T::deserialize(readable).unwrap_or_default()
    })
}

fn start_kind(text: &str) -> StartKind {
    match text {
        STARTED => StartKind::Plain,
        _ if text.starts_with(TOOK_OVER) => StartKind::Takeover,
        _ => StartKind::Explained,
    }
}

impl StoredEntry {
    /// A new entry, which has no alias yet.
    pub fn new(text: &str, body: &EntryBody) -> StoredEntry {
        let (type_word, details) = match body {
            EntryBody::Log(log) => (log.category.map_or("", LogType::as_str), encode(log)),
            EntryBody::Handoff(handoff) => ("", encode(handoff)),
            EntryBody::Item(item) => (item.as_str(), Details::new()),
            EntryBody::Review(review) => (review.verdict.as_str(), encode(review)),
            EntryBody::Step(step) => ("", encode(step)),
            EntryBody::Evidence(run) => {
                (if run.passed() { "passed" } else { "failed" }, encode(run))
            }
            EntryBody::Checkpoint(checkpoint) => {
                (checkpoint.kind.as_str(), encode(&checkpoint.state))
            }
            EntryBody::Comment | EntryBody::Unknown(_) => ("", Details::new()),
        };
        StoredEntry {
            alias: String::new(),
            type_word: type_word.into(),
            text: text.into(),
            state: body.first_state(),
            details,
        }
    }

    pub fn on_commit(self, commit: &str) -> StoredEntry {
        self.with(COMMIT, commit)
    }

    /// Adds a detail that another tracker had, unless it is null or empty text.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> StoredEntry {
        let value = value.into();
        if !value.is_null() && value != "" {
            self.details.insert(key.into(), value);
        }
        self
    }

    pub fn body(&self, kind: &EntryKind) -> EntryBody {
        let word = self.type_word.as_str();
        let details = &self.details;
        match kind {
            EntryKind::Log => {
                let log: Log = decode(details);
                let start =
                    (log.transition == Some(Transition::Start)).then(|| start_kind(&self.text));
                EntryBody::Log(Log {
                    category: LogType::named(word),
                    start,
                    ..log
                })
            }
            EntryKind::Handoff => EntryBody::Handoff(decode(details)),
            EntryKind::Item => EntryBody::Item(word.into()),
            EntryKind::Comment => EntryBody::Comment,
            EntryKind::Review => EntryBody::Review(Review {
                verdict: word.into(),
                ..decode(details)
            }),
            EntryKind::Step => EntryBody::Step(decode(details)),
            EntryKind::Evidence => EntryBody::Evidence(decode(details)),
            EntryKind::Checkpoint => EntryBody::Checkpoint(Box::new(Checkpoint {
                kind: word.into(),
                state: decode(details),
            })),
            EntryKind::Other(name) => EntryBody::Unknown(name.clone()),
        }
    }

    pub fn into_entry(self, kind: &EntryKind, origin: Origin) -> Entry {
        let Origin {
            subject,
            lamport,
            event,
            part,
            session,
            at,
        } = origin;
        Entry {
            subject,
            lamport,
            event,
            part,
            session,
            at,
            body: self.body(kind),
            commit: self
                .details
                .get(COMMIT)
                .and_then(Value::as_str)
                .unwrap_or("")
                .into(),
            alias: self.alias,
            text: self.text,
            state: self.state,
            resolution: String::new(),
            type_word: self.type_word,
            details: self.details,
        }
    }
}

impl Event {
    /// The entry that it writes, if it is of such a kind.
    pub fn entry(&self) -> Option<Entry> {
        let kind = EntryKind::from(self.kind.as_str());
        kind.prefix()?;
        Some(
            StoredEntry::deserialize(&self.body)
                .ok()?
                .into_entry(&kind, self.origin(0)),
        )
    }

    fn origin(&self, part: i64) -> Origin {
        Origin {
            subject: self.subject,
            lamport: self.lamport,
            event: EntryId(self.id),
            part,
            session: self.session,
            at: self.at,
        }
    }
}

impl Entry {
    /// The entries that an event stands for: none, one, or a handoff and its items.
    pub fn of(event: &Event) -> Vec<Entry> {
        let Some(entry) = event.entry() else {
            return Vec::new();
        };
        let Some(handoff) = entry.handoff() else {
            return vec![entry];
        };
        let mut items = Vec::new();
        for (list, item) in [
            (HandoffList::Decisions, Item::Decision),
            (HandoffList::Uncertain, Item::Uncertain),
            (HandoffList::Blockers, Item::Blocker),
        ] {
            for text in handoff.list(list) {
                let part = items.len() as i64 + 1;
                let alias = ids::entry_alias("lg-", Uuid::new_v5(&event.id, &part.to_be_bytes()));
                let stored = StoredEntry {
                    alias,
                    ..StoredEntry::new(text, &EntryBody::Item(item.clone()))
                };
                items.push(stored.into_entry(&EntryKind::Item, event.origin(part)));
            }
        }
        items.insert(0, entry);
        items
    }

    /// For the store and for exports, which pass them on as they are.
    pub fn stored_details(&self) -> &Details {
        &self.details
    }
}
