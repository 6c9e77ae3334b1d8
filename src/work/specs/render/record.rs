//! What the store keeps of a rendering.
//!
//! A worktree forgets what it last wrote to a file before replacing it, and notes the new text only afterwards.
//! So a process that dies in between leaves nothing that looks like a hand edit.

use anyhow::Result;

use super::folder_update::Plan;
use super::provenance;
use crate::engine::{App, Writer};
use crate::model::ids::TaskId;
use crate::model::rendered::{self, Rendered};
use crate::store::FolderMemory;

/// Records renderings, and forgets that the `archived` changes were written to from here.
pub(super) fn before_writing(app: &App, plans: &[Plan], archived: &[TaskId]) -> Result<()> {
    let worktree = app.worktree_key();
    let recorded = app.write(|w| {
        // A rendering is nobody's work: a commit must not begin a session or make one look active.
        w.as_nobody(|| plans.iter().try_for_each(|plan| record(w, &worktree, plan)))?;
        archived
            .iter()
            .try_for_each(|change| w.store.forget_change_written(&worktree, *change).map(drop))
    });
    // With nothing essential to record, any failure is ignored, so that a read-only store can render.
    if plans.iter().any(Plan::must_be_recorded) {
        recorded
    } else {
        Ok(())
    }
}

fn record(w: &Writer, worktree: &str, plan: &Plan) -> Result<()> {
    if !plan.new_digests.is_empty() {
        let body = Rendered::new(plan.change, &plan.new_digests);
        w.append(rendered::subject(plan.change), body)?;
    }
    // A change is often made before its branch is. Its first rendering settles which branch it is on.
    if plan.is_first && w.store.forget_change_written(worktree, plan.change)? {
        w.store
            .note_change_written(worktree, plan.change, &w.app.head().branch)?;
    }
    // Read again, as an import may have come since the plan was made.
    let mut last = w
        .store
        .folder_memory(worktree, plan.change)?
        .unwrap_or_default()
        .last;
    for file in plan.touched() {
        last.remove(file);
    }
    w.store.remember_folder(
        worktree,
        plan.change,
        &FolderMemory {
            last,
            ..plan.memory.clone()
        },
    )
}

/// Notes what the files hold now. A failure loses only the means to tell an edit from an old rendering.
pub(super) fn after_writing(app: &App, plans: &[Plan]) {
    let news: Vec<_> = plans
        .iter()
        .map(|plan| (plan, news(plan)))
        .filter(|(_, new)| !new.is_empty())
        .collect();
    if !news.is_empty() {
        let _ = app.write(|w| {
            news.iter()
                .try_for_each(|(plan, new)| provenance::note(w, plan.change, &plan.folder, new))
        });
    }
}

/// The files whose text the worktree does not remember yet.
fn news(plan: &Plan) -> Vec<(&str, &str)> {
    let is_noted = |file: &String| {
        let last = plan.before.last.get(file);
        last.is_some_and(|last| Some(&last.file) == plan.memory.files.get(file))
            && !plan.touched().any(|other| other == file)
    };
    let unnoted = plan.steps.iter().filter(|(file, _)| !is_noted(file));
    unnoted
        .filter_map(|(file, action)| Some((file.as_str(), action.text()?)))
        .collect()
}
