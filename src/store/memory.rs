//! What `recall` and the lessons ask of the store.

use anyhow::Result;
use uuid::Uuid;

use super::{Store, footprints, records};
use crate::model::ids::TaskId;
use crate::model::note::Note;
use crate::model::task::Task;
use crate::search::Shelf;

/// The row in `items` of each note that agents are told unasked.
pub(super) const STANDING: (&str, &str) = ("standing", "note");

impl Store {
    /// The places of the newest `most` events that have a stem on a shelf. Every event there has the empty stem.
    pub fn places_with(&self, shelf: Shelf, stem: &str, most: usize) -> Result<Vec<i64>> {
        // A stem holds only letters and digits, so it cannot be taken for FTS5's syntax.
        let token = format!("\"{}{stem}\"", shelf.letter());
        let sql = "SELECT rowid FROM search WHERE search MATCH ?1 ORDER BY rowid DESC LIMIT ?2";
        self.column(sql, (token, most as i64))
    }

    pub fn subject_at(&self, place: i64) -> Result<Option<Uuid>> {
        self.value("SELECT subject FROM events WHERE n = ?1", [place])
    }

    /// The lessons and pinned notes that have not been retired, in no order.
    pub fn standing_notes(&self) -> Result<Vec<Note>> {
        let sql = format!(
            "SELECT {} FROM items i CROSS JOIN records r ON r.id = i.subject WHERE i.field = ?1 AND i.key = ?2",
            records::COLUMNS
        );
        self.all(&sql, STANDING, records::read)
    }

    /// The tasks that have changed or linked this file, or one in this folder. No more than `most` of each.
    pub fn tasks_about(&self, path: &str, most: usize) -> Result<Vec<TaskId>> {
        let mut found = Vec::new();
        for field in [footprints::PATH, Task::FILES.name()] {
            found.extend(self.column::<TaskId>(
                "SELECT subject FROM items WHERE field = ?1 AND key = ?2
                 UNION ALL SELECT subject FROM items WHERE field = ?1 AND key >= ?2 || '/' AND key < ?2 || '0' LIMIT ?3",
                (field, path, most as i64),
            )?);
        }
        let sql = "SELECT task FROM dirty_paths WHERE path = ?1 LIMIT ?2";
        found.extend(self.column::<TaskId>(sql, (path, most as i64))?);
        found.sort();
        found.dedup();
        Ok(found)
    }
}
