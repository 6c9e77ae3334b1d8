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
        let alias = super::ids::plain_alias(&body.alias).into_owned();
        Some(Record {
            id: event.subject,
            kind: body.record,
            name: alias.clone(),
            alias,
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
            self.put(
                &Task::FIRST_TITLE.slot(),
                self.fields.at(&Task::TITLE.slot()).clone(),
            );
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
        let Some(head) = self.heads.insert(name.clone(), edit) else {
            return;
        };
        let was_seen = set.replaces == Some(head) || set.settles.contains(&head);
        if !was_seen && self.is_worth_a_dispute(slot, &set.value) {
            self.heads.insert(rival_name(&name, head), head);
        }
    }

    fn is_worth_a_dispute(&self, slot: &Slot, new: &Value) -> bool {
        let old = self.fields.at(slot);
        let only_moves_a_label = slot.is_in(Task::LABELS) && !old.is_null() && !new.is_null();
        old != new
            && !only_moves_a_label
            && !self.is(Kind::Session)
            && !slot.is(Property::Bookkeeping)
    }

    /// This record, if it is of that kind.
    pub fn of_kind<Id: KindOfId>(self) -> Option<Record<Id>> {
        self.is(Id::KIND).then(|| self.with_id())
    }
}

impl<Id: RecordId> Record<Id> {
    fn with_id<Other: RecordId>(self) -> Record<Other> {
        let Record {
            id,
            kind,
            alias,
            name,
            created_at,
            updated_at,
            version,
            fields,
            heads,
        } = self;
        let id: Uuid = id.into();
        Record {
            id: id.into(),
            kind,
            alias,
            name,
            created_at,
            updated_at,
            version,
            fields,
            heads,
        }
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
        self.all_rivals()
            .filter(|(name, _)| *name == wanted)
            .map(|(_, edit)| edit)
            .collect()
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
        self.heads
            .iter()
            .filter_map(|(name, edit)| Some((name.strip_prefix('!')?.split_once(' ')?.1, *edit)))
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
    if text.is_empty() {
        more.into()
    } else {
        format!("{text}\n\n{more}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::event::Body;
    use crate::model::ids::{SessionId, TaskId};

    fn id(number: u8) -> Uuid {
        Uuid::from_u128(number.into())
    }

    /// Its number is its id, its place in the order and its time.
    fn event<T: Body>(number: u8, body: T) -> Event {
        Event {
            id: id(number),
            command: id(number),
            replica: Uuid::nil(),
            seq: number.into(),
            lamport: number.into(),
            at: Time(number.into()),
            session: SessionId::NOBODY,
            subject: Uuid::max(),
            kind: T::KIND.into(),
            body: serde_json::to_value(body).unwrap(),
        }
    }

    fn created(kind: Kind) -> Record {
        let fields = Values::new().with(Task::TITLE, "First");
        let body = Created {
            record: kind.to_string(),
            alias: "td-a1b2c3".into(),
            fields,
            updated_at: None,
        };
        Record::created(&event(0, body)).unwrap()
    }

    /// An edit by someone whose replica holds `seen`.
    fn set(number: u8, seen: &Record, slot: &Slot, value: impl Into<Value>) -> Event {
        event(number, Set::over(seen, slot, value.into()))
    }

    fn after(record: &Record, edits: &[Event]) -> Record {
        let mut record = record.clone();
        for edit in edits {
            assert!(record.apply(edit), "{edit:?}");
        }
        record
    }

    #[test]
    fn edits_in_turn_replace_each_other_and_the_first_title_is_kept() {
        let title = Task::TITLE.slot();
        let new = created(Kind::Task);
        assert_eq!((new.version, new.head(&title)), (1, None));
        let once = after(&new, &[set(1, &new, &title, "Second")]);
        let twice = after(&once, &[set(2, &once, &title, "Third")]);
        assert_eq!(twice.fields.text(Task::TITLE), "Third");
        assert_eq!(twice.fields.text(Task::FIRST_TITLE), "First");
        assert_eq!(
            (twice.version, twice.created_at, twice.updated_at),
            (3, Time(0), Time(2))
        );
        assert_eq!(twice.head(&title), Some(id(2)));
        assert!(twice.disputes().is_empty());
    }

    #[test]
    fn of_concurrent_edits_the_last_applied_wins_and_the_others_are_its_rivals() {
        let title = Task::TITLE.slot();
        let new = created(Kind::Task);
        for [first, second, last] in [[1, 2, 3], [2, 3, 1]] {
            let edits = [first, second, last].map(|n| set(n, &new, &title, format!("Title {n}")));
            let merged = after(&new, &edits);
            assert_eq!(merged.fields.text(Task::TITLE), format!("Title {last}"));
            assert_eq!(merged.rivals(&title), [id(first), id(second)]);
            assert_eq!(
                merged.disputes(),
                BTreeMap::from([(id(last), vec![id(first), id(second)])])
            );
        }
    }

    #[test]
    fn an_edit_settles_only_the_rivals_that_its_author_saw() {
        let title = Task::TITLE.slot();
        let new = created(Kind::Task);
        let disputed = after(
            &new,
            &[set(1, &new, &title, "Ours"), set(2, &new, &title, "Theirs")],
        );
        let choice = [set(4, &disputed, &title, "Ours")];
        assert!(after(&disputed, &choice).disputes().is_empty());

        let with_a_third = after(&disputed, &[set(3, &new, &title, "Unseen")]);
        let chosen = after(&with_a_third, &choice);
        assert_eq!(chosen.fields.text(Task::TITLE), "Ours");
        assert_eq!(chosen.rivals(&title), [id(3)]);
    }

    #[test]
    fn some_concurrent_edits_are_no_dispute() {
        let label = Task::LABELS.item("api");
        for (kind, slot, values, is_disputed) in [
            (
                Kind::Task,
                Task::TITLE.slot(),
                [json!("Same"), json!("Same")],
                false,
            ),
            (
                Kind::Task,
                Task::DEFER_COUNT.slot(),
                [json!(1), json!(2)],
                false,
            ),
            (
                Kind::Session,
                Task::TITLE.slot(),
                [json!("Ours"), json!("Theirs")],
                false,
            ),
            (Kind::Task, label.clone(), [json!(0), json!(1)], false),
            (Kind::Task, label, [json!(0), Value::Null], true),
        ] {
            let new = created(kind);
            let [ours, theirs] = values;
            let merged = after(
                &new,
                &[set(1, &new, &slot, ours), set(2, &new, &slot, theirs)],
            );
            assert_eq!(!merged.disputes().is_empty(), is_disputed, "{merged:?}");
        }
    }

    #[test]
    fn concurrent_appends_all_survive() {
        let slot = Task::DESCRIPTION.slot();
        let appends = [
            event(1, Appended::new(&slot, "Ours")),
            event(2, Appended::new(&slot, "Theirs")),
        ];
        let merged = after(&created(Kind::Task), &appends);
        assert_eq!(merged.fields.text(Task::DESCRIPTION), "Ours\n\nTheirs");
        assert_eq!(merged.version, 3);
        assert!(merged.disputes().is_empty());
    }

    #[test]
    fn items_merge_one_by_one_and_their_field_goes_with_the_last() {
        let [api, ui] = ["api", "ui"].map(|name| Task::LABELS.item(name));
        let new = created(Kind::Task);
        let both = after(&new, &[set(1, &new, &api, 0), set(2, &new, &ui, 1)]);
        assert_eq!(
            both.fields.keys(Task::LABELS).collect::<Vec<_>>(),
            ["api", "ui"]
        );
        assert!(both.disputes().is_empty());
        let one = after(&both, &[set(3, &both, &api, Value::Null)]);
        assert_eq!(one.fields.keys(Task::LABELS).collect::<Vec<_>>(), ["ui"]);
        assert!(
            !after(&one, &[set(4, &one, &ui, Value::Null)])
                .fields
                .has(Task::LABELS)
        );
    }

    #[test]
    fn an_unknown_event_changes_nothing_and_an_unknown_field_is_kept() {
        let new = created(Kind::Task);
        let edit = set(1, &new, &Task::TITLE.slot(), "Second");
        let of_a_newer_kind = Event {
            kind: "from_the_future".into(),
            ..edit.clone()
        };
        let unreadable = Event {
            body: json!({ "field": 7 }),
            ..edit.clone()
        };
        for unknown in [of_a_newer_kind, unreadable] {
            let mut record = new.clone();
            assert!(!record.apply(&unknown));
            assert_eq!(record, new);
            assert_eq!(Record::created(&unknown), None);
        }
        let of_a_newer_field = Event {
            body: json!({ "field": "mood", "value": [1] }),
            ..edit
        };
        assert_eq!(
            json!(after(&new, &[of_a_newer_field]).fields),
            json!({ "title": "First", "mood": [1] })
        );
    }

    #[test]
    fn imported_history_leaves_the_time_of_the_last_change() {
        let new = created(Kind::Task);
        let imported = Event {
            lamport: -1,
            ..set(1, &new, &Task::TITLE.slot(), "Second")
        };
        let record = after(&new, &[imported]);
        assert_eq!(
            (record.fields.text(Task::TITLE), record.updated_at),
            ("Second", new.updated_at)
        );
    }

    #[test]
    fn a_stand_in_that_has_merged_is_no_task() {
        let new = created(Kind::Task);
        let merged = after(
            &new,
            &[set(1, &new, &Task::MERGED_INTO.slot(), id(9).to_string())],
        );
        assert!(new.of_kind::<TaskId>().is_some());
        assert!(merged.of_kind::<TaskId>().is_none());
    }
}
