//! A record is the fold of the events about one subject: a task, a session, a note.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

use super::event::{Appended, Created, Event, Set};
use super::fields::{Field, Items, Key, Property, Slot, Values};
use super::ids::{Kind, KindOfId, RecordId};
use super::task::Task;
use super::time::Time;

/// The kind of a stand-in that has merged into the real task.
const MERGED: &str = "merged";

/// With the default `Id`, it may be of any kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record<Id = Uuid> {
    pub id: Id,
    /// A `Kind`, unless a newer td made it.
    pub kind: String,
    /// The short id that it was made with.
    pub alias: String,
    /// The id that is shown: the alias, lengthened while another record shares it.
    pub name: String,
    pub created_at: Time,
    pub updated_at: Time,
    /// Grows with every edit.
    pub version: i64,
    pub fields: Values,
    /// For each edited field or item, the event that gave it its value; and under `!`, those that lost to it.
    pub heads: BTreeMap<String, Uuid>,
}

impl Record {
    pub fn created(event: &Event) -> Option<Record> {
        let body: Created = event.body_as()?;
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
        if let Some(set) = event.body_as::<Set>() {
            self.apply_set(set, event.id);
        } else if let Some(added) = event.body_as::<Appended>() {
            let slot = added.slot();
            let text = appended(self.fields.at(&slot).as_str().unwrap_or(""), &added.text);
            self.fields.insert_at(&slot, text);
        } else {
            return false;
        }
        self.version += 1;
        if event.lamport >= 0 {
            self.updated_at = event.at;
        }
        true
    }

    fn apply_set(&mut self, set: Set, edit: Uuid) {
        let slot = set.slot();
        if slot.is_in(Task::TITLE) && !self.fields.has(Task::FIRST_TITLE) {
            self.put(&Task::FIRST_TITLE.slot(), self.fields.at(&Task::TITLE.slot()).clone());
        }
        if slot.is_in(Task::MERGED_INTO) {
            self.kind = MERGED.into();
        }
        self.take_head(&slot, &set, edit);
        self.put(&slot, set.value);
    }

    fn put(&mut self, slot: &Slot, value: Value) {
        if value.is_null() {
            self.fields.remove_at(slot);
        } else {
            self.fields.insert_at(slot, value);
        }
    }

    /// Makes an edit the head of its slot. A head that it did not know of, and differs from, stays as a rival.
    fn take_head(&mut self, slot: &Slot, set: &Set, edit: Uuid) {
        let name = head_name(slot);
        for settled in set.replaces.iter().chain(&set.settles) {
            self.heads.remove(&rival_name(&name, *settled));
        }
        let Some(head) = self.heads.insert(name.clone(), edit) else { return };
        let was_seen = set.replaces == Some(head) || set.settles.contains(&head);
        if !was_seen && self.is_worth_a_dispute(slot, &set.value) {
            self.heads.insert(rival_name(&name, head), head);
        }
    }

    fn is_worth_a_dispute(&self, slot: &Slot, new: &Value) -> bool {
        let old = self.fields.at(slot);
        let only_moves_a_label = slot.is_in(Task::LABELS) && !old.is_null() && !new.is_null();
        old != new && !only_moves_a_label && !self.is(Kind::Session) && !slot.is(Property::Bookkeeping)
    }

    /// This record, if it is of that kind.
    pub fn of_kind<Id: KindOfId>(self) -> Option<Record<Id>> {
        self.is(Id::KIND).then(|| self.with_id())
    }
}

impl<Id: RecordId> Record<Id> {
    fn with_id<Other: RecordId>(self) -> Record<Other> {
        let Record { id, kind, alias, name, created_at, updated_at, version, fields, heads } = self;
        let id: Uuid = id.into();
        Record { id: id.into(), kind, alias, name, created_at, updated_at, version, fields, heads }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind.as_str()
    }

    /// Every kind of record is deleted by a field of the same name.
    pub fn is_deleted(&self) -> bool {
        self.fields.has(Task::DELETED_AT)
    }

    pub fn has<T>(&self, field: Field<Id, T>) -> bool {
        self.fields.has(field)
    }

    pub fn get<T: DeserializeOwned>(&self, field: Field<Id, T>) -> Option<T> {
        self.fields.get(field)
    }

    /// Empty when it is not set.
    pub fn text(&self, field: Field<Id, String>) -> &str {
        self.fields.text(field)
    }

    pub fn text_if_set(&self, field: Field<Id, String>) -> Option<&str> {
        self.has(field).then(|| self.text(field))
    }

    pub fn number(&self, field: Field<Id, i64>) -> i64 {
        self.get(field).unwrap_or(0)
    }

    pub fn flag(&self, field: Field<Id, bool>) -> bool {
        self.get(field).unwrap_or(false)
    }

    pub fn keys<K: Key + ?Sized, V>(
        &self,
        field: Field<Id, Items<K, V>>,
    ) -> impl Iterator<Item = K::Ref<'_>> {
        self.fields.keys(field)
    }

    pub fn items<K: Key + ?Sized, V: DeserializeOwned>(
        &self,
        field: Field<Id, Items<K, V>>,
    ) -> impl Iterator<Item = (K::Ref<'_>, V)> {
        self.fields.items(field)
    }

    pub fn item<K: Key + ?Sized, V: DeserializeOwned>(
        &self,
        field: Field<Id, Items<K, V>>,
        key: K::Ref<'_>,
    ) -> Option<V> {
        self.fields.item(field, key)
    }

    /// The edit that gave a slot its value. There is none while it has the value that it was created with.
    pub fn head(&self, slot: &Slot) -> Option<Uuid> {
        self.heads.get(&head_name(slot)).copied()
    }

    /// The edits that lost to a slot's head.
    pub fn rivals(&self, slot: &Slot) -> Vec<Uuid> {
        let wanted = head_name(slot);
        self.all_rivals().filter(|(name, _)| *name == wanted).map(|(_, edit)| edit).collect()
    }

    /// For each slot in dispute, its head and the edits that lost to it.
    pub fn disputes(&self) -> BTreeMap<Uuid, Vec<Uuid>> {
        let mut disputes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, loser) in self.all_rivals() {
            if let Some(head) = self.heads.get(name) {
                disputes.entry(*head).or_default().push(loser);
            }
        }
        disputes
    }

    /// Each edit that lost, with the name of the head that it lost to.
    fn all_rivals(&self) -> impl Iterator<Item = (&str, Uuid)> {
        self.heads.iter().filter_map(|(name, edit)| Some((name.strip_prefix('!')?.split_once(' ')?.1, *edit)))
    }
}

fn head_name(slot: &Slot) -> String {
    match slot.key() {
        Some(key) => format!("{}/{key}", slot.field()),
        None => slot.field().into(),
    }
}

fn rival_name(head_name: &str, edit: Uuid) -> String {
    format!("!{edit} {head_name}")
}

/// `text` with a further paragraph.
pub fn appended(text: &str, more: &str) -> String {
    if text.is_empty() { more.into() } else { format!("{text}\n\n{more}") }
}
