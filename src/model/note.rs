//! A note: a text that belongs to no task.

use super::fields::fields;
use super::ids::NoteId;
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
}
