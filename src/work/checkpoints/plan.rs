//! Working out all that a restore would do, before anything is changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::merge::{builds_on, merge};
use super::restore::Restored;
use super::{content, is_rendered, manifest, repo, unusable};
use crate::model::blob;
use crate::model::entry::Entry;
use crate::model::manifest::{Content, File, Mode, Name};
use crate::repo::disk::Disk;
use crate::repo::objects::{Change, Tree};
use crate::repo::status::is_commit_id;
use crate::work::Reader;

/// What paths are to hold; `None` removes one.
pub type Steps = BTreeMap<Name, Option<Content>>;

pub struct Plan {
    pub report: Restored,
    /// Puts back what HEAD has, so that git can fast-forward.
    pub before: Steps,
    pub steps: Steps,
    /// Paths whose content git does not have, and that the steps would replace.
    pub edited: BTreeSet<Name>,
    pub changes: BTreeMap<Name, Change>,
    pub head: Tree,
}

pub fn plan(r: &Reader, checkpoint: &Entry) -> Result<Plan> {
    let (repo, disk, manifest) = (repo(r.app)?, Disk(r.app.root()), manifest(r, checkpoint)?);
    let (commit, at) = (checkpoint.detail_text("commit"), r.app.head().commit.as_str());
    if !commit.is_empty() && !is_commit_id(commit) {
        return Err(unusable(checkpoint, "its commit is not a commit id"));
    }
    refuse_reserved(r, checkpoint, &manifest.files)?;

    let moved = commit != at;
    let missing = moved && !commit.is_empty() && !repo.holds(&format!("{commit}^{{commit}}"))?;
    let comparable = moved && !missing && !commit.is_empty() && !at.is_empty();
    let forward = comparable && !repo.is_merging() && repo.descends_from(commit, at)?;
    let (head, changes) = (repo.tree(at)?, repo.changes()?);
    let ahead = forward.then(|| repo.tree(commit)).transpose()?;
    let tree = ahead.as_ref().unwrap_or(&head);
    let history = match () {
        () if !moved || forward || at.is_empty() => BTreeMap::new(),
        () if comparable => repo.versions(&[at, &format!("^{commit}")])?,
        () => repo.versions(&[at, &format!("--max-age={}", checkpoint.at.0 / 1_000_000_000)])?,
    };
    let unwatched: BTreeSet<_> = repo.unwatched()?.into_iter().collect();
    let read = |path: &Name| {
        disk.read(path, blob::MAX_BYTES).map_err(|error| anyhow::anyhow!("cannot read {path}: {error}"))
    };
    let is_edited = |path: &Name| -> Result<bool> {
        Ok(match (head.get(path), disk.file(path)?) {
            (None, file) => file.is_some(),
            (Some(object), Some(_)) if unwatched.contains(path) => {
                read(path)? != Some(repo.checked_out(object, path)?)
            }
            (Some(_), _) => changes.contains_key(path),
        })
    };

    let (mut before, mut steps, mut edited) = (Steps::new(), Steps::new(), BTreeSet::new());
    let carried: BTreeSet<_> = ahead
        .iter()
        .flat_map(|ahead| ahead.keys().chain(head.keys()))
        .filter(|path| head.get(path) != tree.get(path))
        .collect();
    for path in &carried {
        let obstacles = if tree.contains_key(path) { disk.obstacles(path)? } else { Vec::new() };
        for path in obstacles.iter().chain([*path]) {
            let object = head.get(path);
            if object.is_none_or(|object| object.mode != Mode::Submodule) && is_edited(path)? {
                before.insert(path.clone(), object.map(|object| repo.checked_out(object, path)).transpose()?);
                edited.extend((!is_rendered(r, path, read(path)?.as_ref())?).then(|| path.clone()));
            }
        }
    }

    let (mut conflicts, mut merged) = (BTreeSet::new(), BTreeSet::new());
    for file @ File { path, .. } in &manifest.files {
        let saved = file.work.as_ref().map(|saved| content(r, checkpoint, saved)).transpose()?;
        let (here, is_carried) = (read(path)?, carried.contains(path));
        if here == saved && !is_carried {
            continue;
        }
        if let Some(versions) = history.get(path)
            && versions.contains(&saved.as_ref().map(|saved| repo.object_for(saved, path)).transpose()?)
        {
            continue;
        }
        let (is_moved, is_local) = (tree.get(path) != file.base.as_ref(), !is_carried && is_edited(path)?);
        let replaceable = is_local && is_rendered(r, path, here.as_ref())?;
        if (is_moved || replaceable) && is_rendered(r, path, saved.as_ref())? {
            continue;
        }
        let has_gone_further = !is_carried && builds_on(repo, file, saved.as_ref(), here.as_ref())?;
        if is_local && has_gone_further {
            continue;
        }
        let mut wanted = saved;
        if is_moved {
            let Some((result, clean)) = merge(repo, file, tree.get(path), wanted)? else {
                conflicts.insert(path);
                continue;
            };
            if !clean && has_gone_further {
                continue;
            } else if !clean {
                conflicts.insert(path);
            }
            if here == result && !is_carried {
                continue;
            }
            merged.insert(path);
            wanted = result;
        }
        edited.extend((is_local && !replaceable).then(|| path.clone()));
        steps.insert(path.clone(), wanted);
    }

    for File { path, .. } in &manifest.files {
        if !matches!(steps.get(path), Some(Some(_))) {
            continue;
        }
        let mut obstacles = disk.obstacles(path)?;
        obstacles.retain(|other| {
            !matches!(steps.get(other), Some(None)) && !before.contains_key(other) && !carried.contains(other)
        });
        let mut immovable = false;
        for other in &obstacles {
            immovable |= disk.file(other)?.is_none() || !other.is_safe() || !is_edited(other)?;
        }
        // A commit or another repository has taken that place, which is not for a restore to undo.
        if immovable {
            steps.remove(path);
            conflicts.insert(path);
            continue;
        }
        for other in obstacles {
            edited.insert(other.clone());
            steps.insert(other, None);
        }
    }

    fn names<'a>(paths: impl IntoIterator<Item = &'a Name>) -> Vec<String> {
        paths.into_iter().map(Name::to_string).collect()
    }
    let paths = |written: bool| {
        names(steps.iter().filter(|(_, step)| step.is_some() == written).map(|(path, _)| path))
    };
    let report = Restored {
        checkpoint: checkpoint.alias.clone(),
        present: steps.is_empty() && conflicts.is_empty() && !forward,
        fast_forward: forward.then(|| commit.into()),
        missing_commit: missing.then(|| commit.into()),
        written: paths(true),
        removed: paths(false),
        merged: names(merged.difference(&conflicts).copied()),
        conflicts: names(conflicts),
        in_the_way: names(&edited),
        staged: names(manifest.files.iter().filter(|file| file.staged.is_some()).map(|file| &file.path)),
        skipped: names(manifest.skipped.iter().map(|file| &file.path)),
        safety: None,
        applied: false,
    };
    Ok(Plan { report, before, steps, edited, changes, head })
}

/// Git's folder and the store may lie in the worktree under any name, which a manifest's own check cannot know.
fn refuse_reserved(r: &Reader, checkpoint: &Entry, files: &[File]) -> Result<()> {
    let (repo, disk) = (repo(r.app)?, Disk(r.app.root()));
    let reserved =
        [&repo.git_dir, &repo.common_dir, &r.app.home.local].map(|folder| folder.canonicalize().ok());
    let fold = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    for folder in reserved.iter().flatten().filter(|folder| folder.starts_with(disk.0)) {
        if let Some(file) = files.iter().find(|file| fold(&disk.path(&file.path)).starts_with(fold(folder))) {
            let why = format!("{:?} is in git's folder or the store", file.path.to_string());
            return Err(unusable(checkpoint, &why));
        }
    }
    Ok(())
}
