//! Encrypting the store at rest, and undoing that.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::doctor;
use crate::engine::App;
use crate::model::error::invalid;
use crate::store::{self, Conversion, Converted, Keys, Store};

/// Also returns the file that holds the store's key, if one does.
pub fn convert(app: &App, conversion: Conversion) -> Result<(Converted, Option<PathBuf>)> {
    store::require_feature("this command needs SQLCipher")?;
    let keys = Keys::of_user()?;
    if let Some(file) = keys.file("new").filter(|_| conversion != Conversion::Decrypt) {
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
        crate::engine::failures::clear(app)?;
    }
    let file = converted.key_id.as_deref().and_then(|id| keys.file(id));
    Ok((converted, file))
}

/// Refuses a key's file that could be committed, or copied with the project. `variable` names another.
pub fn check_outside(app: &App, file: &Path, variable: &str) -> Result<()> {
    let file = resolved(&std::path::absolute(file)?);
    let tops = [app.root(), &app.home.root, &app.home.local].map(resolved);
    // Outside git, a command in the home folder is in no project, and a home kept in git has no outside.
    let is_home = |top: &PathBuf| std::env::home_dir().is_some_and(|home| resolved(&home).starts_with(top));
    if tops.iter().any(|top| file.starts_with(top) && !is_home(top)) {
        let message = format!("the key would be kept inside the project, in {}", file.display());
        return Err(invalid(message, format!("name a file outside it with {variable}")));
    }
    Ok(())
}

/// With links followed, as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    let real = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.into())
}
