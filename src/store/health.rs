//! Checking the store, and copying it.

use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::types::ValueRef;
use sha2::{Digest, Sha256};

use super::errors::damaged;
use super::refold::PROJECTIONS;
use super::{FILE_NAME, Store, cipher, ephemeral, events};
use crate::drafts::Drafts;
use crate::meter::Meter;
use crate::os;

impl Store {
    /// What is wrong with the file, its schema or its events. Worse damage is an error.
    pub fn faults(&self) -> Result<Vec<String>> {
        self.widen_cache()?;
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check(5)", [])?;
        faults.retain(|fault| fault != "ok");
        if !faults.is_empty() {
            return Ok(faults);
        }
        let names = |store: &Store| store.column::<String>("SELECT name FROM sqlite_schema", []);
        let present = names(self)?;
        let missing = names(&Store::empty()?)?
            .into_iter()
            .filter(|name| !present.contains(name));
        faults.extend(missing.map(|name| format!("{name} is missing from the schema")));
        if !faults.is_empty() {
            return Ok(faults);
        }
        if self.value::<i64>("SELECT count(*) FROM clock", [])? != Some(1) {
            faults.push("its clock is missing".into());
        }
        let unreadable = self.count_unreadable_events()?;
        if unreadable > 0 {
            faults.push(format!("{unreadable} of the events cannot be read"));
        }
        Ok(faults)
    }

    fn count_unreadable_events(&self) -> Result<u64> {
        let sql = format!("SELECT {} FROM events", events::COLUMNS);
        let mut unreadable = 0;
        let count = |is_unreadable| {
            unreadable += u64::from(is_unreadable);
            Ok(())
        };
        self.each(&sql, [], |row| Ok(events::read(row).is_err()), count)?;
        Ok(unreadable)
    }

    pub(super) fn first_fault(&self) -> Result<Option<String>> {
        let check = || self.value::<String>("PRAGMA quick_check(1)", []);
        let answer = self.metered("Checking the store", 2, check)?;
        Ok(answer.filter(|fault| fault != "ok"))
    }

    /// A quicker check than `faults`, so that damage is not copied over a good backup.
    pub fn require_sound_pages(&self, folder: &Path) -> Result<()> {
        let fault = self.first_fault()?;
        fault.map_or(Ok(()), |fault| {
            Err(damaged(&folder.join(FILE_NAME), &fault))
        })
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
            Ok(digest.finalize()[..16]
                .iter()
                .fold(0, |sum: u128, byte| sum << 8 | u128::from(*byte)))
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

    /// Writes a consistent copy, under the same key, to `path`, which appears whole or not at all.
    /// Call it within a snapshot, or with writers locked out, since a write would make the copy start again.
    pub fn copy_to(&self, path: &Path, replace: bool) -> Result<()> {
        let failed = || format!("cannot write {}", path.display());
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let drafts = Drafts::within(folder);
        let draft = drafts.private().with_context(failed)?;
        let page_bytes = self.page_bytes()?;
        let fill = || {
            let mut copy = rusqlite::Connection::open(&draft)?;
            if let Some(key) = &self.key {
                cipher::unlock(&copy, key)?;
            }
            copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL")?;
            let step = copy_pages(&Backup::new(&self.conn, &mut copy)?, page_bytes)?;
            ephemeral::erase_from(&copy)?;
            copy.close().map(|()| step).map_err(|(_, error)| error)
        };
        // As text, since a failure of the copy's disk must not be explained as one of the store.
        let step = fill().map_err(|error| anyhow::anyhow!("{}: {error}", failed()))?;
        anyhow::ensure!(
            matches!(step, StepResult::Done),
            "{}: the store stayed locked",
            failed()
        );
        let persisted = if replace {
            draft.persist(path)
        } else {
            draft.persist_noclobber(path)
        };
        persisted.with_context(failed)?;
        os::sync_folder(folder);
        Ok(())
    }
}

fn copy_pages(backup: &Backup, page_bytes: u64) -> rusqlite::Result<StepResult> {
    const PAGES_AT_ONCE: i32 = 256;
    let bytes = |pages: i32| u64::from(pages.unsigned_abs()) * page_bytes;
    let mut step = backup.step(PAGES_AT_ONCE)?;
    let meter = Meter::of_bytes("Copying the store", bytes(backup.progress().pagecount));
    while matches!(step, StepResult::More) {
        step = backup.step(PAGES_AT_ONCE)?;
        let progress = backup.progress();
        meter.reach(bytes(progress.pagecount - progress.remaining));
    }
    Ok(step)
}
