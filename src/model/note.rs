//! A note: a text that belongs to no task. A lesson is a note that every agent is told.

use super::fields::{Items, fields};
use super::ids::{NoteId, TaskId};
use super::record::Record;
use super::time::Time;

pub type Note = Record<NoteId>;

fields! {
    Note by NoteId;
    TITLE: String = "title";
    CONTENT: String = "content", Prose, Searched;
    PINNED: bool = "pinned";
    ARCHIVED: bool = "archived";
    DELETED_AT: Time = "deleted_at";

    /// Its text is its title.
    LESSON: bool = "lesson";
    /// The files that a lesson is about: paths, folders and globs, from the top of the worktree.
    GLOBS: Items<str, bool> = "globs", ProseKeys;
    /// The task that a lesson was learnt on, and the commit that the worktree was at.
    LEARNT_ON: TaskId = "learnt_on";
    COMMIT: String = "commit";
    /// Why a lesson was retired.
    RETIREMENT: String = "retirement", Prose;
}

impl Note {
    /// Whether agents are told it unasked.
    pub fn is_standing(&self) -> bool {
        let is_retired = self.is_deleted() || self.flag(Note::ARCHIVED);
        (self.flag(Note::LESSON) || self.flag(Note::PINNED)) && !is_retired
    }
}
