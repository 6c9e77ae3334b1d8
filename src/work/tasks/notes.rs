//! Notes: texts that belong to no task.

use anyhow::Result;

use crate::engine::{Reader, Writer};
use crate::model::error::{Reason, refuse};
use crate::model::event::fields;
use crate::model::ids::Kind;
use crate::model::record::Record;
use crate::model::values::{check_size, check_text};
use crate::search::fold;

pub fn add(w: &Writer, title: &str, content: &str) -> Result<Record> {
    check_text("title", title).and(check_size("content", content))?;
    w.record(w.create(Kind::Note, fields! { "title": title, "content": content })?)
}

/// The note that `typed` names, unless it is deleted.
fn living(r: &Reader, typed: &str) -> Result<Record> {
    let note = r.record(r.find(Kind::Note, typed)?)?;
    if note.is_deleted() {
        return Err(refuse(
            Reason::Deleted,
            format!("{} is deleted", note.name),
            format!("run `td note restore {}`", note.name),
        ));
    }
    Ok(note)
}

pub fn edit(w: &Writer, typed: &str, title: Option<&str>, content: Option<&str>) -> Result<Record> {
    let note = living(w, typed)?;
    if let Some(title) = title {
        check_text("title", title)?;
        w.set(note.id, "title", title)?;
    }
    if let Some(content) = content {
        check_size("content", content)?;
        w.set(note.id, "content", content)?;
    }
    w.record(note.id)
}

/// Sets or clears `pinned` or `archived`.
pub fn set_flag(w: &Writer, typed: &str, field: &str, on: bool) -> Result<Record> {
    let id = living(w, typed)?.id;
    w.set(id, field, on)?;
    w.record(id)
}

pub fn delete(w: &Writer, typed: &str) -> Result<Record> {
    let id = living(w, typed)?.id;
    w.set(id, "deleted_at", w.now.time)?;
    w.record(id)
}

pub fn restore(w: &Writer, typed: &str) -> Result<Record> {
    let id = w.find(Kind::Note, typed)?;
    w.unset(id, "deleted_at")?;
    w.record(id)
}

/// Which notes to list. With nothing set, those that are neither archived nor deleted.
pub struct Wanted {
    /// Archived or not.
    pub all: bool,
    pub archived: bool,
    pub deleted: bool,
    pub pinned: bool,
    pub search: Option<String>,
}

impl Wanted {
    fn admits(&self, note: &Record) -> bool {
        let holds = |text: &String| {
            ["title", "content"].iter().any(|field| fold(note.text(field)).contains(&fold(text)))
        };
        note.is_deleted() == self.deleted
            && (self.all || self.deleted || note.flag("archived") == self.archived)
            && (!self.pinned || note.flag("pinned"))
            && self.search.as_ref().is_none_or(holds)
    }
}

/// Pinned notes first, then the most recently changed.
pub fn list(r: &Reader, wanted: &Wanted) -> Result<Vec<Record>> {
    let mut notes = r.store.records(Kind::Note)?;
    notes.retain(|note| wanted.admits(note));
    notes.sort_by_key(|note| std::cmp::Reverse((note.flag("pinned"), note.updated_at)));
    Ok(notes)
}
