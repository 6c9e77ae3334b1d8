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
        let Survey { report, checkpoints, carriers, blobs } = survey(w)?;
        w.as_nobody(|| checkpoints.iter().try_for_each(|entry| w.mark(entry, EntryState::Dropped, "")))?;
        carriers.iter().try_for_each(|(worktree, task)| w.store.forget_carrier(worktree, *task))?;
        blobs.iter().try_for_each(|hash| w.store.delete_blob(hash))?;
        Ok(report)
    })
}

fn survey(r: &Reader) -> Result<Survey> {
    let config = r.app.config()?;
    let (keep, days) = (config.checkpoint_keep as i64, config.checkpoint_keep_days as i64);
    let is_unfinished =
        |task| Ok::<_, anyhow::Error>(r.store.task(task)?.is_none_or(|task| task.is_unfinished()));
    let tasks: BTreeSet<_> = r.store.checkpoints_named("")?.iter().map(|entry| entry.task()).collect();
    let (mut survey, mut staying, mut with_code) = (Survey::default(), Vec::new(), HashSet::new());
    for task in tasks {
        let (story, is_unfinished) = (r.story(task)?, is_unfinished(task)?);
        let needed = Lineage::of(&story).needed();
        for safety in [false, true] {
            for (newer, entry) in kept(&story)
                .rev()
                .filter(|entry| entry.is_checkpoint(CheckpointKind::Safety) == safety)
                .enumerate()
            {
                let is_aged = r.now.time.seconds_since(entry.at) / 86_400 >= days;
                let is_expired = match needed.contains(&entry.event) {
                    true => is_aged && !is_unfinished,
                    false => is_aged || newer as i64 >= keep,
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
    }
    for (worktree, task, carrier) in r.store.all_carriers()? {
        if Path::new(&worktree).exists() && (with_code.contains(&task) || is_unfinished(task)?) {
            staying.extend(carrier.seen);
        } else {
            survey.carriers.push((worktree, task));
        }
    }
    match needed_blobs(r, staying)? {
        Ok(needed) => {
            let unneeded = r.store.blob_sizes()?.into_iter().filter(|(hash, _)| !needed.contains(hash));
            let (blobs, sizes): (_, Vec<_>) = unneeded.unzip();
            (survey.blobs, survey.report.freed_bytes) = (blobs, sizes.iter().sum());
        }
        Err(why) => r.app.notice(format!("no content was deleted, since a checkpoint cannot be used: {why}")),
    }
    Ok(survey)
}
