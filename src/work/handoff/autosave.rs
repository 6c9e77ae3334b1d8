//! Saving a caller's work without being asked.
//!
//! All that is written here is marked automatic, and is copied from the record.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use uuid::Uuid;

use super::handoffs;
use crate::engine::{App, Reader, Writer, session};
use crate::model::checkpoint::{AUTOMATIC, MANUAL};
use crate::model::entry::Entry;
use crate::model::event::{Event, Marked, kind};
use crate::model::handoff_text::Report;
use crate::model::steps::{StepStatus, is_pending};
use crate::model::story::{Story, words_of};
use crate::model::task::Task;
use crate::work::checkpoints::{self, Occasion, Pending};
use crate::work::sessions::focus;
use crate::work::workflow::{claims, handoff_entry};

/// How many of the latest log entries an automatic handoff quotes, and how much of each.
const QUOTED: (usize, usize) = (3, 300);

#[derive(Clone, Copy, PartialEq)]
enum Pause<'a> {
    /// With what set it off, when it is certain to happen.
    Compaction(Option<&'a str>),
    Exit,
}

/// The tasks that the caller holds, and their current one unless someone else does.
fn in_hand(r: &Reader) -> Result<Vec<Task>> {
    let (hand, own) = (focus::hand(r)?, session::own(r)?.id);
    let mut tasks = hand.tasks;
    tasks.extend(hand.current.filter(|current| !tasks.contains(current)));
    tasks.retain(|task| task.holder() == Some(own) || task.is_handed_off());
    Ok(tasks)
}

/// Checkpoints this worktree on the caller's tasks. Returns what looking at every file cost, if that was done.
pub fn checkpoint(app: &App, occasion: Occasion) -> Result<Option<Duration>> {
    let mut cost = None;
    for task in watched(app)? {
        cost = cost.max(checkpoints::save(app, task, occasion, "")?.cost);
    }
    Ok(cost)
}

fn watched(app: &App) -> Result<Vec<Uuid>> {
    if app.worktree().is_none() { Ok(Vec::new()) } else { app.read(checkpoints::watched) }
}

/// A conversation that is resumed runs in a new process, which its claims must follow.
pub fn return_to_session(app: &App) -> Result<()> {
    if app.read(|r| Ok(session::current(r)?.is_some_and(|session| session.items("lost").next().is_none())))? {
        app.write(|w| w.session().map(drop))?;
    }
    Ok(())
}

fn is_live(r: &Reader) -> Result<bool> {
    Ok(session::current(r)?.is_some_and(|session| session.time("ended_at").is_none()))
}

/// Checkpoints, and hands off whatever was done since the last handoff. Says whether there was any.
/// The claims are kept. `trigger` is what set the compaction off, when it is certain to happen.
pub fn before_compaction(app: &App, trigger: Option<&str>) -> Result<bool> {
    if !app.read(is_live)? {
        return Ok(false);
    }
    // The record is worth writing even if git fails.
    let saved = checkpoint(app, Occasion::TURN);
    let dirty = handoffs::dirty_files(app);
    let wrote = app.write(|w| {
        w.exempt_from_undo();
        let mut wrote = false;
        // A duplicate of this event may have got here first.
        for task in if is_live(w)? { in_hand(w)? } else { return Ok(false) } {
            wrote |= pause_task(w, &task, Pause::Compaction(trigger), dirty.as_deref())?;
        }
        Ok(wrote)
    })?;
    saved.map(|_| wrote)
}

/// Hands off, frees the claims and ends the session. Only then is git asked, since a harness allows little time.
pub fn exit(app: &App) -> Result<()> {
    if !app.read(is_live)? {
        return Ok(());
    }
    let watched = watched(app)?;
    let end = |w: &Writer| w.set(w.session()?, "ended_at", w.now.time).map(drop);
    let left = app.write(|w| {
        w.exempt_from_undo();
        let (mut held, mut unreported) = (Vec::new(), Vec::new());
        // A duplicate of this event may have got here first.
        for task in if is_live(w)? { in_hand(w)? } else { return Ok(None) } {
            held.extend((task.holder() == Some(w.session()?)).then_some(task.id));
            let dirty = checkpoints::last_seen_dirty(w, task.id)?;
            if !pause_task(w, &task, Pause::Exit, dirty.as_deref())? {
                unreported.push(task.id);
            }
        }
        end(w).map(|()| Some((held, unreported)))
    })?;
    let Some((held, unreported)) = left else { return Ok(()) };
    for task in watched {
        let occasion = Occasion::Exit { held: held.contains(&task) };
        let Some(look) = Pending::look(app, task, occasion)?.filter(Pending::is_due) else { continue };
        app.write(|w| {
            w.exempt_from_undo();
            // A successor in this worktree may have got further already.
            if !look.is_current(w)? {
                return Ok(());
            }
            look.record(w, "")?;
            if unreported.contains(&task) {
                let report = report(&w.story(task)?, &[], Pause::Exit);
                handoff_entry::automatic(w, &w.load(task)?, &report, Some(&look.dirty_paths()))?;
            }
            end(w)
        })?;
    }
    Ok(())
}

fn is_work(event: &Event) -> bool {
    match event.kind.as_str() {
        kind::LOG => !event.body["transition"].is_string(),
        kind::CHECKPOINT => event.body["type"] == AUTOMATIC || event.body["type"] == MANUAL,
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
    // An exit's checkpoint comes after its handoff, and is no news to the next holder.
    let counts = |event: &Event| {
        event.session == me || (holds && event.kind != kind::CHECKPOINT && !event.session.is_nil())
    };
    let has_worked = has_committed || since.iter().any(|event| is_work(event) && counts(event));
    if has_worked {
        handoff_entry::automatic(w, task, &report(&story, since, why), dirty)?;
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
    let runs = crate::work::workflow::evidence::latest(story).into_iter().filter(is_new).rev().take(QUOTED.0);
    note.extend(runs.map(|run| format!("`{}` {}.", quote(&run.text), run.category)));
    Report {
        note: note.join("\n"),
        done: done.map(|step| step.text.clone()).collect(),
        remaining,
        ..Report::default()
    }
}
