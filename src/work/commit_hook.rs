//! What git's hooks do, and installing them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::render::{self, KEPT_CAUSE, KEPT_HINT, Outcome, Which};
use super::{App, Reader, changes, progress};
use crate::documents::digest;
use crate::documents::folder::Folder;
use crate::documents::progress::Sheet;
use crate::documents::templates::{self, Templates};
use crate::model::error::{Code, Refusal, refuse};
use crate::model::task::Task;
use crate::repo::Repo;

const LEFTHOOK: &str = "lefthook rewrites its scripts, so add these lines to lefthook-local.yml or lefthook.yml: \
    `pre-commit: {commands: {td: {run: td hook git || true}}}` and \
    `post-commit: {commands: {td: {run: td hook git post-commit || true}}}`";

pub struct Setup {
    /// The pre-commit script.
    pub hook: PathBuf,
    pub changed: Vec<PathBuf>,
}

pub fn setup(app: &App, remove: bool) -> Result<Setup> {
    let repo = app.repo.as_ref().ok_or_else(|| {
        refuse(
            Code::GitError,
            format!("{} is not in a git repository", app.cwd.display()),
            "run `git init` first",
        )
    })?;
    let hooks = repo.hooks()?;
    let changed = if remove {
        hooks.remove()
    } else {
        hooks.install(std::env::current_exe().ok().as_deref(), &repo.common_dir)
    };
    let hook = hooks.pre_commit();
    let changed = changed.map_err(|error| {
        let hint = "check core.hooksPath and the folder's permissions; an agent's sandbox may forbid this, so run it outside";
        refuse(Code::IoError, format!("cannot change the hooks beside {}: {error}", hook.display()), hint)
    })?;
    if !remove && hooks.run_by_lefthook() {
        app.notice(LEFTHOOK);
    }
    Ok(Setup { hook, changed })
}

/// Runs one of git's hooks, and returns the paths that it staged. Failures become notices on `caller`.
pub fn run(caller: &App, after_commit: bool) -> Vec<String> {
    let staged = || {
        // Git runs a hook in the worktree that it commits from, wherever TD_WORK_DIR points.
        let app = App::at(Some(Path::new(".")))?;
        let Some(repo) = app.worktree() else {
            return Ok(Vec::new());
        };
        let staged = if after_commit { repo.settle_index() } else { pre_commit(&app, repo) };
        app.take_notices().into_iter().for_each(|notice| caller.notice(notice));
        staged
    };
    staged().inspect_err(|error| warn(caller, error)).unwrap_or_default()
}

fn warn(app: &App, error: &anyhow::Error) {
    let hint = error.downcast_ref::<Refusal>().map_or("run `td render`", |refusal| &refusal.hint);
    app.notice(format!("td's documents may be out of date: {error:#}; {hint}"));
}

/// Renders this worktree's changes and stages their files. Returns the paths given to git.
fn pre_commit(app: &App, repo: &Repo) -> Result<Vec<String>> {
    if app.store()?.is_none() {
        return Ok(Vec::new());
    }
    let (ours, gone) = refresh(app)?;
    repo.stage(&ours, &gone)?;
    Ok([ours, gone].concat())
}

/// Renders whatever may be out of date here. Returns td's files, and those that it removed.
pub(super) fn refresh(app: &App) -> Result<(Vec<String>, Vec<String>)> {
    let (mut ours, mut plans) = (Vec::new(), Vec::new());
    let archived = app.read(|r| {
        let chosen = render::choose(r, &Which::Here)?;
        let (fingerprint, templates) = (templates::fingerprint(app.root()), Templates::new(app.root())?);
        for change in &chosen.active {
            let mut attempt = || {
                match up_to_date(r, change, fingerprint)? {
                    Some(files) => ours.extend(files),
                    None => plans.push(render::plan(r, change, &templates, false)?),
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
        match render::record(app, &plans, &archived) {
            Err(error) if plans.iter().any(render::Plan::must_be_recorded) => return Err(error),
            _ => {}
        }
    }
    let mut outcome = Outcome::default();
    for plan in plans {
        gone.extend(plan.memory.removed.iter().map(|file| plan.folder.path(file)));
        plan.carry_out(&mut outcome, false).unwrap_or_else(|error| warn(app, &error));
    }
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
    if has_sheets || change.change().is_none() || !progress::chosen(r.app)?.is_empty() {
        return Ok(None);
    }
    let Some(written) = r.store.written_since(memory.seen)? else { return Ok(None) };
    let folder = Folder::of(r.app.root(), change.change().unwrap_or_default())?;
    if !memory.removed.is_empty()
        || changes::containing(r, written)?.contains(&change.id)
        || memory.stamp != Some(render::stamp(templates, &folder, &folder.specs()?))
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
