//! Looking into a checkpoint without restoring it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{content, is_rendered, manifest, repo};
use crate::model::blob;
use crate::model::entry::Entry;
use crate::model::error::not_found;
use crate::model::manifest::Content;
use crate::repo::disk::Disk;
use crate::work::{App, Reader};

/// The dirty paths whose content is not what the checkpoint saved, less those it skipped and our own documents.
pub fn differs(app: &App, checkpoint: &Entry) -> Result<Vec<String>> {
    let changes = repo(app)?.changes()?;
    app.read(|r| {
        let manifest = manifest(r, checkpoint)?;
        let mut saved: BTreeMap<_, _> = manifest.skipped.iter().map(|file| (&file.path, None)).collect();
        saved.extend(manifest.files.iter().map(|file| (&file.path, Some(&file.work))));
        let mut paths = Vec::new();
        for path in changes.keys() {
            let read = |limit| Disk(app.root()).read(path, limit).ok();
            let same = match saved.get(path) {
                Some(None) => true,
                Some(Some(work)) => read(work.as_ref().map_or(0, |work| work.size))
                    .is_some_and(|here| here.as_ref().map(Content::saved) == **work),
                None => false,
            };
            let is_ours = || is_rendered(r, path, read(blob::MAX_BYTES).flatten().as_ref());
            if !(same || (path.0.starts_with(b"openspec/") && is_ours()?)) {
                paths.push(path.to_string());
            }
        }
        Ok(paths)
    })
}

/// The saved work as a patch on the checkpoint's commit; with `staged`, what only the index had.
pub fn patch(r: &Reader, checkpoint: &Entry, staged: bool) -> Result<Vec<u8>> {
    let (repo, manifest) = (repo(r.app)?, manifest(r, checkpoint)?);
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (old, new) = (folder.path().join("a"), folder.path().join("b"));
    [&old, &new].into_iter().try_for_each(std::fs::create_dir)?;
    for file in manifest.files.iter().filter(|file| !staged || file.staged.is_some()) {
        match &file.base {
            Some(base) if !repo.holds(&base.id)? => {
                r.app.notice(format!("{} is shown whole: its base is missing here", file.path))
            }
            Some(base) if staged => Disk(&old).write(&file.path, &repo.stored(base)?)?,
            Some(base) => Disk(&old).write(&file.path, &repo.checked_out(base, &file.path)?)?,
            None => {}
        }
        if let Some(saved) = if staged { &file.staged } else { &file.work } {
            Disk(&new).write(&file.path, &content(r, checkpoint, saved)?)?;
        }
    }
    for file in manifest.skipped {
        r.app.notice(format!("never saved: {} ({})", file.path, file.reason));
    }
    repo.patch_within(folder.path())
}

/// The saved bytes of one file. `path` is from the root of the worktree.
pub fn file(r: &Reader, checkpoint: &Entry, path: &str) -> Result<Vec<u8>> {
    let file = manifest(r, checkpoint)?.files.into_iter().find(|file| file.path.to_string() == path);
    let id = &checkpoint.alias;
    let saved = file.and_then(|file| file.work).ok_or_else(|| {
        not_found(
            format!("{id} has no content for {path}"),
            format!("give a path from the root, as in `td checkpoint diff {id}`"),
        )
    })?;
    Ok(content(r, checkpoint, &saved)?.bytes)
}
