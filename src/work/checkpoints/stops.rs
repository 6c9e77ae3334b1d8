//! Saving the code when work on a task stops without a handoff.

use anyhow::Result;

use super::save::{Occasion, save};
use crate::engine::App;
use crate::model::checkpoint::{Lineage, State};
use crate::model::task::Task;
use crate::model::values::Status;
use crate::work::sessions::focus;

/// Call it before the tasks move to `status`; no ids mean the current task. The move goes ahead even when the files
/// cannot be had, so a failure is only said.
pub fn before_move(app: &App, ids: &[String], status: Status) {
    if app.worktree().is_none() || status == Status::InProgress {
        return;
    }
    let ids: Vec<_> =
        if ids.is_empty() { vec![None] } else { ids.iter().map(|id| Some(id.as_str())).collect() };
    // A wrong id is for the move itself to report.
    let tasks = app.read(|r| ids.iter().map(|id| focus::task_or_current(r, *id)).collect::<Result<Vec<_>>>());
    for task in tasks.iter().flatten().filter(|task| task.is_unfinished()) {
        if let Err(error) = stop(app, task, status) {
            app.notice(format!("no checkpoint was taken: {error:#}"));
        }
    }
}

fn stop(app: &App, task: &Task, status: Status) -> Result<()> {
    let occasion = if status == Status::InReview { Occasion::Review } else { Occasion::Stop };
    let saved = save(app, task.id, occasion, "")?;
    if !matches!(status, Status::InReview | Status::Closed) || saved.uncommitted == Some(0) {
        return Ok(());
    }
    let story = app.read(|r| r.story(task.id))?;
    if let Some(head) = Lineage::of(&story).head().filter(|head| State::of(head).is_dirty()) {
        let when = if saved.uncommitted.is_some() { "has" } else { "was last seen with" };
        app.notice(format!(
            "{} {when} uncommitted work; {} holds it ({})",
            task.name,
            head.alias,
            app.read(|r| Ok(super::describe(r, head)))?
        ));
    }
    Ok(())
}
