//! Creating and editing tasks.

use anyhow::Result;

use crate::engine::Writer;
use crate::model::event::Event;
use crate::model::task::Task;
use crate::work::checkpoints::carriers;
use crate::work::specs::deltas;
use crate::work::tasks::edit::{self, Edit};
use crate::work::tasks::undo::{self, Action};
use crate::work::workflow::status;

pub fn create(w: &Writer, edit: &Edit) -> Result<Task> {
    finish_edit(w, &edit::create(w, edit)?, edit)
}

pub fn update(w: &Writer, task: &Task, edit: &Edit) -> Result<Task> {
    finish_edit(w, &edit::update(w, task, edit)?, edit)
}

/// The parts of an edit that reach beyond the task's own fields.
fn finish_edit(w: &Writer, task: &Task, edit: &Edit) -> Result<Task> {
    deltas::apply(w, task, edit)?;
    edit::link_and_comment(w, task, edit)?;
    if let Some(to) = edit.status {
        status::move_to(w, &w.load(task.id)?, to, edit.skip_check.as_deref())?;
    }
    w.load(task.id)
}

pub fn undo(w: &Writer) -> Result<Action> {
    let action = undo::undo(w)?;
    for checkpoint in
        action.events.iter().rev().filter_map(Event::entry).filter(|entry| entry.checkpoint().is_some())
    {
        carriers::note_undone(w, &checkpoint)?;
    }
    Ok(action)
}
