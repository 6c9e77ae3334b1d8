//! When loose work begins, when it is offered, and when it goes away.

use std::path::Path;

use anyhow::Result;

use crate::engine::{App, Reader, Writer, session};
use crate::model::capture::Capture;
use crate::model::carrier::Carrier;
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::Entry;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::repo::Repo;
use crate::store::Trail;
use crate::work::checkpoints::{self, carriers};
use crate::work::tasks::loose;
use crate::work::workflow::claims;

/// Only so many records are checked against their worktrees at a time, the latest first.
const MOST_CHECKED: usize = 8;

/// Makes a record for the caller's work, and claims it. `committed_on` is where the work began, if that is not HEAD.
pub(super) fn begin(w: &Writer, committed_on: Option<&str>) -> Result<Task> {
    claims::put_down_loose_work(w)?;
    let task = loose::create(w)?;
    claims::start(w, &task, claims::Start::default())?;
    // What is dirty here is the work, and was not merely found at the claim.
    if let Some(carrier) = carriers::of(w, task.id)? {
        carriers::put(
            w,
            task.id,
            &Carrier {
                claimed_at: None,
                began: committed_on.map_or(carrier.began.clone(), String::from),
                ..carrier
            },
        )?;
    }
    Ok(task)
}

/// `tasks` without the loose work that is done, or whose conversation stayed on another machine.
pub fn worth_offering(r: &Reader, tasks: Vec<TaskId>) -> Result<Vec<TaskId>> {
    let loose = r.store.loose_work()?;
    let mut offered = Vec::new();
    for task in tasks {
        let is_offered = match loose.iter().position(|other| *other == task) {
            None => true,
            Some(place) => {
                is_known_here(r, task)? && (place >= MOST_CHECKED || !is_done(r, &r.load(task)?)?)
            }
        };
        if is_offered {
            offered.push(task);
        }
    }
    Ok(offered)
}

fn is_known_here(r: &Reader, task: TaskId) -> Result<bool> {
    Ok(!r.store.carriers_of(task)?.is_empty() || !r.store.captures(Some(task))?.is_empty())
}

/// Ends the loose work that is done. It runs git.
pub fn sweep(app: &App) -> Result<()> {
    let done = app.read(|r| {
        let mut done = Vec::new();
        for (place, task) in r
            .store
            .tasks(r.store.loose_work()?)?
            .into_iter()
            .enumerate()
        {
            if is_abandoned(r, &task)? || (place < MOST_CHECKED && is_done(r, &task)?) {
                done.push(task);
            }
        }
        Ok(done)
    })?;
    if done.is_empty() {
        return Ok(());
    }
    app.write(|w| {
        w.as_nobody(|| {
            // Someone may have taken it up since it was looked at.
            for task in &done {
                if w.load(task.id)?.version == task.version {
                    loose::end(w, task)?;
                }
            }
            Ok(())
        })
    })
}

/// Nothing has been written on it for as long as checkpoints are kept.
fn is_abandoned(r: &Reader, task: &Task) -> Result<bool> {
    let last = r
        .story(task.id)?
        .0
        .last()
        .map_or(task.updated_at, |entry| entry.at);
    let days = r.now.time.seconds_since(last) / 86_400;
    Ok(days > r.app.config()?.checkpoint_keep_days as i64)
}

#[derive(PartialEq)]
enum Ending {
    NotYet,
    /// It exited, or gave the work back.
    Orderly,
    /// It was killed while it waited for a prompt.
    KilledAtRest,
    /// It was killed in the middle of a turn, or stopped by the model's service.
    CutShort,
}

/// How the last conversation that worked on it ended.
fn ending(r: &Reader, task: &Task, captures: &[Capture]) -> Result<Ending> {
    let Some(worker) = task.get(Task::IMPLEMENTER) else {
        return Ok(Ending::Orderly);
    };
    match r.store.record(worker)? {
        Some(worker) if session::is_gone(r, &worker)? => {}
        _ => return Ok(Ending::NotYet),
    }
    let was_killed = task.holder().is_some();
    for capture in captures {
        if let Some(Trail { followed, .. }) = r.store.trail_of(capture.id)?
            && followed.session == Some(worker)
            && (!capture.extract.stopped_by.is_empty() || (was_killed && followed.is_mid_turn))
        {
            return Ok(Ending::CutShort);
        }
    }
    Ok(if was_killed {
        Ending::KilledAtRest
    } else {
        Ending::Orderly
    })
}

/// Whether its conversation is over, and its work was committed or discarded.
fn is_done(r: &Reader, task: &Task) -> Result<bool> {
    let captures = r.store.captures(Some(task.id))?;
    let ending = ending(r, task, &captures)?;
    let carriers = r.store.carriers_of(task.id)?;
    if carriers.is_empty() || ending == Ending::NotYet {
        return Ok(false);
    }
    let story = r.story(task.id)?;
    let lineage = Lineage::of(&story);
    // With no checkpoint, it was stopped before its first save or has changed only what git ignores.
    let Some(head) = lineage.head() else {
        return Ok(task.holder().is_none());
    };
    let state = State::of(head);
    let Some(manifest) = checkpoints::listing(r, &state)? else {
        return Ok(false);
    };
    let own = captures.first().map_or(manifest.paths(), |first| {
        first.extract.own_among(manifest.paths())
    });
    if lineage.heads().len() > 1 || state.operation.is_some() {
        return Ok(false);
    }
    // An agent that commits as it goes has a clean tree long before it has finished.
    if own.is_empty() {
        return Ok(ending != Ending::CutShort && story.remaining().items.is_empty());
    }
    for (worktree, _) in carriers
        .iter()
        .filter(|(_, carrier)| carrier.parents.contains(&head.event))
    {
        match fate(Path::new(worktree), head, &own) {
            Fate::Committed => return Ok(true),
            // What a killed agent left may have been wiped by anything, and is what td is there to bring back.
            Fate::Discarded if ending == Ending::Orderly => return Ok(true),
            Fate::Discarded | Fate::Unfinished => {}
        }
    }
    Ok(false)
}

enum Fate {
    Unfinished,
    Committed,
    /// Some may have been committed.
    Discarded,
}

/// What has become of these files in a worktree since `head` saved them there.
fn fate(worktree: &Path, head: &Entry, paths: &[String]) -> Fate {
    let Some(repo) =
        Repo::discover(worktree).filter(|repo| repo.worktree.as_deref() == Some(worktree))
    else {
        return Fate::Unfinished;
    };
    // Where git cannot tell, the work is kept.
    let Ok(dirty) = repo.dirty() else {
        return Fate::Unfinished;
    };
    if dirty
        .iter()
        .any(|file| paths.iter().any(|path| file.path.starts_with(path)))
    {
        return Fate::Unfinished;
    }
    let stashed_at = repo
        .latest("refs/stash", 1, "%ct")
        .pop()
        .and_then(|seconds| seconds.parse::<i64>().ok());
    let may_be_stashed = stashed_at.is_some_and(|seconds| seconds >= head.at.utc().timestamp());
    let committed = repo.since(&head.commit, &[]).unwrap_or_default().files;
    if paths.iter().all(|path| committed.contains(path)) {
        Fate::Committed
    } else if may_be_stashed {
        Fate::Unfinished
    } else {
        Fate::Discarded
    }
}
