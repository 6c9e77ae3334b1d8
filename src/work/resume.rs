//! Taking up a task: the claim, and its uncommitted work.

use anyhow::Result;
use uuid::Uuid;

use super::checkpoints::{self, Restored};
use super::{App, Reader, briefing, claims, focus, sync};
use crate::model::error::{invalid, not_found};
use crate::model::task::Task;
use crate::repo::Repo;
use crate::repo::commits::Since;
use crate::repo::status::is_commit_id;

#[derive(Clone, Copy)]
pub struct Options {
    pub force: bool,
    pub restore: bool,
    /// Sync first, and win the claim on the remote.
    pub sync: bool,
}

pub struct Resumed {
    pub task: Uuid,
    pub restored: Option<Restored>,
    /// What was committed here after the last handoff.
    pub since: Option<Since>,
}

pub fn resume(app: &App, id: Option<&str>, options: Options) -> Result<Resumed> {
    if options.sync {
        sync::sync(app, sync::Options::default())?;
    }
    let (task, story) = app.read(|r| {
        let task = id.map_or_else(|| choose(r), |id| r.task(id))?;
        claims::may_start(r, &task, options.force)?;
        Ok((task.id, r.story(task.id)?))
    })?;
    let has_tree = app.worktree().is_some();
    let checkpoint = checkpoints::newest_here(app, &story)?.filter(|_| options.restore && has_tree);
    // A restore that must refuse does so before the claim, so that a failure changes nothing.
    let prepared = checkpoint.map(|checkpoint| checkpoints::prepare(app, checkpoint)).transpose()?;
    let how = claims::Start { force: options.force, reason: None };
    if options.sync {
        sync::claim_after_sync(app, task, how)?;
    } else {
        app.write(|w| {
            let task = w.load(task)?;
            if task.holder() != Some(w.session()?) {
                claims::start(w, &task, how)?;
            }
            focus::set(w, Some(&task))
        })?;
    }
    let restored = prepared.map(|prepared| prepared.carry_out(app)).transpose()?;
    let left_at = story.handoffs().next_back().or(checkpoint).or(story.last_placed());
    if let Some((repo, entry)) = app.worktree().zip(left_at).filter(|_| checkpoint.is_none()) {
        catch_up(app, repo, entry.detail_text("commit"), options.restore);
    }
    let since =
        app.repo.as_ref().zip(left_at).and_then(|(repo, entry)| repo.since(entry.detail_text("commit")));
    Ok(Resumed { task, restored, since: since.filter(|since| !since.commits.is_empty()) })
}

/// Work that was committed needs no checkpoint, but this worktree may not have that commit yet.
fn catch_up(app: &App, repo: &Repo, commit: &str, may_move: bool) {
    if !is_commit_id(commit) || repo.descends_from("HEAD", commit).unwrap_or(false) {
        return;
    }
    let moved = may_move && repo.fast_forward(commit).is_ok();
    app.note_head_moved();
    app.notice(match moved {
        true => format!("fast-forwarded to {}, where the work was left", &commit[..7]),
        false if repo.reaches(commit) => {
            format!("the work was left at commit {commit}, which HEAD lacks; merge it if you need it")
        }
        false => format!(
            "the work was left at commit {commit}, which is on no branch here; it was rebased, or not fetched"
        ),
    });
}

/// The caller's own task, else this worktree's newest, else the store's only one.
fn choose(r: &Reader) -> Result<Task> {
    let hand = focus::hand(r)?;
    if let Some(task) = hand.current {
        return Ok(task);
    }
    let (mut tasks, mut here) = (hand.tasks, false);
    if tasks.is_empty() {
        let mut unfinished = briefing::unfinished(r, None)?;
        if !unfinished.here {
            // Finding these visits every open task, which a briefing cannot afford.
            let left_open = r.store.tasks(r.store.left_open()?)?;
            unfinished.tasks.extend(left_open.into_iter().map(|task| (task, None)));
        }
        // What others are at work on fits only when nothing else does, and then needs --force.
        let (free, held): (Vec<_>, Vec<_>) = unfinished
            .tasks
            .into_iter()
            .partition(|(_, holder)| holder.as_ref().is_none_or(|holder| holder.gone));
        tasks = if free.is_empty() { held } else { free }.into_iter().map(|(task, _)| task).collect();
        here = unfinished.here;
    }
    if !here {
        tasks.sort_by_key(|task| std::cmp::Reverse(task.updated_at));
    }
    let listed = |tasks: &[Task], gap: &str| {
        let rows = tasks
            .iter()
            .take(10)
            .map(|task| format!("{gap}{} {}", task.name, task.title().lines().next().unwrap_or("")));
        rows.chain(
            (tasks.len() > 10)
                .then(|| format!("{gap}and {} more; see `td list -s in_progress`", tasks.len() - 10)),
        )
        .collect::<String>()
    };
    match tasks.len() {
        0 => Err(not_found(
            "there is no unfinished work to resume",
            "take something new with `td next --start`",
        )),
        1 => Ok(tasks.remove(0)),
        _ if here => {
            r.app.notice(format!(
                "took this worktree's newest task{}",
                listed(&tasks[1..], "; also unfinished: ")
            ));
            Ok(tasks.remove(0))
        }
        count => Err(invalid(
            format!("{count} tasks could be resumed, newest first:{}", listed(&tasks, "\n")),
            "run `td resume ID`",
        )),
    }
}
