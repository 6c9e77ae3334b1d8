//! Setting the target of a restore against what is on disk, file by file.

use std::collections::BTreeSet;

use anyhow::Result;

use super::restore_plan::Mode;
use super::target::{Sources, Target};
use super::{content, is_rendered, repo, trees};
use crate::engine::Reader;
use crate::model::blob;
use crate::model::entry::Entry;
use crate::model::file_choice::{Choice, Standing, Versions, choose};
use crate::model::manifest::{self, Content, Name, Object};
use crate::repo::changes::Changes;
use crate::repo::disk::Disk;
use crate::repo::objects::{Tree, differing};

#[derive(Default)]
pub struct Decided {
    pub writes: BTreeSet<Name>,
    pub removals: BTreeSet<Name>,
    /// Those of both whose content neither git nor the task has.
    pub edited: BTreeSet<Name>,
    pub conflicts: BTreeSet<Name>,
    /// Files of the work that stay as they are, since they were changed here afterwards.
    pub newer: BTreeSet<Name>,
    /// Paths outside a sparse checkout's cone, which stay off the disk.
    pub absent: BTreeSet<Name>,
}

fn is_submodule(object: Option<&Object>) -> bool {
    object.is_some_and(|object| object.mode == manifest::Mode::Submodule)
}

fn read(r: &Reader, path: &Name) -> Result<Option<Content>> {
    Disk(r.app.root())
        .read(path, blob::MAX_BYTES)
        .map_err(|error| anyhow::anyhow!("cannot read {path}: {error}"))
}

pub fn decide(
    r: &Reader,
    entry: &Entry,
    sources: &Sources,
    target: &Target,
    changes: &Changes,
    mode: Mode,
) -> Result<Decided> {
    let (earlier, disk, mut decided) = (&sources.earlier, Disk(r.app.root()), Decided::default());
    let committed =
        if changes.is_empty() { Default::default() } else { earlier.committed(&sources.scratch)? };
    let mut paths: BTreeSet<_> = differing(&target.head, &target.files).cloned().collect();
    paths.extend(target.own.iter().chain(&target.merged.conflicts).cloned());
    paths.extend(
        changes.keys().filter(|path| earlier.has_saved(path) || committed.contains_key(path)).cloned(),
    );
    // An ignored file that an earlier state brought is not among the changes.
    paths.extend(
        earlier
            .carried
            .iter()
            .flat_map(|(_, had)| &had.files)
            .filter(|file| file.forced)
            .map(|file| file.path.clone()),
    );
    paths.retain(|path| !is_submodule(target.files.get(path).or(target.head.get(path))));

    let on_disk = on_disk(r, sources, target, changes, &paths)?;
    let moved = moved_with_head(r, entry, sources)?;
    let unwatched = repo(r.app)?.unwatched()?.into_iter().filter(|file| file.may_be_absent);
    let may_be_absent: BTreeSet<_> = unwatched.map(|file| file.path).collect();
    for path in paths {
        let (base, ours, saved) = (target.head.get(&path), on_disk.get(&path), target.files.get(&path));
        if may_be_absent.contains(&path)
            && disk.file(&path)?.is_none()
            && (saved.is_none() || !target.own.contains(&path))
        {
            decided.absent.insert(path);
            continue;
        }
        let is_dirty = ours != base;
        // Without the state's files there is no telling what it made of an earlier state's.
        if is_dirty && !sources.has_files {
            continue;
        }
        let here = if is_dirty && ours != saved { read(r, &path)? } else { None };
        let is_our_document = is_rendered(r, &path, here.as_ref())?;
        if (is_our_document || saved != target.work.get(&path))
            && !sources.is_exact
            && saves_a_document(r, entry, sources, &path)?
        {
            continue;
        }
        let mut known: Vec<_> = committed.get(&path).into_iter().flatten().map(Option::as_ref).collect();
        known.extend(moved.as_ref().map(|tree| tree.get(&path)));
        if is_dirty
            && ours != saved
            && (earlier.had(&path, here.as_ref()) || (is_our_document && saved != base))
        {
            known.push(ours);
        }
        let standing = standing(sources, target, &path, is_dirty, mode);
        let choice = match choose(&Versions { base, ours, saved, earlier: &known }, standing) {
            // Git may see no difference where the bytes have one.
            Choice::Keep if standing == Standing::Exact => Choice::Write,
            choice => choice,
        };
        if choice == Choice::Keep {
            if ours != saved && standing != Standing::Behind && target.own.contains(&path) {
                decided.newer.insert(path);
            } else if is_conflict(target, &path) && ours == saved {
                decided.conflicts.insert(path);
            }
            continue;
        }
        if choice == Choice::InTheWay {
            decided.edited.insert(path.clone());
        }
        if is_conflict(target, &path) {
            decided.conflicts.insert(path.clone());
        }
        if saved.is_some() {
            decided.writes.insert(path);
        } else if ours.is_some() {
            decided.removals.insert(path);
        }
    }
    clear_the_way(disk, sources, target, changes, &mut decided, mode)?;
    Ok(decided)
}

fn is_conflict(target: &Target, path: &Name) -> bool {
    target.merged.conflicts.contains(path) || target.unresolved.contains(path)
}

fn standing(sources: &Sources, target: &Target, path: &Name, is_dirty: bool, mode: Mode) -> Standing {
    if sources.is_exact && target.own.contains(path) {
        return Standing::Exact;
    }
    if let Some(moves) = &sources.moves {
        return match (moves.committed.contains(path), mode) {
            (true, _) => Standing::Committed,
            (false, Mode::Resume) => Standing::Carrier,
            (false, _) => Standing::Behind,
        };
    }
    // The work has not changed this file since this worktree had it.
    let version = |manifest: &manifest::Manifest| manifest.file(path).map(|file| file.work.clone());
    let shared = sources.earlier.shared.as_ref().and_then(version);
    let has_had_it = is_dirty && shared.is_some() && shared == version(&sources.manifest);
    let was_seen_so =
        sources.earlier.carried.as_ref().is_none_or(|(seen, _)| seen.commit == sources.state.commit);
    if has_had_it && was_seen_so && mode == Mode::Resume { Standing::Carrier } else { Standing::Behind }
}

/// `td render` can make such a file again, so it is never merged and never replaces a rendering.
fn saves_a_document(r: &Reader, entry: &Entry, sources: &Sources, path: &Name) -> Result<bool> {
    let saved = sources.manifest.file(path).and_then(|file| file.work.as_ref());
    match saved {
        Some(saved) if path.0.starts_with(b"openspec/") => {
            is_rendered(r, path, Some(&content(r, entry, saved)?))
        }
        _ => Ok(false),
    }
}

/// What git would make of each of these files.
fn on_disk(
    r: &Reader,
    sources: &Sources,
    target: &Target,
    changes: &Changes,
    paths: &BTreeSet<Name>,
) -> Result<Tree> {
    let (disk, mut files, mut unknown) = (Disk(r.app.root()), Tree::new(), Vec::new());
    for path in paths {
        match target.head.get(path) {
            Some(clean) if !changes.contains_key(path) => _ = files.insert(path.clone(), clean.clone()),
            _ if disk.file(path)?.is_some() => unknown.push(path.clone()),
            _ => {}
        }
    }
    let mut added = sources.scratch.as_if_added(&sources.at.commit, &unknown)?;
    files.extend(unknown.iter().filter_map(|path| added.remove_entry(path)));
    Ok(files)
}

/// What this worktree's last seen state has become, if it was only carried along when HEAD moved.
fn moved_with_head(r: &Reader, entry: &Entry, sources: &Sources) -> Result<Option<Tree>> {
    let Sources { scratch, at, .. } = sources;
    let Some((seen, had)) = &sources.earlier.carried else { return Ok(None) };
    let has_moved = seen.commit != at.commit && !at.commit.is_empty();
    if !has_moved || had.files.is_empty() || sources.has_had_it() || !scratch.holds_whole(&seen.commit)? {
        return Ok(None);
    }
    let built = trees::build(r, scratch, entry, had, &seen.commit)?;
    Ok(Some(scratch.tree(&scratch.merge_from(&seen.commit, &at.commit, &built.tree)?.tree)?))
}

/// Deals with whatever lies where a file, or one of its folders, is to be.
fn clear_the_way(
    disk: Disk,
    sources: &Sources,
    target: &Target,
    changes: &Changes,
    decided: &mut Decided,
    mode: Mode,
) -> Result<()> {
    for path in decided.writes.clone() {
        let mut obstacles = disk.obstacles(&path)?;
        obstacles.retain(|other| !decided.removals.contains(other) || decided.edited.contains(other));
        if !obstacles.is_empty() && sources.has_had_it() && mode == Mode::Resume {
            decided.writes.remove(&path);
            decided.newer.insert(path);
            continue;
        }
        let mut is_immovable = false;
        for other in &obstacles {
            let is_committed = target.head.contains_key(other) && !changes.contains_key(other);
            is_immovable |= disk.file(other)?.is_none() || !other.is_safe() || is_committed;
        }
        // A commit or another repository has taken that place, which is not for a restore to undo.
        if is_immovable {
            decided.writes.remove(&path);
            decided.conflicts.insert(path);
            continue;
        }
        decided.edited.extend(obstacles.iter().cloned());
        decided.removals.extend(obstacles);
    }
    Ok(())
}
