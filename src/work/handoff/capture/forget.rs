//! Forgetting the conversations that came to nothing, and the captures that have grown old.

use anyhow::Result;
use uuid::Uuid;

use super::reading;
use crate::engine::{App, Reader, Writer};
use crate::model::harness::Harness;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::os;

/// A conversation with no work in hand is forgotten after so long. If it goes on, its transcript is read again.
const IDLE_SECONDS: i64 = 86_400;

/// The conversation has ended. If it has no work in hand, nothing of it is kept.
pub fn forget_if_idle(app: &App, harness: Harness, conversation: &str) -> Result<()> {
    app.write(|w| {
        let Some(trail) = w.store.trail(&reading::key(harness, conversation))? else {
            return Ok(());
        };
        if w.store
            .capture(trail.capture)?
            .is_none_or(|capture| capture.task.is_none())
        {
            forget(w, trail.capture)?;
        }
        Ok(())
    })
}

/// Forgets the conversations with no work in hand that were killed or have long been silent.
pub fn forget_idle(app: &App) -> Result<()> {
    app.write(|w| {
        for capture in w.store.captures(None)? {
            let process = w
                .store
                .trail_of(capture.id)?
                .and_then(|trail| trail.followed.process);
            if process.is_some_and(|process| os::is_gone(&process))
                || w.now.time.seconds_since(capture.at) > IDLE_SECONDS
            {
                forget(w, capture.id)?;
            }
        }
        w.store.forget_trails_before(oldest_kept(w)?)
    })
}

fn forget(w: &Writer, capture: Uuid) -> Result<()> {
    // It keeps its place in the transcript if its tokens have been counted, or if a text was erased.
    if let Some(trail) = w.store.trail_of(capture)?
        && trail.followed.session.is_none()
        && !trail.followed.is_sealed
    {
        w.store.forget_trail(&trail.conversation)?;
    }
    w.store.forget_capture(capture)?;
    w.app.note_erased();
    Ok(())
}

fn oldest_kept(r: &Reader) -> Result<Time> {
    let days = r.app.config()?.checkpoint_keep_days.min(36_500) as i64;
    Ok(Time(r.now.time.0 - days * 86_400 * 1_000_000_000))
}

/// Drops the captures of finished tasks when they are as old as the checkpoints that `td gc` drops.
pub fn collect(app: &App) -> Result<()> {
    app.write(|w| {
        let oldest = oldest_kept(w)?;
        let mut old = Vec::new();
        w.store.each_capture(|capture| {
            if capture.at <= oldest && !w.store.tasks(capture.task)?.iter().any(Task::is_unfinished)
            {
                old.push(capture.id);
            }
            Ok(())
        })?;
        old.into_iter()
            .try_for_each(|capture| w.store.forget_capture(capture))
    })
}
