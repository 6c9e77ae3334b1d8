//! A work session is a named group of tasks that are logged and handed off together.

use anyhow::Result;

use super::handoffs::{self, Uncommitted};
use crate::engine::{Reader, Writer, session};
use crate::model::entry::{Entry, EntryBody, Log};
use crate::model::error::{Reason, invalid, not_found, refuse};
use crate::model::fields::Values;
use crate::model::handoff_text::Report;
use crate::model::ids::WorkSessionId;
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::values::{LogType, check_text};
use crate::model::work_session::WorkSession;
use crate::work::memory::lessons;
use crate::work::tasks::entries;
use crate::work::workflow::{claims, closing};

pub fn active(r: &Reader) -> Result<Option<WorkSession>> {
    let id = session::current(r)?.and_then(|session| session.get(Session::WORK_SESSION));
    let group = id.map(|id| r.store.record(id)).transpose()?.flatten();
    Ok(group.filter(|group| group.get(WorkSession::ENDED_AT).is_none() && !group.is_deleted()))
}

pub fn required(r: &Reader) -> Result<WorkSession> {
    active(r)?.ok_or_else(|| {
        refuse(
            Reason::NoWorkSession,
            "no work session is active",
            "run `td ws start NAME`",
        )
    })
}

pub fn tasks(r: &Reader, group: &WorkSession) -> Result<Vec<Task>> {
    let mut tasks = r.store.tasks(group.keys(WorkSession::TASKS))?;
    tasks.retain(|task| !task.is_deleted());
    Ok(tasks)
}

/// Newest first.
pub fn all(r: &Reader) -> Result<Vec<WorkSession>> {
    Ok(r.store
        .records::<WorkSessionId>()?
        .into_iter()
        .rev()
        .filter(|group| !group.is_deleted())
        .collect())
}

/// What was logged through the group, oldest first. An entry that went on several tasks counts once.
pub fn logs(r: &Reader, group: &WorkSession, tasks: &[Task]) -> Result<Vec<Entry>> {
    let mut logs = Vec::new();
    for subject in tasks.iter().map(|task| task.id.0).chain([group.id.0]) {
        logs.extend(r.store.entries(subject)?);
    }
    logs.retain(|entry| {
        entry
            .log()
            .is_some_and(|log| log.work_session == group.alias)
    });
    logs.sort_by_key(|entry| entry.at);
    logs.dedup_by(|copy, entry| (copy.at, &copy.text) == (entry.at, &entry.text));
    Ok(logs)
}

pub fn start(w: &Writer, name: &str) -> Result<WorkSession> {
    check_text("name", name)?;
    if let Some(group) = active(w)? {
        return Err(invalid(
            format!("the work session {} is still active", group.name),
            "run `td ws handoff` or `td ws end` first",
        ));
    }
    let id = w.create(
        Values::new()
            .with(WorkSession::NAME, name)
            .with(WorkSession::SESSION, w.session()?)
            .with(WorkSession::START_SHA, &w.app.head().commit),
    )?;
    w.set(w.session()?, Session::WORK_SESSION, id)?;
    w.record(id)
}

pub fn tag(w: &Writer, group: &WorkSession, task: &Task, start: bool) -> Result<()> {
    if group.item(WorkSession::TASKS, task.id).is_none() {
        w.set_item(group.id, WorkSession::TASKS, task.id, w.now.time)?;
        w.unset(task.id, Task::APPROVAL)?;
    }
    if start && task.holder() != Some(w.session()?) {
        claims::start(w, task, claims::Start::default())?;
    }
    Ok(())
}

pub fn untag(w: &Writer, group: &WorkSession, task: &Task) -> Result<()> {
    if !w.remove_item(group.id, WorkSession::TASKS, task.id)? {
        return Err(not_found(
            format!("{} is not in {}", task.name, group.name),
            "see `td ws current`",
        ));
    }
    w.unset(task.id, Task::APPROVAL).map(drop)
}

/// Logs on each task, so that each one's context is whole. With no task, on the group itself.
pub fn log(
    w: &Writer,
    group: &WorkSession,
    tasks: &[Task],
    category: LogType,
    text: &str,
) -> Result<()> {
    if category == LogType::Lesson {
        return lessons::add(w, text, &[], None).map(drop);
    }
    let log = Log {
        work_session: group.name.clone(),
        ..Log::of(category)
    };
    if tasks.is_empty() {
        check_text("log text", text)?;
        return w.enter(group.id, text, EntryBody::Log(log)).map(drop);
    }
    tasks
        .iter()
        .try_for_each(|task| entries::log(w, task, text, log.clone()).map(drop))
}

/// What follows a group's handoff.
#[derive(Clone, Copy)]
pub struct Then {
    /// The group and the claims are kept.
    pub carry_on: bool,
    pub review: bool,
}

/// Hands off each unfinished task, and returns them.
pub fn hand_off(
    w: &Writer,
    group: &WorkSession,
    report: &Report,
    work: &Uncommitted,
    then: Then,
) -> Result<Vec<Task>> {
    let mut tasks = tasks(w, group)?;
    tasks.retain(Task::is_unfinished);
    if tasks.is_empty() {
        return Err(invalid(
            format!("{} has no unfinished task to hand off", group.name),
            "run `td ws tag ID`, or `td ws end`",
        ));
    }
    let record = if then.carry_on {
        handoffs::record
    } else {
        handoffs::hand_off
    };
    for task in &tasks {
        record(w, task, report, work)?;
    }
    if then.review {
        for task in &tasks {
            closing::submit(w, &w.load(task.id)?, None, None)?;
        }
    }
    if !then.carry_on {
        end(w, group)?;
    }
    Ok(tasks)
}

pub fn end(w: &Writer, group: &WorkSession) -> Result<()> {
    w.set(group.id, WorkSession::ENDED_AT, w.now.time)?;
    w.set(group.id, WorkSession::END_SHA, &w.app.head().commit)?;
    w.unset(w.session()?, Session::WORK_SESSION).map(drop)
}
