//! The tree that a worktree should hold once a state is restored, before its own edits are considered.

use std::collections::BTreeSet;

use anyhow::Result;

use super::combine::Sides;
use super::earlier::Earlier;
use super::restore_plan::Mode;
use super::{carriers, commits, listing, manifest, repo, trees, unusable, whole_listing};
use crate::engine::Reader;
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{CheckpointKind, Lineage, State};
use crate::model::entry::Entry;
use crate::model::error::{Reason, unless_refused};
use crate::model::manifest::{Manifest, Name};
use crate::model::story::Story;
use crate::repo::objects::Tree;
use crate::repo::reflog::Moves;
use crate::repo::scratch::{Merged, Scratch};
use crate::repo::status::is_commit_id;
use crate::repo::trunk::Trunk;
use crate::repo::{Head, Repo};

/// What a restore is worked out from: as much of the state as is here, and this worktree's past with it.
pub struct Sources {
    pub scratch: Scratch,
    pub trunk: Trunk,
    /// Where this worktree is.
    pub at: Head,
    pub carrier: Option<Carrier>,
    pub earlier: Earlier,
    /// The state and its manifest. If this worktree has restored it before, they are what that restore left
    /// here, which differs from the checkpoint when the base was another.
    pub state: State,
    pub manifest: Manifest,
    pub has_files: bool,
    pub has_commit: bool,
    /// Set when this worktree has had the state: what it has done since.
    pub moves: Option<Moves>,
    /// The saved files are written as they are, whatever has been committed since.
    pub is_exact: bool,
}

pub struct Target {
    pub merged: Merged,
    /// The files of `merged`: what the worktree should hold.
    pub files: Tree,
    /// The files of HEAD.
    pub head: Tree,
    /// The state's own tree, unmerged.
    pub work: Tree,
    /// The paths that the task itself has changed, committed or not.
    pub own: BTreeSet<Name>,
    /// Files that were saved with the markers of an earlier conflict.
    pub unresolved: BTreeSet<Name>,
    /// HEAD is an ancestor of the state's commit.
    pub is_behind: bool,
}

impl Sources {
    pub fn of(r: &Reader, story: &Story, entry: &Entry, mode: Mode) -> Result<Sources> {
        let repo = repo(r.app)?;
        let lineage = Lineage::of(story);
        let mut state = State::of(entry);
        refuse_bad_commits(entry, &state)?;
        let listed = match mode {
            Mode::Resume => whole_listing(r, entry)?,
            Mode::Restore | Mode::Force => Some(manifest(r, entry)?),
        };
        let has_files = listed.is_some();
        let mut manifest = listed.unwrap_or_default();
        let scratch = Scratch::beside(repo)?;
        let trunk = repo.trunk()?;
        let at = repo.head();
        let mut has_commit = commits::revive(r, &scratch, &state)?;
        let carrier = carriers::of(r, entry.task())?;
        let earlier = Earlier::of(r, &scratch, &lineage, entry, carrier.as_ref())?;

        let had_it = |carrier: &Carrier| {
            carrier
                .parents
                .iter()
                .any(|parent| lineage.leads_to(entry.event, *parent))
        };
        let is_exact = entry.is_checkpoint(CheckpointKind::Safety)
            || (mode == Mode::Force && carrier.as_ref().is_some_and(had_it));
        let mut moves = None;
        if !is_exact
            && mode != Mode::Force
            && let Some(carrier) = &carrier
            && carries(repo, carrier, &lineage, entry)?
        {
            if carrier.source == Source::Restored
                && let Some(seen) = &carrier.seen
                && let Some(mut listed) = listing(r, seen)?
                && (seen.commit.is_empty() || scratch.holds_whole(&seen.commit)?)
            {
                listed
                    .files
                    .retain(|file| !carrier.foreign.contains(&file.path));
                state = seen.clone();
                manifest = listed;
                has_commit = true;
            }
            moves = moves_since(&scratch, &trunk, &at, &state)?;
        }
        Ok(Sources {
            scratch,
            trunk,
            at,
            carrier,
            earlier,
            state,
            manifest,
            has_files,
            has_commit,
            moves,
            is_exact,
        })
    }

    /// Whether this worktree carries the state, so that what has changed here since is newer work.
    pub fn has_had_it(&self) -> bool {
        self.moves.is_some()
    }

    /// Whether the state's commit and files are here to be restored.
    pub fn is_whole(&self) -> bool {
        self.has_files && self.has_commit
    }

    pub fn target(&self, r: &Reader, entry: &Entry, mode: Mode) -> Result<Target> {
        let Sources {
            scratch,
            state,
            manifest,
            at,
            ..
        } = self;
        let is_safety = entry.is_checkpoint(CheckpointKind::Safety);
        let base = if is_safety {
            scratch.with_objects(&at.commit, &[])?
        } else if self.has_commit {
            scratch.with_objects(&state.commit, &[])?
        } else {
            trees::stand_in_base(scratch, manifest, &at.commit)?
        };
        let built = trees::build(r, scratch, entry, manifest, &base)?;
        let head = scratch.tree(&at.commit)?;
        let work = scratch.tree(&built.tree)?;
        let sides = Sides {
            scratch,
            trunk: &self.trunk,
            earlier: &self.earlier,
            head: &at.commit,
            branch: &at.branch,
            state,
            work: &built.tree,
        };
        let has_history = self.has_commit && !is_safety && !state.commit.is_empty();
        let went_on = self.moves.as_ref().is_some_and(|moves| moves.went_on);
        let is_behind = has_history
            && !went_on
            && state.commit != at.commit
            && (at.commit.is_empty() || scratch.descends_from(&state.commit, &at.commit)?);
        let needs_no_merge =
            is_behind || at.commit.is_empty() || state.commit == at.commit || is_safety;
        let mut merged = if needs_no_merge {
            Merged {
                tree: built.tree.clone(),
                conflicts: BTreeSet::new(),
                labels: Default::default(),
            }
        } else if has_history {
            let merged = if went_on {
                scratch.merge_from(&base, &at.commit, &built.tree)?
            } else {
                sides.merge()?
            };
            sides.settle(merged, &format!("^{}", state.commit))?
        } else {
            let merged = scratch.merge_from(&base, &at.commit, &built.tree)?;
            sides.settle(merged, &format!("--max-age={}", entry.at.utc().timestamp()))?
        };

        let own = self.own_paths(has_history)?;
        if mode == Mode::Force || self.is_exact {
            self.take_as_saved(&mut merged, &work, &own)?;
        }
        let files = if merged.tree == built.tree {
            work.clone()
        } else {
            scratch.tree(&merged.tree)?
        };
        Ok(Target {
            merged,
            files,
            head,
            work,
            own,
            unresolved: built.unresolved,
            is_behind,
        })
    }

    /// The state's dirty files and, if its commits are here, the paths that those changed.
    fn own_paths(&self, has_history: bool) -> Result<BTreeSet<Name>> {
        let mut own: BTreeSet<_> = self
            .manifest
            .files
            .iter()
            .map(|file| file.path.clone())
            .collect();
        if has_history && let Some(fork) = self.fork()? {
            let committed = self.scratch.changed_between(&fork, &self.state.commit)?;
            own.extend(committed.into_iter().map(|(path, _)| path));
        }
        Ok(own)
    }

    /// Puts the saved version in place of each conflict and, in an exact restore, of each of the task's own
    /// paths.
    fn take_as_saved(&self, merged: &mut Merged, work: &Tree, own: &BTreeSet<Name>) -> Result<()> {
        let mut paths = std::mem::take(&mut merged.conflicts);
        if self.is_exact {
            paths.extend(own.iter().cloned());
        }
        let as_saved: Vec<_> = paths
            .iter()
            .map(|path| (path.clone(), work.get(path).cloned()))
            .collect();
        merged.tree = self.scratch.with_objects(&merged.tree, &as_saved)?;
        Ok(())
    }

    /// Where the state's own commits begin, if it has any.
    fn fork(&self) -> Result<Option<String>> {
        let state = &self.state;
        let known = match state.parents {
            Some(_) => self
                .scratch
                .held(&[&state.base])?
                .into_iter()
                .map(String::from)
                .collect(),
            None => self.trunk.tips(),
        };
        Ok(self
            .scratch
            .merge_base(&state.commit, &known)?
            .filter(|fork| *fork != state.commit))
    }
}

/// A state may come from another machine, so the commits that it names are checked before git sees them.
fn refuse_bad_commits(entry: &Entry, state: &State) -> Result<()> {
    let mut named = state
        .tips()
        .into_iter()
        .chain([state.began.clone(), state.base.clone()]);
    if named.any(|id| !id.is_empty() && !is_commit_id(&id)) {
        return Err(unusable(entry, "its commit is not a commit id"));
    }
    Ok(())
}

/// Whether this worktree goes on from the entry's state, with no other task taken up here since.
fn carries(repo: &Repo, carrier: &Carrier, lineage: &Lineage, entry: &Entry) -> Result<bool> {
    if carrier.was_left {
        return Ok(false);
    }
    if lineage.get(entry.event).is_some() {
        return Ok(carrier.parents.contains(&entry.event));
    }
    // The entry is no checkpoint, so its state is only a commit. The worktree had that if HEAD was once on
    // it.
    if carrier.source != Source::Found {
        return Ok(false);
    }
    let moves = unless_refused(
        repo.moves_since(&State::of(entry).commit),
        &[Reason::GitFailed],
    )?;
    Ok(moves.flatten().is_some())
}

/// What a worktree that had `state` has done since. `None` when it has switched to a branch without that
/// work.
fn moves_since(
    scratch: &Scratch,
    trunk: &Trunk,
    at: &Head,
    state: &State,
) -> Result<Option<Moves>> {
    // A rebase or bisect of the state's own branch comes back to it.
    let is_suspended = match scratch.operation() {
        Some(operation) if scratch.suspended_branch().is_some() => {
            scratch.descends_from(&operation.tip, &state.commit)?
        }
        _ => false,
    };
    if at.commit == state.commit || is_suspended {
        return Ok(Some(Moves {
            went_on: true,
            ..Moves::default()
        }));
    }
    let descends = state.commit.is_empty() || scratch.descends_from(&at.commit, &state.commit)?;
    if at.branch != state.branch && !descends {
        return Ok(None);
    }
    let moves = match scratch.moves_since(&state.commit)? {
        Some(moves) => moves,
        None if at.commit.is_empty() => Moves::default(),
        None => scratch.commits_since(&state.commit, &trunk.tips_for(&at.branch))?,
    };
    Ok(Some(moves))
}
