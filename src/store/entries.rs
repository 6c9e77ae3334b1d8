//! The entries written on tasks.

use anyhow::Result;
use rusqlite::{Row, params};
use uuid::Uuid;

use super::{Store, json};
use crate::model::entry::{Entry, Origin, StoredEntry};
use crate::model::event::Marked;
use crate::model::ids::{EntryId, TaskId};
use crate::model::moment::traits_of;
use crate::model::values::LogType;

/// A routine entry has no `text` of its own, but the `place` of the event that holds it.
macro_rules! text {
    () => {
        "iif(place IS NULL, text, ifnull((SELECT body ->> 'text' FROM events WHERE n = place), ''))"
    };
}

pub(super) const TEXT: &str = text!();
const COLUMNS: &str = concat!(
    "subject, lamport, event, part, kind, type, state, alias, session, at, resolution, detail, ",
    text!()
);

fn read(row: &Row) -> rusqlite::Result<Entry> {
    let word = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
    let origin = Origin {
        subject: row.get(0)?,
        lamport: row.get(1)?,
        event: row.get(2)?,
        part: row.get(3)?,
        session: row.get(8)?,
        at: row.get(9)?,
    };
    let stored = StoredEntry {
        type_word: row.get(5)?,
        state: word(6)?.into(),
        alias: row.get(7)?,
        details: json(row, 11)?,
        text: row.get(12)?,
    };
    let mut entry = stored.into_entry(&word(4)?.into(), origin);
    entry.resolution = row.get(10)?;
    Ok(entry)
}

impl Store {
    /// A subject's entries, oldest first, less those taken back.
    pub fn entries(&self, subject: impl Into<Uuid>) -> Result<Vec<Entry>> {
        let subject = subject.into();
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE subject = ?1 AND state != 'retracted' ORDER BY lamport, event, part"
        );
        self.all(&sql, [subject], read)
    }

    pub fn entry(&self, task: TaskId, event: EntryId, part: i64) -> Result<Option<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE subject = ?1 AND event = ?2 AND part = ?3"
        );
        self.one(&sql, (task, event, part), read)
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
        let rows = self.all(&sql, [limit as i64], |row| {
            Ok((read(row)?, row.get::<_, i64>(13)?))
        })?;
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
    pub fn kept_checkpoints(&self, task: TaskId) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries INDEXED BY checkpoints_kept
             WHERE subject = ?1 AND kind = 'checkpoint' AND state != 'dropped' AND +state != 'retracted'
             ORDER BY lamport"
        );
        self.all(&sql, [task], read)
    }

    /// The unfinished tasks that have such a checkpoint.
    pub fn unfinished_with_checkpoints(&self) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT subject FROM entries INDEXED BY checkpoints_kept
             WHERE kind = 'checkpoint' AND state != 'dropped' GROUP BY subject
             HAVING EXISTS (SELECT 1 FROM tasks t WHERE t.id = subject AND t.deleted != 1 AND t.status != 'closed')",
            [],
        )
    }

    /// A subject's standing decisions, its rulings and its dead ends.
    pub fn decisions_and_dead_ends(&self, subject: TaskId) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE subject = ?1
             AND ((+type IN ('decision', 'tried', 'excluded') AND +state = '')
                  OR (+type IN ('question', 'uncertain') AND +state = 'resolved' AND resolution != '')
                  OR (kind = 'step' AND +state = 'failed'))"
        );
        self.all(&sql, [subject], read)
    }

    /// A task's questions and doubts that have no answer, oldest first.
    pub fn open_questions(&self, subject: TaskId) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries WHERE subject = ?1 AND +type IN ('question', 'uncertain') AND +state = 'open'"
        );
        self.all(&sql, [subject], read)
    }

    /// Every entry of one type in the store, oldest first. It reads them all.
    pub fn entries_of_type(&self, category: LogType) -> Result<Vec<Entry>> {
        self.all(
            &format!(
                "SELECT {COLUMNS} FROM entries WHERE type = ?1 AND state != 'retracted' ORDER BY at"
            ),
            [category.as_str()],
            read,
        )
    }

    /// `place` is that of its event in the log.
    pub(super) fn insert_entry(&self, place: i64, entry: &Entry) -> Result<()> {
        let Entry {
            subject,
            lamport,
            event,
            part,
            session,
            at,
            alias,
            resolution,
            ..
        } = entry;
        let (text, place) = if entry.is_routine() {
            ("", Some(place))
        } else {
            (entry.text.as_str(), None)
        };
        let kind = entry.kind().to_string();
        let state = entry.state.as_str();
        let details = entry.stored_details();
        let detail = if details.is_empty() {
            String::new()
        } else {
            serde_json::to_string(details)?
        };
        self.run(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                subject,
                lamport,
                event,
                part,
                kind,
                entry.type_word(),
                state,
                alias,
                session,
                at,
                resolution,
                detail,
                text,
                place,
                traits_of(entry)
            ],
        )?;
        Ok(())
    }

    pub(super) fn mark_entry(&self, subject: Uuid, mark: &Marked) -> Result<()> {
        const THAT_ONE: &str = "subject = ?1 AND lamport = (SELECT lamport FROM events WHERE id = ?2) AND event = ?2 AND part = ?3";
        let sql = format!("SELECT {COLUMNS} FROM entries WHERE {THAT_ONE}");
        let Some(mut entry) = self.one(&sql, (subject, mark.entry, mark.part), read)? else {
            return Ok(());
        };
        entry.state = mark.state.clone();
        entry.resolution = mark.text.clone();
        self.run(
            &format!(
                "UPDATE entries SET state = ?4, resolution = ?5, traits = ?6 WHERE {THAT_ONE}"
            ),
            (
                subject,
                mark.entry,
                mark.part,
                mark.state.as_str(),
                &mark.text,
                traits_of(&entry),
            ),
        )?;
        Ok(())
    }

    pub(super) fn count_blockers(&self, subject: Uuid) -> Result<i64> {
        let sql = "SELECT count(*) FROM entries WHERE subject = ?1 AND type = 'blocker' AND +state = 'open'";
        Ok(self.value(sql, [subject])?.unwrap_or(0))
    }
}
