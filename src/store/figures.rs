//! What the figures read of every task and entry. It comes from narrow columns, and no JSON is parsed.

use std::str::FromStr;

use anyhow::Result;
use rusqlite::Row;
use rusqlite::types::FromSqlError;

use super::Store;
use crate::model::figures::Summary;
use crate::model::ids::TaskId;
use crate::model::moment::Moment;
use crate::model::task::Task;

const SUMMARY: &str =
    "SELECT id, parent, status, priority, type = 'epic', is_counted, blockers > 0,
    holder IS NOT NULL, created_at, updated_at, closed_at, completed_at FROM tasks";

fn read_summary(row: &Row) -> rusqlite::Result<Summary> {
    Ok(Summary {
        id: row.get(0)?,
        parent: row.get(1)?,
        status: word(row, 2)?,
        priority: word(row, 3)?,
        is_epic: row.get(4)?,
        is_counted: row.get(5)?,
        has_blocker: row.get(6)?,
        has_holder: row.get(7)?,
        created_at: row.get(8)?,
        updated_at: row.get(9)?,
        closed_at: row.get(10)?,
        completed_at: row.get(11)?,
    })
}

fn word<T: FromStr>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let word = row.get_ref(column)?.as_str()?;
    Ok(word.parse().map_err(|_| FromSqlError::InvalidType)?)
}

impl Store {
    /// Of each task that lists show, in the order of their ids. Their moments are quickest to read in that order.
    pub fn summaries(&self) -> Result<Vec<Summary>> {
        let sql = format!("{SUMMARY} WHERE deleted = 0 ORDER BY id");
        self.all(&sql, [], read_summary)
    }

    /// `None` for a deleted task.
    pub fn summary(&self, id: TaskId) -> Result<Option<Summary>> {
        let sql = format!("{SUMMARY} WHERE id = ?1 AND deleted != 1");
        self.one(&sql, [id], read_summary)
    }

    /// One for each of `entries`, in the same order.
    pub fn moments(&self, task: TaskId) -> Result<Vec<Moment>> {
        let read = |row: &Row| {
            Ok(Moment {
                session: row.get(0)?,
                at: row.get(1)?,
                traits: row.get(2)?,
            })
        };
        let sql =
            "SELECT session, at, traits FROM entries WHERE subject = ?1 AND state != 'retracted'
                   ORDER BY lamport, event, part";
        self.all(sql, [task], read)
    }

    /// Every dependency: who waits, and for whom.
    pub fn dependencies(&self) -> Result<Vec<(TaskId, TaskId)>> {
        self.all(
            "SELECT subject, unhex(key, '-') AS needed FROM items WHERE field = ?1 AND length(needed) = 16",
            [Task::DEPENDS.name()],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }
}
