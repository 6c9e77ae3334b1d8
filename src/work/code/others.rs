//! Commits that are made while one task is held, and that are another's all the same.

use anyhow::Result;

use super::mentions::possible_ids;
use crate::engine::Reader;
use crate::model::footprint::{Commit, FileChange};
use crate::model::task::Task;
use crate::model::track::Track;
use crate::repo::history::Logged;

/// `commit` has all of its lines. One that names the task is never another's.
pub fn is_anothers(
    r: &Reader,
    task: &Task,
    track: &Track,
    logged: &Logged,
    commit: &Commit,
) -> Result<bool> {
    let named = possible_ids(&logged.message);
    let is_named = |task: &Task| named.contains(&task.name.to_lowercase());
    if is_named(task) {
        return Ok(false);
    }
    let neighbours = r.store.tasks(r.store.tracks_in(&track.worktree)?)?;
    if neighbours
        .iter()
        .any(|other| other.holder().is_some() && is_named(other))
    {
        return Ok(true);
    }
    for file in &commit.files {
        if !was_made_by_another(r, task, commit, file)? {
            return Ok(false);
        }
    }
    Ok(!commit.files.is_empty())
}

/// As when a commit is the squash of another task's branch, or is picked from it.
fn was_made_by_another(
    r: &Reader,
    task: &Task,
    commit: &Commit,
    file: &FileChange,
) -> Result<bool> {
    for id in r.store.tasks_touching(&file.path.to_string())? {
        let footprint = r.store.footprint(id)?;
        let is_copied = |theirs: &Commit| {
            theirs.sha != commit.sha && theirs.files.iter().any(|made| file.repeats(made))
        };
        if id != task.id && footprint.commits.iter().any(is_copied) {
            let other = r.load(id)?;
            let has_landed = r
                .store
                .landing(id)?
                .proof
                .is_some_and(|proof| !proof.contains(&commit.sha));
            if !(other.is_deleted() || other.is_given_up() || has_landed) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
