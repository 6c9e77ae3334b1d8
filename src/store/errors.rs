//! SQLite's failures, as a cause and a next step.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::model::error::{Reason, refuse};
use crate::repo::home::access_hint;

pub(super) fn damaged(path: &Path, why: &str) -> anyhow::Error {
    refuse(
        Reason::StoreDamaged,
        format!("the store {} is damaged: {why}", path.display()),
        "run `td doctor --recover` to save what is readable; do not delete the file",
    )
}

/// Words a failure of the store in `folder` for the user. Any other error is returned as it is.
pub fn explain(error: anyhow::Error, folder: &Path) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<rusqlite::Error>() else {
        return error;
    };
    let path = folder.join(super::FILE_NAME);
    let failed = |reason, what: &str, hint: &str| {
        refuse(
            reason,
            format!(
                "the store {} {what} ({cause}); nothing was written",
                path.display()
            ),
            hint,
        )
    };
    match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            damaged(&path, &cause.to_string())
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => failed(
            Reason::StoreReadOnly,
            "is read-only here",
            &access_hint(folder),
        ),
        Some(ErrorCode::DiskFull) => failed(
            Reason::DiskFull,
            "is on a full disk",
            "free some space and run the command again",
        ),
        Some(ErrorCode::SystemIoFailure) => failed(
            Reason::StoreFailed,
            "could not be read or written",
            "check the disk's free space and health, then try again",
        ),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => failed(
            Reason::StoreLocked,
            "stayed locked",
            "wait for the process that is writing to it, then try again",
        ),
        _ => failed(
            Reason::StoreFailed,
            "refused a statement",
            "run `td doctor`; if it finds nothing, this is a fault in td",
        ),
    }
}
