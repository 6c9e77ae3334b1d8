//! Saving a caller's work without being asked.
//!
//! All that is written here is marked automatic, and is copied from the record.

use anyhow::Result;
use serde_json::json;

use super::{App, Reader, Writer, checkpoints, claims, focus, handoffs, sessions, undo};
use crate::model::entry::Entry;
use crate::model::event::{Event, Marked, kind};
use crate::model::handoff_text::Report;
use crate::model::plan::{StepStatus, is_pending};
use crate::model::story::{Story, words_of};
use crate::model::task::Task;

/// How many of the latest log entries an automatic handoff quotes, and how much of each.
const QUOTED: (usize, usize) = (3, 300);

#[derive(Clone, Copy, PartialEq)]
pub enum Pause<'a> {
    /// With what set it off, when it is certain to happen.
    Compaction(Option<&'a str>),
    Exit,
}

/// The tasks that the caller holds, and their current one unless someone else does.
fn in_hand(r: &Reader) -> Result<Vec<Task>> {
    let (hand, own) = (focus::hand(r)?, sessions::own(r)?.id);
    let mut tasks = hand.tasks;
    tasks.extend(hand.current.filter(|current| !tasks.contains(current)));
    tasks.retain(|task| task.holder() == Some(own) || task.is_handed_off());
    Ok(tasks)
}

/// Checkpoints this worktree on the caller's tasks that are worked on here. Says whether anything was new.
pub fn checkpoint(app: &App) -> Result<bool> {
    if app.worktree().is_none() {
        return Ok(false);
    }
    let tasks = app.read(|r| {
        let mut tasks = in_hand(r)?;
        // One caller may stand for several subagents, each in a worktree of its own.
        if tasks.len() > 1 {
            let here = r.store.worked_in(&app.worktree_key())?;
            tasks.retain(|task| here.contains(&task.id));
        }
        Ok(tasks)
    })?;
    tasks.iter().try_fold(false, |saved, task| {
        Ok(checkpoints::take(app, task.id, "", checkpoints::AUTOMATIC)?.is_some() || saved)
    })
}

/// A conversation that is resumed runs in a new process, which its claims must follow.
pub fn return_to_session(app: &App) -> Result<()> {
    if app
        .read(|r| Ok(sessions::current(r)?.is_some_and(|session| session.items("lost").next().is_none())))?
    {
        app.write(|w| w.session().map(drop))?;
    }
    Ok(())
}

/// Checkpoints, and hands off whatever was done since the last handoff. Says whether there was any.
/// A compaction keeps the claims; an exit frees them and ends the session.
pub fn pause(app: &App, why: Pause) -> Result<bool> {
    let is_live =
        |r: &Reader| Ok(sessions::current(r)?.is_some_and(|session| session.time("ended_at").is_none()));
    if !app.read(is_live)? {
        return Ok(false);
    }
    // The record is worth writing even if git fails.
    let saved = checkpoint(app);
    let dirty = handoffs::dirty_files(app);
    let wrote = app.write(|w| {
        undo::pass_over(w);
        let mut wrote = false;
        // A duplicate of this event may have got here first.
        for task in if is_live(w)? { in_hand(w)? } else { return Ok(false) } {
            wrote |= pause_task(w, &task, why, dirty.as_deref())?;
        }
        if why == Pause::Exit {
            w.set(w.session()?, "ended_at", w.now.time)?;
        }
        Ok(wrote)
    })?;
    saved.map(|_| wrote)
}

fn is_work(event: &Event) -> bool {
    match event.kind.as_str() {
        kind::LOG => !event.body["transition"].is_string(),
        kind::CHECKPOINT => {
            event.body["type"] == checkpoints::AUTOMATIC || event.body["type"] == checkpoints::MANUAL
        }
        other => matches!(other, kind::STEP | kind::MARKED | kind::EVIDENCE),
    }
}

fn pause_task(w: &Writer, task: &Task, why: Pause, dirty: Option<&[String]>) -> Result<bool> {
    let (story, events, me) = (w.story(task.id)?, w.store.events_of(task.id)?, w.session()?);
    let after = |wanted: &str| {
        &events[events.iter().rposition(|event| event.kind == wanted).map_or(0, |place| place + 1)..]
    };
    let since = after(kind::HANDOFF);
    let holds = task.holder() == Some(me);
    let left_at = story
        .0
        .iter()
        .rfind(|entry| entry.kind == kind::HANDOFF || entry.detail_text("transition") == "start");
    let has_committed =
        holds && left_at.is_some_and(|entry| entry.detail_text("commit") != w.app.head().commit);
    let has_worked =
        has_committed || since.iter().any(|event| is_work(event) && (holds || event.session == me));
    if has_worked {
        handoffs::automatic(w, task, &report(&story, since, why), dirty)?;
    }
    match why {
        Pause::Compaction(Some(trigger))
            if after(kind::COMPACTED).iter().any(|event| is_work(event) || event.kind == kind::LOG) =>
        {
            w.append(
                task.id,
                kind::COMPACTED,
                json!({ "trigger": trigger.chars().take(40).collect::<String>() }),
            )?;
        }
        Pause::Exit if holds => claims::release(w, task, "handed off")?,
        _ => {}
    }
    Ok(has_worked)
}

fn report(story: &Story, since: &[Event], why: Pause) -> Report {
    let is_new = |entry: &&Entry| since.first().is_some_and(|first| entry.lamport >= first.lamport);
    let settled: Vec<_> = since
        .iter()
        .filter_map(|event| event.body_of::<Marked>(kind::MARKED))
        .map(|mark| mark.entry)
        .collect();
    let plan = story.plan();
    let done =
        plan.iter().filter(|step| step.state == StepStatus::Done.as_str() && settled.contains(&step.event));
    let mut remaining: Vec<_> =
        plan.iter().filter(|step| is_pending(step)).map(|step| step.text.clone()).collect();
    // Naming what remains replaces the earlier list, so what a written handoff left is named again.
    if !remaining.is_empty() {
        let named: Vec<_> = remaining.iter().map(|item| words_of(item)).collect();
        remaining.extend(story.remaining().items.into_iter().filter(|item| !named.contains(&words_of(item))));
    }
    let mut note = vec![format!(
        "Written by td {}.",
        if why == Pause::Exit { "at exit" } else { "before a compaction" }
    )];
    let quote = |text: &str| {
        if text.len() > QUOTED.1 {
            format!("{}…", &text[..text.floor_char_boundary(QUOTED.1)])
        } else {
            text.into()
        }
    };
    let logs = story
        .of_kind(kind::LOG)
        .filter(is_new)
        .filter(|entry| entry.category == "progress" && entry.detail_text("transition").is_empty());
    let logs: Vec<_> =
        logs.rev().take(QUOTED.0).map(|entry| format!("Logged: {}", quote(&entry.text))).collect();
    note.extend(logs.into_iter().rev());
    let runs = super::evidence::latest(story).into_iter().filter(is_new).rev().take(QUOTED.0);
    note.extend(runs.map(|run| format!("`{}` {}.", quote(&run.text), run.category)));
    Report {
        note: note.join("\n"),
        done: done.map(|step| step.text.clone()).collect(),
        remaining,
        ..Report::default()
    }
}
