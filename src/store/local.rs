//! Facts about this machine: which session each caller is in, and what each worktree worked on.

use anyhow::Result;

use super::Store;
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Process;
use crate::model::time::Time;

/// The task `t` is open, and no command has moved it since its last handoff.
const LEFT_OPEN: &str = "t.status = 'open' AND 'handoff' = (
    SELECT kind FROM entries WHERE subject = t.id AND state != 'retracted'
    AND (kind = 'handoff' OR nullif(detail, '') ->> 'transition' IS NOT NULL) ORDER BY lamport DESC LIMIT 1)";

impl Store {
    pub fn session_of_caller(&self, key: &str) -> Result<Option<SessionId>> {
        self.value("SELECT session FROM callers WHERE key = ?1", [key])
    }

    pub fn bind_caller(
        &self,
        key: &str,
        session: SessionId,
        process: Option<&Process>,
    ) -> Result<()> {
        let process = process.map(serde_json::to_string).transpose()?;
        self.run(
            "REPLACE INTO callers VALUES (?1, ?2, ?3)",
            (key, session, process),
        )?;
        Ok(())
    }

    /// The process that a session last wrote from, if that was on this machine.
    pub fn process_of(&self, session: SessionId) -> Result<Option<Process>> {
        let process: Option<String> =
            self.value("SELECT process FROM callers WHERE session = ?1", [session])?;
        Ok(process.and_then(|process| serde_json::from_str(&process).ok()))
    }

    /// The keys of the callers that last wrote from a process, the latest to write first.
    pub fn callers_in(&self, process: &Process) -> Result<Vec<String>> {
        self.column(
            "SELECT key FROM callers c WHERE process = ?1
             ORDER BY (SELECT max(lamport) FROM events WHERE session = c.session) DESC",
            [serde_json::to_string(process)?],
        )
    }

    pub fn note_worked(&self, task: TaskId, worktree: &str, at: Time) -> Result<()> {
        self.run(
            "REPLACE INTO worked VALUES (?1, ?2, ?3)",
            (task, worktree, at),
        )?;
        Ok(())
    }

    pub(super) fn forget_worked(&self, task: TaskId) -> Result<()> {
        self.run("DELETE FROM worked WHERE task = ?1", [task])?;
        Ok(())
    }

    /// The tasks that were begun in a worktree and are in progress, blocked or left open, newest first.
    pub fn worked_in(&self, worktree: &str) -> Result<Vec<TaskId>> {
        let sql = format!(
            "SELECT w.task FROM worked w CROSS JOIN tasks t ON t.id = w.task
             WHERE w.worktree = ?1 AND t.deleted != 1 AND (t.status IN ('in_progress', 'blocked') OR {LEFT_OPEN})
             ORDER BY w.at DESC"
        );
        self.column(&sql, [worktree])
    }

    /// The tasks that were handed off without being started.
    pub fn left_open(&self) -> Result<Vec<TaskId>> {
        self.column(
            &format!("SELECT t.id FROM tasks t WHERE NOT t.deleted AND {LEFT_OPEN}"),
            [],
        )
    }
}
