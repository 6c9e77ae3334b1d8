//! The second pass of an import: links, now that every record they may point at is known.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use super::{Importer, Stamp};
use crate::formats::item::{Link, Role};
use crate::model::fields::Slot;
use crate::model::ids::{Kind, TaskId};
use crate::model::record::Record;
use crate::model::task::Task;

/// A record whose links are still to be written.
pub struct Unlinked {
    pub id: Uuid,
    pub alias: String,
    pub(super) stamp: Stamp,
    pub links: Vec<Link>,
}

/// A link to something that is neither in the source nor in the store.
#[derive(Serialize, JsonSchema)]
pub struct Dangling {
    pub id: String,
    #[serde(flatten)]
    pub link: LooseEnd,
}

/// As the record keeps it in its metadata.
#[derive(Clone, Serialize, JsonSchema)]
pub struct LooseEnd {
    pub kind: String,
    pub target: String,
}

impl Importer<'_, '_> {
    pub(super) fn link_all(&mut self) -> Result<()> {
        std::mem::take(&mut self.unlinked)
            .into_iter()
            .try_for_each(|record| self.link(record))
    }

    fn target(&self, link: &Link) -> Result<Option<Uuid>> {
        let kind = if let Role::Field(_, kind) = link.role {
            kind
        } else {
            Kind::Task
        };
        if let Some((id, _)) = self.seen.get(&(kind, link.target.clone())) {
            return Ok(Some(*id));
        }
        Ok(match self.w.store.records_named(kind, &link.target)?[..] {
            [only] => Some(only),
            _ => None,
        })
    }

    fn link(
        &mut self,
        Unlinked {
            id,
            alias,
            stamp: created,
            links,
        }: Unlinked,
    ) -> Result<()> {
        let existing = self.w.store.record(id)?;
        let forces = self.force
            && existing
                .as_ref()
                .is_some_and(|record| !record.is(Kind::Session));
        let record = existing.unwrap_or(Record {
            id,
            ..Record::default()
        });
        let mut values = BTreeMap::new();
        let mut loose_ends = Vec::new();
        for link in links {
            let Some(target) = self.target(&link)? else {
                loose_ends.push(LooseEnd {
                    kind: link.role.name().into(),
                    target: link.target,
                });
                continue;
            };
            let at = link.at.unwrap_or(created.at).max(created.at);
            let stamp = Stamp::new(at, self.person(&link.by, at)?);
            let (slot, value) = stored(link.role, target, &values);
            values.insert(slot, (value, stamp));
        }
        for (slot, (value, stamp)) in values {
            if forces {
                self.overwrite(id, &slot, value)?;
            } else if self.fill(&record, &slot, value, stamp)?
                && let Some(noun) = counted_as(&slot)
            {
                self.count(noun);
            }
        }
        if !loose_ends.is_empty() {
            self.fill(
                &record,
                &Task::METADATA.item("dangling_links"),
                serde_json::to_value(&loose_ends)?,
                created,
            )?;
        }
        self.summary
            .dangling
            .extend(loose_ends.into_iter().map(|link| Dangling {
                id: alias.clone(),
                link,
            }));
        Ok(())
    }
}

/// Where a link is kept, and as what, given the record's `earlier` links.
fn stored(role: Role, target: Uuid, earlier: &BTreeMap<Slot, (Value, Stamp)>) -> (Slot, Value) {
    let key = target.to_string();
    let has_other_parent = earlier
        .get(&Task::PARENT.slot())
        .is_some_and(|(known, _)| *known != key);
    match role {
        Role::Parent if !has_other_parent => (Task::PARENT.slot(), key.into()),
        Role::Depends => (Task::DEPENDS.item(TaskId(target)), true.into()),
        Role::Field(field, _) => (field, key.into()),
        Role::Item(field, value) => (field.item(key), *value),
        // A task has one parent, so any further one is only a link.
        Role::Parent | Role::Related(_) => {
            let slot = Task::LINKS.item(TaskId(target));
            let known = earlier.get(&slot).and_then(|(kinds, _)| kinds.as_array());
            let mut kinds = known.cloned().unwrap_or_default();
            if !kinds.contains(&role.name().into()) {
                kinds.push(role.name().into());
            }
            (slot, kinds.into())
        }
    }
}

fn counted_as(slot: &Slot) -> Option<&'static str> {
    if slot.is_in(Task::PARENT) {
        Some("parent")
    } else if slot.is_in(Task::DEPENDS) {
        Some("dependency")
    } else {
        slot.is_in(Task::LINKS).then_some("link")
    }
}
