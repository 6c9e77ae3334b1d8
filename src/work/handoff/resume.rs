//! Taking up a task: the claim, and its code.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use super::briefing;
use super::capture::{self, loose_work};
use crate::engine::{App, Reader};
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::Entry;
use crate::model::error::{Reason, refuse};
use crate::model::ids::TaskId;
use crate::model::lack::Kind;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::repo::commits::Since;
use crate::work::checkpoints::{self, Heads, Missing, Mode, Restored, carriers};
use crate::work::code::unseen;
use crate::work::sessions::focus;
use crate::work::sync;
use crate::work::workflow::claims::{self, Holder};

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
    if app.store()?.is_some() {
        capture::catch_up(app)?;
        loose_work::sweep(app)?;
    }
    let (
        task,
        story,
        Heads {
            state,
            missing: elsewhere,
        },
    ) = app.read(|r| {
        let task = id.map_or_else(|| choose(r), |id| r.task(id))?;
        claims::may_start(r, &task, options.force)?;
        let story = r.story(task.id)?;
        let heads = checkpoints::heads(r, task.id, &story)?;
        Ok((task, story, heads))
    })?;
    // A restore that must refuse does so before the claim, so that a failure changes nothing.
    let prepared = match &state {
        Some(state) if options.restore && app.own_worktree().is_some() => {
            Some(checkpoints::prepare(app, state, Mode::Resume)?)
        }
        _ => None,
    };
    claim(app, task.id, options)?;
    let restored = prepared
        .map(|prepared| prepared.carry_out(app))
        .transpose()?;
    if restored.as_ref().is_none_or(|restored| restored.failed) {
        carriers::arrive(app, task.id)?;
    }
    let mut missing = match (&restored, &state) {
        (Some(restored), _) => restored.missing.clone(),
        (None, Some(state)) => left_unrestored(app, &task, state)?,
        (None, None) => Vec::new(),
    };
    missing.extend(elsewhere);
    missing.extend(app.read(|r| unseen::missing(r, &task, &story))?);
    let since = committed_since_handoff(app, &story, state.as_ref());
    let has_work = state
        .as_ref()
        .is_some_and(|state| State::of(state).has_work());
    Ok(Resumed {
        task: task.id,
        state,
        restored: restored.filter(|restored| has_work || !restored.present),
        missing,
        since,
    })
}

/// The commits that HEAD has gained since the work was left, apart from the task's own. `None` if there are
/// none.
fn committed_since_handoff(app: &App, story: &Story, state: Option<&Entry>) -> Option<Since> {
    let left_at = story.last_handoff().or(state).or(story.last_placed())?;
    let states = state
        .map(|state| Lineage::of(story).up_to(&[state.event]))
        .unwrap_or_default();
    let with_commits = states
        .into_iter()
        .filter(|state| State::of(state).commits > 0);
    let own_commits: BTreeSet<_> = with_commits.map(|state| state.commit.as_str()).collect();
    let since = app
        .repo
        .as_ref()?
        .since(&left_at.commit, &Vec::from_iter(own_commits))?;
    (!since.commits.is_empty()).then_some(since)
}

fn claim(app: &App, task: TaskId, options: Options) -> Result<()> {
    let how = claims::Start {
        force: options.force,
        reason: None,
    };
    if options.sync {
        sync::claim_after_sync(app, task, how)?;
    } else {
        app.write(|w| {
            let task = w.load(task)?;
            if task.holder() == Some(w.session()?) {
                claims::note_claim(w, &task)?;
            } else {
                claims::start(w, &task, how)?;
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
    let preview = app
        .own_worktree()
        .map(|_| checkpoints::preview(app, state, Mode::Resume))
        .transpose()?;
    let is_here = preview
        .as_ref()
        .map_or(!State::of(state).has_work(), |preview| {
            preview.has_the_code()
        });
    let mut missing = preview
        .map(|preview| preview.report().missing)
        .unwrap_or_default();
    if !is_here {
        let message = format!("the work of {} was not restored here", state.alias);
        let way = if app.env.is_over_http() {
            "diff"
        } else {
            "resume"
        };
        missing.insert(
            0,
            Missing::new(
                Kind::NotRestored,
                message,
                format!("td {way} {}", task.name),
            ),
        );
    }
    Ok(missing)
}

/// The caller's own task, else this worktree's newest, else the store's only one.
/// Never one in review, since the claim would end the review.
fn choose(r: &Reader) -> Result<Task> {
    let mut hand = focus::hand(r)?;
    let is_under_way = |task: &Task| task.status() != Status::InReview;
    if let Some(task) = hand.current.filter(is_under_way) {
        return Ok(task);
    }
    hand.tasks.retain(is_under_way);
    if !hand.tasks.is_empty() {
        return only_one(r, hand.tasks);
    }
    let mut unfinished = briefing::unfinished(r, None)?;
    if unfinished.here {
        return newest_here(r, prefer_free(r, unfinished.tasks)?);
    }
    // Finding these visits every open task, which a briefing cannot afford.
    let left_open = r.store.tasks(r.store.left_open()?)?;
    unfinished
        .tasks
        .extend(left_open.into_iter().map(|task| (task, None)));
    only_one(r, prefer_free(r, unfinished.tasks)?)
}

/// The tasks that nobody is at work on. If there are none, the others, which need `--force`.
fn prefer_free(r: &Reader, tasks: Vec<(Task, Option<Holder>)>) -> Result<Vec<Task>> {
    let mut free = Vec::new();
    let mut held = Vec::new();
    for (task, holder) in tasks {
        match holder {
            Some(holder) if !claims::is_free(r, &task, &holder)? => held.push(task),
            _ => free.push(task),
        }
    }
    Ok(if free.is_empty() { held } else { free })
}

/// The first of this worktree's tasks, which come newest first. A notice names the rest.
fn newest_here(r: &Reader, mut tasks: Vec<Task>) -> Result<Task> {
    if tasks.is_empty() {
        return Err(nothing_to_resume(r));
    }
    let newest = tasks.remove(0);
    if !tasks.is_empty() {
        r.app.notice(format!(
            "took this worktree's newest task{}",
            listed(&tasks, "; also unfinished: ")
        ));
    }
    Ok(newest)
}

fn only_one(r: &Reader, mut tasks: Vec<Task>) -> Result<Task> {
    if tasks.len() > 1 {
        tasks.sort_by_key(|task| Reverse(task.updated_at));
        return Err(refuse(
            Reason::AmbiguousTask,
            format!(
                "{} tasks could be resumed, newest first:{}",
                tasks.len(),
                listed(&tasks, "\n")
            ),
            "run `td resume ID`",
        ));
    }
    tasks.pop().ok_or_else(|| nothing_to_resume(r))
}

fn nothing_to_resume(r: &Reader) -> anyhow::Error {
    let hint = if sync::is_new_clone(r.app) {
        "this clone has no tasks; if the project shares them with `td sync`, run `td resume --sync`"
    } else {
        "take something new with `td next --start`"
    };
    refuse(
        Reason::NothingToResume,
        "there is no unfinished work to resume",
        hint,
    )
}

/// The id and title of the first few tasks, each after `lead`.
fn listed(tasks: &[Task], lead: &str) -> String {
    const SHOWN: usize = 10;
    let mut text = String::new();
    for task in tasks.iter().take(SHOWN) {
        text += &format!(
            "{lead}{} {}",
            task.name,
            task.shown_title().lines().next().unwrap_or("")
        );
    }
    if tasks.len() > SHOWN {
        text += &format!(
            "{lead}and {} more; see `td list -s in_progress`",
            tasks.len() - SHOWN
        );
    }
    text
}
