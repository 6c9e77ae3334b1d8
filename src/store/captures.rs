//! What was captured of agents' conversations, how far each has been followed, and what each has spent.

use anyhow::Result;
use rusqlite::Row;
use uuid::Uuid;

use super::Store;
use super::ephemeral::OVERWRITE;
use crate::model::capture::Capture;
use crate::model::event::{Body, Uncaptured};
use crate::model::followed::{Followed, Tokens};
use crate::model::ids::{SessionId, TaskId};
use crate::model::time::Time;

const COLUMNS: &str = "c.id, c.task, c.began_at, c.at, c.erasures, c.extract";

/// An extract that cannot be read counts as empty, since it must not keep anyone from the task.
fn read(row: &Row) -> rusqlite::Result<Capture> {
    Ok(Capture {
        id: row.get(0)?,
        task: row.get(1)?,
        began_at: row.get(2)?,
        at: row.get(3)?,
        erasures: row.get(4)?,
        extract: serde_json::from_str(&row.get::<_, String>(5)?).unwrap_or_default(),
    })
}

/// A conversation that hooks follow on this machine.
#[derive(Clone, PartialEq)]
pub struct Trail {
    pub conversation: String,
    /// The capture that it is adding to. That may have been deleted.
    pub capture: Uuid,
    pub at: Time,
    pub followed: Followed,
}

fn read_trail(row: &Row) -> rusqlite::Result<Trail> {
    Ok(Trail {
        conversation: row.get(0)?,
        capture: row.get(1)?,
        at: row.get(2)?,
        followed: serde_json::from_str(&row.get::<_, String>(3)?).unwrap_or_default(),
    })
}

/// What one session spent on one task.
pub struct Spent {
    pub task: TaskId,
    pub session: SessionId,
    pub tokens: Tokens,
}

impl Store {
    pub fn capture(&self, id: Uuid) -> Result<Option<Capture>> {
        self.one(
            &format!("SELECT {COLUMNS} FROM captures c WHERE id = ?1"),
            [id],
            read,
        )
    }

    /// In the order in which they began. With no task, those of the conversations that have none.
    pub fn captures(&self, task: Option<TaskId>) -> Result<Vec<Capture>> {
        self.all(
            &format!("SELECT {COLUMNS} FROM captures c WHERE task IS ?1 ORDER BY began_at"),
            [task],
            read,
        )
    }

    pub fn each_capture(&self, visit: impl FnMut(Capture) -> Result<()>) -> Result<()> {
        self.each(
            &format!("SELECT {COLUMNS} FROM captures c ORDER BY began_at"),
            [],
            read,
            visit,
        )
    }

    pub fn captures_of_unfinished(&self) -> Result<Vec<Capture>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM captures c CROSS JOIN tasks t ON t.id = c.task
             WHERE t.status != 'closed' AND t.deleted != 1"
        );
        self.all(&sql, [], read)
    }

    pub fn put_capture(&self, capture: &Capture) -> Result<()> {
        // Most conversations with no task are forgotten, and then no earlier form of the row may be left.
        if capture.task.is_none() {
            self.conn.execute_batch(OVERWRITE)?;
        }
        let Capture {
            id,
            task,
            began_at,
            at,
            erasures,
            extract,
        } = capture;
        let row = (
            id,
            task,
            began_at,
            at,
            erasures,
            extract.shown_title(),
            serde_json::to_string(extract)?,
        );
        self.run("REPLACE INTO captures VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            .map(drop)
    }

    /// Keeps one from another store, unless this one has a later form of it or a text was erased since.
    pub fn take_capture(&self, capture: &Capture) -> Result<bool> {
        let Some(task) = capture.task else {
            return Ok(false);
        };
        let is_later = self
            .capture(capture.id)?
            .is_none_or(|own| (own.erasures, own.at) < (capture.erasures, capture.at));
        let is_wanted = is_later && capture.erasures >= self.erasures_of(task)?;
        if is_wanted {
            self.put_capture(capture)?;
        }
        Ok(is_wanted)
    }

    pub fn erasures_of(&self, task: TaskId) -> Result<i64> {
        Ok(self
            .value(
                "SELECT count(*) FROM events WHERE subject = ?1 AND kind = ?2",
                (task, Uncaptured::KIND),
            )?
            .unwrap_or(0))
    }

    pub(super) fn forget_uncleaned_captures(&self, task: TaskId) -> Result<()> {
        self.seal_trails()?;
        if self.run(
            "DELETE FROM captures WHERE task = ?1 AND erasures < ?2",
            (task, self.erasures_of(task)?),
        )? > 0
        {
            self.note_unscrubbed()?;
        }
        Ok(())
    }

    pub fn forget_capture(&self, id: Uuid) -> Result<()> {
        self.conn.execute_batch(OVERWRITE)?;
        self.run("DELETE FROM captures WHERE id = ?1", [id])
            .map(drop)
    }

    pub fn forget_captures_of(&self, task: TaskId) -> Result<()> {
        self.conn.execute_batch(OVERWRITE)?;
        self.run("DELETE FROM captures WHERE task = ?1", [task])
            .map(drop)
    }

    pub fn trail(&self, conversation: &str) -> Result<Option<Trail>> {
        self.one(
            "SELECT * FROM followed WHERE conversation = ?1",
            [conversation],
            read_trail,
        )
    }

    pub fn trail_of(&self, capture: Uuid) -> Result<Option<Trail>> {
        self.one(
            "SELECT * FROM followed WHERE capture = ?1",
            [capture],
            read_trail,
        )
    }

    pub fn latest_trails(&self, most: i64) -> Result<Vec<Trail>> {
        self.all(
            "SELECT * FROM followed ORDER BY at DESC LIMIT ?1",
            [most],
            read_trail,
        )
    }

    pub fn put_trail(&self, trail: &Trail) -> Result<()> {
        let row = (
            &trail.conversation,
            trail.capture,
            trail.at,
            serde_json::to_string(&trail.followed)?,
        );
        self.run("REPLACE INTO followed VALUES (?, ?, ?, ?)", row)
            .map(drop)
    }

    /// Sets `Followed::is_sealed` of each.
    pub fn seal_trails(&self) -> Result<()> {
        self.run(
            "UPDATE followed SET memory = json_set(memory, '$.is_sealed', json('true'))",
            [],
        )
        .map(drop)
    }

    pub fn forget_trail(&self, conversation: &str) -> Result<()> {
        self.run(
            "DELETE FROM followed WHERE conversation = ?1",
            [conversation],
        )
        .map(drop)
    }

    pub fn forget_trails_before(&self, time: Time) -> Result<()> {
        self.run("DELETE FROM followed WHERE at < ?1", [time])
            .map(drop)
    }

    pub fn add_spent(&self, spent: &Spent, at: Time) -> Result<()> {
        const HOUR: i64 = 3_600_000_000_000;
        // A broken transcript can claim any number, and a sum of these must still fit.
        let stored = |count: u64| count.min(1 << 40) as i64;
        self.run(
            "INSERT INTO spent VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET input = input + ?4, output = output + ?5",
            (
                spent.task,
                spent.session,
                at.0 - at.0 % HOUR,
                stored(spent.tokens.input),
                stored(spent.tokens.output),
            ),
        )
        .map(drop)
    }

    /// In the hours that began at `since` or later.
    pub fn spent_since(&self, since: Time) -> Result<Vec<Spent>> {
        let sql = "SELECT task, session, sum(input), sum(output) FROM spent WHERE at >= ?1 GROUP BY task, session";
        self.all(sql, [since], |row| {
            let count = |column| row.get::<_, i64>(column).map(i64::unsigned_abs);
            Ok(Spent {
                task: row.get(0)?,
                session: row.get(1)?,
                tokens: Tokens {
                    input: count(2)?,
                    output: count(3)?,
                },
            })
        })
    }

    pub fn move_spent(&self, from: TaskId, to: TaskId) -> Result<()> {
        self.run("INSERT INTO spent SELECT ?2, session, at, input, output FROM spent WHERE task = ?1
             ON CONFLICT DO UPDATE SET input = input + excluded.input, output = output + excluded.output", (from, to))?;
        self.run("DELETE FROM spent WHERE task = ?1", [from])
            .map(drop)
    }
}
