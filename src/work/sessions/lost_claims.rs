//! Telling a session which of its claims others have taken or ended.

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use crate::engine::{Reader, Writer, session};

/// Says which claims the caller has lost, and returns them.
pub fn announce(r: &Reader) -> Result<Vec<String>> {
    let Some(session) = session::current(r)? else { return Ok(Vec::new()) };
    let tell = |(task, loss): (&str, &Value)| {
        let name = |id: &str| Uuid::try_parse(id).map(|id| r.name(id)).unwrap_or_default();
        let (how, by) = (loss["how"].as_str().unwrap_or(""), loss["by"].as_str().unwrap_or(""));
        r.app.notice(format!("{} is no longer yours: it was {how} by {}", name(task), name(by)));
        task.to_owned()
    };
    Ok(session.items("lost").map(tell).collect())
}

/// Announces the lost claims, runs `write`, and forgets them if the caller wrote anything in it.
/// So the notice repeats through reads and syncs.
pub fn announce_around(w: &Writer, write: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    let lost = announce(w)?;
    if lost.is_empty() {
        return write();
    }
    // The write may replace the caller's session with its successor.
    let caller = session::own(w)?.id;
    write()?;
    if w.has_written_as_caller() {
        for task in &lost {
            w.set_item(caller, "lost", task, Value::Null)?;
        }
    }
    Ok(())
}
