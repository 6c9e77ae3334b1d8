//! The part of a task's change that is in a worktree and in no commit.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{generated, is_among};
use crate::engine::Reader;
use crate::model::footprint::FileChange;
use crate::model::line_marks::Lines;
use crate::model::manifest::Name;
use crate::model::time::Time;
use crate::model::track::Track;
use crate::repo::Repo;
use crate::repo::changes::Changes;
use crate::repo::disk::Disk;
use crate::repo::history::{Edit, MOST_BYTES_WITH_LINES};
use crate::repo::scratch::Scratch;
use crate::work::checkpoints::{Room, take_out_bulk};

/// Whether a dirty file was written or removed after the claim. What lay there before is not the task's.
pub fn is_since_claim(root: &Path, path: &Name, track: &Track) -> bool {
    let file = Disk(root).path(path);
    // A removal shows in the time of the folder.
    let found = file
        .ancestors()
        .find_map(|part| part.symlink_metadata().ok());
    let Some(found) = found else { return true };
    let is_renamed_since =
        crate::os::changed_at(&found).is_some_and(|at| Time::from(at) > track.since);
    is_renamed_since
        || found
            .modified()
            .map_or(true, |at| Time::from(at) >= track.since)
}

/// The dirty files of a worktree that could be a task's. As in a checkpoint, credentials and bulk are not.
pub fn dirty(r: &Reader, repo: &Repo) -> Result<Changes> {
    let generated = generated(r)?;
    let mut changes = repo.changes()?;
    changes.retain(|path, change| {
        let is_secret = change.head.is_none() && path.looks_like_credentials();
        !change.is_repository && !is_secret && !is_among(&generated, path)
    });
    if let Some(root) = repo.worktree.as_ref().filter(|_| !changes.is_empty()) {
        take_out_bulk(&r.app.in_folder(root)?, &mut changes, Room::of(r.app)?)?;
    }
    Ok(changes)
}

/// Those files as `git add` would take them. Only a `scratch` is given their content.
pub fn edits(repo: &Repo, changes: &Changes, scratch: Option<&Scratch>) -> Result<Vec<Edit>> {
    let Some(root) = repo.worktree.as_deref().filter(|_| !changes.is_empty()) else {
        return Ok(Vec::new());
    };
    let mut present = Vec::new();
    for path in changes.keys() {
        if Disk(root).file(path)?.is_some() {
            present.push(path.clone());
        }
    }
    let files = match scratch {
        _ if present.is_empty() => Default::default(),
        Some(scratch) => scratch.tree(&scratch.with_files("", root, &present, &[])?)?,
        None => Scratch::beside(repo)?.as_if_added("", &present)?,
    };
    let edits = changes.iter().map(|(path, change)| Edit {
        path: path.clone(),
        old: change.head.clone(),
        new: files.get(path).cloned(),
    });
    Ok(edits.filter(|edit| edit.old != edit.new).collect())
}

/// Those files with every line that they change.
pub fn with_lines(repo: &Repo, changes: &Changes) -> Result<Vec<FileChange>> {
    let on_disk = |path: &Name| {
        let content = repo
            .worktree
            .as_deref()
            .and_then(|root| Disk(root).read(path, MOST_BYTES_WITH_LINES).ok()?);
        content
            .map(|content| Lines::of(&content.bytes))
            .unwrap_or_default()
    };
    repo.with_lines(&edits(repo, changes, None)?, &on_disk)
}

/// The changes of these paths in a worktree: those that are staged, or with `false` those on disk.
pub fn among(
    r: &Reader,
    repo: &Repo,
    paths: &BTreeSet<Name>,
    staged: bool,
) -> Result<Vec<FileChange>> {
    if staged {
        let mut edits = repo.staged_edits()?;
        edits.retain(|edit| paths.contains(&edit.path));
        return repo.with_lines(&edits, &|_| Lines::default());
    }
    let mut changes = dirty(r, repo)?;
    changes.retain(|path, _| paths.contains(path));
    with_lines(repo, &changes)
}
