//! The entries written on tasks.

use anyhow::Result;
use rusqlite::{Row, params};
use uuid::Uuid;

use super::{Store, json};
use crate::model::entry::{Body, Entry};
use crate::model::event::Marked;

const COLUMNS: &str =
    "subject, lamport, event, part, kind, type, state, alias, session, at, resolution, detail, text";

fn read(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        subject: row.get(0)?,
        lamport: row.get(1)?,
        event: row.get(2)?,
        part: row.get(3)?,
        kind: row.get(4)?,
        session: row.get(8)?,
        at: row.get(9)?,
        resolution: row.get(10)?,
        body: Body {
            category: row.get(5)?,
            state: row.get(6)?,
            alias: row.get(7)?,
            detail: json(row, 11)?,
            text: row.get(12)?,
        },
    })
}

impl Store {
    /// A subject's entries, oldest first, less those taken back.
    pub fn entries(&self, subject: Uuid) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE subject = ?1 AND state != 'retracted' ORDER BY lamport, event, part"
        );
        self.all(&sql, [subject], read)
    }

    /// The entries that can be resolved or superseded and whose alias begins so.
    pub fn entries_named(&self, beginning: &str) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE (state != '' OR type = 'decision') AND state != 'retracted'
             AND alias >= ?1 AND alias < ?1 || x'F5' LIMIT 6"
        );
        self.all(&sql, [beginning], read)
    }

    /// The open blockers, questions and doubts of unfinished tasks, in that order and oldest first,
    /// and how many there are.
    pub fn open_entries(&self, limit: usize) -> Result<(Vec<Entry>, usize)> {
        let sql = format!(
            "SELECT {COLUMNS}, count(*) OVER () FROM entries INDEXED BY entries_open
             WHERE state = 'open' AND type IN ('blocker', 'question', 'uncertain')
             AND EXISTS (SELECT 1 FROM tasks t WHERE t.id = subject AND t.deleted = 0 AND t.status != 'closed')
             ORDER BY type, at LIMIT ?1"
        );
        let rows = self.all(&sql, [limit as i64], |row| Ok((read(row)?, row.get::<_, i64>(13)?)))?;
        let total = rows.first().map_or(0, |(_, total)| *total as usize);
        Ok((rows.into_iter().map(|(entry, _)| entry).collect(), total))
    }

    /// The checkpoints whose alias begins so.
    pub fn checkpoints_named(&self, beginning: &str) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE kind = 'checkpoint' AND +state != 'retracted'
             AND alias >= ?1 AND alias < ?1 || x'F5'"
        );
        self.all(&sql, [beginning], read)
    }

    /// A task's checkpoints that have their content, oldest first.
    pub fn kept_checkpoints(&self, task: Uuid) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries INDEXED BY checkpoints_kept
             WHERE subject = ?1 AND kind = 'checkpoint' AND state != 'dropped' AND +state != 'retracted'
             ORDER BY lamport"
        );
        self.all(&sql, [task], read)
    }

    /// The unfinished tasks that have at least so many such checkpoints.
    pub fn unfinished_with_checkpoints(&self, least: i64) -> Result<Vec<Uuid>> {
        self.column(
            "SELECT subject FROM entries INDEXED BY checkpoints_kept
             WHERE kind = 'checkpoint' AND state != 'dropped' GROUP BY subject HAVING count(*) >= ?1
             AND EXISTS (SELECT 1 FROM tasks t WHERE t.id = subject AND t.deleted = 0 AND t.status != 'closed')",
            [least],
        )
    }

    /// A subject's standing decisions and its dead ends.
    pub fn lessons(&self, subject: Uuid) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE subject = ?1
             AND ((+type IN ('decision', 'tried', 'excluded') AND +state = '')
                  OR (kind = 'step' AND +state = 'failed'))"
        );
        self.all(&sql, [subject], read)
    }

    /// Every entry of one type in the store, oldest first. It reads them all.
    pub fn entries_of_type(&self, category: &str) -> Result<Vec<Entry>> {
        self.all(
            &format!("SELECT {COLUMNS} FROM entries WHERE type = ?1 AND state != 'retracted' ORDER BY at"),
            [category],
            read,
        )
    }

    pub(super) fn insert_entry(&self, entry: &Entry) -> Result<()> {
        let Entry { subject, lamport, event, part, kind, session, at, body, resolution } = entry;
        let Body { alias, category, text, state, detail } = body;
        let detail = if detail.is_empty() { String::new() } else { serde_json::to_string(detail)? };
        self.run(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                subject, lamport, event, part, kind, category, state, alias, session, at, resolution, detail,
                text
            ],
        )?;
        Ok(())
    }

    pub(super) fn mark_entry(&self, subject: Uuid, mark: &Marked) -> Result<()> {
        self.run(
            "UPDATE entries SET state = ?4, resolution = ?5
             WHERE subject = ?1 AND lamport = (SELECT lamport FROM events WHERE id = ?2) AND event = ?2 AND part = ?3",
            (subject, mark.entry, mark.part, &mark.state, &mark.text),
        )?;
        Ok(())
    }

    pub(super) fn count_blockers(&self, subject: Uuid) -> Result<i64> {
        let sql = "SELECT count(*) FROM entries WHERE subject = ?1 AND type = 'blocker' AND +state = 'open'";
        Ok(self.value(sql, [subject])?.unwrap_or(0))
    }
}
