//! Saving a caller's work without being asked.
//!
//! All that is written here is marked automatic, and is copied from the record.

use std::time::Duration;

use anyhow::Result;

use super::handoffs;
use crate::engine::{App, Reader, Writer, session};
use crate::model::checkpoint::CheckpointKind;
use crate::model::entry::{Entry, EntryBody, EntryKind, EntryState};
use crate::model::event::{Compacted, Event, Marked};
use crate::model::handoff_text::Report;
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Session;
use crate::model::steps::is_pending;
use crate::model::story::{Story, words_of};
use crate::model::task::Task;
use crate::work::checkpoints::{self, Occasion, Pending};
use crate::work::sessions::focus;
use crate::work::workflow::{claims, handoff_entry};

/// How many of the latest log entries, and of the latest runs, an automatic handoff quotes.
const MOST_QUOTED: usize = 3;
const MOST_BYTES_IN_QUOTE: usize = 300;

#[derive(Clone, Copy, PartialEq)]
enum Pause<'a> {
    /// With what set it off, when it is certain to happen.
    Compaction(Option<&'a str>),
    Exit,
    /// The model's service failed, for this cause.
    Failure(&'a str),
}

/// The tasks that the caller holds, and their current one unless someone else does.
pub(super) fn in_hand(r: &Reader) -> Result<Vec<Task>> {
    let hand = focus::hand(r)?;
    let own = session::own(r)?.id;
    let mut tasks = hand.tasks;
    tasks.extend(hand.current.filter(|current| !tasks.contains(current)));
    tasks.retain(|task| task.holder() == Some(own) || task.is_handed_off());
    Ok(tasks)
}

/// Checkpoints this worktree on the caller's tasks. Returns what looking at every file cost, if that was
/// done.
pub fn checkpoint(app: &App, occasion: Occasion) -> Result<Option<Duration>> {
    let mut cost = None;
    for task in watched(app)? {
        cost = cost.max(checkpoints::save(app, task, occasion, "")?.cost);
    }
    Ok(cost)
}

fn watched(app: &App) -> Result<Vec<TaskId>> {
    if app.worktree().is_none() {
        Ok(Vec::new())
    } else {
        app.read(checkpoints::watched)
    }
}

/// What shows that a conversation goes on.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Start,
    Prompt,
    Tool,
}

/// A conversation goes on, perhaps in a new process, which its claims must follow. It takes back the claims that
/// td freed when it stopped, unless someone has taken them up since.
pub fn go_on(app: &App, sign: Sign) -> Result<()> {
    let Some(session) = app.read(session::current)? else {
        return Ok(());
    };
    // The hook of a conversation's last tool can come after that of its end.
    if sign == Sign::Tool && session.has_ended() {
        return Ok(());
    }
    if sign != Sign::Start && !session.has(Session::RELEASED) {
        return Ok(());
    }
    app.write(|w| {
        w.exempt_from_undo();
        let me = w.session()?;
        for task in w.store.tasks(w.record(me)?.keys(Session::RELEASED))? {
            w.remove_item(me, Session::RELEASED, task.id)?;
            let is_untouched = task.get(Task::IMPLEMENTER) == Some(me);
            if is_untouched && task.is_handed_off() && !task.is_deleted() {
                claims::start(
                    w,
                    &task,
                    claims::Start {
                        force: false,
                        reason: Some("the conversation went on"),
                    },
                )?;
            } else if !is_untouched && task.has(Task::IMPLEMENTER) {
                focus::leave(w, &task)?;
                w.app.notice(format!(
                    "{} is no longer yours: {} took it up after you stopped",
                    task.name,
                    w.who(task.get(Task::IMPLEMENTER))
                ));
            }
        }
        Ok(())
    })
}

/// The model's service has failed. Saves, hands off and frees the claims, although the window stays open.
pub fn pause_after_failure(app: &App, cause: &str) -> Result<()> {
    if !app.read(is_live)? {
        return Ok(());
    }
    // The handoff is worth writing even if git fails.
    let saved = checkpoint(app, Occasion::TURN);
    app.write(|w| {
        w.exempt_from_undo();
        for task in w.store.claims(session::own(w)?.id)? {
            let dirty = checkpoints::last_seen_dirty(w, task.id)?;
            pause_task(w, &task, Pause::Failure(cause), dirty.as_deref())?;
        }
        Ok(())
    })?;
    saved.map(drop)
}

/// As `pause_after_failure`, for another session whose harness ran no hook.
pub(super) fn pause_for_holder(w: &Writer, task: &Task, cause: &str) -> Result<()> {
    let Some(holder) = task.holder() else {
        return Ok(());
    };
    w.as_session(holder, || pause_task(w, task, Pause::Failure(cause), None))
        .map(drop)
}

fn is_live(r: &Reader) -> Result<bool> {
    Ok(session::current(r)?.is_some_and(|session| !session.has_ended()))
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
        // A duplicate of this event may have got here first.
        if !is_live(w)? {
            return Ok(false);
        }
        let mut wrote = false;
        for task in in_hand(w)? {
            wrote |= pause_task(w, &task, Pause::Compaction(trigger), dirty.as_deref())?;
        }
        Ok(wrote)
    })?;
    saved.map(|_| wrote)
}

/// Hands off, frees the claims and ends the session. Only then is git asked, since a harness allows little
/// time.
pub fn exit(app: &App, stopped_by: Option<&str>) -> Result<()> {
    if !app.read(is_live)? {
        return Ok(());
    }
    let watched = watched(app)?;
    let Some(left) = app.write(|w| leave(w, stopped_by))? else {
        return Ok(());
    };
    for task in watched {
        save_after_exit(app, task, &left)?;
    }
    Ok(())
}

/// The tasks of a session that has just ended.
#[derive(Default)]
struct Left {
    /// Those whose claim it held.
    held: Vec<TaskId>,
    /// Those that got no handoff, since the record showed no new work on them.
    unreported: Vec<TaskId>,
}

/// `None` when a duplicate of this event has ended the session already.
fn leave(w: &Writer, stopped_by: Option<&str>) -> Result<Option<Left>> {
    w.exempt_from_undo();
    if !is_live(w)? {
        return Ok(None);
    }
    let mut left = Left::default();
    for task in in_hand(w)? {
        let mut why = Pause::Exit;
        if task.holder() == Some(w.session()?) {
            left.held.push(task.id);
            why = stopped_by.map_or(why, Pause::Failure);
        }
        let dirty = checkpoints::last_seen_dirty(w, task.id)?;
        if !pause_task(w, &task, why, dirty.as_deref())? {
            left.unreported.push(task.id);
        }
    }
    end_session(w)?;
    Ok(Some(left))
}

fn save_after_exit(app: &App, task: TaskId, left: &Left) -> Result<()> {
    let occasion = Occasion::Exit {
        held: left.held.contains(&task),
    };
    let Some(look) = Pending::look(app, task, occasion)?.filter(Pending::is_due) else {
        return Ok(());
    };
    app.write(|w| {
        w.exempt_from_undo();
        // A successor in this worktree may have got further already.
        if !look.is_current(w)? {
            return Ok(());
        }
        look.record(w, "")?;
        if left.unreported.contains(&task) {
            let report = report(&w.story(task)?, &[], Pause::Exit);
            handoff_entry::automatic(w, &w.load(task)?, &report, Some(&look.dirty_paths()))?;
        }
        end_session(w)
    })
}

fn end_session(w: &Writer) -> Result<()> {
    w.set(w.session()?, Session::ENDED_AT, w.now.time).map(drop)
}

fn is_work(event: &Event) -> bool {
    let Some(entry) = event.entry() else {
        return event.is::<Marked>();
    };
    match entry.body {
        EntryBody::Log(log) => log.transition.is_none(),
        EntryBody::Checkpoint(checkpoint) => {
            matches!(
                checkpoint.kind,
                CheckpointKind::Automatic | CheckpointKind::Manual
            )
        }
        EntryBody::Step(_) | EntryBody::Evidence(_) => true,
        EntryBody::Handoff(_)
        | EntryBody::Item(_)
        | EntryBody::Comment
        | EntryBody::Review(_)
        | EntryBody::Unknown(_) => false,
    }
}

/// The events after the last one that `is_boundary`, or all of them.
fn after_last(events: &[Event], is_boundary: impl Fn(&Event) -> bool) -> &[Event] {
    &events[events
        .iter()
        .rposition(is_boundary)
        .map_or(0, |place| place + 1)..]
}

/// Says whether there was work to hand off.
fn pause_task(w: &Writer, task: &Task, why: Pause, dirty: Option<&[String]>) -> Result<bool> {
    let story = w.story(task.id)?;
    let events = w.store.events_of(task.id)?;
    let me = w.session()?;
    let since = after_last(&events, |event| event.writes(EntryKind::Handoff));
    let holds = task.holder() == Some(me);
    let left_at = story
        .0
        .iter()
        .rfind(|entry| entry.kind() == EntryKind::Handoff || entry.is_start());
    let has_committed = holds && left_at.is_some_and(|entry| entry.commit != w.app.head().commit);
    // The holder reports what others did too, except for checkpoints: the one that an exit takes comes
    // after that exit's handoff, and would look like new work.
    let is_news_to_holder =
        |event: &Event| !event.writes(EntryKind::Checkpoint) && event.session != SessionId::NOBODY;
    let counts = |event: &Event| event.session == me || (holds && is_news_to_holder(event));
    let has_worked = has_committed || since.iter().any(|event| is_work(event) && counts(event));
    if has_worked || matches!(why, Pause::Failure(_)) {
        handoff_entry::automatic(w, task, &report(&story, since, why), dirty)?;
    }
    let has_gone_on = || {
        after_last(&events, Event::is::<Compacted>)
            .iter()
            .any(|event| is_work(event) || event.writes(EntryKind::Log))
    };
    match why {
        Pause::Compaction(Some(trigger)) if has_gone_on() => w.append(
            task.id,
            Compacted {
                trigger: trigger.chars().take(40).collect(),
            },
        )?,
        Pause::Exit | Pause::Failure(_) if holds && !claims::is_left_to_runner(w, task)? => {
            claims::release(w, task, "handed off")?;
            w.set_item(me, Session::RELEASED, task.id, true)?;
        }
        _ => {}
    }
    Ok(has_worked)
}

fn report(story: &Story, since: &[Event], why: Pause) -> Report {
    let settled: Vec<_> = since
        .iter()
        .filter_map(|event| event.body_as::<Marked>())
        .map(|mark| mark.entry)
        .collect();
    let plan = story.plan();
    let done = plan
        .iter()
        .filter(|step| step.state == EntryState::Done && settled.contains(&step.event));
    let mut remaining: Vec<_> = plan
        .iter()
        .filter(|step| is_pending(step))
        .map(|step| step.text.clone())
        .collect();
    // Naming what remains replaces the earlier list, so what a written handoff left is named again.
    if !remaining.is_empty() {
        let named: Vec<_> = remaining.iter().map(|item| words_of(item)).collect();
        remaining.extend(
            story
                .remaining()
                .items
                .into_iter()
                .filter(|item| !named.contains(&words_of(item))),
        );
    }
    Report {
        note: note(story, since, why),
        done: done.map(|step| step.text.clone()).collect(),
        remaining,
        ..Report::default()
    }
}

/// Says why td wrote the handoff, and quotes the latest log entries and runs.
fn note(story: &Story, since: &[Event], why: Pause) -> String {
    let is_new = |entry: &&Entry| {
        since
            .first()
            .is_some_and(|first| entry.lamport >= first.lamport)
    };
    let when = match why {
        Pause::Exit => "at exit".into(),
        Pause::Compaction(_) => "before a compaction".into(),
        Pause::Failure(cause) => format!("when the agent was stopped by an API error: {cause}"),
    };
    let mut lines = vec![format!("Written by td {when}.")];

    let logs = story
        .of_kind(EntryKind::Log)
        .filter(is_new)
        .filter(|entry| entry.is_logged_progress());
    let latest_logs: Vec<_> = logs.rev().take(MOST_QUOTED).collect();
    lines.extend(
        latest_logs
            .iter()
            .rev()
            .map(|entry| format!("Logged: {}", quote(&entry.text))),
    );

    let runs = story
        .latest_runs()
        .into_iter()
        .map(|(entry, _)| entry)
        .filter(is_new);
    lines.extend(
        runs.rev()
            .take(MOST_QUOTED)
            .map(|run| format!("`{}` {}.", quote(&run.text), run.type_word())),
    );
    lines.join("\n")
}

fn quote(text: &str) -> String {
    if text.len() <= MOST_BYTES_IN_QUOTE {
        return text.into();
    }
    format!(
        "{}…",
        &text[..text.floor_char_boundary(MOST_BYTES_IN_QUOTE)]
    )
}
