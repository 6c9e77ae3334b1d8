//! Locking and reading a database through SQLite's own handle, since closing any other would drop its locks.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ffi};

use super::keys::Header;

pub(super) struct MainFile<'a> {
    conn: &'a Connection,
    file: *mut ffi::sqlite3_file,
    methods: &'a ffi::sqlite3_io_methods,
}

impl<'a> MainFile<'a> {
    pub fn of(conn: &'a Connection) -> rusqlite::Result<Self> {
        let mut file: *mut ffi::sqlite3_file = std::ptr::null_mut();
        // SAFETY: this opcode writes one pointer, to a file that lives as long as the connection.
        let methods = unsafe {
            let opcode = ffi::SQLITE_FCNTL_FILE_POINTER;
            ffi::sqlite3_file_control(
                conn.handle(),
                c"main".as_ptr(),
                opcode,
                (&raw mut file).cast(),
            );
            file.as_ref().and_then(|file| file.pMethods.as_ref())
        };
        Ok(MainFile {
            conn,
            file,
            methods: methods.ok_or_else(|| failure(ffi::SQLITE_CANTOPEN))?,
        })
    }

    /// Takes the lock that the first read would take, but before the write-ahead log is opened by its name.
    pub fn share(&self, patience: Duration) -> rusqlite::Result<()> {
        self.lock(ffi::SQLITE_LOCK_SHARED, patience)
    }

    /// Waits for every other connection to close. New ones wait meanwhile, so they cannot starve this one.
    pub fn own(&self, patience: Duration) -> rusqlite::Result<()> {
        self.lock(ffi::SQLITE_LOCK_RESERVED, patience)?;
        self.lock(ffi::SQLITE_LOCK_EXCLUSIVE, patience)
    }

    fn lock(&self, level: c_int, patience: Duration) -> rusqlite::Result<()> {
        let start = Instant::now();
        loop {
            // SAFETY: the file is open, and the levels are taken in SQLite's order.
            match self
                .methods
                .xLock
                .map_or(ffi::SQLITE_OK, |lock| unsafe { lock(self.file, level) })
            {
                ffi::SQLITE_OK => return Ok(()),
                ffi::SQLITE_BUSY if start.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                code => return Err(failure(code)),
            }
        }
    }

    /// Whether its name now belongs to another file, or to none.
    pub fn has_moved(&self) -> bool {
        let mut moved: c_int = 0;
        let opcode = ffi::SQLITE_FCNTL_HAS_MOVED;
        // SAFETY: this opcode writes one int.
        unsafe {
            ffi::sqlite3_file_control(
                self.conn.handle(),
                c"main".as_ptr(),
                opcode,
                (&raw mut moved).cast(),
            )
        };
        moved != 0
    }

    /// Zeros where it cannot be read, which the first query then reports.
    pub fn header(&self) -> Header {
        let mut header = Header::default();
        if let Some(read) = self.methods.xRead {
            // SAFETY: the file is open, and the buffer has the length given.
            unsafe {
                read(
                    self.file,
                    header.as_mut_ptr().cast(),
                    header.len() as c_int,
                    0,
                )
            };
        }
        header
    }
}

fn failure(code: c_int) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)
}
