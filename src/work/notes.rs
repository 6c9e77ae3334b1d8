//! Notes: texts that belong to no task.

use anyhow::Result;

use super::{Reader, Writer, fields};
use crate::model::error::not_found;
use crate::model::ids::Kind;
use crate::model::record::Record;
use crate::model::values::{check_size, check_text};

pub fn add(w: &Writer, title: &str, content: &str) -> Result<Record> {
    check_text("title", title).and(check_size("content", content))?;
    w.record(w.create(Kind::Note, fields! { "title": title, "content": content })?)
}

/// The note that `typed` names, unless it is deleted.
pub fn living(r: &Reader, typed: &str) -> Result<Record> {
    let note = r.record(r.find(Kind::Note, typed)?)?;
    if note.is_deleted() {
        return Err(not_found(
            format!("{} is deleted", note.name),
            format!("run `td note restore {}`", note.name),
        ));
    }
    Ok(note)
}

pub fn edit(w: &Writer, note: &Record, title: Option<&str>, content: Option<&str>) -> Result<()> {
    if let Some(title) = title {
        check_text("title", title)?;
        w.set(note.id, "title", title)?;
    }
    if let Some(content) = content {
        check_size("content", content)?;
        w.set(note.id, "content", content)?;
    }
    Ok(())
}

/// Pinned notes first, then the most recently changed.
pub fn all(r: &Reader) -> Result<Vec<Record>> {
    let mut notes = r.store.records(Kind::Note)?;
    notes.sort_by_key(|note| std::cmp::Reverse((note.flag("pinned"), note.updated_at)));
    Ok(notes)
}
