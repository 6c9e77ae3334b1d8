//! An index of what unfinished tasks need of a person.

use anyhow::Result;

use super::Store;
use super::remotes::Fact;
use crate::model::checkpoint::Lineage;
use crate::model::entry::Entry;
use crate::model::ids::{EntryId, TaskId};
use crate::model::story::Story;
use crate::model::values::words;

words!(
    /// The kinds of `needs`. Those of open entries are the entries' types.
    Need, "need", {
    Answer => "question",
    // An open blocker, or a task whose status is blocked and that has none.
    Unblocking => "blocker",
    Certainty => "uncertain",
    // Its code has several heads.
    OneHead => "heads",
});

/// Cycles of parents or of dependencies, as the word for the link and the tasks in order.
pub type Cycles = Vec<(String, Vec<TaskId>)>;

impl Store {
    pub fn count_needs(&self, need: Need) -> Result<usize> {
        let sql = "SELECT count(*) FROM needs WHERE kind = ?1";
        Ok(self.value::<i64>(sql, [need.as_str()])?.unwrap_or(0) as usize)
    }

    /// The newest first, each with its open entry if it has one.
    pub fn needs(&self, need: Need, limit: Option<usize>) -> Result<Vec<(TaskId, Option<Entry>)>> {
        let rows: Vec<(TaskId, EntryId, i64)> = self.all(
            "SELECT task, event, part FROM needs WHERE kind = ?1 ORDER BY at DESC LIMIT ?2",
            (need.as_str(), limit.map_or(-1, |limit| limit as i64)),
            |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
        )?;
        rows.into_iter()
            .map(|(task, event, part)| Ok((task, self.entry(task, event, part)?)))
            .collect()
    }

    pub(super) fn index_needs(&self, task: TaskId) -> Result<()> {
        self.index_open_entries(task)?;
        self.index_heads(task)
    }

    pub(super) fn index_open_entries(&self, task: TaskId) -> Result<()> {
        self.run(
            "DELETE FROM needs WHERE task = ?1 AND +kind != 'heads'",
            [task],
        )?;
        self.run(
            "INSERT INTO needs SELECT e.type, e.at, t.id, e.event, e.part
             FROM tasks t CROSS JOIN entries e ON e.subject = t.id
             WHERE t.id = ?1 AND t.deleted = 0 AND t.status != 'closed'
             AND +e.state = 'open' AND +e.type IN ('blocker', 'question', 'uncertain')
             UNION ALL SELECT 'blocker', 0, id, zeroblob(16), 0 FROM tasks
             WHERE id = ?1 AND deleted = 0 AND status = 'blocked' AND blockers = 0",
            [task],
        )
        .map(drop)
    }

    pub(super) fn index_heads(&self, task: TaskId) -> Result<()> {
        self.run(
            "DELETE FROM needs WHERE task = ?1 AND +kind = 'heads'",
            [task],
        )?;
        let sql = "SELECT count(*) FROM tasks t CROSS JOIN entries e INDEXED BY checkpoints_kept ON e.subject = t.id
                   WHERE t.id = ?1 AND t.deleted != 1 AND t.status != 'closed'
                   AND e.kind = 'checkpoint' AND e.state != 'dropped'";
        if self.value::<i64>(sql, [task])?.unwrap_or(0) < 2 {
            return Ok(());
        }
        let story = Story(self.entries(task)?);
        if let [newest, _, ..] = Lineage::of(&story).heads()[..] {
            self.run(
                "INSERT INTO needs VALUES ('heads', ?1, ?2, zeroblob(16), 0)",
                (newest.at, task),
            )?;
        }
        Ok(())
    }

    /// The cycles that the last walk over every link found. Some may have been broken since.
    pub fn last_cycles(&self) -> Result<Cycles> {
        let kept = self.fact("", Fact::Cycles, "")?;
        Ok(kept
            .map(|json| serde_json::from_str(&json))
            .transpose()?
            .unwrap_or_default())
    }

    pub fn note_cycles(&self, cycles: &Cycles) -> Result<()> {
        self.set_fact("", Fact::Cycles, "", Some(&serde_json::to_string(cycles)?))
    }
}
