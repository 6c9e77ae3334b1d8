//! Notes that last as long as their session, and leave no trace in the file.

use anyhow::Result;
use rusqlite::Connection;

use super::Store;
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Ephemeral;

/// Also needed when adding, since a page that splits would keep copies of the rows that moved.
pub(super) const OVERWRITE: &str = "PRAGMA secure_delete = ON";

impl Store {
    pub fn add_ephemeral(&self, session: SessionId, task: TaskId, note: &Ephemeral) -> Result<()> {
        self.conn.execute_batch(OVERWRITE)?;
        let row = (session, task, note.at, &note.category, &note.text);
        self.run("INSERT INTO ephemeral VALUES (?, ?, ?, ?, ?)", row)
            .map(drop)
    }

    /// Oldest first.
    pub fn ephemeral(&self, session: SessionId, task: TaskId) -> Result<Vec<Ephemeral>> {
        self.all(
            "SELECT at, category, text FROM ephemeral WHERE session = ?1 AND task = ?2 ORDER BY rowid",
            (session, task),
            |row| Ok(Ephemeral { at: row.get(0)?, category: row.get(1)?, text: row.get(2)? }),
        )
    }

    pub fn sessions_with_ephemeral(&self) -> Result<Vec<SessionId>> {
        self.column("SELECT DISTINCT session FROM ephemeral", [])
    }

    /// The write-ahead log holds the texts until `empty_log`.
    pub fn erase_ephemeral(&self, session: SessionId) -> Result<()> {
        self.conn.execute_batch(OVERWRITE)?;
        self.run("DELETE FROM ephemeral WHERE session = ?1", [session])
            .map(drop)
    }

    /// Moves the write-ahead log into the file and cuts it to nothing. False if a reader kept it from that.
    pub fn empty_log(&self) -> Result<bool> {
        Ok(self.value("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(0))
    }
}

/// Erases them all from a backup, which may be of a format that has none.
pub(super) fn erase_from(copy: &Connection) -> rusqlite::Result<()> {
    if copy.table_exists(None, "ephemeral")? {
        copy.execute_batch(&format!("{OVERWRITE}; DELETE FROM ephemeral"))?;
    }
    Ok(())
}
