//! The second pass of an import: links, now that every record they may point at is known.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Importer, Stamp};
use crate::formats::item::{Link, Role};
use crate::model::ids::Kind;
use crate::model::record::Record;

/// A record whose links are still to be written.
pub struct Unlinked {
    pub id: Uuid,
    pub alias: String,
    pub(super) stamp: Stamp,
    pub links: Vec<Link>,
}

/// A link to something that is neither in the source nor in the store.
#[derive(serde::Serialize)]
pub struct Dangling {
    pub id: String,
    pub kind: String,
    pub target: String,
}

impl Importer<'_, '_> {
    pub(super) fn link_all(&mut self) -> Result<()> {
        std::mem::take(&mut self.unlinked).into_iter().try_for_each(|record| self.link(record))
    }

    fn target(&self, link: &Link) -> Result<Option<Uuid>> {
        let kind = if let Role::Field(_, kind) = link.role { kind } else { Kind::Task };
        Ok(match self.seen.get(&(kind, link.target.clone())) {
            Some((id, _)) => Some(*id),
            None => Some(self.w.store.records_named(kind, &link.target)?)
                .filter(|named| named.len() == 1)
                .map(|named| named[0]),
        })
    }

    fn link(&mut self, Unlinked { id, alias, stamp: created, links }: Unlinked) -> Result<()> {
        let existing = self.w.store.record(id)?;
        let forces =
            self.force && existing.as_ref().is_some_and(|record| record.kind != Kind::Session.as_str());
        let record = existing.unwrap_or(Record { id, ..Record::default() });
        let mut values: BTreeMap<(&str, Option<String>), (Value, Stamp)> = BTreeMap::new();
        let mut dangling = Vec::new();
        for link in links {
            let Some(target) = self.target(&link)? else {
                dangling.push(json!({ "kind": link.role.name(), "target": link.target }));
                self.summary.dangling.push(Dangling {
                    id: alias.clone(),
                    kind: link.role.name().into(),
                    target: link.target,
                });
                continue;
            };
            let at = link.at.unwrap_or(created.at).max(created.at);
            let stamp = Stamp::new(at, self.person(&link.by, at)?);
            let (key, parent) = (Some(target.to_string()), values.get(&("parent", None)));
            let (slot, value) = match link.role {
                Role::Parent if parent.is_none_or(|(known, _)| *known == json!(target)) => {
                    (("parent", None), json!(target))
                }
                Role::Depends => (("depends", key), json!(true)),
                Role::Field(field, _) => ((field, None), json!(target)),
                Role::Item(field, value) => ((field, key), *value),
                // A task has one parent, so any further one is only a link.
                Role::Parent | Role::Related(_) => {
                    let slot = ("links", key);
                    let mut kinds = values
                        .get(&slot)
                        .and_then(|(kinds, _)| kinds.as_array())
                        .cloned()
                        .unwrap_or_default();
                    if !kinds.contains(&link.role.name().into()) {
                        kinds.push(link.role.name().into());
                    }
                    (slot, kinds.into())
                }
            };
            values.insert(slot, (value, stamp));
        }
        for ((field, key), (value, stamp)) in values {
            if forces {
                self.overwrite(id, field, key.as_deref(), value)?;
            } else if self.fill(&record, field, key.as_deref(), value, stamp)? {
                match field {
                    "parent" => self.count("parent"),
                    "depends" => self.count("dependency"),
                    "links" => self.count("link"),
                    _ => {}
                }
            }
        }
        if !dangling.is_empty() {
            self.fill(&record, "metadata", Some("dangling_links"), dangling.into(), created)?;
        }
        Ok(())
    }
}
