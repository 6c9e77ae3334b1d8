//! Where on this machine each task's commits are made, and which files it has left uncommitted.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Store, json};
use crate::model::ids::{SessionId, TaskId};
use crate::model::track::Track;

impl Store {
    /// With the last session to have claimed the task on this machine.
    pub fn track(&self, task: TaskId) -> Result<Option<(SessionId, Track)>> {
        let sql = "SELECT session, memory FROM tracks WHERE task = ?1";
        self.one(sql, [task], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn put_track(&self, task: TaskId, session: SessionId, track: &Track) -> Result<()> {
        let open_in = track.left_at.is_none().then_some(&track.worktree);
        self.run(
            "REPLACE INTO tracks VALUES (?1, ?2, ?3, ?4)",
            (task, session, open_in, serde_json::to_string(track)?),
        )
        .map(drop)
    }

    /// The tasks whose tracks go on in a worktree.
    pub fn tracks_in(&self, worktree: &str) -> Result<Vec<TaskId>> {
        self.column("SELECT task FROM tracks WHERE open_in = ?1", [worktree])
    }

    /// The tasks whose tracks may show more than their footprints do.
    pub fn tracks_under_way(&self) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT task FROM tracks CROSS JOIN tasks t ON t.id = task WHERE open_in IS NOT NULL OR t.status != 'closed'",
            [],
        )
    }

    pub fn dirty_paths(&self, task: TaskId) -> Result<BTreeSet<String>> {
        Ok(self
            .column("SELECT path FROM dirty_paths WHERE task = ?1", [task])?
            .into_iter()
            .collect())
    }

    /// Says whether any of them is new.
    pub fn set_dirty_paths(&self, task: TaskId, paths: &BTreeSet<String>) -> Result<bool> {
        let old = self.dirty_paths(task)?;
        for path in old.difference(paths) {
            self.run(
                "DELETE FROM dirty_paths WHERE task = ?1 AND path = ?2",
                (task, path),
            )?;
        }
        for path in paths.difference(&old) {
            self.run("INSERT INTO dirty_paths VALUES (?1, ?2)", (task, path))?;
        }
        Ok(!paths.is_subset(&old))
    }

    /// Says whether it is new.
    pub fn note_overlap(&self, [one, other]: [TaskId; 2], path: &str) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO overlaps VALUES (?1, ?2, ?3)";
        Ok(self.run(sql, (one.min(other), one.max(other), path))? > 0)
    }
}
