//! Writing a log entry or a comment on a task.

use anyhow::Result;

use crate::engine::Writer;
use crate::model::entry::{Body, Entry};
use crate::model::event::kind;
use crate::model::task::Task;
use crate::model::values::{LogType, check_text};

pub fn log(w: &Writer, task: &Task, body: Body) -> Result<Entry> {
    check_text("log text", &body.text)?;
    w.enter(task.id, kind::LOG, body)
}

pub fn comment(w: &Writer, task: &Task, text: &str) -> Result<Entry> {
    check_text("comment", text)?;
    w.enter(task.id, kind::COMMENT, Body { text: text.into(), ..Body::default() })
}

/// Puts on record that a rule was set aside.
pub fn exception(w: &Writer, task: &Task, text: &str) -> Result<()> {
    log(w, task, Body::log(LogType::Security, text)).map(drop)
}

/// Says that a command had nothing to change, and still keeps the reason that came with it.
pub fn no_change(w: &Writer, task: &Task, why: &str, reason: Option<&str>) -> Result<()> {
    let kept = if reason.is_some() { "; the reason was logged" } else { "" };
    w.app.notice(format!("{} {why}{kept}", task.name));
    reason.map_or(Ok(()), |reason| log(w, task, Body::log(LogType::Progress, reason)).map(drop))
}
