//! What a worktree carries once a restore is done.

use anyhow::Result;

use super::look::{Brought, Care, look};
use super::report::Restored;
use super::restore_plan::Work;
use super::target::Sources;
use super::{carriers, owed};
use crate::engine::App;
use crate::model::carrier::{Carrier, Source};
use crate::model::checkpoint::{CheckpointKind, Lineage};
use crate::model::entry::Entry;
use crate::model::ids::EntryId;
use crate::model::manifest::Name;

pub struct Finished<'a> {
    pub entry: &'a Entry,
    pub lineage: &'a Lineage<'a>,
    pub sources: &'a Sources,
    pub work: &'a Work,
}

impl Finished<'_> {
    /// Updates the carrier. Returns true when the worktree needs a checkpoint of its own: it has newer edits,
    /// has gone back to an earlier state, or has joined two heads.
    pub fn remember(&self, app: &App, mut carrier: Carrier, report: &mut Restored) -> Result<bool> {
        let Finished {
            entry,
            lineage,
            sources,
            ..
        } = self;
        let task = self.entry.task();
        let heads: Vec<_> = lineage.heads().iter().map(|head| head.event).collect();
        let carried: Vec<_> = carrier
            .parents
            .iter()
            .copied()
            .filter(|parent| heads.contains(parent))
            .collect();
        let was_cut_off = carrier.restoring.take().is_some();

        let has_had_it =
            sources.has_had_it() && (heads.is_empty() || carried.contains(&entry.event));
        let steps_back = !carried.contains(&entry.event)
            && carried
                .iter()
                .any(|head| lineage.leads_to(entry.event, *head));
        if has_had_it || steps_back {
            if report.applied || was_cut_off {
                app.write(|w| carriers::put(w, task, &carrier))?;
            }
            return Ok(!report.newer.is_empty() || (steps_back && report.applied));
        }

        carrier.parents = self.parents(carrier.parents, carried);
        if report.fast_forward.is_some() && !sources.state.began.is_empty() {
            carrier.began = sources.state.began.clone();
        }
        let brought = Brought {
            new: self.new_files(report),
            written: self.work.steps.clone(),
        };
        let look = look(app, &carrier, Care::Whole, &brought)?;
        let files = &look.snapshot.manifest.files;
        let ignored = files
            .iter()
            .filter(|file| file.forced && self.work.steps.contains_key(&file.path));
        report.ignored = ignored.map(|file| file.path.to_string()).collect();
        let joins_heads = carrier.parents.len() > 1;
        let mut lacking = self.work.owed.clone();
        if joins_heads {
            lacking.extend(owed::still(app, &carrier.owed)?);
        }
        let carrier = Carrier {
            source: Source::Restored,
            foreign: files
                .iter()
                .map(|file| file.path.clone())
                .filter(|path| !self.has_brought(path))
                .collect(),
            owed: owed::marked(app, lacking)?,
            home: None,
            was_left: false,
            ..carrier
        };
        carriers::remember(app, task, carrier, look)?;
        Ok(joins_heads)
    }

    /// The parents of this worktree's next checkpoint. A state that was restored only in part is not among
    /// them, so that it stays a head and the rest of it can still be had.
    fn parents(&self, old: Vec<EntryId>, carried_heads: Vec<EntryId>) -> Vec<EntryId> {
        let restored = self.entry.event;
        if self.entry.is_checkpoint(CheckpointKind::Safety) {
            Vec::new()
        } else if self.sources.is_whole() && self.lineage.get(restored).is_some() {
            [restored]
                .into_iter()
                .chain(carried_heads.into_iter().filter(|head| *head != restored))
                .collect()
        } else {
            old
        }
    }

    /// Whether the file is here as part of the restored work, rather than as a local edit.
    fn has_brought(&self, path: &Name) -> bool {
        let Work {
            target, decided, ..
        } = self.work;
        let is_of_the_work =
            target.files.get(path) != target.head.get(path) || target.own.contains(path);
        !self.entry.is_checkpoint(CheckpointKind::Safety)
            && is_of_the_work
            && !decided.newer.contains(path)
    }

    /// The work's files that HEAD lacks, and that git may therefore ignore.
    fn new_files(&self, report: &Restored) -> Vec<Name> {
        let target = &self.work.target;
        let is_new = |path: &&Name| match report.fast_forward {
            Some(_) => self
                .sources
                .manifest
                .file(path)
                .is_some_and(|file| file.base.is_none()),
            None => !target.head.contains_key(path),
        };
        target
            .files
            .keys()
            .filter(is_new)
            .filter(|path| self.has_brought(path))
            .cloned()
            .collect()
    }
}
