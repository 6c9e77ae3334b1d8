//! What the sessions of this machine have yet to be told.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::entry::{Entry, EntryKind};
use crate::model::event::{Event, Marked, Set};
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Session;
use crate::model::task::Task;

/// Files that a task shares with another.
#[derive(Debug, Serialize, Deserialize)]
pub struct Overlap {
    pub other: TaskId,
    pub paths: Vec<String>,
}

pub enum Unheard {
    Event(Box<Event>),
    Overlap(TaskId, Overlap),
}

/// Whether someone who is at work on the event's task may have to act on it.
fn is_news(event: &Event) -> bool {
    if let Some(slot) = event.slot() {
        let demands = [
            Task::TITLE.name(),
            Task::DESCRIPTION.name(),
            Task::ACCEPTANCE.name(),
            Task::DESIGN.name(),
            Task::CHECKS.name(),
            Task::DEPENDS.name(),
            Task::ASSIGNED_TO.name(),
            Task::DEFER_UNTIL.name(),
            Task::DELETED_AT.name(),
        ];
        return demands.contains(&slot.field());
    }
    let said = [EntryKind::Comment, EntryKind::Log, EntryKind::Step];
    event.is::<Marked>() || said.into_iter().any(|kind| event.writes(kind))
}

impl Store {
    /// Queues the event at `place` in the log for whoever must hear of it.
    pub(super) fn queue_news(&self, place: i64, event: &Event) -> Result<()> {
        if event.session == SessionId::NOBODY || event.is_about_its_session() {
            return Ok(());
        }
        if is_news(event) {
            let sql = "SELECT session FROM tracks WHERE task = ?1";
            let follower = self.value::<SessionId>(sql, [event.subject])?;
            if let Some(follower) = follower.filter(|follower| *follower != event.session) {
                self.run(
                    "INSERT INTO unheard (session, task, event) SELECT ?1, id, ?3 FROM tasks
                     WHERE id = ?2 AND status != 'closed'",
                    (follower, event.subject, place),
                )?;
            }
        } else if event.edits(Session::LOST)
            && event
                .body_as::<Set>()
                .is_some_and(|set| !set.value.is_null())
        {
            self.run(
                "INSERT INTO unheard (session, event) SELECT session, ?2 FROM callers WHERE session = ?1",
                (event.subject, place),
            )?;
        }
        Ok(())
    }

    /// It is dropped unless the task was claimed on this machine.
    pub fn queue_overlap(&self, task: TaskId, overlap: &Overlap) -> Result<()> {
        self.run(
            "INSERT INTO unheard (session, task, overlap) SELECT session, task, ?2 FROM tracks WHERE task = ?1",
            (task, serde_json::to_string(overlap)?),
        )
        .map(drop)
    }

    pub fn has_unheard(&self, caller: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM unheard WHERE session = (SELECT session FROM callers WHERE key = ?1) LIMIT 1";
        Ok(self.value::<i64>(sql, [caller])?.is_some())
    }

    /// Oldest first.
    pub fn unheard(&self, session: SessionId) -> Result<Vec<Unheard>> {
        let rows: Vec<(Option<TaskId>, Option<i64>, Option<String>)> = self.all(
            "SELECT task, event, overlap FROM unheard WHERE session = ?1 ORDER BY rowid",
            [session],
            |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
        )?;
        let mut unheard = Vec::new();
        for (task, place, overlap) in rows {
            if let Some((task, overlap)) = task.zip(overlap) {
                unheard.push(Unheard::Overlap(task, serde_json::from_str(&overlap)?));
            } else if let Some(place) = place
                && let Some((_, event)) = self.arrived_after(place - 1, 1)?.pop()
            {
                unheard.push(Unheard::Event(Box::new(event)));
            }
        }
        Ok(unheard)
    }

    pub fn forget_unheard(&self, session: SessionId) -> Result<()> {
        self.run("DELETE FROM unheard WHERE session = ?1", [session])
            .map(drop)
    }

    /// The session has been shown how this entry was settled.
    pub fn forget_answer(&self, session: SessionId, entry: &Entry) -> Result<()> {
        self.run(
            "DELETE FROM unheard WHERE session = ?1 AND EXISTS (SELECT 1 FROM events
             WHERE n = unheard.event AND kind = 'marked' AND body ->> 'entry' = ?2 AND body ->> 'part' = ?3)",
            (session, entry.event.to_string(), entry.part),
        )
        .map(drop)
    }

    /// Whoever claims a task hears what its last holder never did.
    pub fn pass_on_unheard(&self, task: TaskId, to: SessionId) -> Result<()> {
        self.run(
            "UPDATE unheard SET session = ?2 WHERE task = ?1",
            (task, to),
        )
        .map(drop)
    }

    pub fn pass_on_to_successor(&self, old: SessionId, new: SessionId) -> Result<()> {
        self.run(
            "UPDATE unheard SET session = ?2 WHERE session = ?1",
            (old, new),
        )?;
        self.run(
            "UPDATE tracks SET session = ?2 WHERE session = ?1",
            (old, new),
        )
        .map(drop)
    }
}
