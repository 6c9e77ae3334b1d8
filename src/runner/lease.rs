//! Which run is working on a task, and how far it has got.
//!
//! A lease is a file that its run keeps locked. The system drops the lock when the run dies, however that happens.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::api::runs::Bookmark;
use crate::model::ids::TaskId;
use crate::os;

const ENDING: &str = "lease";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The worker's `TD_SESSION_ID`. Empty once the run has put the task down.
    pub session: String,
    /// The last agent ended well, so the checks come next.
    pub is_agent_done: bool,
    /// What the worktree is to be put back to, while a check, a reviewer or git runs in it.
    pub bookmark: Option<Bookmark>,
    /// The commit that the base's branch was about to be moved to.
    pub landing: Option<String>,
}

pub struct Lease {
    file: File,
    path: PathBuf,
    pub progress: Progress,
}

fn open(path: &Path) -> Result<File> {
    let mut options = File::options();
    let file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path);
    file.with_context(|| format!("cannot open {}", path.display()))
}

fn locked(path: &Path) -> Result<Option<File>> {
    let file = open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

impl Lease {
    /// `None` while another run has it.
    pub fn take(folder: &Path, task: TaskId) -> Result<Option<Lease>> {
        let path = folder.join(format!("{task}.{ENDING}"));
        // Its last holder may have removed the file between the opening and the lock.
        let Some(mut file) = locked(&path)?.filter(|_| path.exists()) else {
            return Ok(None);
        };
        let mut json = String::new();
        file.read_to_string(&mut json)?;
        let progress = serde_json::from_str(json.lines().next().unwrap_or("")).unwrap_or_default();
        Ok(Some(Lease {
            file,
            path,
            progress,
        }))
    }

    /// The tasks that have a lease: those being worked on, and those that a run has left a worktree of.
    pub fn tasks(folder: &Path) -> Vec<TaskId> {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let task = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            Uuid::try_parse(name.strip_suffix(ENDING)?.strip_suffix('.')?).ok()
        };
        files.filter_map(task).map(TaskId).collect()
    }

    /// Only the first line counts, so one write replaces it, and no kill finds the file empty.
    pub fn note(&mut self, change: impl FnOnce(&mut Progress)) -> Result<()> {
        change(&mut self.progress);
        self.file.rewind()?;
        self.file
            .write_all((serde_json::to_string(&self.progress)? + "\n").as_bytes())?;
        Ok(self.file.sync_data()?)
    }

    /// Its worktree is gone.
    pub fn remove(&self) -> Result<()> {
        Ok(fs::remove_file(&self.path)?)
    }
}

/// Waits until no other worker, of this run or another, has the turn of this name. Dropping the file passes it on.
/// With `may_stop` it gives up, with `None`, when the run is told to stop.
pub fn turn(folder: &Path, name: &str, may_stop: bool) -> Result<Option<File>> {
    loop {
        let turn = locked(&folder.join(format!("{name}.turn")))?;
        if turn.is_some() || (may_stop && os::stop_signal().is_some()) {
            return Ok(turn);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
