//! The commits that only this work has. The store keeps them, since branches get deleted and pruned.

use anyhow::Result;

use super::limits::Room;
use super::repo;
use crate::engine::{App, Reader};
use crate::model::blob;
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{Pack, State};
use crate::repo::Repo;
use crate::repo::packs::Range;
use crate::repo::status::is_commit_id;
use crate::repo::trunk::Trunk;

/// With more commits than this, the branch stands on a long-lived one, which is git's to keep.
const MOST_KEPT: usize = 100;

/// A state with so many packs gets one new one for all but its first.
const MOST_PACKS: usize = 8;

pub struct NewPack {
    pub hash: String,
    pub bytes: Vec<u8>,
}

/// The commits that the state names. It may come from another machine, so each is checked before git sees it.
pub fn tips(state: &State) -> Vec<String> {
    state
        .tips()
        .into_iter()
        .filter(|commit| is_commit_id(commit))
        .collect()
}

/// The last checkpoint that this worktree took, if it knows its commits.
fn last_taken(carrier: &Carrier) -> Option<&State> {
    carrier
        .seen
        .as_ref()
        .filter(|seen| carrier.source == Source::Taken && seen.parents.is_some())
}

/// Fills in the state's `began`, `base` and `commits`. Returns true when its commits are those of the last
/// checkpoint taken here, so that git was not asked.
pub fn describe(repo: &Repo, carrier: &Carrier, state: &mut State) -> Result<bool> {
    state.began = carrier.began.clone();
    let Some(last) = last_taken(carrier).filter(|last| last.tips() == state.tips()) else {
        count(repo, state)?;
        return Ok(false);
    };
    state.commits = last.commits;
    state.base = last.base.clone();
    Ok(true)
}

/// The tips of the history that is not this state's own: the default branch, or with none, where the task
/// began.
fn landed(repo: &Repo, trunk: &Trunk, state: &State) -> Result<Vec<String>> {
    let tips = trunk.tips_for(&state.branch);
    if tips.is_empty()
        && is_commit_id(&state.began)
        && (state.began == state.commit || repo.holds(&state.began)?)
    {
        return Ok(vec![state.began.clone()]);
    }
    Ok(tips)
}

/// Fills in the state's base, and how many commits it has on top of that.
pub fn count(repo: &Repo, state: &mut State) -> Result<()> {
    if state.commit.is_empty() {
        return Ok(());
    }
    let landed = landed(repo, &repo.trunk()?, state)?;
    if landed.contains(&state.commit) {
        state.commits = 0;
        state.base = state.commit.clone();
        return Ok(());
    }
    state.commits = repo.count(&Range {
        tips: std::slice::from_ref(&state.commit),
        without: &landed,
    })?;
    state.base = match state.commits {
        0 => state.commit.clone(),
        _ => repo.merge_base(&state.commit, &landed)?.unwrap_or_default(),
    };
    Ok(())
}

/// Fills in the state's packs, and returns the one that the store lacks. Commits that are too large are only
/// named.
pub fn pack(app: &App, carrier: &Carrier, state: &mut State) -> Result<Option<NewPack>> {
    let repo = repo(app)?;
    let tips = tips(state);
    let last = last_taken(carrier);
    if let Some(last) = last.filter(|last| last.tips() == state.tips()) {
        state.packs = last.packs.clone();
        return Ok(None);
    }
    if state.commits == 0 && state.operation.is_none() {
        return Ok(None);
    }
    let mut packs = last.map(|last| last.packs.clone()).unwrap_or_default();
    if packs.len() >= MOST_PACKS {
        packs.truncate(1);
    }
    while let Some(newest) = packs.last()
        && !repo.descends_from(&state.commit, &newest.tip)?
    {
        packs.pop();
    }
    let mut without = kept_by_git(repo, state)?;
    without.extend(packs.last().map(|newest| newest.tip.clone()));
    let most_bytes = Room::of(app)?.left.min(blob::MAX_BYTES);
    let Some(bytes) = repo.pack(
        &Range {
            tips: &tips,
            without: &without,
        },
        most_bytes,
    )?
    else {
        app.notice("not in the checkpoint: its commits (over checkpoint.max_total_mb); keep their branch, or push it");
        return Ok(None);
    };
    let hash = blob::hash(&bytes);
    packs.push(Pack {
        tip: state.commit.clone(),
        blob: hash.clone(),
    });
    state.packs = packs;
    Ok(Some(NewPack { hash, bytes }))
}

/// The commits whose history need not be kept.
fn kept_by_git(repo: &Repo, state: &State) -> Result<Vec<String>> {
    let trunk = repo.trunk()?;
    // Commits of the default branch that were never pushed can be rewritten and pruned too.
    let mut kept = match trunk.published() {
        Some(published) => vec![published.to_owned()],
        None => landed(repo, &trunk, state)?,
    };
    if repo.count(&Range {
        tips: &tips(state),
        without: &kept,
    })? > MOST_KEPT
    {
        kept.extend(trunk.tips_for(&state.branch));
        kept.extend(repo.held(&[&state.began])?.into_iter().map(String::from));
    }
    Ok(kept)
}

/// Gives `repo` the state's commits, if it lacks them and the store has them. Says whether it has them now.
pub fn revive(r: &Reader, repo: &Repo, state: &State) -> Result<bool> {
    let mut lacks_any = false;
    for tip in tips(state) {
        lacks_any = lacks_any || !repo.holds_whole(&tip)?;
    }
    if !lacks_any {
        return Ok(true);
    }
    for pack in &state.packs {
        if let Some(bytes) = r.store.blob(&pack.blob)?.and_then(|blob| blob.unpack()) {
            repo.unpack(&bytes)?;
        }
    }
    repo.holds_whole(&state.commit)
}
