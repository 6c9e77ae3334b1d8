//! How much a checkpoint holds, and which folders it leaves out when there is more.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::repo;
use crate::engine::App;
use crate::model::blob;
use crate::model::manifest::{self, Name};
use crate::repo::changes::{Change, Changes};
use crate::repo::disk::Disk;

/// With more dirty files than this, bulk folders are left out.
const MOST_FILES: usize = 5000;
/// A folder with fewer new files is not bulk, unless its name says so.
const LEAST_BULK: usize = 50;
const BULK_NAMES: [&str; 9] = [
    "node_modules",
    "target",
    "vendor",
    "venv",
    ".venv",
    "dist",
    "build",
    "__pycache__",
    "site-packages",
];
const OVER_TOTAL: &str = "over checkpoint.max_total_mb";

/// How many bytes a checkpoint may take for one file, and how many it has left in all.
#[derive(Clone, Copy)]
pub struct Room {
    for_one: u64,
    pub left: u64,
}

impl Room {
    pub fn of(app: &App) -> Result<Room> {
        let config = app.config()?;
        let megabytes = |count: u64| count.saturating_mul(1 << 20);
        Ok(Room {
            for_one: megabytes(config.checkpoint_max_file_mb).min(blob::MAX_BYTES),
            left: megabytes(config.checkpoint_max_total_mb).min(manifest::MAX_BYTES),
        })
    }

    pub fn less(self, bytes: u64) -> Room {
        Room {
            left: self.left.saturating_sub(bytes),
            ..self
        }
    }

    /// Takes a file's share, or says why it has none.
    pub fn admit(&mut self, size: u64) -> Result<(), &'static str> {
        if size > self.for_one {
            return Err("over checkpoint.max_file_mb");
        }
        self.left = self.left.checked_sub(size).ok_or(OVER_TOTAL)?;
        Ok(())
    }
}

pub fn is_tracked(change: &Change) -> bool {
    change.head.is_some() || change.is_in_index || change.is_forced
}

pub fn size(disk: Disk, path: &Name) -> u64 {
    disk.path(path)
        .symlink_metadata()
        .map_or(0, |file| file.len())
}

/// Takes whole untracked folders out of `changes` until the rest fits. Returns each with the reason.
pub fn take_out_bulk(app: &App, changes: &mut Changes, room: Room) -> Result<Vec<(Name, String)>> {
    let disk = Disk(app.root());
    let mut taken = Vec::new();
    let mut passed_over = BTreeSet::new();
    loop {
        let has_too_many = changes.len() > MOST_FILES;
        // A folder weighs what it adds to the limit that is exceeded. A file that is too large is skipped
        // anyway.
        let weigh = |path: &Name| {
            if has_too_many {
                return 1;
            }
            let size = size(disk, path);
            if size <= room.for_one { size } else { 0 }
        };
        let weighed: Vec<_> = changes
            .iter()
            .map(|(path, change)| (path, change, weigh(path)))
            .collect();
        if !has_too_many && weighed.iter().map(|(.., weight)| weight).sum::<u64>() <= room.left {
            return Ok(taken);
        }
        let untracked = weighed
            .into_iter()
            .filter(|(_, change, _)| !is_tracked(change));
        let folders = folders(untracked.map(|(path, _, weight)| (path, weight)));
        let folder = loop {
            let Some(folder) = heaviest(&folders, &passed_over) else {
                return Ok(taken);
            };
            let holds_tracked = changes
                .iter()
                .any(|(path, change)| is_tracked(change) && path.is_within(&folder))
                || repo(app)?.object_at(&app.head().commit, &folder)?.is_some();
            if !holds_tracked {
                break folder;
            }
            passed_over.insert(folder);
        };
        let why = if has_too_many {
            format!("over {MOST_FILES} dirty files")
        } else {
            OVER_TOTAL.into()
        };
        changes.retain(|path, _| !path.is_within(&folder));
        taken.push((folder, format!("an untracked folder, {why}")));
    }
}

#[derive(Clone, Copy, Default)]
struct Load {
    files: usize,
    weight: u64,
}

fn folders<'a>(files: impl Iterator<Item = (&'a Name, u64)>) -> BTreeMap<Name, Load> {
    let mut folders = BTreeMap::<Name, Load>::new();
    for (path, weight) in files {
        for folder in path.parents() {
            let has_bulk_name = has_bulk_name(&folder);
            let load = folders.entry(folder).or_default();
            *load = Load {
                files: load.files + 1,
                weight: load.weight + weight,
            };
            if has_bulk_name {
                break;
            }
        }
    }
    folders
}

fn has_bulk_name(folder: &Name) -> bool {
    let name = folder
        .0
        .rsplit(|byte| *byte == b'/')
        .next()
        .unwrap_or_default();
    BULK_NAMES.iter().any(|bulk| bulk.as_bytes() == name)
}

/// The folder to leave out next: the heaviest with a name like `node_modules`. Failing that, the deepest that
/// weighs nearly as much as the heaviest, so that source files beside it stay.
fn heaviest(folders: &BTreeMap<Name, Load>, passed_over: &BTreeSet<Name>) -> Option<Name> {
    let open = || {
        folders
            .iter()
            .filter(|(folder, _)| !passed_over.contains(folder))
    };
    if let Some((folder, _)) = open()
        .filter(|(folder, _)| has_bulk_name(folder))
        .max_by_key(|(_, load)| load.weight)
    {
        return Some(folder.clone());
    }
    let large = || open().filter(|(_, load)| load.files >= LEAST_BULK);
    let most = large().map(|(_, load)| load.weight).max()?;
    let nearly_all = large().filter(|(_, load)| load.weight >= most - most / 10);
    nearly_all
        .max_by_key(|(folder, _)| folder.parents().count())
        .map(|(folder, _)| folder.clone())
}
