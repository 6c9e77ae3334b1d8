//! A record is the fold of the events about one subject: a task, a session, a note.

use std::collections::BTreeMap;

use serde_json::Value;
use uuid::Uuid;

use super::event::{Appended, Created, Event, Fields, Set, kind};
use super::time::Time;

/// A stand-in with this field is a task no more, and leaves its alias to the one that it stood for.
pub const MERGED_INTO: &str = "merged_into";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub id: Uuid,
    pub kind: String,
    /// The short id that it was made with.
    pub alias: String,
    /// The id that is shown: the alias, lengthened while another record shares it.
    pub name: String,
    pub created_at: Time,
    pub updated_at: Time,
    /// Grows with every edit.
    pub version: i64,
    pub fields: Fields,
    /// For each edited field or item, the event that gave it its value; and under `!`, those that lost to it.
    pub heads: BTreeMap<String, Uuid>,
}

impl Record {
    pub fn created(event: &Event) -> Option<Record> {
        let body: Created = event.body_of(kind::CREATED)?;
        Some(Record {
            id: event.subject,
            kind: body.record,
            name: body.alias.clone(),
            alias: body.alias,
            created_at: event.at,
            updated_at: body.updated_at.unwrap_or(event.at),
            version: 1,
            fields: body.fields,
            heads: BTreeMap::new(),
        })
    }

    /// Applies an edit, and says whether the event was one. It never fails.
    pub fn apply(&mut self, event: &Event) -> bool {
        if let Some(set) = event.body_of::<Set>(kind::SET) {
            if set.field == "title" && !self.fields.contains_key("first_title") {
                self.put("first_title", None, self.value("title", None).clone());
            }
            if set.field == MERGED_INTO {
                self.kind = "merged".into();
            }
            self.take_head(&set, event.id);
            self.put(&set.field, set.key.as_deref(), set.value);
        } else if let Some(added) = event.body_of::<Appended>(kind::APPENDED) {
            let text = appended(self.text(&added.field), &added.text);
            self.put(&added.field, None, text.into());
        } else {
            return false;
        }
        self.version += 1;
        if event.lamport >= 0 {
            self.updated_at = event.at;
        }
        true
    }

    /// Makes an edit the head of its slot. A head that it did not know of, and differs from, stays as a rival.
    fn take_head(&mut self, set: &Set, edit: Uuid) {
        let slot = slot(&set.field, set.key.as_deref());
        for settled in set.replaces.iter().chain(&set.settles) {
            self.heads.remove(&rival(&slot, *settled));
        }
        let old = self.value(&set.field, set.key.as_deref());
        let is_order_only = set.field == "labels" && !old.is_null() && !set.value.is_null();
        let matters = *old != set.value
            && !is_order_only
            && self.kind != "session"
            && !BOOKKEEPING.contains(&set.field.as_str());
        if let Some(head) = self.heads.insert(slot.clone(), edit)
            && matters
            && set.replaces != Some(head)
            && !set.settles.contains(&head)
        {
            self.heads.insert(rival(&slot, head), head);
        }
    }

    /// The edits that lost to a slot's head.
    pub fn rivals(&self, field: &str, key: Option<&str>) -> Vec<Uuid> {
        let slot = slot(field, key);
        self.heads
            .iter()
            .filter(|(name, id)| name.starts_with('!') && **name == rival(&slot, **id))
            .map(|(_, id)| *id)
            .collect()
    }

    /// For each slot in dispute, its head and the edits that lost to it.
    pub fn disputes(&self) -> BTreeMap<Uuid, Vec<Uuid>> {
        let mut disputes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, loser) in &self.heads {
            let slot = name.strip_prefix('!').and_then(|name| name.split_once(' ')).map(|(_, slot)| slot);
            slot.and_then(|slot| self.heads.get(slot))
                .into_iter()
                .for_each(|head| disputes.entry(*head).or_default().push(*loser));
        }
        disputes
    }

    fn put(&mut self, field: &str, key: Option<&str>, value: Value) {
        let value = match key {
            None => value,
            Some(key) => {
                let mut items = match self.fields.get_mut(field).map(Value::take) {
                    Some(Value::Object(items)) => items,
                    _ => Fields::new(),
                };
                put_or_remove(&mut items, key, value);
                if items.is_empty() { Value::Null } else { items.into() }
            }
        };
        put_or_remove(&mut self.fields, field, value);
    }

    /// A field, or one item of it; null when unset.
    pub fn value(&self, field: &str, key: Option<&str>) -> &Value {
        let value = self.fields.get(field);
        key.map_or(value, |key| value?.get(key)).unwrap_or(&Value::Null)
    }

    pub fn head(&self, field: &str, key: Option<&str>) -> Option<Uuid> {
        self.heads.get(&slot(field, key)).copied()
    }

    pub fn text(&self, field: &str) -> &str {
        self.value(field, None).as_str().unwrap_or("")
    }

    pub fn number(&self, field: &str) -> i64 {
        self.value(field, None).as_i64().unwrap_or(0)
    }

    pub fn flag(&self, field: &str) -> bool {
        self.value(field, None).as_bool().unwrap_or(false)
    }

    pub fn time(&self, field: &str) -> Option<Time> {
        Time::parse(self.text(field))
    }

    /// The record that a field points at.
    pub fn reference(&self, field: &str) -> Option<Uuid> {
        Uuid::try_parse(self.text(field)).ok()
    }

    /// The items of a keyed field, such as labels or dependencies.
    pub fn items(&self, field: &str) -> impl Iterator<Item = (&str, &Value)> {
        let items = self.value(field, None).as_object().into_iter().flatten();
        items.map(|(key, value)| (key.as_str(), value))
    }

    /// The records that a keyed field points at.
    pub fn references(&self, field: &str) -> Vec<Uuid> {
        self.items(field).filter_map(|(key, _)| Uuid::try_parse(key).ok()).collect()
    }

    pub fn is_deleted(&self) -> bool {
        self.fields.contains_key("deleted_at")
    }
}

fn put_or_remove(fields: &mut Fields, key: &str, value: Value) {
    if value.is_null() {
        fields.shift_remove(key);
    } else {
        fields.insert(key.into(), value);
    }
}

/// Fields that follow from another, so that a conflict in them would only repeat one.
const BOOKKEEPING: &[&str] = &[
    "closed_at",
    "closed_by",
    "implementer",
    "reviewer",
    "reviewed_at",
    "review_requested_by",
    "approval",
    "defer_count",
    "follows_children",
    "deleted_at",
    "won_with",
    "positions",
];

fn rival(slot: &str, edit: Uuid) -> String {
    format!("!{edit} {slot}")
}

fn slot(field: &str, key: Option<&str>) -> String {
    key.map_or_else(|| field.into(), |key| format!("{field}/{key}"))
}

/// `text` with a further paragraph.
pub fn appended(text: &str, more: &str) -> String {
    if text.is_empty() { more.into() } else { format!("{text}\n\n{more}") }
}
