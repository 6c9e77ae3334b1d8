//! Telling a session which of its claims others have taken or ended.

use anyhow::Result;

use crate::engine::{Reader, Writer, session};
use crate::model::ids::TaskId;
use crate::model::session::Session;

/// Says which claims the caller has lost, and returns them.
pub fn announce(r: &Reader) -> Result<Vec<TaskId>> {
    let Some(session) = session::current(r)? else {
        return Ok(Vec::new());
    };
    let mut lost = Vec::new();
    for (task, loss) in session.items(Session::LOST) {
        r.app.notice(format!(
            "{} is no longer yours: it was {} by {}",
            r.name(task),
            loss.how,
            r.name(loss.by)
        ));
        lost.push(task);
    }
    Ok(lost)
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
            w.remove_item(caller, Session::LOST, *task)?;
        }
    }
    Ok(())
}
