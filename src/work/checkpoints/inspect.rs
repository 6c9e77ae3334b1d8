//! Looking into a checkpoint without restoring it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{carriers, commits, content, is_rendered, listing, manifest, repo};
use crate::engine::{App, Reader};
use crate::model::blob;
use crate::model::checkpoint::State;
use crate::model::entry::Entry;
use crate::model::error::{Reason, not_found, unless_refused};
use crate::model::ids::TaskId;
use crate::model::manifest::{Content, Name};
use crate::repo::disk::Disk;
use crate::repo::scratch::Scratch;
use crate::repo::status::is_commit_id;

/// The dirty paths whose content is neither what the checkpoint saved nor what its restore wrote. Files that
/// it skipped, and documents as td rendered them, do not count.
pub fn differs(app: &App, checkpoint: &Entry) -> Result<Vec<String>> {
    let changes = repo(app)?.changes()?;
    app.read(|r| {
        let carrier = carriers::of(r, checkpoint.task())?
            .filter(|here| here.parents.contains(&checkpoint.event));
        let foreign = carrier
            .as_ref()
            .map(|here| here.foreign.clone())
            .unwrap_or_default();
        let state = carrier
            .and_then(|here| here.seen)
            .unwrap_or_else(|| State::of(checkpoint));
        let mut manifest = listing(r, &state)?.unwrap_or_default();
        manifest.files.retain(|file| !foreign.contains(&file.path));
        let mut saved: BTreeMap<_, _> = manifest
            .skipped
            .iter()
            .map(|file| (&file.path, None))
            .collect();
        saved.extend(
            manifest
                .files
                .iter()
                .map(|file| (&file.path, Some(&file.work))),
        );
        let mut paths = Vec::new();
        for path in changes.keys() {
            // A file that cannot be read counts as different.
            let read = |limit| Disk(app.root()).read(path, limit).ok();
            let same = match saved.get(path) {
                Some(None) => true,
                Some(Some(work)) => read(work.as_ref().map_or(0, |work| work.size))
                    .is_some_and(|here| here.as_ref().map(Content::saved) == **work),
                None => false,
            };
            let is_ours = || is_rendered(r, path, read(blob::MAX_BYTES).flatten().as_ref());
            if !(same || (super::is_in_a_change(path) && is_ours()?)) {
                paths.push(path.to_string());
            }
        }
        Ok(paths)
    })
}

/// The paths that were dirty when this worktree was last looked at for the task. It runs no git.
pub fn last_seen_dirty(r: &Reader, task: TaskId) -> Result<Option<Vec<String>>> {
    let Some(seen) = carriers::of(r, task)?.and_then(|carrier| carrier.seen) else {
        return Ok(None);
    };
    Ok(listing(r, &seen)?.map(|manifest| manifest.paths()))
}

/// The saved work as a patch on the checkpoint's commit; with `staged`, what only the index had.
pub fn patch(r: &Reader, checkpoint: &Entry, staged: bool) -> Result<Vec<u8>> {
    let repo = with_commits(r, checkpoint)?;
    let manifest = manifest(r, checkpoint)?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let old = folder.path().join("a");
    let new = folder.path().join("b");
    std::fs::create_dir(&old)?;
    std::fs::create_dir(&new)?;
    for file in manifest
        .files
        .iter()
        .filter(|file| !staged || file.staged.is_some())
    {
        match &file.base {
            Some(base) if !repo.holds(&base.id)? => r.app.notice(format!(
                "{} is shown whole: its base is missing here",
                file.path
            )),
            Some(base) if staged => Disk(&old).write(&file.path, &repo.stored(base)?)?,
            Some(base) => Disk(&old).write(&file.path, &repo.checked_out(base, &file.path)?)?,
            None => {}
        }
        if let Some(saved) = if staged { &file.staged } else { &file.work } {
            Disk(&new).write(&file.path, &content(r, checkpoint, saved)?)?;
        }
    }
    for file in manifest.skipped {
        r.app
            .notice(format!("never saved: {} ({})", file.path, file.reason));
    }
    repo.patch_within(folder.path())
}

/// The saved bytes of one file, committed or not. `path` is from the root of the worktree.
pub fn file(r: &Reader, checkpoint: &Entry, path: &str) -> Result<Vec<u8>> {
    let id = &checkpoint.alias;
    let commit = checkpoint.commit.as_str();
    let none = || {
        not_found(
            format!("{id} has no content for {path}"),
            format!("give a path from the root, as in `td checkpoint diff {id}`"),
        )
    };
    let manifest = manifest(r, checkpoint)?;
    if let Some(file) = manifest
        .files
        .iter()
        .find(|file| file.path.to_string() == path)
    {
        return Ok(content(r, checkpoint, file.work.as_ref().ok_or_else(none)?)?.bytes);
    }
    let name = Name(path.into());
    if !name.is_safe()
        || !is_commit_id(commit)
        || manifest.skipped.iter().any(|file| file.path == name)
    {
        return Err(none());
    }
    let repo = with_commits(r, checkpoint)?;
    // Git fails when the commit is not here, which leaves no content to give.
    let object = unless_refused(repo.object_at(commit, &name), &[Reason::GitFailed])?
        .flatten()
        .ok_or_else(none)?;
    Ok(repo.stored(&object).map_err(|_| none())?.bytes)
}

fn with_commits(r: &Reader, checkpoint: &Entry) -> Result<Scratch> {
    let scratch = Scratch::beside(repo(r.app)?)?;
    commits::revive(r, &scratch, &State::of(checkpoint))?;
    Ok(scratch)
}
