//! Rendering that nobody asked for, before a commit or after a write: quick when nothing changed, and never fatal.

use anyhow::Result;

use super::choose::{Which, choose};
use super::folder_update::{Plan, stamp};
use super::{KEPT_CAUSE, KEPT_HINT, Outcome, record, take_turn};
use crate::documents::digest;
use crate::documents::folder::Folder;
use crate::documents::progress_files::Sheet;
use crate::documents::templates::{self, Templates};
use crate::engine::{App, Reader};
use crate::model::error::Refusal;
use crate::model::task::Task;
use crate::work::specs::{changes, progress_files};

/// With `render.live`, brings this worktree's documents up to date after a write.
/// The write has succeeded, so a failure here is only a notice.
pub fn keep_live(app: &App) {
    if app.config().is_ok_and(|config| config.render_live)
        && let Err(error) = refresh(app)
    {
        app.notice(format!("the documents were not updated: {error:#}; run `td render`"));
    }
}

pub fn warn(app: &App, error: &anyhow::Error) {
    let hint = error.downcast_ref::<Refusal>().map_or("run `td render`", |refusal| &refusal.hint);
    app.notice(format!("td's documents may be out of date: {error:#}; {hint}"));
}

/// Renders whatever may be out of date here. Returns td's files, and those that it removed.
pub fn refresh(app: &App) -> Result<(Vec<String>, Vec<String>)> {
    let _turn = take_turn(app);
    let (mut ours, mut plans) = (Vec::new(), Vec::new());
    let archived = app.read(|r| {
        let chosen = choose(r, &Which::Here)?;
        let (fingerprint, templates) = (templates::fingerprint(app.root()), Templates::new(app.root())?);
        for change in &chosen.active {
            let mut attempt = || {
                match up_to_date(r, change, fingerprint)? {
                    Some(files) => ours.extend(files),
                    None => plans.push(Plan::of(r, change, &templates, false)?),
                }
                Ok(())
            };
            attempt().unwrap_or_else(|error| warn(app, &error));
        }
        let written = r.store.changes_written(&app.worktree_key(), "")?;
        Ok(written
            .into_iter()
            .map(|(id, ..)| id)
            .filter(|id| chosen.archived.iter().any(|(change, _)| change.id == *id))
            .collect::<Vec<_>>())
    })?;
    let mut gone = Vec::new();
    if !plans.is_empty() || !archived.is_empty() {
        record::before_writing(app, &plans, &archived)?;
    }
    let mut outcome = Outcome::default();
    for plan in &plans {
        gone.extend(plan.memory.removed.iter().map(|file| plan.folder.path(file)));
        plan.carry_out(app).map_or_else(|error| warn(app, &error), |()| plan.report(&mut outcome));
    }
    record::after_writing(app, &plans);
    if !outcome.kept.is_empty() {
        app.notice(format!("td did not replace {}: {KEPT_CAUSE}; {KEPT_HINT}", outcome.kept.join(", ")));
    }
    ours.extend(outcome.unchanged.into_iter().chain(outcome.written));
    gone.retain(|path| !app.root().join(path).exists());
    Ok((ours, gone))
}

/// The change's files, if nothing has happened since they were rendered that could alter them.
fn up_to_date(r: &Reader, change: &Task, templates: u64) -> Result<Option<Vec<String>>> {
    let Some(memory) = r.store.folder_memory(&r.app.worktree_key(), change.id)? else { return Ok(None) };
    // Progress files follow every entry, and the worktree too.
    let has_sheets = Sheet::ALL.iter().any(|sheet| memory.files.contains_key(&sheet.file_name()));
    if has_sheets || change.change().is_none() || !progress_files::chosen(r.app)?.is_empty() {
        return Ok(None);
    }
    let Some(written) = r.store.written_since(memory.seen)? else { return Ok(None) };
    let folder = Folder::of(r.app.root(), change.change().unwrap_or_default())?;
    if !memory.removed.is_empty()
        || changes::containing(r, written)?.contains(&change.id)
        || memory.stamp != Some(stamp(templates, &folder, &folder.specs()?))
    {
        return Ok(None);
    }
    for (file, rendered) in &memory.files {
        if folder.read(file)?.is_none_or(|text| digest::whole(&text) != *rendered) {
            return Ok(None);
        }
    }
    Ok(Some(memory.files.keys().map(|file| folder.path(file)).collect()))
}
