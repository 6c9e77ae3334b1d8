//! The conversations in OpenCode's own database, which is only read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};

use crate::model::error::invalid;

pub struct OpenCodeStore {
    conn: Connection,
    path: PathBuf,
}

/// `data` and each of `parts` are JSON.
pub struct OpenCodeMessage {
    pub id: String,
    pub data: String,
    pub parts: Vec<String>,
}

fn unreadable(path: &Path, error: &rusqlite::Error) -> anyhow::Error {
    invalid(
        format!(
            "{} cannot be read as OpenCode's database: {error}",
            path.display()
        ),
        "save the output of `opencode export` to a file, and give that file's path",
    )
}

impl OpenCodeStore {
    pub fn open(path: &Path) -> Result<OpenCodeStore> {
        let conn = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .map_err(|error| unreadable(path, &error))?;
        Ok(OpenCodeStore {
            conn,
            path: path.into(),
        })
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.conn).map_err(|error| unreadable(&self.path, &error))
    }

    /// The ids of the sessions in these folders that are no subagent's, newest first.
    pub fn main_sessions(&self, folders: &[PathBuf]) -> Result<Vec<String>> {
        self.read(|conn| {
            let mut sessions =
                conn.prepare("SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC")?;
            let mut rows = sessions.query([])?;
            let mut ids = Vec::new();
            while let Some(row) = rows.next()? {
                if folders.contains(&row.get::<_, String>(1)?.into()) {
                    ids.push(row.get(0)?);
                }
            }
            Ok(ids)
        })
    }

    pub fn messages(&self, session: &str) -> Result<Vec<OpenCodeMessage>> {
        self.read(|conn| {
            let mut messages = conn.prepare(
                "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id",
            )?;
            let mut parts = conn
                .prepare("SELECT data FROM part WHERE message_id = ? ORDER BY time_created, id")?;
            let rows = messages.query_map([session], |row| {
                let id: String = row.get(0)?;
                let parts = parts
                    .query_map([&id], |part| part.get(0))?
                    .collect::<rusqlite::Result<_>>()?;
                Ok(OpenCodeMessage {
                    id,
                    data: row.get(1)?,
                    parts,
                })
            })?;
            rows.collect()
        })
    }
}
