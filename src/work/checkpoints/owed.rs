//! The parts of the work that a restore could not bring. Later checkpoints pass them on until they are made
//! good.

use anyhow::Result;

use super::restore_plan::Work;
use super::target::Sources;
use super::{REPOSITORY, listing, repo};
use crate::engine::{App, Reader};
use crate::model::carrier::Source;
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::{Entry, EntryState};
use crate::model::lack::{Kind, Owed};
use crate::model::manifest::{Name, Skipped};
use crate::repo::Repo;
use crate::repo::disk::Disk;

/// What a replayed commit keeps: when it was written, and its subject.
const COMMIT_MARK: &str = "%at %s";

/// What this worktree lacks once the state is restored.
pub fn after_restore(
    r: &Reader,
    lineage: &Lineage,
    entry: &Entry,
    sources: &Sources,
    work: &Work,
) -> Result<Vec<Owed>> {
    let mut owed = conflicts(r, entry, work);
    match &sources.carrier {
        // The worktree took or restored this state, and so has its own list of what it lacks.
        Some(carrier) if sources.has_had_it() && carrier.source != Source::Found => {
            owed.extend(still(r.app, &carrier.owed)?);
            if carrier.source == Source::Taken {
                let wiped = skipped(r, entry)?
                    .into_iter()
                    .filter(|file| is_wiped(r, work, &file.path));
                owed.extend(wiped.map(|file| never_saved(entry, &file)));
            }
        }
        _ => {
            owed.extend(
                skipped(r, entry)?
                    .iter()
                    .map(|file| never_saved(entry, file)),
            );
            owed.extend(unreplayed(&sources.scratch, entry)?);
            owed.extend(
                State::of(entry)
                    .owed
                    .into_iter()
                    .filter(|part| part.item.is_safe()),
            );
            owed = without_copies(r, lineage, owed)?;
        }
    }
    let stands =
        |from: &Entry| from.state != EntryState::Dropped && from.state != EntryState::Resolved;
    owed.retain(|part| lineage.get(part.from).is_some_and(stands));
    Ok(owed)
}

/// The files that a checkpoint left out altogether.
pub fn skipped(r: &Reader, entry: &Entry) -> Result<Vec<Skipped>> {
    let Some(manifest) = listing(r, &State::of(entry))? else {
        return Ok(Vec::new());
    };
    Ok(manifest
        .skipped
        .iter()
        .filter(|file| manifest.file(&file.path).is_none())
        .cloned()
        .collect())
}

fn never_saved(entry: &Entry, file: &Skipped) -> Owed {
    let kind = if file.reason == REPOSITORY {
        Kind::Submodule
    } else {
        Kind::Skipped
    };
    Owed {
        from: entry.event,
        kind,
        item: file.path.clone(),
        mark: None,
    }
}

/// Whether a file that the checkpoint skipped has since been deleted here, or reset to its committed version.
fn is_wiped(r: &Reader, work: &Work, path: &Name) -> bool {
    let is_absent = Disk(r.app.root()).path(path).symlink_metadata().is_err();
    let in_head = work.target.head.get(path);
    let is_reset = in_head.is_some()
        && in_head == work.target.work.get(path)
        && !work.changes.contains_key(path);
    is_absent || is_reset
}

/// Leaves out the parts that someone has copied here by hand.
fn without_copies(r: &Reader, lineage: &Lineage, owed: Vec<Owed>) -> Result<Vec<Owed>> {
    let mut lacking = Vec::new();
    for part in owed {
        if !has_a_copy(r, lineage, &part)? {
            lacking.push(part);
        }
    }
    Ok(lacking)
}

fn has_a_copy(r: &Reader, lineage: &Lineage, part: &Owed) -> Result<bool> {
    if !matches!(part.kind, Kind::Skipped | Kind::Submodule) {
        return Ok(false);
    }
    let Some(from) = lineage.get(part.from) else {
        return Ok(false);
    };
    let wanted = listing(r, &State::of(from))?.and_then(|manifest| {
        manifest
            .skipped
            .into_iter()
            .find(|file| file.path == part.item)
    });
    let wanted = wanted.and_then(|file| file.outline);
    Ok(wanted.is_some() && wanted == Disk(r.app.root()).outline(&part.item))
}

/// The commits that an operation had yet to replay, and the edits that it had stashed for the while.
fn unreplayed(repo: &Repo, entry: &Entry) -> Result<Vec<Owed>> {
    let Some(operation) = State::of(entry).operation else {
        return Ok(Vec::new());
    };
    let part = |kind, item| Owed {
        from: entry.event,
        kind,
        item,
        mark: None,
    };
    let mut owed: Vec<_> = operation
        .pending
        .into_iter()
        .map(|commit| part(Kind::Operation, Name(commit.into())))
        .collect();
    if let Some(stash) = &operation.stash {
        let paths = if repo.holds(stash)? {
            let parent = repo.commit_named(&format!("{stash}^"))?.unwrap_or_default();
            Vec::from_iter(repo.paths_changed(format!("{stash} {parent}\n").into())?)
        } else {
            vec![Name(stash.clone().into())]
        };
        owed.extend(paths.into_iter().map(|path| part(Kind::Stash, path)));
    }
    Ok(owed)
}

/// The conflicts that no markers can show, so that the work's version is nowhere in the worktree.
fn conflicts(
    r: &Reader,
    entry: &Entry,
    Work {
        target,
        decided,
        steps,
        ..
    }: &Work,
) -> Vec<Owed> {
    let lacks_our_side = |path: &&Name| {
        let is_absent = Disk(r.app.root())
            .file(path)
            .is_ok_and(|file| file.is_none());
        let is_as_in_head = target.files.get(path) == target.head.get(path) || is_absent;
        is_as_in_head
            && !steps.contains_key(path)
            && target.work.contains_key(path)
            && !target.unresolved.contains(path)
    };
    let part = |path: &Name| Owed {
        from: entry.event,
        kind: Kind::Conflict,
        item: path.clone(),
        mark: None,
    };
    decided
        .conflicts
        .iter()
        .filter(lacks_our_side)
        .map(part)
        .collect()
}

/// Notes how each part stands here now, so that `still` can tell when someone has seen to it.
pub fn marked(app: &App, owed: Vec<Owed>) -> Result<Vec<Owed>> {
    let repo = repo(app)?;
    let mark = |part: Owed| {
        let mark = match part.kind {
            Kind::Operation => repo
                .latest(&part.item.to_string(), 1, COMMIT_MARK)
                .pop()
                .or(part.mark.clone()),
            _ => Disk(app.root()).outline(&part.item),
        };
        Owed { mark, ..part }
    };
    Ok(owed.into_iter().map(mark).collect())
}

/// The parts that are still owed: paths untouched since they were `marked`, and commits that HEAD has no copy
/// of.
pub fn still(app: &App, owed: &[Owed]) -> Result<Vec<Owed>> {
    let has_commits = owed.iter().any(|part| part.kind == Kind::Operation);
    let recent = if has_commits {
        repo(app)?.latest("HEAD", 500, COMMIT_MARK)
    } else {
        Vec::new()
    };
    let is_lacking = |part: &&Owed| match part.kind {
        Kind::Operation => part.mark.as_ref().is_none_or(|mark| !recent.contains(mark)),
        _ => Disk(app.root()).outline(&part.item) == part.mark,
    };
    Ok(owed.iter().filter(is_lacking).cloned().collect())
}
