//! Exporting to a file, which appears whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::App;
use crate::model::error::invalid;

/// Lets `write` fill `path`. A file that was there is replaced only when the new one is complete.
pub fn to_file<T>(app: &App, path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let failed = || format!("cannot write {}", path.display());
    let path = app.cwd.join(path);
    let path = path.canonicalize().unwrap_or(path);
    if app.home.local.canonicalize().is_ok_and(|local| path.parent() == Some(&local))
        && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(crate::store::FILE_NAME))
    {
        return Err(invalid(format!("{} is part of the store", path.display()), "export to another file"));
    }
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        let value = write(&mut out)?;
        out.flush().with_context(failed).map(|()| value)
    };
    // A device or a pipe cannot be replaced.
    if path.exists() && !path.is_file() {
        return fill(&File::options().write(true).open(&path).with_context(failed)?);
    }
    // The error would name the draft, which means nothing to the user.
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&app.cwd));
    let draft = draft.map_err(|error| std::io::Error::from(error.kind())).with_context(failed)?;
    let value = fill(draft.as_file())?;
    draft.as_file().sync_all().with_context(failed)?;
    draft.persist(&path).with_context(failed)?;
    Ok(value)
}
