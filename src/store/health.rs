//! Checking the store, and copying it.

use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::types::ValueRef;
use sha2::{Digest, Sha256};

use super::Store;
use super::project::PROJECTIONS;

impl Store {
    /// What SQLite finds wrong with the file.
    pub fn faults(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check(5)", [])?;
        faults.retain(|fault| fault != "ok");
        Ok(faults)
    }

    /// A digest of each projection that does not depend on the order of its rows.
    pub fn projection_digests(&self) -> Result<Vec<(&'static str, u128)>> {
        let digest_row = |row: &rusqlite::Row| {
            let mut digest = Sha256::new();
            for column in 0..row.as_ref().column_count() {
                match row.get_ref(column)? {
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => digest.update(bytes),
                    ValueRef::Integer(number) => digest.update(number.to_be_bytes()),
                    ValueRef::Real(_) | ValueRef::Null => {}
                }
                digest.update([0xFF]);
            }
            Ok(digest.finalize()[..16].iter().fold(0, |sum: u128, byte| sum << 8 | u128::from(*byte)))
        };
        let digest_table = |table: &&'static str| {
            let mut sum = 0u128;
            self.each(&format!("SELECT * FROM {table}"), [], digest_row, |row| {
                sum = sum.wrapping_add(row);
                Ok(())
            })?;
            Ok((*table, sum))
        };
        PROJECTIONS.iter().map(digest_table).collect()
    }

    /// Writes a consistent copy to `path`, which appears whole or not at all.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let failed = || format!("cannot write {}", path.display());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix("copy-")
            .tempfile_in(folder)
            .with_context(failed)?
            .into_temp_path();
        let mut copy = rusqlite::Connection::open(&draft)?;
        // One step reads one snapshot, so writers neither wait for the copy nor restart it.
        let step = Backup::new(&self.conn, &mut copy)?.step(-1)?;
        anyhow::ensure!(matches!(step, StepResult::Done), "{}: the store stayed locked", failed());
        copy.close().map_err(|(_, error)| error)?;
        draft.persist(path).with_context(failed)?;
        crate::os::sync_folder(folder);
        Ok(())
    }
}
