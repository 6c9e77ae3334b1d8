//! Copying the store to a file of the user's choosing.

use std::path::Path;

use anyhow::Result;

use super::{doctor, export};
use crate::engine::App;
use crate::model::error::{Reason, conflict, invalid, refuse};
use crate::store::beside;

/// Returns the number of events in the copy.
pub fn to_file(app: &App, file: &Path, force: bool) -> Result<i64> {
    doctor::require_store(app)?;
    let path = export::destination(app, file)?;
    let shown = file.display();
    if path.exists() && !path.is_file() {
        return Err(invalid(
            format!("{shown} is not a regular file"),
            "name a file, such as backup.db",
        ));
    }
    // SQLite would apply that log to the copy.
    if beside(&path, "-wal").exists() {
        let message =
            format!("{shown} has a write-ahead log beside it, so it may be a database in use");
        return Err(conflict(message, "name another file"));
    }
    if !force && path.symlink_metadata().is_ok() {
        return Err(refuse(
            Reason::AlreadyExists,
            format!("{shown} exists"),
            "name another file, or add --force to replace it",
        ));
    }
    app.read(|r| {
        r.store.require_sound_pages(&app.home.local)?;
        r.store.copy_to(&path, force)?;
        r.store.event_count()
    })
}
