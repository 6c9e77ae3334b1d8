//! Adding steps to a plan, and settling them.

use anyhow::Result;

use super::related;
use crate::engine::{Reader, Writer};
use crate::model::entry::{Anchor, Entry, EntryBody, EntryState, Step};
use crate::model::error::{Reason, not_found, refuse};
use crate::model::ids::is_abbreviation;
use crate::model::steps::is_pending;
use crate::model::story::words_of;
use crate::model::task::Task;
use crate::model::values::{check_size, check_text};

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Last,
    /// Ahead of every pending step: an interruption.
    Top,
    After(&'a str),
}

/// Adds steps, which keep their order among themselves.
pub fn add(w: &Writer, task: &Task, texts: &[String], place: Place) -> Result<Vec<Entry>> {
    let mut anchor = match place {
        Place::Last => None,
        Place::Top => w
            .story(task.id)?
            .top_step()
            .map(|top| Anchor::Before(top.event)),
        Place::After(typed) => Some(Anchor::After(find(w, task, Some(typed))?.event)),
    };
    let mut added = Vec::new();
    for text in texts {
        check_text("step", text)?;
        related::warn_if_tried(w, task, text)?;
        let step = w.enter(task.id, text, EntryBody::Step(Step { anchor }))?;
        anchor = anchor.map(|_| Anchor::After(step.event));
        added.push(step);
    }
    Ok(added)
}

/// The step with this number, id or text; by default the top one.
pub fn find(r: &Reader, task: &Task, typed: Option<&str>) -> Result<Entry> {
    let story = r.story(task.id)?;
    let see = format!("see `td plan {}`", task.name);
    let Some(typed) = typed else {
        return story
            .top_step()
            .cloned()
            .ok_or_else(|| not_found(format!("{} has no pending step", task.name), see));
    };
    let plan = story.plan();
    if let Some(step) = typed
        .parse::<usize>()
        .ok()
        .and_then(|number| plan.get(number.checked_sub(1)?))
    {
        return Ok((*step).clone());
    }
    let wanted = words_of(typed);
    let digits = wanted.strip_prefix("st-").unwrap_or(&wanted);
    let by_id =
        |step: &Entry| is_abbreviation(digits) && step.alias.starts_with(&format!("st-{digits}"));
    let mut found: Vec<_> = plan
        .into_iter()
        .filter(|step| by_id(step) || words_of(&step.text) == wanted)
        .collect();
    if found.len() > 1 {
        found.retain(|step| is_pending(step));
    }
    match found[..] {
        [step] => Ok(step.clone()),
        [] => Err(not_found(
            format!("{} has no step {typed:?}", task.name),
            format!("give its number, id or whole text; {see}"),
        )),
        _ => Err(refuse(
            Reason::AmbiguousId,
            format!("{typed:?} fits several steps"),
            format!("give its number; {see}"),
        )),
    }
}

/// `result` is kept with the step. The history keeps any earlier one.
pub fn settle(w: &Writer, step: &Entry, status: EntryState, result: Option<&str>) -> Result<()> {
    check_size("result", result.unwrap_or(""))?;
    if step.state == status && result.is_none() {
        w.app.notice(format!("that step is already {status}"));
        return Ok(());
    }
    w.mark(step, status, result.unwrap_or(""))
}
