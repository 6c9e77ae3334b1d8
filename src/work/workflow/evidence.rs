//! Evidence: what a command said about exactly which content, and the checks that demand it.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use super::shell_lines::{command_line, how_to_run, is_same};
use crate::child::{self, Finished};
use crate::engine::{App, Reader, Writer, session};
use crate::model::entry::{Entry, EntryBody, EntryKind, Evidence};
use crate::model::error::{Reason, refuse, some_of, unless_refused};
use crate::model::freshness::Freshness;
use crate::model::manifest::Name;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::repo::disk::Disk;
use crate::repo::relative_path;
use crate::work::code::{self, Code, Depth, dependencies, recording, tracks};
use crate::work::sessions::focus;
use crate::work::tasks::entries;

/// The hash of the worktree less td's own documents. Empty outside git, where nothing can be told.
pub fn tree_hash(r: &Reader) -> Result<String> {
    r.app.content_hash(&code::generated(r)?)
}

pub struct Ran {
    pub task: Task,
    pub entry: Entry,
    /// The worktree's hash after the run.
    pub tree: String,
}

pub fn run(app: &App, id: Option<&str>, words: &[String], stdout_to_stderr: bool) -> Result<Ran> {
    let task = app.read(|r| focus::task_or_current(r, id))?;
    let began = SystemTime::now();
    let entry = witness(app, &task, &command_line(words), || {
        let finished = child::run(words, &app.cwd, stdout_to_stderr)?;
        if finished.drops_later_output {
            app.notice("it left a process running, whose later output is dropped; redirect that to a file to keep it");
        }
        Ok(finished)
    })?;
    let subject = entry.evidence().expect("it was written as a run");
    let tree = app.read(tree_hash)?;
    let stale = if subject.elsewhere {
        "; it does not count, since this worktree lacks the task's code, or has edited it".into()
    } else if tree == subject.tree {
        String::new()
    } else {
        let why = "; it is already stale, since files changed while it ran";
        match &written_since(app, began)?[..] {
            [] => why.into(),
            paths => format!(
                "{why}: {}; put any that it generates in .gitignore",
                some_of(paths)
            ),
        }
    };
    app.notice(format!(
        "recorded on {} as {}{stale}",
        task.name,
        entry.type_word()
    ));
    Ok(Ran { task, entry, tree })
}

/// The dirty files that were last written after `time`.
fn written_since(app: &App, time: SystemTime) -> Result<Vec<String>> {
    let Some(repo) = app.worktree() else {
        return Ok(Vec::new());
    };
    let is_newer = |path: &Name| {
        let file = Disk(app.root()).path(path).symlink_metadata();
        file.and_then(|file| file.modified())
            .is_ok_and(|at| at >= time)
    };
    let written = repo.changes()?.into_keys().filter(is_newer);
    Ok(written.map(|path| path.to_string()).collect())
}

/// Has `run` run a command outside any transaction, and records its result against the tree as it was before.
pub fn witness(
    app: &App,
    task: &Task,
    command: &str,
    run: impl FnOnce() -> Result<Finished>,
) -> Result<Entry> {
    let subject = subject_of_run(app, task, app.read(tree_hash)?)?;
    let finished = run()?;
    app.write(|w| record(w, task, command, &subject, &finished))
}

/// Evidence that says only what content a run is of.
fn subject_of_run(app: &App, task: &Task, tree: String) -> Result<Evidence> {
    let mut subject = Evidence {
        tree,
        ..Evidence::default()
    };
    if app.worktree().is_none() {
        return Ok(subject);
    }
    let footprint = recording::before_run(app, task.id)?;
    app.read(|r| {
        let is_here = tracks::of(r, task)?.is_some_and(|track| tracks::is_here(app, &track));
        // The holder's work is where they are, although no save may have shown that yet.
        let is_holder = task.holder() == Some(session::own(r)?.id);
        if !is_here && (is_holder || footprint.is_empty()) {
            return Ok(subject);
        }
        subject.code = footprint.digest();
        let code = Code {
            task: task.clone(),
            footprint,
        };
        subject.elsewhere = !is_here && !dependencies::is_here_unedited(r, code)?;
        Ok(subject)
    })
}

fn record(
    w: &Writer,
    task: &Task,
    command: &str,
    subject: &Evidence,
    finished: &Finished,
) -> Result<Entry> {
    // A folder outside the worktree is recorded as its root.
    let folder = relative_path(w.app.root(), &w.app.cwd, Path::new("."));
    let run = Evidence {
        folder: unless_refused(folder, &[Reason::InvalidInput])?.unwrap_or_default(),
        exit_code: finished.exit_code.into(),
        duration_ms: finished.duration.as_millis() as i64,
        output: finished.tail.clone(),
        ..subject.clone()
    };
    w.enter(task.id, command, EntryBody::Evidence(run))
}

/// The worktree's hash, which is worked out only if the task has evidence to compare with it.
pub fn tree_for(r: &Reader, story: &Story) -> Result<Option<String>> {
    if has_runs(story) {
        tree_hash(r).map(Some)
    } else {
        Ok(None)
    }
}

/// What a task's runs are compared with: this worktree while the task is worked on in it, and else its own code.
/// `None` when it has no runs.
pub fn freshness(r: &Reader, task: &Task, story: &Story) -> Result<Option<Freshness>> {
    if !has_runs(story) {
        return Ok(None);
    }
    let id = task.id;
    r.ask_git(format!("the code of {id}"), move |r| {
        let task = r.load(id)?;
        let is_submitted = matches!(task.status(), Status::InReview | Status::Closed);
        let is_here = tracks::of(r, &task)?.is_some_and(|track| tracks::is_here(r.app, &track));
        let code = match r.app.worktree() {
            None => None,
            Some(_) if is_here && !is_submitted => None,
            // A rebase on the way to landing may change what its files end as.
            Some(_) if !task.is_unfinished() => Some(r.store.footprint(id)?),
            Some(_) => Some(code::current(r, &task, Depth::Everything)?),
        };
        Ok(Some(Freshness {
            tree: (!is_submitted).then(|| tree_hash(r)).transpose()?,
            code: code.map(|footprint| footprint.digest()),
        }))
    })
}

fn has_runs(story: &Story) -> bool {
    story.of_kind(EntryKind::Evidence).next().is_some()
}

/// Each required check that has no fresh passing run, with why: `has not been run`, `is failing` or `is stale`.
pub fn unmet<'a>(
    task: &'a Task,
    story: &Story,
    freshness: &Freshness,
) -> Vec<(&'a str, &'static str)> {
    let why = |check: &str| {
        let last_run = story.runs().rfind(|(entry, run)| {
            is_same(&entry.text, check) && run.folder.is_empty() && !run.elsewhere
        });
        match last_run {
            None => Some("has not been run at the root of the worktree"),
            Some((_, run)) if !run.passed() => Some("is failing"),
            Some((_, run)) if freshness.is_stale(run) => {
                Some("is stale: the files have changed since it passed")
            }
            Some(_) => None,
        }
    };
    task.keys(Task::CHECKS)
        .filter_map(|check| Some((check, why(check)?)))
        .collect()
}

fn place_to_run(r: &Reader, task: &Task) -> Result<String> {
    let elsewhere = tracks::of(r, task)?.filter(|track| !tracks::is_here(r.app, track));
    let worktree = elsewhere.filter(|track| tracks::worktree(r.app, track).is_some());
    Ok(worktree
        .map(|track| format!(". Its code is in {}", track.worktree))
        .unwrap_or_default())
}

/// Refuses to let a task go to review, be approved or be closed while a check is unmet, unless `skip` says why.
pub fn require(w: &Writer, task: &Task, skip: Option<&str>) -> Result<()> {
    if skip.is_some() {
        w.require_lead("skip a check")?;
    }
    if !task.has(Task::CHECKS) {
        return Ok(());
    }
    let story = w.story(task.id)?;
    let freshness = freshness(w, task, &story)?.unwrap_or_default();
    for (check, why) in unmet(task, &story, &freshness) {
        let Some(reason) = skip.filter(|reason| !reason.trim().is_empty()) else {
            let run = how_to_run(task, check);
            let hint = if w.app.env.is_over_http() {
                format!(
                    "have someone with the code run `{run}`; or a lead can skip it, with a reason"
                )
            } else {
                format!(
                    "run `{run}`; or give --skip-check REASON{}",
                    place_to_run(w, task)?
                )
            };
            return Err(refuse(
                Reason::CheckFailed,
                format!("{} requires the check `{check}`, which {why}", task.name),
                hint,
            ));
        };
        entries::exception(w, task, &format!("Skipped the check `{check}`: {reason}"))?;
    }
    Ok(())
}

pub fn is_met(w: &Writer, task: &Task) -> Result<bool> {
    Ok(unless_refused(require(w, task, None), &[Reason::CheckFailed])?.is_some())
}
