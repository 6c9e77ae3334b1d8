//! What git's hooks do, and installing them.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::render::{refresh, warn};
use super::spec_folders;
use crate::documents::CHANGES;
use crate::documents::openspec::METADATA;
use crate::documents::progress_files::{self, Sheet};
use crate::documents::spec_folders::TASKS_FILE;
use crate::engine::App;
use crate::model::error::{Reason, conflict, refuse};
use crate::repo::Repo;
use crate::repo::hooks::{FOR_DOCUMENTS, FOR_TRAILER};
use crate::work::code::Pending;
use crate::work::code::recording;

const LEFTHOOK: &str = "lefthook rewrites its scripts, so add these lines to lefthook-local.yml or lefthook.yml: \
    `pre-commit: {commands: {td: {run: td hook git || true}}}` and \
    `post-commit: {commands: {td: {run: td hook git post-commit || true}}}`";

pub struct Setup {
    /// The pre-commit script.
    pub hook: PathBuf,
    pub changed: Vec<PathBuf>,
}

/// What td merges in git's place.
fn document_patterns() -> Vec<String> {
    vec![
        format!("**/{CHANGES}/**/*.md"),
        format!("**/{CHANGES}/*/{METADATA}"),
        format!("**/{CHANGES}/*/{}", Sheet::Features.file_name()),
        format!("/{}/**", progress_files::FOLDER),
        format!("**/specs/*/{TASKS_FILE}"),
    ]
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    pub remove: bool,
    /// Also the hook that names each commit's task; with `remove`, only that
    pub trailer: bool,
    /// Edit a folder of hooks that other repositories may share
    pub force: bool,
}

pub fn setup(
    app: &App,
    Options {
        remove,
        trailer,
        force,
    }: Options,
) -> Result<Setup> {
    let repo = app.repo.as_ref().ok_or_else(|| {
        refuse(
            Reason::GitFailed,
            format!("{} is not in a git repository", app.cwd.display()),
            "run `git init` first",
        )
    })?;
    let hooks = repo.hooks()?;
    if let Some(folder) = hooks.shared_folder(repo)
        && !(remove || force || hooks.installed(app.root()))
    {
        return Err(conflict(
            format!(
                "the hooks are in {}, which other repositories may share; nothing was changed",
                folder.display()
            ),
            "add --force to put td's lines there, where they do nothing in a repository without a store; \
             or give this one its own with `git config core.hooksPath .git/hooks`",
        ));
    }
    let binary = std::env::current_exe().ok();
    let all = [&FOR_DOCUMENTS[..], &[FOR_TRAILER]].concat();
    let changed = match (remove, trailer) {
        (true, true) => hooks.remove(&[FOR_TRAILER]),
        (true, false) => hooks.remove(&all),
        (false, true) => hooks.install(&all, binary.as_deref(), &repo.common_dir),
        (false, false) => hooks.install(&FOR_DOCUMENTS, binary.as_deref(), &repo.common_dir),
    };
    let hook = hooks.pre_commit();
    let mut changed = changed.map_err(|error| {
        let hint = "check core.hooksPath and the folder's permissions; \
            an agent's sandbox may forbid this, so run it outside";
        refuse(
            Reason::IoFailed,
            format!("cannot change the hooks beside {}: {error}", hook.display()),
            hint,
        )
    })?;
    if !remove {
        changed.extend(repo.install_merge_driver(&document_patterns(), binary.as_deref())?);
    } else if !trailer {
        changed.extend(repo.remove_merge_driver()?);
    }
    if !remove && hooks.run_by_lefthook() {
        app.notice(LEFTHOOK);
    }
    Ok(Setup { hook, changed })
}

/// Runs one of git's hooks, and returns the paths that it staged. Failures become notices on `caller`.
pub fn run(caller: &App, after_commit: bool) -> Vec<String> {
    let staged = || {
        let app = caller.for_git()?;
        let Some(repo) = app.worktree() else {
            return Ok(Vec::new());
        };
        let staged = if after_commit {
            recording::after_commit(&app);
            repo.settle_index()
        } else {
            pre_commit(&app, repo)
        };
        for notice in app.take_notices() {
            caller.notice(notice);
        }
        staged
    };
    // No failure of td may stop a commit.
    staged()
        .inspect_err(|error| warn(caller, error))
        .unwrap_or_default()
}

/// Renders this worktree's changes and stages their files. Returns the paths given to git.
fn pre_commit(app: &App, repo: &Repo) -> Result<Vec<String>> {
    if app.store()?.is_none() {
        return Ok(Vec::new());
    }
    let (mut ours, gone) = refresh(app, Pending::Staged)?;
    match spec_folders::ticks::before_commit(app, repo) {
        Ok(ticked) => ours.extend(ticked),
        Err(error) => warn(app, &error),
    }
    repo.stage(&ours, &gone)?;
    Ok([ours, gone].concat())
}
