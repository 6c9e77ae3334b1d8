//! Encrypting the store at rest, and undoing that.

use std::path::PathBuf;

use anyhow::Result;

use super::doctor;
use crate::engine::key_files::check_outside;
use crate::engine::{App, failures};
use crate::store::{self, Conversion, Converted, Keys, Store};

/// Also returns the file that holds the store's key, if one does.
pub fn convert(app: &App, conversion: Conversion) -> Result<(Converted, Option<PathBuf>)> {
    store::require_feature("this command needs SQLCipher")?;
    let keys = Keys::of_user()?;
    if conversion != Conversion::Decrypt
        && let Some(file) = keys.file("new")
    {
        check_outside(app, &file, "TD_KEY_FILE")?;
    }
    let run = || {
        if !store::exists(&app.home.local)? {
            doctor::require_store(app)?;
        }
        // Migrates an older store, and refuses a newer one.
        drop(Store::open(&app.home.local)?);
        Store::convert(&app.home.local, conversion, &keys)
    };
    let converted = run().map_err(|error| app.explain(error))?;
    if conversion != Conversion::Decrypt {
        failures::clear(app)?;
    }
    let file = converted.key_id.as_deref().and_then(|id| keys.file(id));
    Ok((converted, file))
}
