//! What hooks remember between calls.
//!
//! Each mark is an empty file, so that a hook with nothing to do opens no database.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::api::Client;
use crate::model::ids;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(7 * 86_400);

/// Losing a mark only makes a hook do more, so failures here are ignored.
pub struct Mark(PathBuf);

fn folder(client: &Client) -> PathBuf {
    client.place().local.join("td.marks")
}

fn owner(client: &Client) -> String {
    let root = client.place().root.display();
    let key = ids::derived(&format!("{} {root}", client.caller().key));
    key.simple().to_string()
}

impl Mark {
    /// The mark called `name` of this caller in this worktree.
    pub fn of(client: &Client, name: &str) -> Mark {
        Mark(folder(client).join(format!("{name}-{}", owner(client))))
    }

    /// Sets it, to run out after `time`.
    pub fn set(&self, time: Duration) {
        let _ = self.0.parent().map(fs::create_dir_all);
        let _ =
            fs::File::create(&self.0).and_then(|file| file.set_modified(SystemTime::now() + time));
    }

    /// Whether it has yet to run out. One set for longer than `most` comes from another setting or a wrong clock.
    pub fn is_running(&self, most: Duration) -> bool {
        let until = fs::metadata(&self.0).and_then(|file| file.modified());
        until.is_ok_and(|until| {
            until
                .duration_since(SystemTime::now())
                .is_ok_and(|left| left <= most)
        })
    }

    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    /// Removes it, and says whether it was set.
    pub fn take(&self) -> bool {
        fs::remove_file(&self.0).is_ok()
    }
}

/// Removes the caller's marks whose names begin so.
pub fn forget_own(client: &Client, beginning: &str) {
    let owner = owner(client);
    for file in fs::read_dir(folder(client)).into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        if name.starts_with(beginning) && name.ends_with(&owner) {
            let _ = fs::remove_file(file.path());
        }
    }
}

pub fn forget_old(client: &Client) {
    for file in fs::read_dir(folder(client)).into_iter().flatten().flatten() {
        let age = file
            .metadata()
            .and_then(|file| file.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > FORGOTTEN_AFTER) {
            let _ = fs::remove_file(file.path());
        }
    }
}
