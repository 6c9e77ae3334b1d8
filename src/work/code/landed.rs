//! Whether tasks' code is in the default branch. What git says is kept, so that it need not be asked again.

use std::collections::BTreeSet;

use anyhow::Result;

use super::presence::{Judge, REVERTS, Target};
use super::{Code, Depth, current};
use crate::engine::Reader;
use crate::model::error::some_of;
use crate::model::ids::TaskId;
use crate::model::landing::Verdict;
use crate::model::shell;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::repo::Repo;
use crate::repo::history::revisions;
use crate::store::Landing;

/// A first search for reverts reads no more of a long history.
const REVERTS_WITHIN_SECONDS: i64 = 90 * 86_400;

/// A verdict for each.
pub fn judge(r: &Reader, codes: &[Code]) -> Result<Vec<Verdict>> {
    let Some(repo) = &r.app.repo else {
        return Ok(vec![Verdict::default(); codes.len()]);
    };
    let target = Target::default_branch(repo)?;
    let tips = target.tips.join(" ");
    let verdicts = Judge::new(r, repo, target).all(&Vec::from_iter(codes))?;
    for (code, verdict) in codes
        .iter()
        .zip(&verdicts)
        .filter(|(code, _)| !code.task.is_unfinished())
    {
        let task = code.task.id;
        let landing = Landing {
            proof: verdict.is_there.then(|| verdict.proof.clone()),
            lacked_at: (!verdict.is_there).then(|| tips.clone()),
        };
        let recorded = r.store.footprint(task)?;
        if !recorded.is_empty() && r.store.landing(task)? != landing {
            r.app
                .memo(move |w| w.store.note_landing(task, &recorded, &landing));
        }
    }
    Ok(verdicts)
}

/// Whether a tree has landed: it has code, all of that has, and nothing under its root is yet to be written.
pub fn is_whole(tree: &[Task], codes: &[Code], verdicts: &[Verdict]) -> bool {
    let has_code = |task: &Task| codes.iter().any(|code| code.task.id == task.id);
    let is_parent = |task: &Task| tree.iter().any(|other| other.parent() == Some(task.id));
    let is_to_come = |task: &Task| {
        task.is_unfinished() && !task.flag(Task::NOT_WORK) && !has_code(task) && !is_parent(task)
    };
    !codes.is_empty()
        && verdicts.iter().all(|verdict| verdict.is_there)
        && !tree.iter().skip(1).any(is_to_come)
}

/// The closed tasks whose code has not landed, the first closed first.
/// git is asked only of those that the default branch has moved on from.
pub fn closed_and_not_landed(r: &Reader) -> Result<Vec<TaskId>> {
    let Some(repo) = &r.app.repo else {
        return Ok(Vec::new());
    };
    if !r.store.has_footprints()? {
        return Ok(Vec::new());
    }
    let tips = Target::default_branch(repo)?.tips.join(" ");
    let mut candidates = r.store.closed_without_landing()?;
    for id in perhaps_reverted(r, repo, &tips)? {
        if candidates.iter().all(|(known, _)| *known != id) {
            candidates.push((id, None));
        }
    }
    let mut doubtful = Vec::new();
    for (id, lacked_at) in &candidates {
        // Uncommitted files can be cleared away while the default branch stands still.
        if lacked_at.as_ref() != Some(&tips) || !r.store.footprint(*id)?.uncommitted.is_empty() {
            let task = r.load(*id)?;
            doubtful.push(Code {
                footprint: current(r, &task, Depth::Everything)?,
                task,
            });
        }
    }
    let verdicts = judge(r, &doubtful)?;
    let has_landed = |id: TaskId| {
        let mut judged = doubtful.iter().zip(&verdicts);
        judged.any(|(code, verdict)| {
            code.task.id == id && (verdict.is_there || code.footprint.is_empty())
        })
    };
    Ok(candidates
        .into_iter()
        .map(|(id, _)| id)
        .filter(|id| !has_landed(*id))
        .collect())
}

/// The closed tasks whose files a revert has changed, since the default branch was last searched for those.
fn perhaps_reverted(r: &Reader, repo: &Repo, tips: &str) -> Result<Vec<TaskId>> {
    let searched = r.store.searched_for_reverts()?;
    if searched == tips {
        return Ok(Vec::new());
    }
    let options = [
        format!("--grep=^{REVERTS}"),
        format!(
            "--max-age={}",
            r.now.time.utc().timestamp() - REVERTS_WITHIN_SECONDS
        ),
    ];
    let reverts = repo.ids_of_walk(
        &[&options[0], &options[1]],
        revisions(tips.split(' '), searched.split(' ')),
    )?;
    let mut ids = BTreeSet::new();
    for edit in repo
        .edits_in(&Vec::from_iter(reverts.iter().map(String::as_str)), &[])?
        .into_values()
        .flatten()
    {
        ids.extend(r.store.tasks_touching(&edit.path.to_string())?);
    }
    let tips = tips.to_owned();
    r.app
        .memo(move |w| w.store.note_searched_for_reverts(&tips));
    let is_done =
        |task: &Task| task.status() == Status::Closed && !task.is_given_up() && !task.is_deleted();
    Ok(r.store
        .tasks(ids)?
        .into_iter()
        .filter(is_done)
        .map(|task| task.id)
        .collect())
}

/// Without git: how many closed tasks have not landed, and how many more had not when git was last asked.
pub fn count_not_landed(r: &Reader) -> Result<(usize, usize)> {
    let candidates = r.store.closed_without_landing()?;
    let Some(repo) = r.app.repo.as_ref().filter(|_| !candidates.is_empty()) else {
        return Ok((0, 0));
    };
    let tips = repo.trunk_in_files().map(|trunk| trunk.tips().join(" "));
    let sure = candidates
        .iter()
        .filter(|(_, lacked_at)| tips.is_some() && *lacked_at == tips)
        .count();
    Ok((sure, candidates.len() - sure))
}

/// Where the code is, and the command that brings it to HEAD: `is on branch parser; run ...`.
pub fn whereabouts(r: &Reader, code: &Code) -> Result<String> {
    let Code { task, footprint } = code;
    let id = &task.name;
    if !footprint.uncommitted.is_empty() {
        let paths: Vec<_> = footprint
            .uncommitted
            .iter()
            .map(|file| file.path.to_string())
            .collect();
        let branch = if footprint.branch.is_empty() {
            String::new()
        } else {
            format!(" on branch {}", footprint.branch)
        };
        return Ok(format!(
            "was left{branch} with uncommitted files ({}); `td diff {id}` shows it",
            some_of(&paths)
        ));
    }
    let Some(repo) = &r.app.repo else {
        return Ok(format!("is in no repository here; see `td diff {id}`"));
    };
    let branches = repo.branches_with(footprint.shas().last().unwrap_or(""))?;
    let is_branch =
        |name: &str, wanted: &str| name == wanted || name.ends_with(&format!("/{wanted}"));
    let (trunk, here, own) = (repo.trunk()?, &r.app.head().branch, &footprint.branch);
    let merge = |name: &str| {
        format!(
            "is on branch {name}; `git merge {}` brings it",
            shell::word(name)
        )
    };
    if branches.iter().any(|name| is_branch(name, &trunk.name)) {
        return Ok(format!(
            "was merged and then reverted; revert the revert, or run `td reopen {id}` or `td close {id} --wont-do REASON`"
        ));
    }
    Ok(
        match branches
            .iter()
            .find(|name| is_branch(name, own))
            .or(branches.first())
        {
            Some(branch) if branch == here => {
                format!("is on this branch, {branch}, which has yet to be merged")
            }
            Some(branch) => merge(branch),
            None if own.is_empty() => {
                format!("is on no branch here; `td diff {id}` shows what is kept of it")
            }
            None if trunk.is(own) || own == here => {
                format!(
                    "was committed on {own}, but not in this clone's; push it from where it was made, and pull"
                )
            }
            // It was rebased out of td's sight.
            None if repo.has_branch(own) => merge(own),
            None => {
                format!("was on branch {own}, which is not here; fetch that, or see `td diff {id}`")
            }
        },
    )
}
