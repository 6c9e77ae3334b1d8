//! The commits that only this work has. The store keeps them, since branches get deleted and pruned.

use anyhow::Result;

use super::limits::Room;
use super::repo;
use crate::model::blob;
use crate::model::checkpoint::State;
use crate::repo::Repo;
use crate::repo::packs::Range;
use crate::repo::status::is_commit_id;
use crate::repo::trunk::Trunk;
use crate::work::{App, Reader};

/// With more commits than this, the branch stands on a long-lived one, which is git's to keep.
const MOST_KEPT: usize = 100;

/// The commit, and any that an operation under way has yet to take in.
fn tips(state: &State) -> Vec<String> {
    let waiting =
        state.operation.iter().flat_map(|operation| operation.pending.iter().chain([&operation.tip]));
    [&state.commit].into_iter().chain(waiting).filter(|commit| is_commit_id(commit)).cloned().collect()
}

/// What has landed, as this state sees it. With no default branch to land on, that is where it began.
fn landed(repo: &Repo, trunk: &Trunk, state: &State) -> Result<Vec<String>> {
    let tips = trunk.tips_for(&state.branch);
    if tips.is_empty() && is_commit_id(&state.began) && repo.holds(&state.began)? {
        return Ok(vec![state.began.clone()]);
    }
    Ok(tips)
}

/// Fills in the state's base, and how many commits it has on top of that.
pub fn count(repo: &Repo, trunk: &Trunk, state: &mut State) -> Result<()> {
    if state.commit.is_empty() {
        return Ok(());
    }
    let landed = landed(repo, trunk, state)?;
    state.commits = repo.count(&Range { tips: &tips(state), without: &landed })?;
    state.base = match state.commits {
        0 => state.commit.clone(),
        _ => repo.merge_base(&state.commit, &landed)?.unwrap_or_default(),
    };
    Ok(())
}

/// The state's commits as a pack. `None` when it has none, or when they are too large, which is said.
pub fn pack(app: &App, trunk: &Trunk, state: &State) -> Result<Option<Vec<u8>>> {
    if state.commits == 0 {
        return Ok(None);
    }
    let (repo, tips) = (repo(app)?, tips(state));
    // Commits of the default branch that were never pushed can be rewritten and pruned too.
    let mut without = match trunk.published() {
        Some(published) => vec![published.to_owned()],
        None => landed(repo, trunk, state)?,
    };
    if repo.count(&Range { tips: &tips, without: &without })? > MOST_KEPT {
        without.extend(trunk.tips_for(&state.branch));
        without.extend(repo.held(&[&state.began])?.into_iter().map(String::from));
    }
    let pack =
        repo.pack(&Range { tips: &tips, without: &without }, Room::of(app)?.left.min(blob::MAX_BYTES))?;
    if pack.is_none() {
        app.notice("not in the checkpoint: its commits (over checkpoint.max_total_mb); keep their branch, or push it");
    }
    Ok(pack)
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
    if let Some(pack) = r.store.blob(&state.pack)?.and_then(|blob| blob.unpack()) {
        repo.unpack(&pack)?;
    }
    repo.holds_whole(&state.commit)
}
