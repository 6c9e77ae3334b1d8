//! Dropping old checkpoints, and the blobs that no other needs.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde::Serialize;

use super::{DROPPED, SAFETY, kept, manifest};
use crate::model::entry::Entry;
use crate::work::{App, Reader};

#[derive(Default, Serialize)]
pub struct Collected {
    pub dropped: Vec<String>,
    pub kept: usize,
    pub freed_bytes: i64,
}

pub fn gc(app: &App, dry_run: bool) -> Result<Collected> {
    if dry_run || app.store()?.is_none() {
        return app.read(|r| Ok(survey(r)?.0));
    }
    app.write(|w| {
        let (collected, old, unneeded) = survey(w)?;
        w.as_nobody(|| old.iter().try_for_each(|entry| w.mark(entry, DROPPED, "")))?;
        unneeded.iter().try_for_each(|hash| w.store.delete_blob(hash))?;
        Ok(collected)
    })
}

/// The report, the checkpoints to drop and the blobs to delete.
fn survey(r: &Reader) -> Result<(Collected, Vec<Entry>, Vec<String>)> {
    let config = r.app.config()?;
    let (keep, days) = (config.number("checkpoint.keep"), config.number("checkpoint.keep_days"));
    let tasks: BTreeSet<_> = r.store.checkpoints_named("")?.iter().map(|entry| entry.subject).collect();
    let (mut report, mut old, mut needed, mut all_known) =
        (Collected::default(), Vec::new(), HashSet::new(), true);
    for task in tasks {
        let (story, unfinished) =
            (r.story(task)?, r.store.task(task)?.is_none_or(|task| task.is_unfinished()));
        for safety in [false, true] {
            for (newer, entry) in
                kept(&story).rev().filter(|entry| (entry.category == SAFETY) == safety).enumerate()
            {
                let expired = newer as i64 >= keep || r.now.time.seconds_since(entry.at) / 86_400 >= days;
                if expired && !(unfinished && newer == 0 && !safety) {
                    report.dropped.push(entry.alias.clone());
                    old.push(entry.clone());
                    continue;
                }
                report.kept += 1;
                needed.insert(entry.detail_text("manifest").to_owned());
                match manifest(r, entry) {
                    Ok(manifest) => needed.extend(manifest.contents().map(|saved| saved.blob.clone())),
                    Err(error) => {
                        r.app.notice(format!("no content was deleted, since {error}"));
                        all_known = false;
                    }
                }
            }
        }
    }
    let mut blobs = r.store.blob_sizes()?;
    blobs.retain(|(hash, _)| all_known && !needed.contains(hash));
    report.freed_bytes = blobs.iter().map(|(_, size)| size).sum();
    Ok((report, old, blobs.into_iter().map(|(hash, _)| hash).collect()))
}
