//! Records of every kind, and the names that they go by.

use anyhow::Result;
use rusqlite::{Row, params};
use uuid::Uuid;

use super::{Store, json};
use crate::model::ids::{self, Kind};
use crate::model::record::Record;

pub(super) const COLUMNS: &str =
    "r.id, r.kind, r.alias, r.name, r.created_at, r.updated_at, r.version, r.heads, r.fields";
/// The keyed fields whose items are in the `items` table.
const INDEXED_FIELDS: &[&str] = &["labels", "depends", "files", "tasks"];

pub(super) fn read(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record {
        id: row.get(0)?,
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

impl Store {
    pub fn record(&self, id: Uuid) -> Result<Option<Record>> {
        self.one(&format!("SELECT {COLUMNS} FROM records r WHERE id = ?1"), [id], read)
    }

    /// Every record of a kind, oldest first.
    pub fn records(&self, kind: Kind) -> Result<Vec<Record>> {
        self.all(
            &format!("SELECT {COLUMNS} FROM records r WHERE kind = ?1 ORDER BY created_at, id"),
            [kind.as_str()],
            read,
        )
    }

    pub fn name(&self, id: Uuid) -> Result<Option<String>> {
        self.value("SELECT name FROM records WHERE id = ?1", [id])
    }

    /// Up to `limit` records whose names begin so, in any case. An exact match comes first.
    pub fn names_beginning(&self, kind: Kind, beginning: &str, limit: u32) -> Result<Vec<(Uuid, String)>> {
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
            (kind, alias),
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

    /// The records that have `key` among the items of `field`.
    pub fn having_item(&self, field: &str, key: &str) -> Result<Vec<Uuid>> {
        self.column("SELECT subject FROM items WHERE field = ?1 AND key = ?2", (field, key))
    }

    pub(super) fn save_record(&self, before: Option<&Record>, record: &Record) -> Result<()> {
        let Record { id, kind, alias, created_at, updated_at, version, heads, fields, .. } = record;
        let heads = if heads.is_empty() { String::new() } else { serde_json::to_string(heads)? };
        let fields = serde_json::to_string(fields)?;
        if let Some(before) = before.filter(|before| before.kind != *kind) {
            self.unindex_task(*id)?;
            for sharing in self.with_alias(&before.kind, alias)? {
                self.run(
                    "UPDATE records SET name = alias, kind = iif(id = ?2, ?3, kind) WHERE id = ?1",
                    (sharing, id, kind),
                )?;
                self.run(
                    "DELETE FROM items WHERE field = 'trouble' AND key = 'clash' AND subject = ?1",
                    [sharing],
                )?;
            }
            self.lengthen_clashes(&before.kind, alias)?;
        }
        if before.is_some() {
            self.run(
                "UPDATE records SET created_at = ?2, updated_at = ?3, version = ?4, heads = ?5, fields = ?6
                 WHERE id = ?1",
                params![id, created_at, updated_at, version, heads, fields],
            )?;
        } else {
            self.run(
                "INSERT INTO records VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![id, kind, alias, created_at, updated_at, version, heads, fields],
            )?;
            self.lengthen_clashes(kind, alias)?;
        }
        // Conflicts and clashes are listed with the items, so that finding them takes no scan.
        match [before, Some(record)].map(|record| record.is_some_and(|record| !record.disputes().is_empty()))
        {
            [false, true] => self.run("INSERT INTO items VALUES ('trouble', 'conflict', ?1)", [id])?,
            [true, false] => self.run(
                "DELETE FROM items WHERE field = 'trouble' AND key = 'conflict' AND subject = ?1",
                [id],
            )?,
            _ => 0,
        };
        for field in INDEXED_FIELDS {
            let has = |record: &Record, key| !record.value(field, Some(key)).is_null();
            for (key, _) in
                before.iter().flat_map(|before| before.items(field)).filter(|(key, _)| !has(record, key))
            {
                self.run(
                    "DELETE FROM items WHERE field = ?1 AND key = ?2 AND subject = ?3",
                    (field, key, id),
                )?;
            }
            for (key, _) in
                record.items(field).filter(|(key, _)| !before.is_some_and(|before| has(before, key)))
            {
                self.run("INSERT INTO items VALUES (?1, ?2, ?3)", (field, key, id))?;
            }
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
            let names: std::collections::HashSet<_> =
                sharing.iter().map(|id| ids::lengthened("", *id, *digits)).collect();
            names.len() == sharing.len()
        };
        let digits = (4..32).find(distinct).unwrap_or(32);
        for id in sharing {
            self.run("INSERT OR IGNORE INTO items VALUES ('trouble', 'clash', ?1)", [id])?;
            self.run(
                "UPDATE records SET name = alias || ?2 WHERE id = ?1",
                (id, ids::lengthened("", id, digits)),
            )?;
        }
        Ok(())
    }
}
