//! The earlier states of a task, whose files are not local edits.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::listing;
use crate::engine::Reader;
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::{Entry, EntryState};
use crate::model::ids::EntryId;
use crate::model::manifest::{Content, Manifest, Name, Object};
use crate::repo::Repo;
use crate::repo::status::is_commit_id;

/// Only so many of the latest commits that the task stood on are looked at.
const MOST_COMMITS: usize = 50;

#[derive(Default)]
pub struct Earlier {
    /// One state for each commit that the task stood on and that is here, newest first.
    pub by_commit: Vec<State>,
    /// The commits of the default branch under those, where they are here.
    pub bases: Vec<String>,
    /// What this worktree had of the task when it was last seen, if the state that is restored came from
    /// that.
    pub carried: Option<(State, Manifest)>,
    /// The dirty files of the newest state that both this worktree and the state that is restored came from.
    pub shared: Option<Manifest>,
    /// The blob hash of each version that was saved of a path; `None` is a deletion.
    saved: BTreeMap<Name, BTreeSet<Option<String>>>,
}

impl Earlier {
    pub fn of(
        r: &Reader,
        repo: &Repo,
        lineage: &Lineage,
        entry: &Entry,
        carrier: Option<&Carrier>,
    ) -> Result<Earlier> {
        let given_up = given_up(lineage, entry, carrier);
        let states = states_up_to(lineage, &[&given_up[..], &[entry.event]].concat());
        let mut earlier = Earlier::default();
        for state in states
            .iter()
            .filter(|state| state.state != EntryState::Dropped)
        {
            if let Some(manifest) = listing(r, &State::of(state))? {
                earlier.add(&manifest);
            }
        }
        if let Some(carrier) = carrier {
            if given_up.is_empty() && !carrier.was_left {
                let had: BTreeSet<_> = lineage
                    .up_to(&carrier.parents)
                    .iter()
                    .map(|had| had.event)
                    .collect();
                if let Some(shared) = states.iter().find(|state| had.contains(&state.event)) {
                    earlier.shared = listing(r, &State::of(shared))?;
                }
            }
            earlier.add_carried(r, carrier, &states)?;
        }
        earlier.add_commits(repo, &states)?;
        Ok(earlier)
    }

    /// Adds the task's files as this worktree last had them, and those of a restore that was cut off here.
    fn add_carried(&mut self, r: &Reader, carrier: &Carrier, states: &[&Entry]) -> Result<()> {
        let leads_here = carrier
            .parents
            .iter()
            .all(|parent| states.iter().any(|state| state.event == *parent));
        if let Some(seen) = &carrier.seen
            && let Some(mut manifest) = listing(r, seen)?
            && leads_here
            && carrier.source != Source::Found
        {
            manifest
                .files
                .retain(|file| !carrier.foreign.contains(&file.path));
            self.add(&manifest);
            self.carried = Some((seen.clone(), manifest));
        }
        for (path, hash) in carrier.restoring.iter().flatten() {
            self.saved
                .entry(path.clone())
                .or_default()
                .insert(hash.clone());
        }
        Ok(())
    }

    /// Fills in `by_commit` and `bases`.
    fn add_commits(&mut self, repo: &Repo, states: &[&Entry]) -> Result<()> {
        let mut commits = BTreeSet::new();
        let distinct = states
            .iter()
            .filter(|state| commits.insert(state.commit.as_str()));
        let latest: Vec<_> = distinct
            .take(MOST_COMMITS)
            .map(|state| State::of(state))
            .collect();
        let named = latest
            .iter()
            .flat_map(|state| [state.commit.as_str(), &state.base]);
        let held = repo.held(&Vec::from_iter(named.filter(|commit| is_commit_id(commit))))?;
        let bases: BTreeSet<_> = latest
            .iter()
            .map(|state| &state.base)
            .filter(|base| held.contains(&base.as_str()))
            .collect();
        self.bases = bases.into_iter().cloned().collect();
        self.by_commit = latest
            .iter()
            .filter(|state| held.contains(&state.commit.as_str()))
            .cloned()
            .collect();
        Ok(())
    }

    fn add(&mut self, manifest: &Manifest) {
        for file in &manifest.files {
            let hash = file.work.as_ref().map(|work| work.blob.clone());
            self.saved
                .entry(file.path.clone())
                .or_default()
                .insert(hash);
        }
    }

    pub fn has_saved(&self, path: &Name) -> bool {
        self.saved.contains_key(path)
    }

    /// Whether some earlier state had these very bytes there, uncommitted.
    pub fn had(&self, path: &Name, content: Option<&Content>) -> bool {
        self.saved
            .get(path)
            .is_some_and(|hashes| hashes.contains(&content.map(|content| content.saved().blob)))
    }

    /// Each version that the task's own commits gave a path.
    pub fn committed(&self, repo: &Repo) -> Result<BTreeMap<Name, Vec<Option<Object>>>> {
        let with_commits = self.by_commit.iter().filter(|state| state.commits > 0);
        let mut range: Vec<_> = with_commits.map(|state| state.commit.clone()).collect();
        if range.is_empty() {
            return Ok(BTreeMap::new());
        }
        range.extend(self.bases.iter().map(|base| format!("^{base}")));
        repo.versions(&range.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

/// The states that this worktree goes on from and that lead to no head, because a rival was chosen over them.
/// They count as earlier than the one that was kept.
fn given_up(lineage: &Lineage, entry: &Entry, carrier: Option<&Carrier>) -> Vec<EntryId> {
    let Some(carrier) = carrier else {
        return Vec::new();
    };
    let heads: Vec<_> = lineage
        .heads()
        .iter()
        .map(|head| head.event)
        .chain([entry.event])
        .collect();
    let standing = lineage.up_to(&heads);
    carrier
        .parents
        .iter()
        .copied()
        .filter(|id| standing.iter().all(|state| state.event != *id))
        .collect()
}

/// These states and those before them, newest first, back to where the work last began anew.
fn states_up_to<'a>(lineage: &Lineage<'a>, ends: &[EntryId]) -> Vec<&'a Entry> {
    let mut states = lineage.up_to(ends);
    if let Some(first) = states.iter().position(|state| State::of(state).anew) {
        states.truncate(first + 1);
    }
    states
}
