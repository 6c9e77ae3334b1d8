//! SQLite: the event log, its projections and the queries over them. All SQL is here.

mod blobs;
mod bulk;
mod captures;
mod carriers;
mod cipher;
mod entries;
mod ephemeral;
mod erase;
mod errors;
mod events;
mod figures;
mod file;
mod filter;
mod footprints;
mod go;
mod health;
mod indexing;
mod keys;
mod local;
mod memory;
mod migrate;
mod needs;
mod network;
mod open;
mod opencode;
mod pages;
mod progress;
mod projection;
mod records;
mod recover;
mod refold;
mod rekey;
mod relations;
mod remotes;
mod renderings;
mod search;
mod tasks;
mod totals;
mod trace;
mod tracks;
mod unheard;
#[cfg(feature = "semantic")]
mod vectors;
mod windows;

use anyhow::Result;
use rusqlite::types::{FromSql, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql};
use uuid::Uuid;

use crate::model::ids::{EntryId, SessionId, TaskId};
use crate::model::time::Time;

pub use captures::{Spent, Trail};
pub use errors::explain;
pub use events::Clock;
pub use footprints::Landing;
pub use go::GoStore;
pub use keys::{Keys, require_feature};
pub use needs::{Cycles, Need};
pub use network::network_file_system;
pub use open::{FILE_NAME, exists};
pub use opencode::{OpenCodeMessage, OpenCodeStore};
pub use recover::{Recovery, beside};
pub use rekey::{Conversion, Converted};
pub use remotes::Fact;
pub use renderings::{FolderMemory, LastText};
pub use search::{Ending, Lookup};
pub use tasks::Selection;
pub use unheard::{Overlap, Unheard};

pub struct Store {
    conn: Connection,
    /// `None` for a plain store.
    key: Option<keys::Key>,
}

impl Store {
    /// Runs `read` on one snapshot. It takes no write lock.
    pub fn snapshot<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("BEGIN", read)
    }

    /// Runs `write` under the write lock. On success it is on disk; on failure nothing is.
    pub fn exclusive<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("BEGIN IMMEDIATE", write)
    }

    fn transaction<T>(&self, begin: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.conn.execute_batch(begin)?;
        let result = work().and_then(|value| {
            self.conn.execute_batch("COMMIT")?;
            Ok(value)
        });
        if !self.conn.is_autocommit() {
            // The first failure is the one to report, and closing the connection rolls back too.
            let _ = self.conn.execute_batch("ROLLBACK");
        }
        result
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.conn.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .conn
            .prepare_cached(sql)?
            .query_row(params, read)
            .optional()?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .conn
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<Result<_, _>>()?)
    }

    /// Streams rows, for results that may not fit in memory.
    fn each<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.conn
            .prepare_cached(sql)?
            .query_map(params, read)?
            .try_for_each(|row| visit(row?))
    }

    /// The first column of every row.
    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.get(0))
    }

    /// The first column of the first row.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self
            .one(sql, params, |row| row.get::<_, Option<T>>(0))?
            .flatten())
    }
}

/// Reads a column that holds JSON. Empty text is the default value.
fn json<T: serde::de::DeserializeOwned + Default>(row: &Row, column: usize) -> rusqlite::Result<T> {
    parse_json(row.get_ref(column)?.as_str()?, column)
}

fn parse_json<T: serde::de::DeserializeOwned + Default>(
    text: &str,
    column: usize,
) -> rusqlite::Result<T> {
    match text {
        "" => Ok(T::default()),
        text => serde_json::from_str(text).map_err(|error| {
            rusqlite::Error::FromSqlConversionFailure(
                column,
                rusqlite::types::Type::Text,
                error.into(),
            )
        }),
    }
}

impl ToSql for Time {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Time)
    }
}

macro_rules! id_column {
    ($($id:ident),+) => {$(
        impl ToSql for $id {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_sql()
            }
        }

        impl FromSql for $id {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                Uuid::column_result(value).map($id)
            }
        }
    )+};
}

id_column!(TaskId, SessionId, EntryId);
