//! Handing a task off: the report, the uncommitted work that goes with it, and the claim.

use std::collections::HashMap;

use anyhow::Result;
use uuid::Uuid;

use crate::engine::{App, Writer};
use crate::model::checkpoint::{CODE_APART, State};
use crate::model::entry::{Body, Entry};
use crate::model::error::invalid;
use crate::model::event::kind;
use crate::model::handoff_text::Report;
use crate::model::story::words_of;
use crate::model::task::Task;
use crate::model::values::{check_size, check_text};
use crate::work::checkpoints::{Occasion, Pending};
use crate::work::sessions::{focus, succession};
use crate::work::workflow::claims;

/// A handoff names this many dirty files, and counts the rest.
const NAMED_FILES: usize = 200;

/// The code that goes with a handoff. It is read before the write lock is taken, since git may be slow.
#[derive(Default)]
pub struct Uncommitted {
    /// `None` when git could not tell.
    paths: Option<Vec<String>>,
    looks: HashMap<Uuid, Pending>,
}

impl Uncommitted {
    /// A handoff is recorded even when its files cannot be had, so a failure is only said.
    pub fn read(app: &App, tasks: &[Task]) -> Uncommitted {
        if app.worktree().is_none() {
            return Uncommitted::default();
        }
        let (mut looks, mut words_alone) = (HashMap::new(), Vec::new());
        for task in tasks {
            match Pending::look(app, task.id, Occasion::Handoff) {
                Ok(Some(look)) => _ = looks.insert(task.id, look),
                Ok(None) => words_alone.push(&task.name),
                Err(error) => app.notice(format!("no checkpoint was taken: {error:#}")),
            }
        }
        let paths = looks.values().next().map(Pending::dirty_paths).or_else(|| dirty_files(app));
        for id in words_alone.into_iter().filter(|_| paths.as_ref().is_some_and(|paths| !paths.is_empty())) {
            app.notice(format!(
                "no file was saved, since you have not held {id} here; `td checkpoint {id}` saves them"
            ));
        }
        Uncommitted { paths, looks }
    }
}

/// The uncommitted paths, without their content.
pub fn dirty_files(app: &App) -> Option<Vec<String>> {
    let dirty = or_say(app, app.repo.as_ref()?.dirty())?;
    Some(dirty.iter().map(|file| file.path.to_string_lossy().into()).collect())
}

fn or_say<T>(app: &App, dirty: Result<T>) -> Option<T> {
    dirty.inspect_err(|error| app.notice(format!("the dirty files were not recorded: {error}"))).ok()
}

pub struct Recorded {
    pub handoff: Entry,
    pub checkpoint: Option<Entry>,
}

/// Records a handoff and its checkpoint, and leaves the claim as it is.
pub fn record(w: &Writer, task: &Task, report: &Report, work: &Uncommitted) -> Result<Recorded> {
    let look = work.looks.get(&task.id);
    let handoff = w.enter(task.id, kind::HANDOFF, body(w, task, report, work.paths.as_deref())?)?;
    let checkpoint = look.map(|look| look.record(w, "")).transpose()?.flatten();
    Ok(Recorded { handoff, checkpoint: checkpoint.filter(|saved| State::of(saved).has_work()) })
}

/// Records a handoff and its checkpoint, and frees the caller's claim.
pub fn hand_off(w: &Writer, task: &Task, report: &Report, work: &Uncommitted) -> Result<Recorded> {
    let recorded = record(w, task, report, work)?;
    match claims::holder(w, task)? {
        Some(holder) if holder.session.id != w.session()? && !holder.gone => {
            w.app.notice(format!("{} stays with its holder, {}", task.name, holder.describe()));
        }
        _ => claims::release(w, task, "handed off")?,
    }
    if task.is_unfinished() {
        w.store.note_worked(task.id, &w.app.worktree_key(), w.now.time)?;
        if focus::hand(w)?.current.is_none() && w.store.claims(w.session()?)?.is_empty() {
            focus::set(w, Some(task))?;
        }
    }
    Ok(recorded)
}

/// Records a handoff that td wrote, and leaves the claim as it is.
pub fn automatic(w: &Writer, task: &Task, report: &Report, dirty: Option<&[String]>) -> Result<()> {
    w.enter(task.id, kind::HANDOFF, body(w, task, report, dirty)?.with("automatic", true)).map(drop)
}

fn body(w: &Writer, task: &Task, report: &Report, dirty: Option<&[String]>) -> Result<Body> {
    if report.is_empty() {
        return Err(invalid(
            "the handoff is empty",
            "say what happened, with --done and --remaining or in one sentence",
        ));
    }
    check_size("note", &report.note)?;
    for item in report.lists().into_iter().flatten() {
        check_text("handoff item", item)?;
    }
    let is_none = |items: &[String]| matches!(items, [only] if words_of(only) == "none");
    let nothing_remains = is_none(&report.remaining);
    let mut report = report.clone();
    for items in [&mut report.remaining, &mut report.uncertain, &mut report.blockers] {
        if is_none(items) {
            items.clear();
        }
    }
    let (story, mine) = (w.story(task.id)?, succession::lineage(w)?);
    let began = story
        .since_handoff()
        .find(|entry| mine.contains(&entry.session))
        .map_or(w.now.time, |entry| entry.at);
    Ok(Body::handoff(&report)
        .with(CODE_APART, true)
        .with("nothing_remains", nothing_remains.then_some(true))
        .with("duration_seconds", w.now.time.seconds_since(began))
        .with("branch", w.app.head().branch.as_str())
        .with("dirty_count", dirty.map(<[String]>::len))
        .with("dirty_files", dirty.map(|files| files[..files.len().min(NAMED_FILES)].to_vec())))
}
