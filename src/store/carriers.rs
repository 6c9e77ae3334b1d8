//! Which worktrees of this machine carry which tasks.

use anyhow::Result;

use super::{Store, json};
use crate::model::carrier::Carrier;
use crate::model::ids::TaskId;
use crate::model::time::Time;

impl Store {
    pub fn carrier(&self, worktree: &str, task: TaskId) -> Result<Option<Carrier>> {
        let sql = "SELECT memory FROM carriers WHERE worktree = ?1 AND task = ?2";
        self.one(sql, (worktree, task), |row| json(row, 0))
    }

    /// The last so many tasks that were taken up in a worktree, the latest first.
    pub fn carried_in(&self, worktree: &str, most: i64) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT task FROM carriers WHERE worktree = ?1 ORDER BY began_at DESC LIMIT ?2",
            (worktree, most),
        )
    }

    /// The worktrees that carry a task.
    pub fn carriers_of(&self, task: TaskId) -> Result<Vec<(String, Carrier)>> {
        let sql = "SELECT worktree, memory FROM carriers WHERE task = ?1";
        self.all(sql, [task], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn all_carriers(&self) -> Result<Vec<(String, TaskId, Carrier)>> {
        let sql = "SELECT worktree, task, memory FROM carriers";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?, json(row, 2)?)))
    }

    /// `now` becomes the time at which the task was taken up here, if it was not before.
    pub fn put_carrier(
        &self,
        worktree: &str,
        task: TaskId,
        carrier: &Carrier,
        now: Time,
    ) -> Result<()> {
        let sql =
            "INSERT INTO carriers VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET memory = ?4";
        self.run(sql, (worktree, task, now, serde_json::to_string(carrier)?))
            .map(drop)
    }

    pub fn forget_carrier(&self, worktree: &str, task: TaskId) -> Result<()> {
        self.run(
            "DELETE FROM carriers WHERE worktree = ?1 AND task = ?2",
            (worktree, task),
        )
        .map(drop)
    }
}
