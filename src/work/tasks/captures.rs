//! The extracts of conversations that a task keeps.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::engine::Writer;
use crate::engine::erasure::LEAST_QUOTE_BYTES;
use crate::model::capture::{Capture, Extract};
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
    clean_each(w, |extract| {
        let mut holders = extract.texts_mut();
        holders.retain(|text| secrets.iter().any(|secret| text.contains(*secret)));
        for text in &mut holders {
            for secret in &secrets {
                **text = text.replace(*secret, ERASED);
            }
        }
        holders.len()
    })
}

/// `clean` erases texts of an extract, and says how many. Returns the sum.
fn clean_each(w: &Writer, clean: impl Fn(&mut Extract) -> usize) -> Result<usize> {
    let mut count = 0;
    let mut cleaned = Vec::new();
    w.store.each_capture(|mut capture| {
        let erased = clean(&mut capture.extract);
        count += erased;
        if erased > 0 {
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

/// Erases all that was captured for a task, and what its conversations took of that to later work.
/// Says of how many conversations that was.
pub fn erase_all(w: &Writer, task: TaskId) -> Result<usize> {
    let mut captures = w.store.captures(Some(task))?;
    // Applying the event deletes the captures here, as it will on every replica.
    w.append(task, Uncaptured {})?;
    let mut erased = BTreeSet::new();
    for Capture { extract, .. } in &mut captures {
        // A path is the worktree's, and other work may have changed the same file.
        extract.files.clear();
        erased.extend(extract.texts_mut().into_iter().map(std::mem::take));
    }
    erased.retain(|text| !text.is_empty() && text != ERASED);
    clean_each(w, |extract| {
        if !extract.follows_other_work {
            return 0;
        }
        let mut copies = extract.texts_mut();
        copies.retain(|text| erased.contains(*text));
        for copy in &mut copies {
            **copy = ERASED.into();
        }
        copies.len()
    })?;
    Ok(captures.len())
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
