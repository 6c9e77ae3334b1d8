//! Dropping old checkpoints, and the blobs that no other needs.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::needed_blobs;
use crate::engine::{App, Reader};
use crate::model::checkpoint::{CheckpointKind, Lineage, State, kept};
use crate::model::entry::{Entry, EntryState};
use crate::model::ids::TaskId;

#[derive(Default, Serialize, JsonSchema)]
pub struct Collected {
    pub dropped: Vec<String>,
    pub kept: usize,
    pub freed_bytes: i64,
}

/// What a collection would remove.
#[derive(Default)]
struct Survey {
    report: Collected,
    checkpoints: Vec<Entry>,
    /// Each a worktree and a task.
    carriers: Vec<(String, TaskId)>,
    blobs: Vec<String>,
}

pub fn gc(app: &App, dry_run: bool) -> Result<Collected> {
    if dry_run || app.store()?.is_none() {
        return app.read(|r| Ok(survey(r)?.report));
    }
    app.write(|w| {
        let Survey {
            report,
            checkpoints,
            carriers,
            blobs,
        } = survey(w)?;
        w.as_nobody(|| {
            checkpoints
                .iter()
                .try_for_each(|entry| w.mark(entry, EntryState::Dropped, ""))
        })?;
        carriers
            .iter()
            .try_for_each(|(worktree, task)| w.store.forget_carrier(worktree, *task))?;
        blobs
            .iter()
            .try_for_each(|hash| w.store.delete_blob(hash))?;
        Ok(report)
    })
}

/// A task that the store does not have counts as unfinished, so that its code is kept.
fn is_unfinished(r: &Reader, task: TaskId) -> Result<bool> {
    Ok(r.store.task(task)?.is_none_or(|task| task.is_unfinished()))
}

fn survey(r: &Reader) -> Result<Survey> {
    let config = r.app.config()?;
    let keep = config.checkpoint_keep as i64;
    let days = config.checkpoint_keep_days as i64;
    let tasks: BTreeSet<_> = r
        .store
        .checkpoints_named("")?
        .iter()
        .map(|entry| entry.task())
        .collect();
    let mut survey = Survey::default();
    let mut staying = Vec::new();
    let mut with_code = HashSet::new();
    for task in tasks {
        let story = r.story(task)?;
        let is_unfinished = is_unfinished(r, task)?;
        let needed = Lineage::of(&story).needed();
        let (safeties, states): (Vec<_>, Vec<_>) = kept(&story)
            .rev()
            .partition(|entry| entry.is_checkpoint(CheckpointKind::Safety));
        // Safety checkpoints are counted apart, so that restores cannot push out the task's states.
        for (newer, entry) in states
            .into_iter()
            .enumerate()
            .chain(safeties.into_iter().enumerate())
        {
            let is_aged = r.now.time.seconds_since(entry.at) / 86_400 >= days;
            let is_expired = if needed.contains(&entry.event) {
                is_aged && !is_unfinished
            } else {
                is_aged || newer as i64 >= keep
            };
            if is_expired {
                survey.report.dropped.push(entry.alias.clone());
                survey.checkpoints.push(entry.clone());
            } else {
                survey.report.kept += 1;
                staying.push(State::of(entry));
                with_code.insert(task);
            }
        }
    }
    for (worktree, task, carrier) in r.store.all_carriers()? {
        if Path::new(&worktree).exists() && (with_code.contains(&task) || is_unfinished(r, task)?) {
            staying.extend(carrier.seen);
        } else {
            survey.carriers.push((worktree, task));
        }
    }
    match needed_blobs(r, staying)? {
        Ok(needed) => {
            let unneeded = r
                .store
                .blob_sizes()?
                .into_iter()
                .filter(|(hash, _)| !needed.contains(hash));
            let (blobs, sizes): (_, Vec<_>) = unneeded.unzip();
            survey.blobs = blobs;
            survey.report.freed_bytes = sizes.iter().sum();
        }
        Err(why) => r.app.notice(format!(
            "no content was deleted, since a checkpoint cannot be used: {why}"
        )),
    }
    Ok(survey)
}
