//! Following a conversation through one call of a hook.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::changes::Look;
use super::loose_work;
use super::reading::{self, Reading};
use crate::engine::{App, Reader, Writer, caller, session};
use crate::formats::conversations;
use crate::model::capture::MOST_FILES;
use crate::model::entry::{Entry, Transition};
use crate::model::followed::{Shortage, Source, Tokens};
use crate::model::harness::Harness;
use crate::model::ids::TaskId;
use crate::model::manifest::Name;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::store::Spent;
use crate::work::checkpoints::{self, carriers};
use crate::work::handoff::autosave;
use crate::work::sessions::focus;
use crate::work::workflow::claims;

/// The most of a transcript that a hook reads.
const MOST_BYTES: u64 = 512 << 10;

/// What a hook was told.
pub struct Glimpse<'a> {
    pub harness: Harness,
    pub conversation: &'a str,
    pub payload: &'a Value,
    pub transcript: Option<&'a str>,
    pub phase: Phase<'a>,
    pub ends_turn: bool,
}

impl Glimpse<'_> {
    fn key(&self) -> String {
        reading::key(self.harness, self.conversation)
    }
}

/// What may have happened to the worktree since the last hook.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase<'a> {
    /// A turn begins, so whatever has changed was someone else's doing.
    Beginning,
    /// A tool has changed these files.
    Edited(&'a [Name]),
    /// A tool may have changed any file.
    Acted,
    Unchanged,
}

#[derive(Default)]
pub struct News {
    /// The agent should be asked to hand off.
    pub shortage: Option<Shortage>,
    pub has_compacted: bool,
    /// Why the model's service ended the last turn, if it did.
    pub stopped_by: Option<String>,
    /// What it cost to look at every file, if that was done.
    pub cost: Option<Duration>,
}

/// `can_ask` says that the hook can give the agent a message.
pub fn follow(app: &App, glimpse: &Glimpse, can_ask: bool) -> Result<News> {
    let began = Instant::now();
    let needs_a_look = matches!(glimpse.phase, Phase::Beginning | Phase::Acted)
        && app.worktree().is_some()
        && app.read(|r| task_in_hand(r, glimpse))?.is_none();
    let look = needs_a_look.then(|| look(app, glimpse)).transpose()?;
    let cost = needs_a_look.then(|| began.elapsed());
    app.write(|w| {
        w.exempt_from_undo();
        let before = Reading::of(w, glimpse.key())?;
        let mut reading = before.clone();
        let task = task_in_hand(w, glimpse)?;
        if w.store.capture(reading.capture.id)?.is_none() {
            reading.recover_prompts(w.app.redactor()?, MOST_BYTES);
        }
        read_transcript(w, &mut reading, glimpse)?;
        // A prompt belongs to the work that follows it, and a tool's result to the work that it was part of.
        if glimpse.phase == Phase::Beginning {
            reading.turn_to(w, task)?;
        }
        for observation in conversations::of_payload(glimpse.harness, glimpse.payload) {
            reading.take(w.app.redactor()?, observation, Source::Payload);
        }
        reading.turn_to(w, task)?;
        if task.is_none() {
            notice_changes(w, &mut reading, glimpse.phase, look.as_ref())?;
        }
        let mut news = News {
            has_compacted: reading.has_compacted,
            cost,
            ..News::default()
        };
        if let Some(task) = reading.capture.task {
            reading.trail.followed.baseline = None;
            reading.trail.followed.session = Some(session::own(w)?.id);
            credit(w, &mut reading, task)?;
            if can_ask {
                news.shortage = reading.trail.followed.take_shortage(glimpse.harness);
            }
            news.stopped_by =
                Some(reading.capture.extract.stopped_by.clone()).filter(|cause| !cause.is_empty());
        }
        reading.store(w, &before)?;
        Ok(news)
    })
}

fn look(app: &App, glimpse: &Glimpse) -> Result<Look> {
    let trail = app.read(|r| r.store.trail(&glimpse.key()))?;
    let before = trail.and_then(|trail| trail.followed.baseline);
    Look::at(
        app,
        before.as_ref().filter(|_| glimpse.phase == Phase::Acted),
    )
}

/// The task that the caller's work goes to. Of several, it is the last that they touched.
fn task_in_hand(r: &Reader, glimpse: &Glimpse) -> Result<Option<TaskId>> {
    let current = focus::hand(r)?.current.map(|task| task.id);
    let in_hand: Vec<_> = autosave::in_hand(r)?.iter().map(|task| task.id).collect();
    match in_hand
        .iter()
        .find(|task| Some(**task) == current)
        .or(in_hand.first())
    {
        Some(task) => Ok(Some(*task)),
        None => left_here(r, glimpse),
    }
}

/// The task that hooks still save although the caller has let go of it. One that was submitted or taken over is
/// that only until the turn ends, since the work of a new request would be lost in it.
fn left_here(r: &Reader, glimpse: &Glimpse) -> Result<Option<TaskId>> {
    let Some(task) = r.store.tasks(checkpoints::saved_here(r)?)?.pop() else {
        return Ok(None);
    };
    let was_submitted = task.status() == Status::InReview
        || (task.status() == Status::Open && task.has(Task::REJECTION));
    if !was_submitted && !checkpoints::is_started_by_another(r, &task)? {
        return Ok(Some(task.id));
    }
    if glimpse.phase == Phase::Beginning {
        return Ok(None);
    }
    let turn_began_at = Reading::of(r, glimpse.key())?.trail.followed.turn_began_at;
    let left_it_this_turn = |entry: &Entry| {
        entry.at >= turn_began_at
            && matches!(
                entry.transition(),
                Some(Transition::Review | Transition::Start)
            )
    };
    Ok(r.story(task.id)?
        .0
        .iter()
        .any(left_it_this_turn)
        .then_some(task.id))
}

/// It is read before the payload, which is the newest thing that has happened.
fn read_transcript(w: &Writer, reading: &mut Reading, glimpse: &Glimpse) -> Result<()> {
    let followed = &mut reading.trail.followed;
    followed.root = w.app.root().into();
    followed.window =
        conversations::window_of(glimpse.harness, glimpse.payload).or(followed.window);
    if glimpse.phase == Phase::Beginning {
        // Until there is work it tells nothing, and would cost a write.
        if followed.session.is_some() {
            followed.turn_began_at = w.now.time;
        }
        followed.process = caller::process_of(w.app.caller());
    }
    if matches!(glimpse.phase, Phase::Edited(_) | Phase::Acted) {
        followed.is_mid_turn = !glimpse.ends_turn;
    }
    if let Some(path) = glimpse.transcript.map(PathBuf::from)
        && followed.transcript.as_ref() != Some(&path)
    {
        followed.transcript = Some(path);
        followed.read_to = 0;
    }
    reading.read_on(w.app.redactor()?, MOST_BYTES);
    Ok(())
}

/// Begins loose work if the conversation, which has no task, has changed a file.
fn notice_changes(
    w: &Writer,
    reading: &mut Reading,
    phase: Phase,
    look: Option<&Look>,
) -> Result<()> {
    let baseline = &mut reading.trail.followed.baseline;
    let changed = match (phase, look, &*baseline) {
        (Phase::Edited(paths), ..) if w.app.worktree().is_some() => {
            paths.iter().map(Name::to_string).collect()
        }
        // With another agent at work here, only a tool that names its file proves whose a change is.
        (Phase::Acted, Some(look), Some(before)) if !is_another_at_work(w)? => {
            look.changed_since(before)
        }
        // No hook saw the worktree before, so only what the transcript names is known to be its own.
        (Phase::Acted, Some(look), None) => reading
            .capture
            .extract
            .files
            .iter()
            .filter(|path| look.now.dirty.contains_key(*path))
            .cloned()
            .collect(),
        _ => Vec::new(),
    };
    if changed.is_empty() {
        if let Some(look) = look {
            *baseline = Some(look.now.clone());
        }
        return Ok(());
    }
    let extract = &mut reading.capture.extract;
    extract.found_dirty = baseline
        .iter()
        .flat_map(|baseline| baseline.dirty.keys())
        .take(MOST_FILES)
        .cloned()
        .collect();
    extract.add_files(changed);
    extract.title = extract.shown_title();
    let task = loose_work::begin(w, look.and_then(|look| look.committed_on.as_deref()))?;
    reading.turn_to(w, Some(task.id))
}

fn is_another_at_work(r: &Reader) -> Result<bool> {
    for task in r
        .store
        .tasks(r.store.carried_in(&r.app.worktree_key(), 4)?)?
    {
        let Some(holder) = claims::holder(r, &task)? else {
            continue;
        };
        let is_here =
            carriers::of(r, task.id)?.is_some_and(|carrier| carrier.session == task.holder());
        if is_here && !claims::is_free(r, &task, &holder)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Puts the tokens that have been spent down to the task.
fn credit(w: &Writer, reading: &mut Reading, task: TaskId) -> Result<()> {
    let tokens = std::mem::take(&mut reading.trail.followed.uncredited);
    if tokens == Tokens::default() {
        return Ok(());
    }
    w.store.add_spent(
        &Spent {
            task,
            session: session::own(w)?.id,
            tokens,
        },
        w.now.time,
    )
}
