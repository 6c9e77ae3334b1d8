//! Writing a log entry or a comment on a task.

use anyhow::Result;

use crate::engine::Writer;
use crate::model::entry::{Entry, EntryBody, Log};
use crate::model::task::Task;
use crate::model::values::{LogType, check_text};

pub fn log(w: &Writer, task: &Task, text: &str, log: Log) -> Result<Entry> {
    check_text("log text", text)?;
    w.enter(task.id, text, EntryBody::Log(log))
}

pub fn comment(w: &Writer, task: &Task, text: &str) -> Result<Entry> {
    check_text("comment", text)?;
    w.enter(task.id, text, EntryBody::Comment)
}

/// Puts on record that a rule was set aside.
pub fn exception(w: &Writer, task: &Task, text: &str) -> Result<()> {
    log(w, task, text, Log::of(LogType::Security)).map(drop)
}

/// Says that a command had nothing to change, and still keeps the reason that came with it.
pub fn no_change(w: &Writer, task: &Task, why: &str, reason: Option<&str>) -> Result<()> {
    let kept = if reason.is_some() {
        "; the reason was logged"
    } else {
        ""
    };
    w.app.notice(format!("{} {why}{kept}", task.name));
    if let Some(reason) = reason {
        log(w, task, reason, Log::of(LogType::Progress))?;
    }
    Ok(())
}
