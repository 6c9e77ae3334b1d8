//! Reading the dirty files, before the write lock is taken, and then storing them.

use std::collections::BTreeMap;

use anyhow::Result;
use uuid::Uuid;

use super::{AUTOMATIC, newest, repo};
use crate::model::blob;
use crate::model::entry::{Body, Entry};
use crate::model::error::some_of;
use crate::model::event::kind;
use crate::model::manifest::{self, Content, File, Manifest, Mode, Name, Skipped};
use crate::model::values::check_size;
use crate::repo::disk::Disk;
use crate::repo::objects::Change;
use crate::work::{App, Writer};

/// An entry names this many skipped files. The manifest names them all.
const NAMED: usize = 20;

pub struct Snapshot {
    pub(super) manifest: Manifest,
    contents: Vec<Vec<u8>>,
}

impl Snapshot {
    pub fn of(app: &App, changes: BTreeMap<Name, Change>) -> Result<Snapshot> {
        let (repo, disk, config) = (repo(app)?, Disk(app.root()), app.config()?);
        let megabytes = |key| (config.number(key) as u64).saturating_mul(1 << 20);
        let limit = megabytes("checkpoint.max_file_mb").min(blob::MAX_BYTES);
        let mut room = megabytes("checkpoint.max_total_mb").min(manifest::MAX_BYTES);
        let (mut files, mut skipped, mut contents) = (Vec::new(), Vec::new(), Vec::new());

        // The smallest go first, so that build output cannot crowd out source.
        let size = |path: &Name| disk.file(path).ok().flatten().map_or(0, |file| file.len());
        let mut changes: Vec<_> =
            changes.into_iter().map(|(path, change)| (size(&path), path, change)).collect();
        changes.sort_by_key(|(size, ..)| *size);
        for (size, path, change) in changes {
            let mut admit = |size: u64| {
                if size > limit {
                    return Err("over checkpoint.max_file_mb");
                }
                room.checked_sub(size).map(|left| room = left).ok_or("over checkpoint.max_total_mb")
            };
            let mut skip = |reason: String| skipped.push(Skipped { path: path.clone(), reason });
            let work = if change.is_repository || disk.is_foreign(&path) {
                Err("another repository".into())
            } else if !path.is_safe() {
                Err("a reserved name".into())
            } else if path.looks_like_credentials() && size > 0 {
                Err("named like credentials".into())
            } else {
                admit(size).map_err(String::from).and_then(|()| match disk.read(&path, size) {
                    Ok(Some(read)) if read.mode != Mode::Link && read.bytes.len() as u64 > size => {
                        Err("still being written".into())
                    }
                    read => read.map_err(|error| error.to_string()),
                })
            };
            let Ok(work) = work.map_err(&mut skip) else { continue };
            let mut staged = None;
            if let Some(object) = &change.staged {
                let admitted = match path.looks_like_credentials() {
                    true => Err("named like credentials"),
                    false => admit(repo.object_size(object)?),
                };
                match admitted {
                    Ok(()) => staged = Some(repo.stored(object)?),
                    Err(why) => skip(format!("its staged version is {why}")),
                }
            }
            let saved = |content: &Option<Content>| content.as_ref().map(Content::saved);
            files.push(File { path, base: change.head, work: saved(&work), staged: saved(&staged) });
            contents.extend(work.into_iter().chain(staged).map(|content| content.bytes));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Snapshot { manifest: Manifest { v: manifest::FORMAT, files, skipped }, contents })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.manifest.files.is_empty() && self.manifest.skipped.is_empty()
    }

    /// `None` when an automatic checkpoint would repeat the task's newest.
    pub fn record(&self, w: &Writer, task: Uuid, message: &str, category: &str) -> Result<Option<Entry>> {
        check_size("message", message)?;
        let (manifest, head) = (serde_json::to_vec(&self.manifest)?, w.app.head());
        let hash = blob::hash(&manifest);
        let is_same =
            |old: &Entry| old.detail_text("manifest") == hash && old.detail_text("commit") == head.commit;
        if category == AUTOMATIC && newest(&w.story(task)?).is_some_and(is_same) {
            return Ok(None);
        }
        self.contents.iter().chain([&manifest]).try_for_each(|content| w.store.keep_content(content))?;
        let skipped = &self.manifest.skipped;
        if !skipped.is_empty() {
            let reasons: Vec<_> =
                skipped.iter().map(|file| format!("{} ({})", file.path, file.reason)).collect();
            w.app.notice(format!("not in the checkpoint: {}", some_of(&reasons)));
        }
        let body = Body { category: category.into(), text: message.into(), ..Body::default() }
            .with("branch", head.branch.as_str())
            .with("manifest", hash)
            .with("files", self.manifest.files.len())
            .with("skipped", skipped.iter().take(NAMED).map(|file| file.path.to_string()).collect::<Vec<_>>())
            .with("skipped_count", skipped.len());
        w.enter(task, kind::CHECKPOINT, body).map(Some)
    }
}
