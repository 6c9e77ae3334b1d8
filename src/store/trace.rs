//! `TD_TRACE_SQL`: a record of the statements that were run, for finding out why a command is slow.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};
use rusqlite::trace::{TraceEvent, TraceEventCodes};
use rusqlite::{Connection, StatementStatus};
use serde_json::json;

/// Appends a line of JSON for each statement that finishes. Bound values, and so users' text, are left out.
pub(super) fn attach(conn: &mut Connection) -> Result<()> {
    let Some(path) = std::env::var_os("TD_TRACE_SQL").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let opened = OpenOptions::new().append(true).create(true).open(&path);
    let mut file = opened
        .with_context(|| format!("cannot write {}, which TD_TRACE_SQL names", path.display()))?;
    let mut has_failed = false;
    let record = move |event: TraceEvent<'_>| {
        let TraceEvent::Profile(statement, _) = event else {
            return;
        };
        let line = json!({
            "sql": statement.sql(),
            "steps": statement.get_status(StatementStatus::VmStep),
            "scanned": statement.get_status(StatementStatus::FullscanStep),
        });
        if let Err(error) = file.write_all(format!("{line}\n").as_bytes())
            && !std::mem::replace(&mut has_failed, true)
        {
            let _ = writeln!(
                std::io::stderr(),
                "the trace in {} is incomplete: {error}",
                path.display()
            );
        }
    };
    Ok(conn.trace_v2(TraceEventCodes::SQLITE_TRACE_PROFILE, Some(record))?)
}
