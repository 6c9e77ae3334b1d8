//! The entry of a handoff. Work goes to review with one, so it is written from here too.

use anyhow::Result;

use crate::engine::{Writer, session};
use crate::model::checkpoint::CODE_APART;
use crate::model::entry::{Body, Entry};
use crate::model::error::invalid;
use crate::model::event::kind;
use crate::model::handoff_text::Report;
use crate::model::story::words_of;
use crate::model::task::Task;
use crate::model::values::{check_size, check_text};

/// A handoff names this many dirty files, and counts the rest.
const NAMED_FILES: usize = 200;

/// Records a handoff that someone wrote. `dirty` names the uncommitted files, if git could tell.
pub fn written(w: &Writer, task: &Task, report: &Report, dirty: Option<&[String]>) -> Result<Entry> {
    w.enter(task.id, kind::HANDOFF, body(w, task, report, dirty)?)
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
    let (story, mine) = (w.story(task.id)?, session::lineage(w)?);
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
