//! SQLite's failures, as a cause and a next step.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::model::error::{Code, refuse};

pub(super) fn damaged(path: &Path, why: &str) -> anyhow::Error {
    refuse(
        Code::DatabaseError,
        format!("the store {} is damaged: {why}", path.display()),
        "run `td doctor`; do not delete the file",
    )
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
