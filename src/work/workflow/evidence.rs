//! Evidence: what a command said about exactly which content, and the checks that demand it.

use std::path::Path;

use anyhow::Result;

use crate::child::{self, Finished};
use crate::documents::{self, change_path};
use crate::engine::{App, Reader, Writer};
use crate::model::entry::{Entry, EntryBody, EntryKind, Evidence};
use crate::model::error::{Reason, refuse, unless_refused};
use crate::model::secrets;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::repo::relative_path;
use crate::work::sessions::focus;
use crate::work::tasks::entries;

/// The hash of the worktree less td's own documents. Empty outside git, where nothing can be told.
fn tree_hash(r: &Reader) -> Result<String> {
    r.app.content_hash(&generated(r)?)
}

/// The words of a command as one would type them. `sh -c LINE` is the line itself.
fn command_line(words: &[String]) -> String {
    let plain = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./=:,+@%".contains(c))
    };
    let quote = |word: &String| {
        if plain(word) {
            word.clone()
        } else {
            shlex::try_quote(word).map_or(word.clone(), Into::into)
        }
    };
    match words {
        [shell, flag, line] if ["sh", "bash"].contains(&shell.as_str()) && flag == "-c" => {
            line.clone()
        }
        _ => words.iter().map(quote).collect::<Vec<_>>().join(" "),
    }
}

/// Whether a command that was run is the one that a check names, however either was quoted.
fn is_same(run: &str, check: &str) -> bool {
    if run == check {
        return true;
    }
    let words = |line: &str| {
        // The mark of a redacted secret holds a space, but stands for one word.
        let typed = shlex::split(&line.replace(secrets::MARK, "[redacted-"))?;
        shlex::split(&command_line(&typed))
    };
    words(run).is_some_and(|run| Some(run) == words(check))
}

pub struct Ran {
    pub task: Task,
    pub entry: Entry,
    /// The worktree's hash after the run.
    pub tree: String,
}

/// Runs a command outside any transaction, and records its result against the tree as it was before.
pub fn run(app: &App, id: Option<&str>, words: &[String], stdout_to_stderr: bool) -> Result<Ran> {
    let (task, before) = app.read(|r| Ok((focus::task_or_current(r, id)?, tree_hash(r)?)))?;
    let finished = child::run(words, &app.cwd, stdout_to_stderr)?;
    let entry = app.write(|w| record(w, &task, &command_line(words), &before, &finished))?;
    let tree = app.read(tree_hash)?;
    let stale = if tree == before {
        ""
    } else {
        "; it is already stale, since files changed while it ran"
    };
    app.notice(format!(
        "recorded on {} as {}{stale}",
        task.name,
        entry.type_word()
    ));
    Ok(Ran { task, entry, tree })
}

fn record(
    w: &Writer,
    task: &Task,
    command: &str,
    tree: &str,
    finished: &Finished,
) -> Result<Entry> {
    // A folder outside the worktree is recorded as its root.
    let folder = relative_path(w.app.root(), &w.app.cwd, Path::new("."));
    let run = Evidence {
        folder: unless_refused(folder, &[Reason::InvalidInput])?.unwrap_or_default(),
        exit_code: finished.exit_code.into(),
        duration_ms: finished.duration.as_millis() as i64,
        tree: tree.into(),
        output: finished.tail.clone(),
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

fn has_runs(story: &Story) -> bool {
    story.of_kind(EntryKind::Evidence).next().is_some()
}

/// Each required check that has no fresh passing run, with why: `has not been run`, `is failing` or `is stale`.
pub fn unmet<'a>(task: &'a Task, story: &Story, tree: &str) -> Vec<(&'a str, &'static str)> {
    let why = |check: &str| {
        let last_run = story
            .runs()
            .rfind(|(entry, run)| is_same(&entry.text, check) && run.folder.is_empty());
        match last_run {
            None => Some("has not been run at the root of the worktree"),
            Some((_, run)) if !run.passed() => Some("is failing"),
            Some((_, run)) if run.is_stale(tree) => {
                Some("is stale: the files have changed since it passed")
            }
            Some(_) => None,
        }
    };
    task.keys(Task::CHECKS)
        .filter_map(|check| Some((check, why(check)?)))
        .collect()
}

/// The command that would give evidence for a check.
fn how_to_run(task: &Task, check: &str) -> String {
    let needs_shell = check.contains(|c| "|&;<>$*`(\n".contains(c))
        || check
            .split(' ')
            .next()
            .is_some_and(|word| word.contains('='));
    let line = if needs_shell {
        format!("sh -c {}", shlex::try_quote(check).unwrap_or_default())
    } else {
        check.into()
    };
    format!("td run --task {} -- {line}", task.name)
}

/// Refuses to let a task go to review or be closed while a check is unmet, unless `skip` says why.
pub fn require(w: &Writer, task: &Task, skip: Option<&str>) -> Result<()> {
    if !task.has(Task::CHECKS) {
        return Ok(());
    }
    let story = w.story(task.id)?;
    let tree = if has_runs(&story) {
        w.content_hash(generated(w)?)?
    } else {
        String::new()
    };
    for (check, why) in unmet(task, &story, &tree) {
        let Some(reason) = skip.filter(|reason| !reason.trim().is_empty()) else {
            let hint = format!(
                "run `{}`; or give --skip-check REASON",
                how_to_run(task, check)
            );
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

/// The files and folders that td renders, from the root of a worktree.
pub fn generated(r: &Reader) -> Result<Vec<String>> {
    let changes = r
        .store
        .change_names()?
        .into_iter()
        .map(|name| change_path(&name));
    Ok(changes
        .chain([documents::progress_files::FOLDER.into()])
        .collect())
}

pub fn is_met(w: &Writer, task: &Task) -> Result<bool> {
    Ok(unless_refused(require(w, task, None), &[Reason::CheckFailed])?.is_some())
}
