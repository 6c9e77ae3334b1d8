//! The tree that a worktree should hold once a state is restored, before its own edits are considered.

use std::collections::BTreeSet;

use anyhow::Result;

use super::combine::Sides;
use super::earlier::Earlier;
use super::restore_plan::Mode;
use super::{carriers, commits, listing, manifest, repo, trees, unusable};
use crate::engine::Reader;
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{CheckpointKind, Lineage, State};
use crate::model::entry::Entry;
use crate::model::manifest::{Manifest, Name};
use crate::model::story::Story;
use crate::repo::Head;
use crate::repo::objects::Tree;
use crate::repo::reflog::Moves;
use crate::repo::scratch::{Merged, Scratch};
use crate::repo::status::is_commit_id;
use crate::repo::trunk::Trunk;

/// What there is of a state, and how this worktree stands to it.
pub struct Sources {
    pub scratch: Scratch,
    pub trunk: Trunk,
    pub at: Head,
    pub carrier: Option<Carrier>,
    pub earlier: Earlier,
    /// In a worktree that restored the state on another base, these two are what that came to.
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
    pub files: Tree,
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
        let (repo, lineage, mut state) = (repo(r.app)?, Lineage::of(story), State::of(entry));
        let named = state.tips().into_iter().chain([state.began.clone(), state.base.clone()]);
        if named.into_iter().any(|id| !id.is_empty() && !is_commit_id(&id)) {
            return Err(unusable(entry, "its commit is not a commit id"));
        }
        let listed = match mode {
            Mode::Resume => super::whole_listing(r, entry)?,
            Mode::Restore | Mode::Force => Some(manifest(r, entry)?),
        };
        let (has_files, mut manifest) = (listed.is_some(), listed.unwrap_or_default());
        let (scratch, trunk, at) = (Scratch::beside(repo)?, repo.trunk()?, repo.head());
        let mut has_commit = commits::revive(r, &scratch, &state)?;
        let carrier = carriers::of(r, entry.task())?;
        let earlier = Earlier::of(r, &scratch, &lineage, entry, carrier.as_ref())?;

        let had_it =
            |carrier: &Carrier| carrier.parents.iter().any(|parent| lineage.leads_to(entry.event, *parent));
        let is_exact = entry.is_checkpoint(CheckpointKind::Safety)
            || (mode == Mode::Force && carrier.as_ref().is_some_and(had_it));
        // With no checkpoint, the state is only the commit of an entry that was written in the carrier.
        let carries = |carrier: &&Carrier| match lineage.get(entry.event) {
            Some(_) => carrier.parents.contains(&entry.event),
            None => {
                carrier.source == Source::Found
                    && repo.moves_since(&state.commit).is_ok_and(|moves| moves.is_some())
            }
        };
        let mut moves = None;
        if let Some(carrier) = carrier
            .as_ref()
            .filter(|carrier| !is_exact && mode != Mode::Force && !carrier.was_left && carries(carrier))
        {
            if let Some(seen) = carrier.seen.as_ref().filter(|_| carrier.source == Source::Restored)
                && let Some(mut listed) = listing(r, seen)?
                && (seen.commit.is_empty() || scratch.holds_whole(&seen.commit)?)
            {
                listed.files.retain(|file| !carrier.foreign.contains(&file.path));
                (state, manifest, has_commit) = (seen.clone(), listed, true);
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
        let Sources { scratch, state, manifest, at, .. } = self;
        let has_commit = self.has_commit && !entry.is_checkpoint(CheckpointKind::Safety);
        let base = match has_commit {
            true => scratch.with_objects(&state.commit, &[])?,
            false if entry.is_checkpoint(CheckpointKind::Safety) => scratch.with_objects(&at.commit, &[])?,
            false => trees::stand_in_base(scratch, manifest, &at.commit)?,
        };
        let built = trees::build(r, scratch, entry, manifest, &base)?;
        let (head, work) = (scratch.tree(&at.commit)?, scratch.tree(&built.tree)?);
        let sides = Sides {
            scratch,
            trunk: &self.trunk,
            earlier: &self.earlier,
            head: &at.commit,
            branch: &at.branch,
            state,
            work: &built.tree,
        };
        let has_history = has_commit && !state.commit.is_empty();
        let went_on = self.moves.as_ref().is_some_and(|moves| moves.went_on);
        let is_behind = has_history
            && !went_on
            && state.commit != at.commit
            && (at.commit.is_empty() || scratch.descends_from(&state.commit, &at.commit)?);
        let needs_no_merge = is_behind
            || at.commit.is_empty()
            || state.commit == at.commit
            || entry.is_checkpoint(CheckpointKind::Safety);
        let mut merged = if needs_no_merge {
            Merged { tree: built.tree.clone(), conflicts: BTreeSet::new(), labels: Default::default() }
        } else if has_history {
            let merged =
                if went_on { scratch.merge_from(&base, &at.commit, &built.tree)? } else { sides.merge()? };
            sides.settle(merged, &format!("^{}", state.commit))?
        } else {
            let merged = scratch.merge_from(&base, &at.commit, &built.tree)?;
            sides.settle(merged, &format!("--max-age={}", entry.at.utc().timestamp()))?
        };

        let mut own: BTreeSet<_> = manifest.files.iter().map(|file| file.path.clone()).collect();
        if has_history && let Some(fork) = self.fork()? {
            own.extend(scratch.changed_between(&fork, &state.commit)?.into_iter().map(|(path, _)| path));
        }
        if mode == Mode::Force || self.is_exact {
            let conflicts = std::mem::take(&mut merged.conflicts);
            let as_saved =
                if self.is_exact { own.union(&conflicts).collect() } else { Vec::from_iter(&conflicts) };
            let as_saved: Vec<_> =
                as_saved.into_iter().map(|path| (path.clone(), work.get(path).cloned())).collect();
            merged.tree = scratch.with_objects(&merged.tree, &as_saved)?;
        }
        let files = if merged.tree == built.tree { work.clone() } else { scratch.tree(&merged.tree)? };
        Ok(Target { merged, files, head, work, own, unresolved: built.unresolved, is_behind })
    }

    /// Where the state's own commits begin, if it has any.
    fn fork(&self) -> Result<Option<String>> {
        let state = &self.state;
        let known = match state.parents {
            Some(_) => self.scratch.held(&[&state.base])?.into_iter().map(String::from).collect(),
            None => self.trunk.tips(),
        };
        Ok(self.scratch.merge_base(&state.commit, &known)?.filter(|fork| *fork != state.commit))
    }
}

/// What a worktree that had `state` has done since. `None` when it has switched to a branch without that work.
fn moves_since(scratch: &Scratch, trunk: &Trunk, at: &Head, state: &State) -> Result<Option<Moves>> {
    // A rebase or bisect of the state's own branch comes back to it.
    let is_suspended = scratch.operation().is_some_and(|operation| {
        scratch.suspended_branch().is_some()
            && scratch.descends_from(&operation.tip, &state.commit).unwrap_or(false)
    });
    if at.commit == state.commit || is_suspended {
        return Ok(Some(Moves { went_on: true, ..Moves::default() }));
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
