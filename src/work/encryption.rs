//! Encrypting the store at rest, and undoing that.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{App, doctor};
use crate::model::error::invalid;
use crate::store::{self, Conversion, Converted, Keys, Store};

/// Also returns the file that holds the store's key, if one does.
pub fn convert(app: &App, conversion: Conversion) -> Result<(Converted, Option<PathBuf>)> {
    store::require_feature("this command needs SQLCipher")?;
    let keys = Keys::of_user()?;
    if conversion != Conversion::Decrypt
        && let Some(file) = keys.file("new").map(|file| resolved(&file))
        && [app.root(), &app.home.root, &app.home.local].iter().any(|top| file.starts_with(resolved(top)))
    {
        let message = format!("the key would be kept inside the project, in {}", file.display());
        return Err(invalid(message, "name a file outside it with TD_KEY_FILE"));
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
    let file = converted.key_id.as_deref().and_then(|id| keys.file(id));
    Ok((converted, file))
}

/// With links followed, as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    let real = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.into())
}
