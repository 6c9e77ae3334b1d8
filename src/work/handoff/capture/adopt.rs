//! Taking up a conversation that no hook followed, from its transcript.

use anyhow::Result;

use super::loose_work;
use super::reading::{self, Reading};
use crate::engine::{App, Writer};
use crate::formats::conversations::{self, Conversation};
use crate::model::capture::Extract;
use crate::model::error::{Reason, refuse};
use crate::model::followed::{Followed, Source, Tokens};
use crate::model::harness::Harness;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::work::checkpoints::{self, Occasion};

/// Captures a harness's newest conversation here, or the one in a file. Returns its task, which is `id` if that
/// is given, and otherwise the one that it had or else new loose work with this worktree's files.
pub fn adopt(app: &App, source: &str, id: Option<&str>) -> Result<TaskId> {
    if !app.config()?.capture_enabled {
        return Err(refuse(
            Reason::InvalidSetting,
            "--from stores an extract of the conversation, and capture.enabled is false",
            "run `td config set capture.enabled true`",
        ));
    }
    let found = find(app, source)?;
    let (task, is_new) = app.write(|w| {
        let key = reading::key(found.harness, &found.id);
        let before = Reading::of(w, key.clone())?;
        let had = w
            .store
            .tasks(before.capture.task)?
            .pop()
            .filter(Task::is_unfinished);
        let named = id.map(|id| w.task(id)).transpose()?;
        if let Some(had) = &had
            && named.as_ref().is_none_or(|named| named.id == had.id)
            && found.transcript.is_some()
            && before.trail.followed.transcript == found.transcript
        {
            return Ok((had.id, false));
        }
        let mut reading = read_anew(w, &before, &found)?;
        let (task, is_new) = match named.or(had) {
            Some(task) => (task, false),
            None => (loose_work::begin(w, None)?, true),
        };
        reading.turn_to(w, Some(task.id))?;
        reading.store(w, &before)?;
        Ok((task.id, is_new))
    })?;
    if is_new && app.worktree().is_some() {
        checkpoints::save(app, task, Occasion::Stop, "")?;
    }
    Ok(task)
}

fn find(app: &App, source: &str) -> Result<Conversation> {
    let Some(harness) = Harness::named(source) else {
        return conversations::at_path(&app.cwd.join(source));
    };
    let is_own = |id: &str| app.caller().key.lines().any(|part| part == id);
    let mut folders = vec![app.root(), &app.cwd];
    folders.dedup();
    conversations::newest(harness, &folders, &is_own)
}

fn read_anew(w: &Writer, before: &Reading, found: &Conversation) -> Result<Reading> {
    let mut reading = before.clone();
    reading.capture.extract = Extract::default();
    reading.trail.followed = Followed::default();
    let followed = &mut reading.trail.followed;
    followed.root = w.app.root().into();
    followed.transcript = found.transcript.clone();
    followed.read_to = found.read_to;
    let redactor = w.app.redactor()?;
    for observation in &found.observations {
        reading.take(redactor, observation.clone(), Source::Transcript);
    }
    // They were spent by a session that td never knew.
    reading.trail.followed.uncredited = Tokens::default();
    Ok(reading)
}
