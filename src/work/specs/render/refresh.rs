//! Rendering that nobody asked for, before a commit or after a write: quick when nothing changed, and never fatal.

use anyhow::Result;

use super::choose::{Which, choose};
use super::folder_update::{Plan, stamp};
use super::{KEPT_HINT, Outcome, kept_and_why, only_elsewhere, record, take_turn};
use crate::documents::digest;
use crate::documents::folder::Folder;
use crate::documents::progress_files::Sheet;
use crate::documents::templates::{self, Templates};
use crate::engine::{App, Reader};
use crate::model::error::Refusal;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::work::code::Pending;
use crate::work::specs::ticks::Ticks;
use crate::work::specs::{changes, progress_files};

/// With `render.live`, brings this worktree's documents up to date after a write.
/// The write has succeeded, so a failure here is only a notice.
pub fn keep_live(app: &App) {
    // A file that cannot be read at all has been reported by the write.
    let Ok(config) = app.unchecked_config() else {
        return;
    };
    let updated = match config.check(|key| key == "render.live") {
        Ok(config) if !config.render_live => return,
        checked => checked.and_then(|_| refresh(app, Pending::OnDisk)),
    };
    if let Err(error) = updated {
        app.notice(format!(
            "the documents were not updated: {error:#}; run `td render`"
        ));
    }
}

pub fn warn(app: &App, error: &anyhow::Error) {
    let hint = error
        .downcast_ref::<Refusal>()
        .map_or("run `td render`", |refusal| &refusal.hint);
    app.notice(format!(
        "td's documents may be out of date: {error:#}; {hint}"
    ));
}

/// Renders whatever may be out of date here. Returns td's files, and those that it removed.
pub fn refresh(app: &App, pending: Pending) -> Result<(Vec<String>, Vec<String>)> {
    let _turn = take_turn(app);
    let Survey {
        current,
        plans,
        archived,
    } = app.read(|r| survey(r, Ticks::CodeIn(pending)))?;
    if !plans.is_empty() || !archived.is_empty() {
        record::before_writing(app, &plans, &archived)?;
    }
    let mut gone = Vec::new();
    let mut outcome = Outcome::default();
    for plan in &plans {
        gone.extend(
            plan.memory
                .removed
                .iter()
                .map(|file| plan.folder.path(file)),
        );
        match plan.carry_out(app) {
            Ok(()) => plan.report(&mut outcome),
            Err(error) => warn(app, &error),
        }
    }
    record::after_writing(app, &plans);
    if !outcome.kept.is_empty() {
        app.notice(format!(
            "td did not replace {}; {KEPT_HINT}",
            kept_and_why(&outcome)
        ));
    }
    gone.retain(|path| !app.root().join(path).exists());
    Ok(([current, outcome.unchanged, outcome.written].concat(), gone))
}

/// How this worktree's changes stand.
#[derive(Default)]
struct Survey {
    /// The files of the changes that need no rendering.
    current: Vec<String>,
    plans: Vec<Plan>,
    /// The changes that were written to from here, and are archived since.
    archived: Vec<TaskId>,
}

/// A change that cannot be planned gets a warning, and does not hold up the others.
fn survey(r: &Reader, ticks: Ticks) -> Result<Survey> {
    if only_elsewhere(r)?.is_some() {
        return Ok(Survey::default());
    }
    let chosen = choose(r, &Which::Here)?;
    let fingerprint = templates::fingerprint(r.app.root());
    let templates = Templates::new(r.app.root())?;
    let mut survey = Survey::default();
    for change in &chosen.active {
        let mut attempt = || -> Result<()> {
            match up_to_date(r, change, fingerprint)? {
                Some(files) => survey.current.extend(files),
                None => survey
                    .plans
                    .push(Plan::of(r, change, &templates, false, ticks)?),
            }
            Ok(())
        };
        if let Err(error) = attempt() {
            warn(r.app, &error);
        }
    }
    for (id, ..) in r.store.changes_written(&r.app.worktree_key(), "")? {
        if chosen.archived.iter().any(|(change, _)| change.id == id) {
            survey.archived.push(id);
        }
    }
    Ok(survey)
}

/// The change's files, if nothing has happened since they were rendered that could alter them.
fn up_to_date(r: &Reader, change: &Task, templates: u64) -> Result<Option<Vec<String>>> {
    let Some(memory) = r.store.folder_memory(&r.app.worktree_key(), change.id)? else {
        return Ok(None);
    };
    // Progress files depend on every entry and on the code in the worktree, so they are always rendered again.
    let has_sheets = Sheet::ALL
        .iter()
        .any(|sheet| memory.files.contains_key(&sheet.file_name()));
    if has_sheets || change.change().is_none() || !progress_files::chosen(r.app)?.is_empty() {
        return Ok(None);
    }
    let Some(written) = r.store.written_since(memory.seen)? else {
        return Ok(None);
    };
    let folder = Folder::of(r.app.root(), change.change().unwrap_or_default())?;
    if !memory.removed.is_empty()
        || changes::containing(r, written)?.contains(&change.id)
        || memory.stamp != Some(stamp(templates, &folder, &folder.specs()?))
    {
        return Ok(None);
    }
    for (file, rendered) in &memory.files {
        if folder
            .read(file)?
            .is_none_or(|text| digest::whole(&text) != *rendered)
        {
            return Ok(None);
        }
    }
    Ok(Some(
        memory.files.keys().map(|file| folder.path(file)).collect(),
    ))
}
