//! Setting the target of a restore against what is on disk, file by file.

use std::collections::{BTreeMap, BTreeSet};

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
    /// The writes and removals that would destroy a local edit: content that neither git nor the task has.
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
    let committed = if changes.is_empty() {
        BTreeMap::new()
    } else {
        sources.earlier.committed(&sources.scratch)?
    };
    let paths = paths_to_decide(sources, target, changes, &committed);
    let on_disk = on_disk(r, sources, target, changes, &paths)?;
    let moved = moved_with_head(r, entry, sources)?;
    let unwatched = repo(r.app)?
        .unwatched()?
        .into_iter()
        .filter(|file| file.may_be_absent);
    let may_be_absent = unwatched.map(|file| file.path).collect();
    let comparison = Comparison {
        entry,
        sources,
        target,
        mode,
        committed,
        on_disk,
        moved,
        may_be_absent,
    };

    let mut decided = Decided::default();
    for path in paths {
        comparison.decide_file(r, path, &mut decided)?;
    }
    clear_the_way(
        Disk(r.app.root()),
        sources,
        target,
        changes,
        &mut decided,
        mode,
    )?;
    Ok(decided)
}

/// Every path that the restore may have to write or remove.
fn paths_to_decide(
    sources: &Sources,
    target: &Target,
    changes: &Changes,
    committed: &Committed,
) -> BTreeSet<Name> {
    let earlier = &sources.earlier;
    let mut paths: BTreeSet<_> = differing(&target.head, &target.files).cloned().collect();
    paths.extend(target.own.iter().chain(&target.merged.conflicts).cloned());
    paths.extend(
        changes
            .keys()
            .filter(|path| earlier.has_saved(path) || committed.contains_key(path))
            .cloned(),
    );
    // An ignored file that an earlier state brought is not among the changes.
    if let Some((_, had)) = &earlier.carried {
        paths.extend(
            had.files
                .iter()
                .filter(|file| file.forced)
                .map(|file| file.path.clone()),
        );
    }
    paths.retain(|path| !is_submodule(target.files.get(path).or(target.head.get(path))));
    paths
}

/// Each version that the task's own commits gave a path; `None` is a deletion.
type Committed = BTreeMap<Name, Vec<Option<Object>>>;

/// All that git is asked, once, before the files are decided one by one.
struct Comparison<'a> {
    entry: &'a Entry,
    sources: &'a Sources,
    target: &'a Target,
    mode: Mode,
    committed: Committed,
    on_disk: Tree,
    /// See `moved_with_head`.
    moved: Option<Tree>,
    /// The paths outside a sparse checkout's cone.
    may_be_absent: BTreeSet<Name>,
}

impl Comparison<'_> {
    fn decide_file(&self, r: &Reader, path: Name, decided: &mut Decided) -> Result<()> {
        let Comparison {
            sources, target, ..
        } = self;
        let base = target.head.get(&path);
        let ours = self.on_disk.get(&path);
        let saved = target.files.get(&path);
        let is_written_by_the_task = saved.is_some() && target.own.contains(&path);
        if self.may_be_absent.contains(&path)
            && Disk(r.app.root()).file(&path)?.is_none()
            && !is_written_by_the_task
        {
            decided.absent.insert(path);
            return Ok(());
        }
        let is_dirty = ours != base;
        // Without the state's files there is no telling what it made of an earlier state's.
        if is_dirty && !sources.has_files {
            return Ok(());
        }
        let has_other_content = is_dirty && ours != saved;
        let here = if has_other_content {
            read(r, &path)?
        } else {
            None
        };
        let is_our_document = is_rendered(r, &path, here.as_ref())?;
        let was_merged = saved != target.work.get(&path);
        if (is_our_document || was_merged)
            && !sources.is_exact
            && saves_a_document(r, self.entry, sources, &path)?
        {
            return Ok(());
        }

        // The versions that are no local edit, and so may be replaced.
        let mut known: Vec<_> = self
            .committed
            .get(&path)
            .into_iter()
            .flatten()
            .map(Option::as_ref)
            .collect();
        known.extend(self.moved.as_ref().map(|tree| tree.get(&path)));
        if has_other_content
            && (sources.earlier.had(&path, here.as_ref()) || (is_our_document && saved != base))
        {
            known.push(ours);
        }
        let standing = standing(sources, target, &path, is_dirty, self.mode);
        let versions = Versions {
            base,
            ours,
            saved,
            earlier: &known,
        };
        decided.add(path, &versions, standing, target);
        Ok(())
    }
}

impl Decided {
    /// Chooses among the versions of one file, and notes the outcome.
    fn add(
        &mut self,
        path: Name,
        versions: &Versions<Option<&Object>>,
        standing: Standing,
        target: &Target,
    ) {
        let Versions { ours, saved, .. } = versions;
        let choice = choose(versions, standing);
        // An exact restore writes the file even so: git may see no difference where the bytes have one.
        if choice == Choice::Keep && standing != Standing::Exact {
            if ours != saved && standing != Standing::Behind && target.own.contains(&path) {
                self.newer.insert(path);
            } else if is_conflict(target, &path) && ours == saved {
                self.conflicts.insert(path);
            }
            return;
        }
        if choice == Choice::InTheWay {
            self.edited.insert(path.clone());
        }
        if is_conflict(target, &path) {
            self.conflicts.insert(path.clone());
        }
        if saved.is_some() {
            self.writes.insert(path);
        } else if ours.is_some() {
            self.removals.insert(path);
        }
    }
}

fn is_conflict(target: &Target, path: &Name) -> bool {
    target.merged.conflicts.contains(path) || target.unresolved.contains(path)
}

fn standing(
    sources: &Sources,
    target: &Target,
    path: &Name,
    is_dirty: bool,
    mode: Mode,
) -> Standing {
    if sources.is_exact && target.own.contains(path) {
        return Standing::Exact;
    }
    if let Some(moves) = &sources.moves {
        if moves.committed.contains(path) {
            return Standing::Committed;
        }
        return if mode == Mode::Resume {
            Standing::Carrier
        } else {
            Standing::Behind
        };
    }
    // If the work has not changed this file since this worktree had it, an edit here is the newer one.
    let version = |manifest: &manifest::Manifest| manifest.file(path).map(|file| file.work.clone());
    let shared = sources.earlier.shared.as_ref().and_then(version);
    let has_had_it = is_dirty && shared.is_some() && shared == version(&sources.manifest);
    let was_seen_so = sources
        .earlier
        .carried
        .as_ref()
        .is_none_or(|(seen, _)| seen.commit == sources.state.commit);
    if has_had_it && was_seen_so && mode == Mode::Resume {
        Standing::Carrier
    } else {
        Standing::Behind
    }
}

/// Whether the saved file is a document as td rendered it. `td render` can make that again, so it is never
/// merged and never replaces another rendering.
fn saves_a_document(r: &Reader, entry: &Entry, sources: &Sources, path: &Name) -> Result<bool> {
    let saved = sources
        .manifest
        .file(path)
        .and_then(|file| file.work.as_ref());
    match saved {
        Some(saved) if super::is_in_a_change(path) => {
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
    let disk = Disk(r.app.root());
    let mut files = Tree::new();
    let mut unknown = Vec::new();
    for path in paths {
        match target.head.get(path) {
            Some(clean) if !changes.contains_key(path) => {
                _ = files.insert(path.clone(), clean.clone())
            }
            _ if disk.file(path)?.is_some() => unknown.push(path.clone()),
            _ => {}
        }
    }
    let mut added = sources.scratch.as_if_added(&sources.at.commit, &unknown)?;
    files.extend(unknown.iter().filter_map(|path| added.remove_entry(path)));
    Ok(files)
}

/// If HEAD has moved since the last look, the files that were dirty then, merged onto the new HEAD. A file
/// with that content was only taken along by a pull or a rebase, and is no local edit.
fn moved_with_head(r: &Reader, entry: &Entry, sources: &Sources) -> Result<Option<Tree>> {
    let Sources { scratch, at, .. } = sources;
    let Some((seen, had)) = &sources.earlier.carried else {
        return Ok(None);
    };
    let has_moved = seen.commit != at.commit && !at.commit.is_empty();
    if !has_moved
        || had.files.is_empty()
        || sources.has_had_it()
        || !scratch.holds_whole(&seen.commit)?
    {
        return Ok(None);
    }
    let built = trees::build(r, scratch, entry, had, &seen.commit)?;
    Ok(Some(
        scratch.tree(
            &scratch
                .merge_from(&seen.commit, &at.commit, &built.tree)?
                .tree,
        )?,
    ))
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
        obstacles
            .retain(|other| !decided.removals.contains(other) || decided.edited.contains(other));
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
