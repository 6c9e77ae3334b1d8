//! Changes, the worktrees that they belong to, and what was rendered for them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Store, json};
use crate::model::event::Body;
use crate::model::ids::TaskId;
use crate::model::rendered::{self, Rendered};
use crate::model::task::Task;
use crate::model::values::LogType;

/// What one worktree remembers of a change's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FolderMemory {
    /// The last event to have arrived when `files` were rendered.
    pub seen: i64,
    /// A digest of what else they depended on; absent when a file had to be left alone.
    pub stamp: Option<u64>,
    pub files: BTreeMap<String, u64>,
    /// Files that td removed and that may still be in the last commit.
    pub removed: Vec<String>,
    /// Digests of files that were seen edited by hand, which committing does not make ours.
    pub edited: Vec<u64>,
    /// By file. One that is absent may hold any rendering.
    pub last: BTreeMap<String, LastText>,
}

/// What td last wrote to a file, or imported from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastText {
    /// The digest of the whole.
    pub file: u64,
    /// HEAD at the time.
    pub commit: String,
    pub branch: String,
}

/// A worktree, a change, and a path in its folder.
type FileKey<'a> = (&'a str, TaskId, &'a str);

impl Store {
    pub fn has_changes(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM tasks INDEXED BY tasks_change
             WHERE change IS NOT NULL AND deleted = 0 LIMIT 1";
        Ok(self.value::<i64>(sql, [])?.is_some())
    }

    pub fn change_names(&self) -> Result<Vec<String>> {
        self.column(
            "SELECT DISTINCT change FROM tasks INDEXED BY tasks_change
             WHERE change IS NOT NULL AND deleted = 0",
            [],
        )
    }

    /// Oldest first. A name is used again after archiving, or by two clones at once.
    pub fn changes_named(&self, name: &str) -> Result<Vec<Task>> {
        self.tasks(self.column(
            "SELECT id FROM tasks WHERE change = ?1 AND +deleted = 0 ORDER BY +created_at, id",
            [name],
        )?)
    }

    /// Oldest first.
    pub fn capabilities(&self, change: TaskId) -> Result<Vec<Task>> {
        self.tasks(self.column(
            "SELECT id FROM tasks WHERE parent = ?1 AND +type = 'feature' AND +deleted = 0 AND +change IS NULL
             ORDER BY +created_at, id",
            [change],
        )?)
    }

    pub fn has_requirements(&self, capability: TaskId) -> Result<bool> {
        let sql =
            "SELECT 1 FROM tasks WHERE parent = ?1 AND +deleted = 0 AND +change IS NULL LIMIT 1";
        Ok(self.value::<i64>(sql, [capability])?.is_some())
    }

    /// A task's parent, and whether the task is a change.
    pub fn step_up(&self, task: TaskId) -> Result<Option<(Option<TaskId>, bool)>> {
        self.one(
            "SELECT parent, change IS NOT NULL FROM tasks WHERE id = ?1",
            [task],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    /// Every digest that any replica recorded for a change.
    pub fn rendered_digests(&self, change: TaskId) -> Result<Vec<u64>> {
        let sql = "SELECT body FROM events WHERE subject = ?1 AND kind = ?2";
        let bodies: Vec<String> = self.column(sql, (rendered::subject(change), Rendered::KIND))?;
        let readable = bodies
            .iter()
            .filter_map(|body| serde_json::from_str::<Rendered>(body).ok());
        Ok(readable.flat_map(|body| body.digests()).collect())
    }

    pub fn was_rendered(&self, change: TaskId) -> Result<bool> {
        Ok(self
            .value::<i64>(
                "SELECT 1 FROM events WHERE subject = ?1 LIMIT 1",
                [rendered::subject(change)],
            )?
            .is_some())
    }

    pub fn last_arrival(&self) -> Result<i64> {
        Ok(self.value("SELECT max(n) FROM events", [])?.unwrap_or(0))
    }

    /// The subjects of the events after `seen` that may show in a document. `None` when any document may
    /// have changed: a task left its tree, another replica's events came, or there are too many to follow.
    pub fn written_since(&self, seen: i64) -> Result<Option<Vec<TaskId>>> {
        const MOST: i64 = 200;
        if !(0..=MOST).contains(&(self.last_arrival()? - seen)) {
            return Ok(None);
        }
        let subjects: Vec<Option<TaskId>> = self.column(
            "SELECT DISTINCT CASE
                WHEN replica != (SELECT replica FROM clock) THEN NULL
                WHEN kind = 'set' AND body ->> 'field' IN (?2, ?3) THEN NULL
                WHEN kind IN ('created', 'set', 'appended', 'log', 'handoff', 'marked', 'coded') THEN subject
             END FROM events
             WHERE n > ?1 AND kind NOT IN ('rendered', 'comment', 'review', 'truncated', 'compacted')
               AND NOT (kind = 'log' AND body ->> 'type' IS NOT ?4)",
            (seen, Task::PARENT.name(), Task::CHANGE.name(), LogType::Decision.as_str()),
        )?;
        Ok(subjects.into_iter().collect())
    }

    pub fn note_change_written(&self, worktree: &str, change: TaskId, branch: &str) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO change_branches VALUES (?1, ?2, ?3)",
            (worktree, change, branch),
        )
        .map(drop)
    }

    pub fn forget_change_written(&self, worktree: &str, change: TaskId) -> Result<bool> {
        Ok(self.run(
            "DELETE FROM change_branches WHERE worktree = ?1 AND change = ?2",
            (worktree, change),
        )? > 0)
    }

    /// Each change that was written to from a worktree, its name, and whether that was ever on `branch`.
    pub fn changes_written(
        &self,
        worktree: &str,
        branch: &str,
    ) -> Result<Vec<(TaskId, String, bool)>> {
        self.all(
            "SELECT b.change, t.change, max(b.branch = ?2) FROM change_branches b CROSS JOIN tasks t ON t.id = b.change
             WHERE b.worktree = ?1 AND t.change IS NOT NULL AND t.deleted = 0 GROUP BY b.change",
            (worktree, branch),
            |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
        )
    }

    pub fn folder_memory(&self, worktree: &str, change: TaskId) -> Result<Option<FolderMemory>> {
        let sql = "SELECT memory FROM change_folders WHERE worktree = ?1 AND change = ?2";
        self.one(sql, (worktree, change), |row| json(row, 0))
    }

    /// The digests of a file's lines and parts, if they were kept for the text whose whole has the digest `file`.
    pub fn text_digests(
        &self,
        (worktree, change, path): FileKey,
        file: u64,
    ) -> Result<Option<Vec<u64>>> {
        let sql = "SELECT digests FROM change_texts WHERE (worktree, change, path) = (?1, ?2, ?3) AND file = ?4";
        let bytes: Option<Vec<u8>> =
            self.value(sql, (worktree, change, path, file.to_be_bytes()))?;
        Ok(bytes.map(|bytes| {
            bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u64::from_be_bytes)
                .collect()
        }))
    }

    pub fn keep_text_digests(
        &self,
        (worktree, change, path): FileKey,
        file: u64,
        digests: &[u64],
    ) -> Result<()> {
        let bytes: Vec<u8> = digests
            .iter()
            .flat_map(|digest| digest.to_be_bytes())
            .collect();
        let row = (worktree, change, path, file.to_be_bytes(), bytes);
        self.run("REPLACE INTO change_texts VALUES (?1, ?2, ?3, ?4, ?5)", row)
            .map(drop)
    }

    /// For when td itself has put older files into a worktree.
    pub fn forget_last_texts(&self, worktree: &str) -> Result<()> {
        let sql =
            "UPDATE change_folders SET memory = json_remove(memory, '$.last') WHERE worktree = ?1";
        self.run(sql, [worktree]).map(drop)
    }

    pub fn remember_folder(
        &self,
        worktree: &str,
        change: TaskId,
        memory: &FolderMemory,
    ) -> Result<()> {
        self.run(
            "REPLACE INTO change_folders VALUES (?1, ?2, ?3)",
            (worktree, change, serde_json::to_string(memory)?),
        )
        .map(drop)
    }
}
