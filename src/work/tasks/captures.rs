//! The extracts of conversations that a task keeps.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::engine::Writer;
use crate::engine::erasure::LEAST_QUOTE_BYTES;
use crate::model::capture::Capture;
use crate::model::erasure::ERASED;
use crate::model::event::Uncaptured;
use crate::model::ids::TaskId;

/// A task keeps its first, which has the request, and so many of the latest.
const MOST_LATER: usize = 8;

/// Stores a capture as one of the task's, and returns it.
pub fn attach(w: &Writer, mut capture: Capture, task: TaskId) -> Result<Capture> {
    let earlier = w.store.captures(Some(task))?;
    if let Some(latest) = earlier.iter().max_by_key(|earlier| earlier.at) {
        capture.extract.inherit_failures(&latest.extract);
    }
    for old in earlier.iter().skip(1).rev().skip(MOST_LATER - 1) {
        w.store.forget_capture(old.id)?;
    }
    // A conversation that was open for long before it took the task up does not come first.
    let capture = Capture {
        task: Some(task),
        began_at: w.now.time,
        at: w.now.time,
        erasures: w.store.erasures_of(task)?,
        ..capture
    };
    w.store.put_capture(&capture)?;
    Ok(capture)
}

/// Erases these secrets from every capture, since a conversation takes its prompts from task to task.
/// Says how many texts held one.
pub fn erase_quotes(w: &Writer, secrets: &[String]) -> Result<usize> {
    let secrets: Vec<_> = secrets
        .iter()
        .filter(|secret| secret.len() >= LEAST_QUOTE_BYTES && *secret != ERASED)
        .collect();
    let mut count = 0;
    let mut cleaned = Vec::new();
    w.store.each_capture(|mut capture| {
        let before = count;
        for text in capture.extract.texts_mut() {
            if secrets.iter().any(|secret| text.contains(*secret)) {
                *text = secrets
                    .iter()
                    .fold(text.clone(), |text, secret| text.replace(*secret, ERASED));
                count += 1;
            }
        }
        if count > before {
            // A title is cut short, and may hold a part of the secret.
            capture.extract.title = ERASED.into();
            cleaned.push(capture);
        }
        Ok(())
    })?;
    for capture in &cleaned {
        w.store.put_capture(capture)?;
        w.store.note_unscrubbed()?;
    }
    for task in cleaned
        .iter()
        .filter_map(|capture| capture.task)
        .collect::<BTreeSet<_>>()
    {
        recall_copies(w, task)?;
    }
    Ok(count)
}

/// Erases all that was captured for a task. Says of how many conversations that was.
pub fn erase_all(w: &Writer, task: TaskId) -> Result<usize> {
    let count = w.store.captures(Some(task))?.len();
    // Applying the event deletes the captures here, as it will on every replica.
    w.append(task, Uncaptured {})?;
    Ok(count)
}

/// Has other replicas delete their copies, and marks those here as clean.
fn recall_copies(w: &Writer, task: TaskId) -> Result<()> {
    let erasures = w.store.erasures_of(task)? + 1;
    for capture in w.store.captures(Some(task))? {
        w.store.put_capture(&Capture {
            erasures,
            ..capture
        })?;
    }
    w.append(task, Uncaptured {})
}
