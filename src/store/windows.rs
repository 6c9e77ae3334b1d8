//! What hooks have seen from outside any sandbox: each conversation's process, and the processes that have died.

use anyhow::Result;

use super::Store;
use crate::model::session::{Process, Window};
use crate::model::time::Time;

/// One that this td cannot read counts as none.
fn read_process(stored: Option<String>) -> Option<Process> {
    serde_json::from_str(&stored?).ok()
}

impl Store {
    pub fn window(&self, conversation: &str) -> Result<Option<Window>> {
        let sql = "SELECT caller, process, is_subagent FROM windows WHERE conversation = ?1";
        self.one(sql, [conversation], |row| {
            Ok(Window {
                conversation: conversation.into(),
                caller: row.get(0)?,
                process: read_process(row.get(1)?),
                is_subagent: row.get(2)?,
            })
        })
    }

    /// It becomes the latest of its process, whatever the clock says.
    pub fn put_window(&self, window: &Window, now: Time) -> Result<()> {
        let process = window.process.as_ref().map(serde_json::to_string);
        self.run(
            "REPLACE INTO windows VALUES (?1, ?2, ?3, ?4,
                max(?5, coalesce((SELECT max(at) + 1 FROM windows WHERE process = ?3), 0)))",
            (
                &window.conversation,
                &window.caller,
                process.transpose()?,
                window.is_subagent,
                now,
            ),
        )
        .map(drop)
    }

    pub fn forget_window(&self, conversation: &str) -> Result<()> {
        let sql = "DELETE FROM windows WHERE conversation = ?1";
        self.run(sql, [conversation]).map(drop)
    }

    pub fn forget_windows_before(&self, time: Time) -> Result<()> {
        self.run("DELETE FROM windows WHERE at < ?1", [time])
            .map(drop)
    }

    /// The process in which hooks last saw a caller, unless it is known to have left.
    pub fn process_of_window(&self, caller: &str) -> Result<Option<Process>> {
        let sql = "SELECT process FROM windows WHERE caller = ?1 AND process IS NOT NULL ORDER BY at DESC LIMIT 1";
        self.value(sql, [caller]).map(read_process)
    }

    /// The caller's key of the latest conversation in a process.
    pub fn latest_caller_in(&self, process: &Process) -> Result<Option<String>> {
        self.value(
            "SELECT caller FROM windows WHERE process = ?1 AND NOT is_subagent ORDER BY at DESC LIMIT 1",
            [serde_json::to_string(process)?],
        )
    }

    pub fn is_known_dead(&self, process: &Process) -> Result<bool> {
        let sql = "SELECT 1 FROM dead_processes WHERE process = ?1";
        let found: Option<i64> = self.value(sql, [serde_json::to_string(process)?])?;
        Ok(found.is_some())
    }

    /// It is remembered for as long as some session was last seen in it.
    pub fn note_dead(&self, process: &Process) -> Result<()> {
        let process = serde_json::to_string(process)?;
        self.run(
            "DELETE FROM dead_processes WHERE process NOT IN (SELECT process FROM callers WHERE process IS NOT NULL)",
            [],
        )?;
        self.run("REPLACE INTO dead_processes VALUES (?1)", [&process])?;
        let sql = "UPDATE windows SET process = NULL WHERE process = ?1";
        self.run(sql, [&process]).map(drop)
    }
}
