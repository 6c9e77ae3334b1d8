//! Notes that only their session sees, and that end with it.

use anyhow::Result;

use crate::engine::{Reader, Writer, session};
use crate::model::session::Ephemeral;
use crate::model::task::Task;
use crate::model::values::{LogType, check_text};

pub fn add(w: &Writer, task: &Task, category: LogType, text: &str) -> Result<Ephemeral> {
    check_text("log text", text)?;
    let note = Ephemeral {
        at: w.now.time,
        category: category.to_string(),
        text: w.app.redactor()?.text(text).into(),
    };
    w.store
        .add_ephemeral(w.session()?, task.id, &note)
        .map(|()| note)
}

/// The caller's notes on a task.
pub fn own(r: &Reader, task: &Task) -> Result<Vec<Ephemeral>> {
    session::current(r)?.map_or(Ok(Vec::new()), |session| {
        r.store.ephemeral(session.id, task.id)
    })
}

/// Erases the notes of sessions that have ended or whose process is gone. Every write ends with this.
pub fn sweep(w: &Writer) -> Result<()> {
    for id in w.store.sessions_with_ephemeral()? {
        if w.store
            .record(id)?
            .map_or(Ok(true), |session| session::is_gone(w, &session))?
        {
            w.store.erase_ephemeral(id)?;
            w.app.note_erased();
        }
    }
    Ok(())
}
