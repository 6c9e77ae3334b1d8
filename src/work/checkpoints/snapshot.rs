//! Reading the dirty files, before the write lock is taken, and then storing them.

use std::collections::BTreeMap;
use std::fs::Metadata;

use anyhow::Result;

use super::limits::{self, Room};
use super::{REPOSITORY, repo};
use crate::engine::{App, Writer};
use crate::model::blob;
use crate::model::checkpoint::State;
use crate::model::error::some_of;
use crate::model::ids::TaskId;
use crate::model::manifest::{Content, File, Manifest, Mode, Name, Saved, Skipped};
use crate::model::time::Time;
use crate::repo::changes::{Change, Changes};
use crate::repo::disk::Disk;
use crate::{drafts, os};

/// An entry names this many skipped files. The manifest names them all.
const NAMED: usize = 20;
/// Some file systems round a file's time down by two seconds, and td reads it in whole ones.
const TIME_ROUNDING_SECONDS: i64 = 3;
const CREDENTIALS: &str = "named like credentials";

#[derive(Default)]
pub struct Snapshot {
    pub manifest: Manifest,
    /// What was read, by its hash. Files untouched since the last look are in the store already.
    contents: BTreeMap<String, Vec<u8>>,
    has_crlf: bool,
}

/// An earlier snapshot of the same worktree. A file that has not been touched since need not be read again.
#[derive(Clone, Copy)]
pub struct LastLook<'a> {
    pub manifest: &'a Manifest,
    pub at: Time,
}

impl LastLook<'_> {
    fn untouched(&self, path: &Name, found: &Metadata) -> Option<Saved> {
        let saved = self.manifest.file(path)?.work.clone()?;
        let changed_at = Time::from(os::changed_at(found)?);
        (saved.size == found.len() && self.at.seconds_since(changed_at) >= TIME_ROUNDING_SECONDS)
            .then_some(saved)
    }
}

impl Snapshot {
    pub fn of(app: &App, mut changes: Changes, earlier: Option<LastLook>) -> Result<Snapshot> {
        let disk = Disk(app.root());
        let mut room = Room::of(app)?;
        let mut snapshot = Snapshot::default();
        changes.retain(|path, change| change.head.is_some() || !is_draft(path));
        for (folder, reason) in limits::take_out_bulk(app, &mut changes, room)? {
            snapshot.skip(disk, folder, reason);
        }
        // What git tracks goes first and then the smallest, so that build output cannot crowd out source.
        let mut changes: Vec<_> = changes.into_iter().collect();
        changes.sort_by_cached_key(|(path, change)| {
            (!limits::is_tracked(change), limits::size(disk, path))
        });
        for (path, change) in changes {
            snapshot.add(app, path, change, &mut room, earlier)?;
        }
        snapshot.finish(app, earlier)
    }

    /// `earlier` with only these paths read again.
    pub fn after_edits(app: &App, changes: Changes, earlier: LastLook) -> Result<Snapshot> {
        let mut manifest = earlier.manifest.clone();
        manifest
            .files
            .retain(|file| !changes.contains_key(&file.path));
        manifest
            .skipped
            .retain(|skipped| !changes.contains_key(&skipped.path));
        let mut room = Room::of(app)?.less(manifest.contents().map(|saved| saved.size).sum());
        let mut snapshot = Snapshot {
            manifest,
            ..Snapshot::default()
        };
        for (path, change) in changes {
            snapshot.add(app, path, change, &mut room, None)?;
        }
        snapshot.finish(app, Some(earlier))
    }

    fn add(
        &mut self,
        app: &App,
        path: Name,
        change: Change,
        room: &mut Room,
        earlier: Option<LastLook>,
    ) -> Result<()> {
        let repo = repo(app)?;
        let disk = Disk(app.root());
        let work = match self.read(disk, &path, &change, room, earlier) {
            Ok(work) => work,
            Err(reason) => {
                self.skip(disk, path, reason);
                return Ok(());
            }
        };
        let mut staged = None;
        if let Some(object) = &change.staged {
            let admitted = if path.looks_like_credentials() {
                Err(CREDENTIALS)
            } else {
                room.admit(repo.object_size(object)?)
            };
            match admitted {
                Ok(()) => staged = Some(self.keep(repo.stored(object)?)),
                Err(why) => self.skip(disk, path.clone(), format!("its staged version is {why}")),
            }
        }
        let untracked = change.head.is_some() && !change.is_in_index && work.is_some();
        self.manifest.files.push(File {
            path,
            base: change.head,
            work,
            staged,
            forced: change.is_forced,
            untracked,
        });
        Ok(())
    }

    /// The error says why the file is left out.
    fn read(
        &mut self,
        disk: Disk,
        path: &Name,
        change: &Change,
        room: &mut Room,
        earlier: Option<LastLook>,
    ) -> Result<Option<Saved>, String> {
        if change.is_repository || disk.is_foreign(path) {
            return Err(REPOSITORY.into());
        }
        if !path.is_safe() {
            return Err("a reserved name".into());
        }
        let Some(found) = disk.file(path).map_err(|error| error.to_string())? else {
            return Ok(None);
        };
        let untouched = earlier.and_then(|earlier| earlier.untouched(path, &found));
        if let Some(saved) = untouched {
            *room = room.less(saved.size);
            self.has_crlf |= earlier.is_some_and(|earlier| earlier.manifest.endings.is_some());
            return Ok(Some(saved));
        }
        let may_hold_credentials = path.looks_like_credentials() && found.len() > 0;
        let admitted = if may_hold_credentials {
            Err(CREDENTIALS)
        } else {
            room.admit(found.len())
        };
        // A file that is not admitted is still saved if it proves to be a version that the work already had.
        if change.vouched.is_none() || found.len() > blob::MAX_BYTES {
            admitted?;
        }
        let Some(content) = disk
            .read(path, found.len())
            .map_err(|error| error.to_string())?
        else {
            return Ok(None);
        };
        if content.mode != Mode::Link && content.bytes.len() as u64 > found.len() {
            return Err("still being written".into());
        }
        if admitted.is_err() && change.vouched != Some(blob::hash(&content.bytes)) {
            admitted?;
        }
        Ok(Some(self.keep(content)))
    }

    fn keep(&mut self, content: Content) -> Saved {
        let saved = content.saved();
        self.has_crlf |= content.has_crlf();
        self.contents.insert(saved.blob.clone(), content.bytes);
        saved
    }

    fn skip(&mut self, disk: Disk, path: Name, reason: String) {
        self.manifest.skipped.push(Skipped {
            outline: disk.outline(&path),
            path,
            reason,
        });
    }

    fn finish(mut self, app: &App, earlier: Option<LastLook>) -> Result<Snapshot> {
        self.manifest.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.manifest.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        if self.has_crlf {
            let known = earlier.and_then(|earlier| earlier.manifest.endings);
            self.manifest.endings = Some(known.map_or_else(|| repo(app)?.endings(), Ok)?);
        }
        Ok(self)
    }

    /// The part of a state that its files decide.
    pub fn state(&self) -> Result<State> {
        let Manifest { files, skipped, .. } = &self.manifest;
        Ok(State {
            manifest: blob::hash(&serde_json::to_vec(&self.manifest)?),
            files: files.len(),
            skipped: skipped
                .iter()
                .take(NAMED)
                .map(|file| file.path.to_string())
                .collect(),
            skipped_count: skipped.len(),
            ..State::default()
        })
    }

    pub fn store(&self, w: &Writer, task: TaskId) -> Result<()> {
        self.contents
            .iter()
            .try_for_each(|(hash, content)| w.store.keep_content(task, hash, content))?;
        let manifest = serde_json::to_vec(&self.manifest)?;
        w.store
            .keep_content(task, &blob::hash(&manifest), &manifest)
    }

    pub fn say_skipped(&self, app: &App) {
        let skipped = self.manifest.skipped.iter();
        let reasons: Vec<_> = skipped
            .map(|file| format!("{} ({})", file.path, file.reason))
            .collect();
        if !reasons.is_empty() {
            app.notice(format!("not in the checkpoint: {}", some_of(&reasons)));
        }
    }
}

fn is_draft(path: &Name) -> bool {
    let name = path
        .0
        .rsplit(|byte| *byte == b'/')
        .next()
        .unwrap_or_default();
    str::from_utf8(name).is_ok_and(drafts::is_draft)
}
