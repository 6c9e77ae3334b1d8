//! SQLite's failures, as a cause and a next step.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::model::error::{Code, Refusal, refuse};

const DAMAGE_HINT: &str = "run `td doctor --recover` to save what is readable; do not delete the file";

/// Whether an explained error says that the store is damaged, rather than locked, read-only or newer.
pub fn is_damage(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.hint == DAMAGE_HINT)
}

pub(super) fn damaged(path: &Path, why: &str) -> anyhow::Error {
    refuse(Code::DatabaseError, format!("the store {} is damaged: {why}", path.display()), DAMAGE_HINT)
}

/// Words a failure of the store in `folder` for the user. Any other error is returned as it is.
pub fn explain(error: anyhow::Error, folder: &Path) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<rusqlite::Error>() else { return error };
    let path = folder.join(super::FILE_NAME);
    let failed = |what: &str, hint: String| {
        refuse(
            Code::DatabaseError,
            format!("the store {} {what} ({cause}); nothing was written", path.display()),
            hint,
        )
    };
    match cause.sqlite_error_code() {
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            failed("is read-only here", crate::repo::home::access_hint(folder))
        }
        Some(ErrorCode::DiskFull) => {
            failed("is on a full disk", "free some space and run the command again".into())
        }
        Some(ErrorCode::SystemIoFailure) => failed(
            "could not be read or written",
            "check the disk's free space and health, then try again".into(),
        ),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            failed("stayed locked", "wait for the process that is writing to it, then try again".into())
        }
        _ => damaged(&path, &cause.to_string()),
    }
}
