//! A subagent is a child session of the caller that spawned it, with that caller's task as its own.

use anyhow::Result;

use crate::engine::{App, Writer, session};
use crate::model::entry::Log;
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Session;
use crate::model::values::{LogType, MAX_TEXT_BYTES};
use crate::work::checkpoints::carriers;
use crate::work::sessions::focus;
use crate::work::tasks::entries;
use crate::work::workflow::claims;

/// What a subagent takes from the caller that spawned it.
#[derive(Clone, Copy)]
struct Assignment {
    parent: SessionId,
    task: TaskId,
}

/// `None` when the parent has no task. Of several, it is the last that the parent touched.
fn assignment(parent: &App) -> Result<Option<Assignment>> {
    parent.read(|r| {
        let hand = focus::hand(r)?;
        let parent = session::own(r)?.id;
        let task = hand.current.as_ref().or(hand.tasks.first());
        Ok(task.map(|task| Assignment {
            parent,
            task: task.id,
        }))
    })
}

fn adopt(w: &Writer, Assignment { parent, task }: Assignment, role: &str) -> Result<()> {
    let own = w.session()?;
    if !w.record(own)?.has(Session::PARENT) {
        w.set(own, Session::PARENT, parent)?;
        w.set(
            own,
            Session::NAME,
            role.chars().take(80).collect::<String>(),
        )?;
        w.set(own, Session::TASK, task)?;
        w.set(own, Session::FOCUS, task)?;
    }
    Ok(())
}

/// Returns the task whose context the subagent should get.
pub fn begin(parent: &App, child: Option<&App>, role: &str) -> Result<Option<TaskId>> {
    let Some(given) = assignment(parent)? else {
        return Ok(None);
    };
    if let Some(child) = child {
        child.write(|w| adopt(w, given, role))?;
    }
    carriers::begin_aside(parent, given.task)?;
    Ok(Some(given.task))
}

/// Keeps the subagent's last message on its task, and ends its session.
pub fn finish(parent: &App, child: &App, role: &str, message: Option<&str>) -> Result<()> {
    let session = child.read(session::own)?;
    let own_task = child
        .read(focus::hand)?
        .current
        .map(|task| task.id)
        .or(session.get(Session::TASK));
    let given = assignment(parent)?;
    let Some(task) = own_task.or(given.map(|given| given.task)) else {
        return Ok(());
    };
    let text = message
        .filter(|text| !text.trim().is_empty())
        .map(cut_to_fit);
    child.write(|w| {
        w.exempt_from_undo();
        let stored = text.as_deref().map(|text| child.redacted(text));
        let story = w.story(task)?;
        let is_logged = story
            .0
            .iter()
            .any(|entry| entry.session == session.id && Some(&entry.text) == stored.as_ref());
        let text = if is_logged { None } else { text.as_ref() };
        if text.is_none() && session::own(w)?.get(Session::ENDED_AT).is_some() {
            return Ok(());
        }
        if let Some(given) = given {
            adopt(w, given, role)?;
        }
        if let Some(text) = text {
            entries::log(
                w,
                &w.load(task)?,
                text,
                Log {
                    automatic: true,
                    ..Log::of(LogType::Result)
                },
            )?;
        }
        for held in w.store.claims(w.session()?)? {
            claims::release(w, &held, "handed off")?;
        }
        w.set(w.session()?, Session::ENDED_AT, w.now.time).map(drop)
    })
}

fn cut_to_fit(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_TEXT_BYTES - 64);
    if end < text.len() {
        format!("{}\n[cut at the limit of 1 MiB]", &text[..end])
    } else {
        text.into()
    }
}
