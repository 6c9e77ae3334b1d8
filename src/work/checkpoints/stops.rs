//! Saving the code when work on a task stops without a handoff.

use anyhow::Result;

use super::describe;
use super::save::{Occasion, save};
use crate::engine::App;
use crate::model::checkpoint::{Lineage, State};
use crate::model::task::Task;
use crate::model::values::Status;

/// Call it before the tasks move to `status`. The move goes ahead even when the files cannot be had,
/// so a failure is only a notice.
pub fn before_move(app: &App, tasks: &[Task], status: Status) {
    for task in tasks.iter().filter(|task| task.is_unfinished()) {
        if let Err(error) = stop(app, task, status) {
            app.notice(format!("no checkpoint was taken: {error:#}"));
        }
    }
}

fn stop(app: &App, task: &Task, status: Status) -> Result<()> {
    let occasion = if status == Status::InReview {
        Occasion::Review
    } else {
        Occasion::Stop
    };
    let saved = save(app, task.id, occasion, "")?;
    if !matches!(status, Status::InReview | Status::Closed) || saved.uncommitted == Some(0) {
        return Ok(());
    }
    let story = app.read(|r| r.story(task.id))?;
    if let Some(head) = Lineage::of(&story)
        .head()
        .filter(|head| State::of(head).is_dirty())
    {
        let when = if saved.uncommitted.is_some() {
            "has"
        } else {
            "was last seen with"
        };
        app.notice(format!(
            "{} {when} uncommitted work; {} holds it ({})",
            task.name,
            head.alias,
            app.read(|r| Ok(describe(r, head)))?
        ));
    }
    Ok(())
}
