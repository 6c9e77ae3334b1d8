//! Records of every kind, and the names that they go by.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use rusqlite::{Row, params};
use uuid::Uuid;

use super::{Store, json, memory};
use crate::model::fields::{self, Property};
use crate::model::ids::{self, Kind, KindOfId, RecordId, TaskId};
use crate::model::note::Note;
use crate::model::record::Record;

pub(super) const COLUMNS: &str =
    "r.id, r.kind, r.alias, r.name, r.created_at, r.updated_at, r.version, r.heads, r.fields";

pub(super) fn read<Id: RecordId>(row: &Row) -> rusqlite::Result<Record<Id>> {
    Ok(Record {
        id: row.get::<_, Uuid>(0)?.into(),
        kind: row.get(1)?,
        alias: row.get(2)?,
        name: row.get(3)?,
        created_at: row.get(4)?,
        updated_at: row.get(5)?,
        version: row.get(6)?,
        heads: json(row, 7)?,
        fields: json(row, 8)?,
    })
}

/// A record's rows in `items`. A conflict is listed with them, so that finding one takes no scan.
fn indexed_items(record: &Record) -> BTreeSet<(&'static str, &str)> {
    let mut rows = BTreeSet::new();
    for field in fields::definitions_with(Property::ItemsIndexed) {
        rows.extend(
            record
                .fields
                .items_at(&field.slot())
                .map(|(key, _)| (field.name, key)),
        );
    }
    if !record.disputes().is_empty() {
        rows.insert(("trouble", "conflict"));
    }
    let note = record.is(Kind::Note).then(|| record.clone().of_kind());
    if note.flatten().as_ref().is_some_and(Note::is_standing) {
        rows.insert(memory::STANDING);
    }
    rows
}

impl Store {
    pub fn record<Id: RecordId>(&self, id: Id) -> Result<Option<Record<Id>>> {
        let id: Uuid = id.into();
        self.one(
            &format!("SELECT {COLUMNS} FROM records r WHERE id = ?1"),
            [id],
            read,
        )
    }

    /// Every record of a kind, oldest first.
    pub fn records<Id: KindOfId>(&self) -> Result<Vec<Record<Id>>> {
        self.all(
            &format!("SELECT {COLUMNS} FROM records r WHERE kind = ?1 ORDER BY created_at, id"),
            [Id::KIND.as_str()],
            read,
        )
    }

    pub fn name(&self, id: Uuid) -> Result<Option<String>> {
        self.value("SELECT name FROM records WHERE id = ?1", [id])
    }

    /// Up to `limit` records whose names begin so, in any case. An exact match comes first.
    pub fn names_beginning(
        &self,
        kind: Kind,
        beginning: &str,
        limit: u32,
    ) -> Result<Vec<(Uuid, String)>> {
        self.all(
            "SELECT id, name FROM records WHERE kind = ?1 AND name >= ?2 AND name < ?2 || x'F5' ORDER BY name LIMIT ?3",
            (kind.as_str(), beginning, limit),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    /// The records that were made with this alias: more than one only after a merge.
    pub fn with_alias(&self, kind: &str, alias: &str) -> Result<Vec<Uuid>> {
        self.column(
            "SELECT id FROM records WHERE kind = ?1 AND name >= ?2 AND name < ?2 || x'F5' AND alias = ?2",
            (kind, ids::plain_alias(alias)),
        )
    }

    /// The records that go by exactly this id, or were made with it.
    pub fn records_named(&self, kind: Kind, id: &str) -> Result<Vec<Uuid>> {
        let mut found = self.with_alias(kind.as_str(), id)?;
        if let Some((first, name)) = self.names_beginning(kind, id, 1)?.pop()
            && name.eq_ignore_ascii_case(id)
            && !found.contains(&first)
        {
            found.push(first);
        }
        Ok(found)
    }

    /// The tasks whose ids were lengthened, with the id that they share.
    pub fn clashes(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT r.alias, r.name FROM items i CROSS JOIN records r ON r.id = i.subject
                   WHERE i.field = 'trouble' AND i.key = 'clash' AND r.kind = 'task' ORDER BY r.name";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The records in which two edits are in dispute.
    pub fn disputed(&self) -> Result<Vec<Uuid>> {
        self.column(
            "SELECT subject FROM items WHERE field = 'trouble' AND key = 'conflict'",
            [],
        )
    }

    pub(super) fn save_record(&self, before: Option<&Record>, record: &Record) -> Result<()> {
        let Record {
            id,
            kind,
            alias,
            created_at,
            updated_at,
            version,
            heads,
            fields,
            ..
        } = record;
        let heads = if heads.is_empty() {
            String::new()
        } else {
            serde_json::to_string(heads)?
        };
        let fields = serde_json::to_string(fields)?;
        if let Some(before) = before {
            if before.kind != *kind {
                self.change_kind(before, kind)?;
            }
            self.run(
                "UPDATE records SET created_at = ?2, updated_at = ?3, version = ?4, heads = ?5, fields = ?6
                 WHERE id = ?1",
                params![id, created_at, updated_at, version, heads, fields],
            )?;
        } else {
            self.run(
                "INSERT INTO records VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![
                    id, kind, alias, created_at, updated_at, version, heads, fields
                ],
            )?;
            self.lengthen_clashes(kind, alias)?;
        }
        let nothing = Record::default();
        self.index_items(before.unwrap_or(&nothing), record)
    }

    /// A stand-in that merges is a task no more, so its alias no longer clashes.
    fn change_kind(&self, before: &Record, kind: &str) -> Result<()> {
        self.unindex_task(TaskId(before.id))?;
        for sharing in self.with_alias(&before.kind, &before.alias)? {
            self.run(
                "UPDATE records SET name = alias, kind = iif(id = ?2, ?3, kind) WHERE id = ?1",
                (sharing, before.id, kind),
            )?;
            self.run(
                "DELETE FROM items WHERE field = 'trouble' AND key = 'clash' AND subject = ?1",
                [sharing],
            )?;
        }
        self.lengthen_clashes(&before.kind, &before.alias)
    }

    fn index_items(&self, before: &Record, record: &Record) -> Result<()> {
        let old = indexed_items(before);
        let new = indexed_items(record);
        for (field, key) in old.difference(&new) {
            self.run(
                "DELETE FROM items WHERE field = ?1 AND key = ?2 AND subject = ?3",
                (field, key, record.id),
            )?;
        }
        for (field, key) in new.difference(&old) {
            self.run(
                "INSERT INTO items VALUES (?1, ?2, ?3)",
                (field, key, record.id),
            )?;
        }
        Ok(())
    }

    /// Gives every record that shares `alias` a longer name, the same on every replica.
    fn lengthen_clashes(&self, kind: &str, alias: &str) -> Result<()> {
        let sharing = self.with_alias(kind, alias)?;
        if sharing.len() < 2 {
            return Ok(());
        }
        let distinct = |digits: &usize| {
            let names: HashSet<_> = sharing
                .iter()
                .map(|id| ids::lengthened("", *id, *digits))
                .collect();
            names.len() == sharing.len()
        };
        let digits = (4..32).find(distinct).unwrap_or(32);
        for id in sharing {
            self.run(
                "INSERT OR IGNORE INTO items VALUES ('trouble', 'clash', ?1)",
                [id],
            )?;
            self.run(
                "UPDATE records SET name = alias || ?2 WHERE id = ?1",
                (id, ids::lengthened("", id, digits)),
            )?;
        }
        Ok(())
    }
}
