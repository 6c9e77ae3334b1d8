//! One incoming record: made if it is new, and otherwise only added to.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use super::links::Unlinked;
use super::{Importer, Stamp};
use crate::formats::item::Incoming;
use crate::formats::malformed;
use crate::model::event::Created;
use crate::model::fields::{Values, is_unset};
use crate::model::ids::{self, Kind};
use crate::model::record::Record;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::work_session::WorkSession;

impl Importer<'_, '_> {
    pub(super) fn record(&mut self, mut incoming: Incoming) -> Result<()> {
        let Incoming {
            kind,
            created_at,
            updated_at,
            ..
        } = incoming;
        let existing = self.existing(&incoming)?;
        let derived = || {
            ids::derived(&format!(
                "import {kind} {} {}",
                incoming.alias,
                created_at.unwrap_or_default().0
            ))
        };
        let id = existing.as_ref().map_or_else(derived, |record| record.id);
        if self.is_repeat(&incoming, id)? {
            return Ok(());
        }
        let at = created_at
            .or(existing.as_ref().map(|record| record.created_at))
            .or(updated_at)
            .unwrap_or(self.w.now.time);
        let mut fields = std::mem::take(&mut incoming.fields);
        for (field, who) in &incoming.people {
            fields.insert_at(field, self.somebody(who, at)?);
        }
        for who in &incoming.implementers {
            self.person(who, at)?;
            if let Some((_, actor)) = self.people.get(who).filter(|(_, actor)| !actor.is_empty()) {
                fields.insert_at(&Task::IMPLEMENTERS.item(actor), true);
            }
        }
        if let Some(approval) = self.history(id, existing.is_some(), at, incoming.history)? {
            fields.insert(Task::APPROVAL, approval);
        }
        let creator = fields
            .get(Task::CREATOR)
            .or(fields.get(WorkSession::SESSION));
        let stamp = Stamp::new(at, creator.unwrap_or_default());
        match &existing {
            None => {
                self.summary.deleted +=
                    usize::from(kind == Kind::Task && fields.has(Task::DELETED_AT));
                if !incoming.odd_status.is_empty() {
                    *self.odd_statuses.entry(incoming.odd_status).or_default() += 1;
                }
                for _ in fields.keys(Task::FILES) {
                    self.count("file");
                }
                self.create(id, kind, &incoming.alias, fields, stamp, updated_at)?;
            }
            Some(record) => {
                self.summary.skipped += usize::from(kind == Kind::Task);
                if self.force {
                    self.replace(record, fields)?
                } else {
                    self.supplement(record, &fields, stamp)?
                }
            }
        }
        if !incoming.links.is_empty() {
            incoming.links.shrink_to_fit();
            self.unlinked.push(Unlinked {
                id,
                alias: incoming.alias,
                stamp,
                links: incoming.links,
            });
        }
        Ok(())
    }

    /// The record that this one is a copy of: the same id, and the same creation time where both have one.
    fn existing(&self, incoming: &Incoming) -> Result<Option<Record>> {
        let undated = ids::derived(&format!("import {} {} 0", incoming.kind, incoming.alias));
        let namesakes = self.w.store.records_named(incoming.kind, &incoming.alias)?;
        for id in &namesakes {
            let record = self.w.record(*id)?;
            let is_same = match incoming.created_at {
                Some(at) => record.created_at == at,
                None => namesakes.len() == 1,
            };
            if is_same || *id == undated {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Whether the source has had this very record before. Another under the same id is refused.
    fn is_repeat(&mut self, incoming: &Incoming, id: Uuid) -> Result<bool> {
        let mut hasher = DefaultHasher::new();
        (&incoming.fields, incoming.created_at, &incoming.people).hash(&mut hasher);
        for entry in &incoming.history {
            (&entry.key, &entry.body.text).hash(&mut hasher);
        }
        for link in &incoming.links {
            (&link.target, link.role.name()).hash(&mut hasher);
        }
        match self.seen.insert(
            (incoming.kind, incoming.alias.clone()),
            (id, hasher.finish()),
        ) {
            Some((_, digest)) if digest != hasher.finish() => Err(malformed(format!(
                "an earlier record has the id {} too, with other content",
                incoming.alias
            ))),
            earlier => Ok(earlier.is_some()),
        }
    }

    pub(super) fn create(
        &mut self,
        id: Uuid,
        record: Kind,
        alias: &str,
        fields: Values,
        stamp: Stamp,
        updated_at: Option<Time>,
    ) -> Result<()> {
        if !self.w.store.records_named(record, alias)?.is_empty() {
            self.summary.warnings.push(format!(
                "{alias} is also the id of another {record} here, so both now have longer ids"
            ));
        }
        let body = Created {
            record: record.to_string(),
            alias: alias.into(),
            fields: fields.without_unset(),
            updated_at,
        };
        // One step early, so that the creation comes before whatever shares its instant.
        self.state(
            id,
            Stamp {
                lamport: stamp.lamport - 1,
                ..stamp
            },
            body,
        )?;
        self.count(record.as_str());
        Ok(())
    }

    /// Adds to an existing record what cannot conflict with it.
    fn supplement(&mut self, record: &Record, fields: &Values, stamp: Stamp) -> Result<()> {
        for field in [Task::FILES.slot(), Task::IMPLEMENTERS.slot()] {
            for (key, value) in fields.items_at(&field) {
                if self.fill(record, &field.item(key), value.clone(), stamp)?
                    && field.is_in(Task::FILES)
                {
                    self.count("file");
                }
            }
        }
        // An export of the Go td has no reviews, so its store may bring the approval later.
        let judged = [
            Task::STATUS.slot(),
            Task::TITLE.slot(),
            Task::DESCRIPTION.slot(),
        ];
        let is_unchanged = judged.iter().all(|field| record.head(field).is_none())
            && fields.get(Task::STATUS) == record.fields.get(Task::STATUS);
        if is_unchanged && let Some(approval) = fields.get(Task::APPROVAL) {
            self.fill(
                record,
                &Task::APPROVAL.slot(),
                serde_json::to_value(approval)?,
                stamp,
            )?;
        }
        Ok(())
    }

    fn replace(&mut self, record: &Record, fields: Values) -> Result<()> {
        for (field, value) in fields.iter() {
            match value {
                Value::Object(items) if !field.is_in(Task::APPROVAL) => {
                    // Labels are one list. Other keyed fields may hold items that the source never had.
                    if field.is_in(Task::LABELS) {
                        for gone in record
                            .fields
                            .keys(Task::LABELS)
                            .filter(|label| !items.contains_key(*label))
                        {
                            self.overwrite(record.id, &field.item(gone), Value::Null)?;
                        }
                    }
                    for (key, value) in items {
                        self.overwrite(record.id, &field.item(key), value.clone())?;
                    }
                }
                value if is_unset(value) => self.overwrite(record.id, &field, Value::Null)?,
                value => self.overwrite(record.id, &field, value.clone())?,
            }
        }
        Ok(())
    }
}
