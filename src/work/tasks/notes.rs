//! Notes: texts that belong to no task.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::{Reader, Writer};
use crate::model::error::{Reason, refuse};
use crate::model::fields::{Field, Values};
use crate::model::ids::NoteId;
use crate::model::note::Note;
use crate::model::values::{check_size, check_text};
use crate::search::fold;

pub fn add(w: &Writer, title: &str, content: &str) -> Result<Note> {
    check_text("title", title)?;
    check_size("content", content)?;
    w.record(
        w.create(
            Values::new()
                .with(Note::TITLE, title)
                .with(Note::CONTENT, content),
        )?,
    )
}

/// The note that `typed` names, unless it is deleted.
fn living(r: &Reader, typed: &str) -> Result<Note> {
    let note = r.record(r.find::<NoteId>(typed)?)?;
    if note.is_deleted() {
        return Err(refuse(
            Reason::Deleted,
            format!("{} is deleted", note.name),
            format!("run `td note restore {}`", note.name),
        ));
    }
    Ok(note)
}

pub fn edit(w: &Writer, typed: &str, title: Option<&str>, content: Option<&str>) -> Result<Note> {
    let note = living(w, typed)?;
    if let Some(title) = title {
        check_text("title", title)?;
        w.set(note.id, Note::TITLE, title)?;
    }
    if let Some(content) = content {
        check_size("content", content)?;
        w.set(note.id, Note::CONTENT, content)?;
    }
    w.record(note.id)
}

/// Sets or clears `pinned` or `archived`.
pub fn set_flag(w: &Writer, typed: &str, field: Field<NoteId, bool>, on: bool) -> Result<Note> {
    let id = living(w, typed)?.id;
    w.set(id, field, on)?;
    w.record(id)
}

pub fn delete(w: &Writer, typed: &str) -> Result<Note> {
    let id = living(w, typed)?.id;
    w.set(id, Note::DELETED_AT, w.now.time)?;
    w.record(id)
}

pub fn restore(w: &Writer, typed: &str) -> Result<Note> {
    let id = w.find::<NoteId>(typed)?;
    w.unset(id, Note::DELETED_AT)?;
    w.record(id)
}

/// Which notes to list. With nothing set, those that are neither archived nor deleted.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Wanted {
    /// Archived or not.
    pub all: bool,
    pub archived: bool,
    pub deleted: bool,
    pub pinned: bool,
    pub search: Option<String>,
}

impl Wanted {
    fn admits(&self, note: &Note) -> bool {
        let holds = |text: &String| {
            [Note::TITLE, Note::CONTENT]
                .into_iter()
                .any(|field| fold(note.text(field)).contains(&fold(text)))
        };
        note.is_deleted() == self.deleted
            && (self.all || self.deleted || note.flag(Note::ARCHIVED) == self.archived)
            && (!self.pinned || note.flag(Note::PINNED))
            && self.search.as_ref().is_none_or(holds)
    }
}

/// Pinned notes first, then the most recently changed.
pub fn list(r: &Reader, wanted: &Wanted) -> Result<Vec<Note>> {
    let mut notes = r.store.records::<NoteId>()?;
    notes.retain(|note| wanted.admits(note));
    notes.sort_by_key(|note| std::cmp::Reverse((note.flag(Note::PINNED), note.updated_at)));
    Ok(notes)
}
