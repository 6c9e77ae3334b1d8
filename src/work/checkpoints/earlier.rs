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
    pub stands: Vec<State>,
    /// The commits of the default branch under those, where they are here.
    pub bases: Vec<String>,
    /// What this worktree had of the task when it was last seen, if the state that is restored came from that.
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
        // A head that was chosen against counts as earlier than the one that was kept.
        let heads: Vec<_> = lineage.heads().iter().map(|head| head.event).chain([entry.event]).collect();
        let standing = lineage.up_to(&heads);
        let is_given_up = |id: &EntryId| standing.iter().all(|state| state.event != *id);
        let mut ends: Vec<_> =
            carrier.iter().flat_map(|here| here.parents.iter().copied()).filter(is_given_up).collect();
        let goes_on = ends.is_empty() && carrier.is_some_and(|here| !here.was_left);
        ends.push(entry.event);
        let (mut states, mut earlier) = (lineage.up_to(&ends), Earlier::default());
        if let Some(first) = states.iter().position(|state| State::of(state).anew) {
            states.truncate(first + 1);
        }
        let had: BTreeSet<_> =
            carrier.iter().flat_map(|here| lineage.up_to(&here.parents)).map(|had| had.event).collect();
        for state in states.iter().filter(|state| state.state != EntryState::Dropped) {
            listing(r, &State::of(state))?.iter().for_each(|manifest| earlier.add(manifest));
        }
        if let Some(shared) = states.iter().find(|state| goes_on && had.contains(&state.event)) {
            earlier.shared = listing(r, &State::of(shared))?;
        }
        if let Some((carrier, seen)) = carrier.and_then(|carrier| Some((carrier, carrier.seen.as_ref()?))) {
            let leads_here =
                carrier.parents.iter().all(|parent| states.iter().any(|state| state.event == *parent));
            if let Some(mut manifest) =
                listing(r, seen)?.filter(|_| leads_here && carrier.source != Source::Found)
            {
                manifest.files.retain(|file| !carrier.foreign.contains(&file.path));
                earlier.add(&manifest);
                earlier.carried = Some((seen.clone(), manifest));
            }
        }
        for (path, hash) in carrier.iter().flat_map(|carrier| carrier.restoring.iter().flatten()) {
            earlier.saved.entry(path.clone()).or_default().insert(hash.clone());
        }

        let mut commits = BTreeSet::new();
        let distinct = states.iter().filter(|state| commits.insert(state.commit.as_str()));
        let stands: Vec<_> = distinct.take(MOST_COMMITS).map(|state| State::of(state)).collect();
        let named = stands.iter().flat_map(|state| [state.commit.as_str(), &state.base]);
        let held = repo.held(&Vec::from_iter(named.filter(|commit| is_commit_id(commit))))?;
        let bases: BTreeSet<_> =
            stands.iter().map(|state| &state.base).filter(|base| held.contains(&base.as_str())).collect();
        earlier.bases = bases.into_iter().cloned().collect();
        earlier.stands =
            stands.iter().filter(|state| held.contains(&state.commit.as_str())).cloned().collect();
        Ok(earlier)
    }

    fn add(&mut self, manifest: &Manifest) {
        for file in &manifest.files {
            let hash = file.work.as_ref().map(|work| work.blob.clone());
            self.saved.entry(file.path.clone()).or_default().insert(hash);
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
        let own = self.stands.iter().filter(|state| state.commits > 0).map(|state| state.commit.clone());
        let range: Vec<_> = own.collect();
        if range.is_empty() {
            return Ok(BTreeMap::new());
        }
        let landed = self.bases.iter().map(|base| format!("^{base}"));
        repo.versions(
            &Vec::from_iter(range.into_iter().chain(landed)).iter().map(String::as_str).collect::<Vec<_>>(),
        )
    }
}
