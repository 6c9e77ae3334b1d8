//! Loose work: what a conversation changed with no task in hand. It is a task that lists leave out.

use anyhow::Result;

use super::captures::attach;
use crate::engine::Writer;
use crate::model::entry::{Entry, EntryBody};
use crate::model::task::Task;
use crate::model::values::Status;

/// What its events call it. The title that is shown is captured text.
const STORED_TITLE: &str = "Work without a task";

pub fn create(w: &Writer) -> Result<Task> {
    let values = Task::first_values()
        .with(Task::TITLE, STORED_TITLE)
        .with(Task::LOOSE, true)
        .with(Task::CREATOR, w.session()?)
        .with(Task::CREATED_BRANCH, &w.app.head().branch);
    w.load(w.create(values)?)
}

/// Makes it a task like any other, with the title that was shown for it unless it is given one.
pub fn make_task(w: &Writer, task: &Task, title: Option<&str>) -> Result<()> {
    if task.is_loose() {
        w.set(task.id, Task::TITLE, title.unwrap_or(task.shown_title()))?;
        w.unset(task.id, Task::LOOSE)?;
        let origin = match title {
            None => "; its title is from the request, and is now shared like any other",
            Some(_) => "",
        };
        w.app.notice(format!("{} is now a task{origin}", task.name));
    }
    Ok(())
}

/// Closes it, and deletes what was captured for it. Its checkpoints stay until `td gc` finds them old.
pub fn end(w: &Writer, task: &Task) -> Result<()> {
    w.store.forget_captures_of(task.id)?;
    w.set(task.id, Task::STATUS, Status::Closed)?;
    w.set(task.id, Task::CLOSED_AT, w.now.time)?;
    w.unset(task.id, Task::HOLDER).map(drop)
}

/// Gives `task` all that was captured and written on loose work, which then ends.
pub fn join(w: &Writer, loose: &Task, task: &Task) -> Result<()> {
    for capture in w.store.captures(Some(loose.id))? {
        attach(w, capture, task.id)?;
    }
    w.store.move_spent(loose.id, task.id)?;
    for entry in w
        .story(loose.id)?
        .0
        .iter()
        .filter(|entry| is_written(entry))
    {
        let copy = w.enter(task.id, &entry.text, entry.body.clone())?;
        if copy.state != entry.state {
            w.mark(&copy, entry.state.clone(), &entry.resolution)?;
        }
    }
    end(w, loose)
}

/// Whether someone wrote the entry to be read, and it is not about the loose work's own claim or code.
fn is_written(entry: &Entry) -> bool {
    match &entry.body {
        EntryBody::Log(log) => log.transition.is_none(),
        EntryBody::Handoff(handoff) => !handoff.automatic,
        EntryBody::Comment | EntryBody::Step(_) | EntryBody::Evidence(_) => true,
        EntryBody::Item(_)
        | EntryBody::Review(_)
        | EntryBody::Checkpoint(_)
        | EntryBody::Unknown(_) => false,
    }
}
