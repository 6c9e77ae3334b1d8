//! Bringing a checkpoint into this worktree.

use anyhow::{Context, Result};
use serde::Serialize;

use super::plan::{Plan, Steps, plan};
use super::{SAFETY, Snapshot, repo};
use crate::model::entry::Entry;
use crate::model::error::conflict;
use crate::model::error::some_of;
use crate::repo::disk::Disk;
use crate::repo::objects::Change;
use crate::work::App;

/// What a restore did, or would do. Paths are from the root of the worktree.
#[derive(Debug, Serialize)]
pub struct Restored {
    #[serde(rename = "checkpoint_id")]
    pub checkpoint: String,
    /// False for a preview, and when there was nothing to change.
    pub applied: bool,
    /// The work is here already, in the files or in commits.
    pub present: bool,
    /// The commit that HEAD moves to.
    pub fast_forward: Option<String>,
    pub missing_commit: Option<String>,
    pub written: Vec<String>,
    pub removed: Vec<String>,
    /// Those that HEAD changed too, without conflict.
    pub merged: Vec<String>,
    pub conflicts: Vec<String>,
    /// Local edits that the restore would replace.
    pub in_the_way: Vec<String>,
    /// Files that had other content in the index.
    pub staged: Vec<String>,
    /// Files that the checkpoint left out.
    pub skipped: Vec<String>,
    /// The checkpoint of what was here before.
    pub safety: Option<String>,
}

/// Changes nothing.
pub fn preview(app: &App, checkpoint: &Entry) -> Result<Restored> {
    Ok(app.read(|r| plan(r, checkpoint))?.report)
}

/// A restore that no local edit is in the way of.
pub struct Prepared<'a> {
    checkpoint: &'a Entry,
    plan: Plan,
}

/// Changes nothing, and refuses when local edits are in the way.
pub fn prepare<'a>(app: &App, checkpoint: &'a Entry) -> Result<Prepared<'a>> {
    let plan = app.read(|r| plan(r, checkpoint))?;
    if !plan.edited.is_empty() {
        let (id, edits) = (&checkpoint.alias, some_of(&plan.report.in_the_way));
        return Err(conflict(
            format!("local edits are in the way of {id}: {edits}; no file was changed"),
            format!(
                "commit them, keep them with `td resume --no-restore`, \
                 or run `td checkpoint restore {id} --force`, which saves them first"
            ),
        ));
    }
    Ok(Prepared { checkpoint, plan })
}

impl Prepared<'_> {
    /// An edit made since `prepare` is not lost: the safety checkpoint reads the files anew.
    pub fn carry_out(self, app: &App) -> Result<Restored> {
        carry_out(app, self.checkpoint, self.plan)
    }
}

pub fn restore(app: &App, checkpoint: &Entry) -> Result<Restored> {
    prepare(app, checkpoint)?.carry_out(app)
}

/// Replaces local edits too, once the safety checkpoint has them.
pub fn restore_over(app: &App, checkpoint: &Entry) -> Result<Restored> {
    carry_out(app, checkpoint, app.read(|r| plan(r, checkpoint))?)
}

fn carry_out(app: &App, checkpoint: &Entry, plan: Plan) -> Result<Restored> {
    let Plan { mut report, before, steps, edited, mut changes, head } = plan;
    if steps.is_empty() && report.fast_forward.is_none() {
        return Ok(report);
    }
    // Clean and ignored paths are saved too, so that restoring the safety checkpoint undoes every step.
    for path in before.keys().chain(steps.keys()) {
        changes
            .entry(path.clone())
            .or_insert_with(|| Change { head: head.get(path).cloned(), ..Change::default() });
    }
    let snapshot = Snapshot::of(app, changes)?;
    let saved = |path| snapshot.manifest.files.binary_search_by(|file| file.path.cmp(path)).is_ok();
    let unsaved: Vec<_> = edited.iter().filter(|path| !saved(path)).map(ToString::to_string).collect();
    if !unsaved.is_empty() {
        return Err(conflict(
            format!("a safety checkpoint cannot hold {}; no file was changed", some_of(&unsaved)),
            "move that away, and restore again",
        ));
    }
    let message = format!("before restoring {}", checkpoint.alias);
    let safety = app.write(|w| {
        // The checkpoint may hold older renderings, which are then no hand edits.
        w.store.forget_last_texts(&app.worktree_key())?;
        w.as_nobody(|| snapshot.record(w, checkpoint.subject, &message, SAFETY))
    })?;
    report.safety = safety.map(|entry| entry.body.alias);

    let stopped =
        || format!("the restore stopped; {} holds what was here", report.safety.as_deref().unwrap_or(""));
    apply(app, &before).with_context(stopped)?;
    if let Some(commit) = &report.fast_forward {
        repo(app)?.fast_forward(commit).inspect_err(|_| app.notice(stopped()))?;
        app.note_head_moved();
    }
    apply(app, &steps).with_context(stopped)?;
    Ok(Restored { applied: true, ..report })
}

/// Removals come first: they make room where a file and a folder change places.
fn apply(app: &App, steps: &Steps) -> Result<()> {
    let disk = Disk(app.root());
    for (path, _) in steps.iter().filter(|(_, step)| step.is_none()) {
        disk.remove(path).with_context(|| format!("cannot remove {path}"))?;
    }
    for (path, content) in steps.iter().filter_map(|(path, step)| Some((path, step.as_ref()?))) {
        disk.write(path, content).with_context(|| format!("cannot write {path}"))?;
    }
    Ok(())
}
