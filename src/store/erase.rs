//! Erasing texts from the log, and then from every byte of the store's files.

use std::time::Duration;

use anyhow::Result;
use uuid::Uuid;

use super::open::BUSY_TIMEOUT;
use super::{Fact, Store};
use crate::model::erasure::erased;
use crate::model::event::{Event, Redacted};
use crate::search::Indexer;

/// Under this name `remote_facts` notes that erased text may linger in free pages or the WAL.
const UNSCRUBBED: (&str, Fact, &str) = ("", Fact::Progress, "unscrubbed");

impl Store {
    /// Carries out the redactions among one subject's events, in whatever order they and their targets came.
    pub(super) fn erase_redacted(&self, events: &mut [Event]) -> Result<()> {
        let redactions: Vec<Redacted> = events
            .iter()
            .filter_map(|event| event.body_as::<Redacted>())
            .collect();
        for Redacted {
            event: id, paths, ..
        } in redactions
        {
            let Some(event) = events.iter_mut().find(|event| event.id == id) else {
                continue;
            };
            if let Some(after) = erased(event, &paths) {
                self.rewrite_event(event, &after)?;
                *event = after;
            }
        }
        Ok(())
    }

    fn rewrite_event(&self, before: &Event, after: &Event) -> Result<()> {
        let n = self.arrival_of(after.id)?.unwrap_or(0);
        self.run(
            "UPDATE events SET body = ?2 WHERE n = ?1",
            (n, after.body.to_string()),
        )?;
        // Without this option FTS5 only notes a deletion, and keeps the words.
        self.run(
            "INSERT INTO search (search, rank) VALUES ('secure-delete', 1)",
            [],
        )?;
        let words = Indexer::default().tokens(before);
        if !words.is_empty() {
            self.run(
                "INSERT INTO search (search, rowid, words) VALUES ('delete', ?1, ?2)",
                (n, words),
            )?;
        }
        self.index_words(n, after)?;
        // A text can be guessed from its vector. Any build must clear those that another has made.
        self.run("DELETE FROM vectors WHERE subject = ?1", [after.subject])?;
        self.note_unscrubbed()
    }

    /// Something was erased, which `scrub` must clear from the files.
    pub fn note_unscrubbed(&self) -> Result<()> {
        self.set_fact(UNSCRUBBED.0, UNSCRUBBED.1, UNSCRUBBED.2, Some(""))
    }

    /// After an erasure, rewrites the file and empties the WAL. False when a reader kept the WAL in use.
    /// It must run outside any transaction.
    pub fn scrub(&self) -> Result<bool> {
        if self
            .fact(UNSCRUBBED.0, UNSCRUBBED.1, UNSCRUBBED.2)?
            .is_none()
        {
            return Ok(true);
        }
        let rewrite = "INSERT INTO search (search) VALUES ('optimize'); VACUUM";
        self.metered("Rewriting the store", 1, || {
            Ok(self.conn.execute_batch(rewrite)?)
        })?;
        self.conn.busy_timeout(Duration::from_secs(5))?;
        let was_busy = self.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", []);
        self.conn.busy_timeout(BUSY_TIMEOUT)?;
        if was_busy? == Some(true) {
            return Ok(false);
        }
        self.set_fact(UNSCRUBBED.0, UNSCRUBBED.1, UNSCRUBBED.2, None)
            .map(|()| true)
    }

    /// The subject, event and part of each entry with this alias. It reads every entry.
    pub fn entries_with_alias(&self, alias: &str) -> Result<Vec<(Uuid, Uuid, i64)>> {
        let sql = "SELECT subject, event, part FROM entries WHERE +alias = ?1";
        self.all(sql, [alias], |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?))
        })
    }
}
