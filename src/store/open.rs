//! Opening and creating the store's file.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags, ffi};
use uuid::Uuid;

use super::errors::damaged;
use super::file::MainFile;
use super::keys::{self, Key};
use super::{Store, cipher, filter, trace};
use crate::drafts::Drafts;
use crate::os;

pub const FILE_NAME: &str = "td.db";
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

/// Whether `folder` holds a store. The remains of one are an error, so that none is made over them.
pub fn exists(folder: &Path) -> Result<bool> {
    let path = folder.join(FILE_NAME);
    let found = |path: &Path| {
        path.try_exists()
            .with_context(|| format!("cannot look at {}", path.display()))
    };
    if found(&path)? {
        return Ok(true);
    }
    let has_log =
        fs::metadata(folder.join(format!("{FILE_NAME}-wal"))).is_ok_and(|log| log.len() > 0);
    // Looked at again, since another process may have made both files in between.
    if has_log && !found(&path)? {
        return Err(damaged(
            &path,
            "its write-ahead log is there, but the file is not",
        ));
    }
    Ok(has_log)
}

impl Store {
    /// Opens the store in `folder`, and migrates it if it is older than this program.
    pub fn open(folder: &Path) -> Result<Store> {
        let path = folder.join(FILE_NAME);
        // SQLite would take an empty file for a new database, and delete the log beside it.
        if fs::metadata(&path).is_ok_and(|file| file.len() == 0) {
            return Err(damaged(&path, "the file is empty"));
        }
        let store = Store::connect(&path)?;
        store.keep_log_files();
        store
            .conn
            .execute_batch("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 0")?;
        store.upgrade(&path)?;
        Ok(store)
    }

    /// A store with nothing in it, for reading where none has been made yet.
    pub fn empty() -> Result<Store> {
        let store = Store::over(Connection::open_in_memory()?)?;
        store.initialise(Uuid::nil())?;
        Ok(store)
    }

    /// Makes the store in `folder` with `first` as its first write, so that it appears whole or not at all.
    /// Returns `None`, having changed nothing, when another process made one first.
    pub fn create<T>(
        folder: &Path,
        replica: Uuid,
        first: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<Option<T>> {
        let (_drafts, draft) = draft_in(folder)
            .with_context(|| format!("cannot create a store in {}", folder.display()))?;
        let store = Store::drafted(&draft, replica, None)?;
        let value = first(&store)?;
        store.seal(&draft)?;
        match draft.persist_noclobber(folder.join(FILE_NAME)) {
            Ok(()) => {}
            Err(lost) if lost.error.kind() == std::io::ErrorKind::AlreadyExists => return Ok(None),
            Err(failed) => return Err(failed.error.into()),
        }
        for folder in folder.ancestors().take(3) {
            os::sync_folder(folder);
        }
        // Leaves the log files that a reader without write access needs. The write stands even if this fails.
        let _ = Store::open(folder);
        Ok(Some(value))
    }

    /// A new store in an empty file. Nobody sees it until it is complete, so it needs no journal on disk.
    pub(super) fn drafted(draft: &Path, replica: Uuid, key: Option<Key>) -> Result<Store> {
        let store = Store::connect(draft)?.keyed(key)?;
        store
            .conn
            .execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")?;
        store.initialise(replica)?;
        Ok(store)
    }

    /// Closes a drafted store and puts it on disk, ready to be renamed.
    pub(super) fn seal(self, draft: &Path) -> Result<()> {
        self.conn.execute_batch("PRAGMA journal_mode = WAL")?;
        self.conn.close().map_err(|(_, error)| error)?;
        Ok(fs::OpenOptions::new().write(true).open(draft)?.sync_all()?)
    }

    /// Call once, before any connection. Counting memory takes a lock on each of SQLite's allocations.
    pub fn prepare_library() {
        // SAFETY: this option takes one int, and nothing has used the library yet.
        unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
    }

    /// Opens the file again if it was replaced while this waited for its shared lock. Replacing it takes the
    /// exclusive lock, so after that it stays in place.
    pub(super) fn connect(path: &Path) -> Result<Store> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        loop {
            let conn = Connection::open_with_flags(path, flags)?;
            let file = MainFile::of(&conn)?;
            file.share(BUSY_TIMEOUT)?;
            if !file.has_moved() {
                let key = keys::for_file(&file.header(), path)?;
                return Store::over(conn)?.keyed(key);
            }
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.key.is_some()
    }

    fn keyed(self, key: Option<Key>) -> Result<Store> {
        if let Some(key) = &key {
            cipher::unlock(&self.conn, key)?;
        }
        Ok(Store { key, ..self })
    }

    pub(super) fn over(mut conn: Connection) -> Result<Store> {
        trace::attach(&mut conn)?;
        conn.busy_timeout(BUSY_TIMEOUT)?;
        conn.set_prepared_statement_cache_capacity(64);
        // Otherwise SQLite plans a cached statement again each time that a value is bound to it.
        conn.set_db_config(
            rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
            true,
        )?;
        filter::add_functions(&conn)?;
        Ok(Store { conn, key: None })
    }

    /// As `exclusive`, but fails at once if another process is writing.
    pub fn exclusive_if_free<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.conn.busy_timeout(Duration::ZERO)?;
        let result = self.exclusive(write);
        self.conn.busy_timeout(BUSY_TIMEOUT)?;
        result
    }

    /// Keeps the `-wal` and `-shm` files on close. Without them a read-only store cannot be read.
    fn keep_log_files(&self) {
        let mut keep: std::ffi::c_int = 1;
        // SAFETY: the handle is open, and this opcode takes a pointer to one int, used during the call.
        unsafe {
            let keep = (&raw mut keep).cast();
            ffi::sqlite3_file_control(
                self.conn.handle(),
                c"main".as_ptr(),
                ffi::SQLITE_FCNTL_PERSIST_WAL,
                keep,
            );
        }
    }
}

/// An empty file that only its owner can read, removed when dropped.
fn draft_in(folder: &Path) -> std::io::Result<(Drafts, tempfile::TempPath)> {
    let attempt = || {
        os::create_private_folder(folder)?;
        let drafts = Drafts::within(folder);
        drafts.private().map(|draft| (drafts, draft))
    };
    // A process whose first write failed removes the empty folder, perhaps between these two steps.
    attempt().or_else(|_| attempt())
}
