//! Files that are written under a temporary name and then renamed, and removing those of killed processes.
//!
//! A writer holds a shared lock on the folder for as long as its draft lives. The system releases that lock however
//! the process ends, so whoever gets the exclusive lock knows that every draft there is abandoned.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

const PREFIX: &str = ".td-";
const SUFFIX: &str = ".tmp";
const RANDOM: usize = 6;

/// The right to keep drafts in a folder. It must outlive them.
pub struct Drafts {
    folder: PathBuf,
    _lock: Option<File>,
}

impl Drafts {
    pub fn within(folder: &Path) -> Drafts {
        Drafts::locked(folder, File::lock_shared)
    }

    /// Waits until no other process has drafts in the folder, and keeps them out.
    pub fn alone_within(folder: &Path) -> Drafts {
        Drafts::locked(folder, File::lock)
    }

    fn locked(folder: &Path, lock: fn(&File) -> io::Result<()>) -> Drafts {
        sweep(folder);
        // Where a folder cannot be locked, nothing is swept either.
        Drafts {
            folder: folder.into(),
            _lock: File::open(folder).ok().filter(|file| lock(file).is_ok()),
        }
    }

    /// An empty file that only its owner can read, removed when dropped.
    pub fn private(&self) -> io::Result<TempPath> {
        Ok(builder().tempfile_in(&self.folder)?.into_temp_path())
    }

    /// An empty file with the user's usual permissions, removed when dropped.
    pub fn ordinary(&self) -> io::Result<NamedTempFile> {
        builder().make_in(&self.folder, |path| File::create_new(path))
    }
}

pub fn builder() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX).rand_bytes(RANDOM);
    builder
}

/// Removes the abandoned drafts in `folder`. It never waits, and what it cannot remove stays for a later call.
pub fn sweep(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let drafts: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_draft))
        .collect();
    if !drafts.is_empty()
        && let Ok(lock) = File::open(folder)
        && lock.try_lock().is_ok()
    {
        for draft in drafts {
            let _ = fs::remove_file(draft.path());
        }
    }
}

/// For the holder of `Drafts::alone_within`, before it has made a draft: every one there is abandoned.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(is_draft) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Also true of the files that SQLite keeps beside a draft.
pub fn is_draft(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .and_then(|rest| rest.split_once(SUFFIX))
        .is_some_and(|(random, tail)| {
            random.len() == RANDOM
                && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && ["", "-journal", "-wal", "-shm"].contains(&tail)
        })
}
