//! A work session is a named group of tasks that are logged and handed off together.

use anyhow::Result;
use serde_json::Value;

use super::handoffs::{self, Uncommitted};
use crate::engine::{Reader, Writer, session};
use crate::model::entry::{Body, Entry};
use crate::model::error::{Reason, invalid, not_found, refuse};
use crate::model::event::{fields, kind};
use crate::model::handoff_text::Report;
use crate::model::ids::Kind;
use crate::model::record::Record;
use crate::model::task::Task;
use crate::model::values::{LogType, check_text};
use crate::work::tasks::entries;
use crate::work::workflow::{claims, closing};

pub fn active(r: &Reader) -> Result<Option<Record>> {
    let id = session::current(r)?.and_then(|session| session.reference("work_session"));
    let group = id.map(|id| r.store.record(id)).transpose()?.flatten();
    Ok(group.filter(|group| group.time("ended_at").is_none() && !group.is_deleted()))
}

pub fn required(r: &Reader) -> Result<Record> {
    active(r)?
        .ok_or_else(|| refuse(Reason::NoWorkSession, "no work session is active", "run `td ws start NAME`"))
}

pub fn tasks(r: &Reader, group: &Record) -> Result<Vec<Task>> {
    let mut tasks = r.store.tasks(group.references("tasks"))?;
    tasks.retain(|task| !task.is_deleted());
    Ok(tasks)
}

/// Newest first.
pub fn all(r: &Reader) -> Result<Vec<Record>> {
    Ok(r.store.records(Kind::WorkSession)?.into_iter().rev().filter(|group| !group.is_deleted()).collect())
}

/// What was logged through the group, oldest first. An entry that went on several tasks counts once.
pub fn logs(r: &Reader, group: &Record, tasks: &[Task]) -> Result<Vec<Entry>> {
    let mut logs = Vec::new();
    for subject in tasks.iter().map(|task| task.id).chain([group.id]) {
        logs.extend(r.story(subject)?.0);
    }
    logs.retain(|entry| entry.detail_text("work_session") == group.alias);
    logs.sort_by_key(|entry| entry.at);
    logs.dedup_by(|copy, entry| (copy.at, &copy.text) == (entry.at, &entry.text));
    Ok(logs)
}

pub fn start(w: &Writer, name: &str) -> Result<Record> {
    check_text("name", name)?;
    if let Some(group) = active(w)? {
        return Err(invalid(
            format!("the work session {} is still active", group.name),
            "run `td ws handoff` or `td ws end` first",
        ));
    }
    let id = w.create(
        Kind::WorkSession,
        fields! { "name": name, "session": w.session()?, "start_sha": w.app.head().commit },
    )?;
    w.set(w.session()?, "work_session", id)?;
    w.record(id)
}

pub fn tag(w: &Writer, group: &Record, task: &Task, start: bool) -> Result<()> {
    if group.value("tasks", Some(&task.id.to_string())).is_null() {
        w.set_item(group.id, "tasks", &task.id.to_string(), w.now.time)?;
        w.unset(task.id, "approval")?;
    }
    if start && task.holder() != Some(w.session()?) {
        claims::start(w, task, claims::Start::default())?;
    }
    Ok(())
}

pub fn untag(w: &Writer, group: &Record, task: &Task) -> Result<()> {
    if !w.set_item(group.id, "tasks", &task.id.to_string(), Value::Null)? {
        return Err(not_found(format!("{} is not in {}", task.name, group.name), "see `td ws current`"));
    }
    w.unset(task.id, "approval").map(drop)
}

/// Logs on each task, so that each one's context is whole. With no task, on the group itself.
pub fn log(w: &Writer, group: &Record, tasks: &[Task], category: LogType, text: &str) -> Result<()> {
    let body = Body::log(category, text).with("work_session", group.name.as_str());
    if tasks.is_empty() {
        check_text("log text", text)?;
        return w.enter(group.id, kind::LOG, body).map(drop);
    }
    tasks.iter().try_for_each(|task| entries::log(w, task, body.clone()).map(drop))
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
    group: &Record,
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
    let record = if then.carry_on { handoffs::record } else { handoffs::hand_off };
    for task in &tasks {
        record(w, task, report, work)?;
    }
    for task in tasks.iter().filter(|_| then.review) {
        closing::submit(w, &w.load(task.id)?, None, None)?;
    }
    if !then.carry_on {
        end(w, group)?;
    }
    Ok(tasks)
}

pub fn end(w: &Writer, group: &Record) -> Result<()> {
    w.set(group.id, "ended_at", w.now.time)?;
    w.set(group.id, "end_sha", &w.app.head().commit)?;
    w.unset(w.session()?, "work_session").map(drop)
}
