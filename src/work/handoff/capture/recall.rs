//! Giving a task's captures back, with what their transcripts have gained since the last hook.

use anyhow::Result;
use uuid::Uuid;

use super::reading::Reading;
use crate::engine::{App, Reader, Writer};
use crate::model::capture::MOST_FILES;
use crate::model::captured::Captured;
use crate::model::checkpoint::{Lineage, State};
use crate::model::ids::TaskId;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::store::Trail;
use crate::work::checkpoints;
use crate::work::handoff::autosave;

/// The most of a transcript that is read for a page.
const MOST_BYTES: u64 = 4 << 20;
/// So many of the latest conversations are brought up to date before a resume.
const MOST_CAUGHT_UP: i64 = 32;

/// It stores nothing.
pub fn captured(r: &Reader, task: TaskId, story: &Story) -> Result<Option<Captured>> {
    let mut captures = r.store.captures(Some(task))?;
    if captures.is_empty() {
        return Ok(None);
    }
    for capture in &mut captures {
        if let Some(trail) = r.store.trail_of(capture.id)? {
            *capture = read_on(r, trail)?.1.capture;
        }
    }
    let head = Lineage::of(story).head().map(State::of).unwrap_or_default();
    let mut dirty = checkpoints::listing(r, &head)?.unwrap_or_default().paths();
    dirty.truncate(MOST_FILES);
    Ok(Captured::of(&captures, dirty))
}

/// The conversation as it is stored, and as it is now.
fn read_on(r: &Reader, trail: Trail) -> Result<(Reading, Reading)> {
    let before = Reading::along(r, trail)?;
    let mut reading = before.clone();
    if r.app.config()?.capture_enabled {
        reading.read_on(r.app.redactor()?, MOST_BYTES);
    }
    Ok((before, reading))
}

/// Stores what the transcripts of unfinished work have gained.
pub fn catch_up(app: &App) -> Result<()> {
    let behind = app.read(|r| {
        let mut behind = Vec::new();
        for trail in r.store.latest_trails(MOST_CAUGHT_UP)? {
            if has_grown(&trail) && unfinished_task(r, trail.capture)?.is_some() {
                behind.push(trail.conversation);
            }
        }
        Ok(behind)
    })?;
    if behind.is_empty() {
        return Ok(());
    }
    app.write(|w| {
        w.exempt_from_undo();
        for conversation in &behind {
            if let Some(trail) = w.store.trail(conversation)? {
                store_gains(w, trail)?;
            }
        }
        Ok(())
    })
}

/// Reads every transcript to its end, so that a text that is then erased is not read again.
pub fn read_all_to_end(w: &Writer) -> Result<()> {
    let trails = w.store.latest_trails(i64::MAX)?;
    for trail in trails.into_iter().filter(has_grown) {
        if w.store.capture(trail.capture)?.is_some() {
            store_gains(w, trail)?;
        } else {
            w.store.put_trail(&read_on(w, trail)?.1.trail)?;
        }
    }
    w.store.seal_trails()
}

fn has_grown(Trail { followed, .. }: &Trail) -> bool {
    let file = followed.transcript.as_ref().map(|path| path.metadata());
    matches!(file, Some(Ok(file)) if file.len() != followed.read_to)
}

/// Where the transcript ends with a failure of the model's service that no hook reported, the work is handed off
/// as that hook would have done.
fn store_gains(w: &Writer, trail: Trail) -> Result<()> {
    let task = unfinished_task(w, trail.capture)?;
    let (before, mut reading) = read_on(w, trail)?;
    let cause = &reading.capture.extract.stopped_by;
    if let Some(task) = task
        && task.holder().is_some()
        && task.holder() == reading.trail.followed.session
        && !cause.is_empty()
        && before.capture.extract.stopped_by.is_empty()
    {
        autosave::pause_for_holder(w, &task, cause)?;
    }
    reading.store_as_of_last_hook(w, &before)
}

fn unfinished_task(r: &Reader, capture: Uuid) -> Result<Option<Task>> {
    let task = r.store.capture(capture)?.and_then(|capture| capture.task);
    Ok(r.store.tasks(task)?.pop().filter(Task::is_unfinished))
}
