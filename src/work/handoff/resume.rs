//! Taking up a task: the claim, and its code.

use std::collections::BTreeSet;

use anyhow::Result;

use super::briefing;
use crate::engine::{App, Reader};
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::Entry;
use crate::model::error::{Reason, refuse};
use crate::model::ids::TaskId;
use crate::model::lack::Kind;
use crate::model::task::Task;
use crate::repo::commits::Since;
use crate::work::checkpoints::{self, Heads, Missing, Mode, Restored, carriers};
use crate::work::sessions::focus;
use crate::work::sync;
use crate::work::workflow::claims;

#[derive(Clone, Copy)]
pub struct Options {
    pub force: bool,
    pub restore: bool,
    /// Sync first, and win the claim on the remote.
    pub sync: bool,
}

pub struct Resumed {
    pub task: TaskId,
    /// The state that is the task's work, if it has one.
    pub state: Option<Entry>,
    pub restored: Option<Restored>,
    /// The parts of the work that are not here.
    pub missing: Vec<Missing>,
    /// What was committed here after the last handoff.
    pub since: Option<Since>,
}

pub fn resume(app: &App, id: Option<&str>, options: Options) -> Result<Resumed> {
    if options.sync {
        sync::sync(app, sync::Options::default())?;
    }
    let (task, story, Heads { state, mut missing }) = app.read(|r| {
        let task = id.map_or_else(|| choose(r), |id| r.task(id))?;
        claims::may_start(r, &task, options.force)?;
        let story = r.story(task.id)?;
        let heads = checkpoints::heads(r, task.id, &story)?;
        Ok((task, story, heads))
    })?;
    // A restore that must refuse does so before the claim, so that a failure changes nothing.
    let prepared = match &state {
        Some(state) if options.restore && app.worktree().is_some() => {
            Some(checkpoints::prepare(app, state, Mode::Resume)?)
        }
        _ => None,
    };
    claim(app, task.id, options)?;
    let restored = prepared.map(|prepared| prepared.carry_out(app)).transpose()?;
    if restored.as_ref().is_none_or(|restored| restored.failed) {
        carriers::arrive(app, task.id)?;
    }
    match (&restored, &state) {
        (Some(restored), _) => _ = missing.splice(..0, restored.missing.clone()),
        (None, Some(state)) => _ = missing.splice(..0, left_unrestored(app, &task, state)?),
        (None, None) => {}
    }
    let left_at = story.last_handoff().or(state.as_ref()).or(story.last_placed());
    let own_commits: Vec<_> = state
        .iter()
        .flat_map(|state| Lineage::of(&story).up_to(&[state.event]))
        .filter(|state| State::of(state).commits > 0)
        .map(|state| state.commit.as_str())
        .collect();
    let own_commits = Vec::from_iter(BTreeSet::from_iter(own_commits));
    let since = app
        .repo
        .as_ref()
        .zip(left_at)
        .and_then(|(repo, entry)| repo.since(entry.commit.as_str(), &own_commits));
    let has_work = state.as_ref().is_some_and(|state| State::of(state).has_work());
    Ok(Resumed {
        task: task.id,
        state,
        restored: restored.filter(|restored| has_work || !restored.present),
        missing,
        since: since.filter(|since| !since.commits.is_empty()),
    })
}

fn claim(app: &App, task: TaskId, options: Options) -> Result<()> {
    let how = claims::Start { force: options.force, reason: None };
    if options.sync {
        sync::claim_after_sync(app, task, how)?;
    } else {
        app.write(|w| {
            let task = w.load(task)?;
            match task.holder() == Some(w.session()?) {
                true => carriers::note_claim(w, &task)?,
                false => claims::start(w, &task, how)?,
            }
            focus::set(w, Some(&task))
        })?;
    }
    // Resuming looks for the task's code itself.
    app.take_claimed();
    Ok(())
}

/// What is lacking when the files are left alone.
fn left_unrestored(app: &App, task: &Task, state: &Entry) -> Result<Vec<Missing>> {
    let preview = app.worktree().map(|_| checkpoints::preview(app, state, Mode::Resume)).transpose()?;
    let is_here = preview.as_ref().map_or(!State::of(state).has_work(), |preview| preview.has_the_code());
    let mut missing = preview.map(|preview| preview.report().missing).unwrap_or_default();
    if !is_here {
        let message = format!("the work of {} was not restored here", state.alias);
        missing.insert(0, Missing::new(Kind::NotRestored, message, format!("td resume {}", task.name)));
    }
    Ok(missing)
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
        0 => Err(refuse(
            Reason::NothingToResume,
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
        count => Err(refuse(
            Reason::AmbiguousTask,
            format!("{count} tasks could be resumed, newest first:{}", listed(&tasks, "\n")),
            "run `td resume ID`",
        )),
    }
}
