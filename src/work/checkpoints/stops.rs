//! Saving the code when work on a task stops without a handoff.

use anyhow::Result;

use super::describe;
use super::save::{Occasion, save};
use super::trees::has_markers;
use crate::engine::App;
use crate::model::checkpoint::{Lineage, State};
use crate::model::error::some_of;
use crate::model::manifest::Name;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::repo::disk::Disk;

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

/// Names the task's files that still have the markers of a restore's conflict. Call it once its code is on record.
pub fn mention_conflict_markers(app: &App, task: &Task) -> Result<()> {
    const MOST_BYTES: u64 = 1 << 20;
    let is_marked = |path: &&Name| {
        let content = Disk(app.root()).read(path, MOST_BYTES);
        matches!(content, Ok(Some(content)) if has_markers(&content.bytes))
    };
    let paths = app.read(|r| r.store.footprint(task.id))?.paths();
    let marked = paths.iter().filter(|path| path.is_safe()).filter(is_marked);
    let marked = Vec::from_iter(marked.map(Name::to_string));
    if !marked.is_empty() {
        app.notice(format!(
            "{} still has conflict markers in {}",
            task.name,
            some_of(&marked)
        ));
    }
    Ok(())
}
