//! Whether what a session waits for has happened.

use anyhow::Result;

use super::log::find_entry;
use crate::engine::{Reader, session};
use crate::model::entry::{Entry, EntryState};
use crate::model::error::{Reason, invalid, refuse, unless_refused};
use crate::model::event::Event;
use crate::model::task::Task;
use crate::model::values::Status;

pub enum Awaited {
    Task(Task),
    /// With the event that resolved it, once one has.
    Entry(Task, Box<Entry>, Option<Box<Event>>),
}

/// How the task or entry stands. It is an error when what is waited for can no longer happen.
pub fn look(r: &Reader, typed: &str) -> Result<Awaited> {
    let is_entry_id = typed.trim().to_lowercase().starts_with("lg-");
    if is_entry_id {
        return entry(r, find_entry(r, typed)?);
    }
    match r.task(typed) {
        Ok(found) => task(r, found),
        Err(no_task) => match unless_refused(find_entry(r, typed), &[Reason::NotFound])? {
            Some(found) => entry(r, found),
            None => Err(no_task),
        },
    }
}

fn task(r: &Reader, task: Task) -> Result<Awaited> {
    if task.status() == Status::Open
        && let Some(why) = task.text_if_set(Task::REJECTION)
        && task.is_implemented_by(&session::actor(r)?)
    {
        return Err(refuse(
            Reason::WrongStatus,
            format!("{} was rejected: {why}", task.name),
            format!("take it up again with `td start {}`", task.name),
        ));
    }
    Ok(Awaited::Task(task))
}

fn entry(r: &Reader, entry: Entry) -> Result<Awaited> {
    let task = r.load(entry.task())?;
    if entry.state == EntryState::Resolved {
        let answer = r.store.last_mark(&entry)?;
        let listener = session::own(r)?.id;
        let told = entry.clone();
        r.app.memo(move |w| w.store.forget_answer(listener, &told));
        return Ok(Awaited::Entry(task, Box::new(entry), answer.map(Box::new)));
    }
    if !entry.is_open() {
        return Err(invalid(
            format!(
                "{} is a {}, which nobody answers",
                entry.alias,
                entry.type_word()
            ),
            "wait for a question, a blocker or a task",
        ));
    }
    if !task.is_unfinished() {
        let fate = if task.is_deleted() {
            "deleted"
        } else {
            "closed"
        };
        return Err(refuse(
            Reason::WrongStatus,
            format!("{} was {fate} with {} unanswered", task.name, entry.alias),
            format!("see `td context {}`", task.name),
        ));
    }
    Ok(Awaited::Entry(task, Box::new(entry), None))
}
