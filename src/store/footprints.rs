//! Tasks' footprints, and what git last said of whether they have landed.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Fact, Store, json};
use crate::model::footprint::Footprint;
use crate::model::ids::TaskId;

/// The fields of `items` that a footprint fills.
pub(super) const PATH: &str = "touched";
const COMMIT: &str = "commit";

/// It holds for the footprint as it is stored now.
#[derive(Default, PartialEq)]
pub struct Landing {
    /// The commits of the default branch that have it, once some do.
    pub proof: Option<BTreeSet<String>>,
    /// The tips of the default branch when it was last found to lack it.
    pub lacked_at: Option<String>,
}

fn items_of(footprint: &Footprint) -> BTreeSet<(&'static str, String)> {
    let paths = footprint
        .paths()
        .into_iter()
        .map(|path| (PATH, path.to_string()));
    paths
        .chain(footprint.shas().map(|sha| (COMMIT, sha.into())))
        .collect()
}

/// Changes with the footprint, also when only its commits do.
fn stamp(footprint: &Footprint) -> String {
    format!(
        "{} {}",
        footprint.digest(),
        footprint.shas().last().unwrap_or("")
    )
}

impl Store {
    pub fn footprint(&self, task: TaskId) -> Result<Footprint> {
        let sql = "SELECT footprint FROM footprints WHERE task = ?1";
        Ok(self
            .one(sql, [task], |row| json(row, 0))?
            .unwrap_or_default())
    }

    /// Whether a task has a footprint, or was claimed on this machine and so may have one.
    pub fn may_have_code(&self, task: TaskId) -> Result<bool> {
        let sql = "SELECT 1 FROM footprints WHERE task = ?1 UNION ALL SELECT 1 FROM tracks WHERE task = ?1";
        Ok(self.value::<i64>(sql, [task])?.is_some())
    }

    pub fn has_footprints(&self) -> Result<bool> {
        Ok(self
            .value::<i64>("SELECT 1 FROM footprints LIMIT 1", [])?
            .is_some())
    }

    /// The tips of the default branch when it was last searched for reverts.
    pub fn searched_for_reverts(&self) -> Result<String> {
        Ok(self
            .fact("", Fact::Progress, "reverts")?
            .unwrap_or_default())
    }

    pub fn note_searched_for_reverts(&self, tips: &str) -> Result<()> {
        self.set_fact("", Fact::Progress, "reverts", Some(tips))
    }

    pub fn tasks_with_footprints(&self) -> Result<Vec<TaskId>> {
        self.column("SELECT task FROM footprints", [])
    }

    /// The tasks whose footprints have this path, or one in this folder. Empty is the top folder.
    pub fn tasks_touching(&self, path: &str) -> Result<Vec<TaskId>> {
        let folder = if path.is_empty() {
            String::new()
        } else {
            format!("{path}/")
        };
        self.column(
            "SELECT subject FROM items WHERE field = ?1 AND key = ?2
             UNION SELECT subject FROM items WHERE field = ?1 AND key >= ?3 AND key < ?3 || x'F5'",
            (PATH, path, folder),
        )
    }

    /// The tasks whose footprints have this very path, and that were made by a time, in seconds.
    pub fn tasks_touching_before(&self, path: &str, seconds: i64) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT t.id FROM items i CROSS JOIN tasks t ON t.id = i.subject
             WHERE i.field = ?1 AND i.key = ?2 AND t.created_at / 1000000000 <= ?3",
            (PATH, path, seconds),
        )
    }

    pub fn tasks_with_commit(&self, sha: &str) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT subject FROM items WHERE field = ?1 AND key = ?2",
            (COMMIT, sha),
        )
    }

    /// The tasks in progress that have changed a file, committed or not.
    pub fn live_tasks_changing(&self, path: &str) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT t.id FROM (SELECT subject AS id FROM items WHERE field = ?1 AND key = ?2
                UNION SELECT task FROM dirty_paths WHERE path = ?2) changing
             CROSS JOIN tasks t ON t.id = changing.id WHERE t.status = 'in_progress' AND t.deleted != 1",
            (PATH, path),
        )
    }

    pub(super) fn save_footprint(&self, task: TaskId, footprint: &Footprint) -> Result<()> {
        let old = items_of(&self.footprint(task)?);
        let new = items_of(footprint);
        for (field, key) in old.difference(&new) {
            self.run(
                "DELETE FROM items WHERE field = ?1 AND key = ?2 AND subject = ?3",
                (field, key, task),
            )?;
        }
        for (field, key) in new.difference(&old) {
            self.run("INSERT INTO items VALUES (?1, ?2, ?3)", (field, key, task))?;
        }
        if footprint.is_empty() {
            self.run("DELETE FROM landings WHERE task = ?1", [task])?;
            return self
                .run("DELETE FROM footprints WHERE task = ?1", [task])
                .map(drop);
        }
        self.run(
            "REPLACE INTO footprints VALUES (?1, ?2)",
            (task, serde_json::to_string(footprint)?),
        )?;
        self.run(
            "INSERT INTO landings VALUES (?1, ?2, NULL, NULL)
             ON CONFLICT DO UPDATE SET footprint = ?2, proof = NULL, lacked_at = NULL WHERE footprint != ?2",
            (task, stamp(footprint)),
        )
        .map(drop)
    }

    pub fn landing(&self, task: TaskId) -> Result<Landing> {
        let read = |row: &rusqlite::Row| {
            let proof: Option<String> = row.get(0)?;
            Ok(Landing {
                proof: proof.map(|proof| proof.split_whitespace().map(String::from).collect()),
                lacked_at: row.get(1)?,
            })
        };
        let sql = "SELECT proof, lacked_at FROM landings WHERE task = ?1";
        Ok(self.one(sql, [task], read)?.unwrap_or_default())
    }

    /// It is dropped if the task's footprint is no longer `recorded`.
    pub fn note_landing(
        &self,
        task: TaskId,
        recorded: &Footprint,
        landing: &Landing,
    ) -> Result<()> {
        let proof = landing
            .proof
            .clone()
            .map(|proof| Vec::from_iter(proof).join(" "));
        self.run(
            "UPDATE landings SET proof = ?3, lacked_at = ?4 WHERE task = ?1 AND footprint = ?2",
            (task, stamp(recorded), proof, &landing.lacked_at),
        )
        .map(drop)
    }

    /// The closed tasks whose code is not known to have landed, the first closed first, each with its `lacked_at`.
    pub fn closed_without_landing(&self) -> Result<Vec<(TaskId, Option<String>)>> {
        self.all(
            "SELECT l.task, l.lacked_at FROM landings l INDEXED BY landings_open CROSS JOIN tasks t ON t.id = l.task
             WHERE l.proof IS NULL AND t.status = 'closed' AND t.deleted = 0
             AND (SELECT fields ->> 'wont_do' FROM records WHERE id = t.id) IS NULL ORDER BY t.closed_at",
            [],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }
}
