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

    /// The tasks that have changed or linked this very file. No more than `most`.
    pub fn tasks_on_file(&self, path: &str, most: usize) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT DISTINCT id FROM (SELECT subject AS id FROM items WHERE field IN (?1, ?2) AND key = ?3
                UNION ALL SELECT task FROM dirty_paths WHERE path = ?3) LIMIT ?4",
            (footprints::PATH, Task::FILES.name(), path, most as i64),
        )
    }

    /// The tasks that have changed or linked a file whose path begins so and `fits`, the newest first.
    pub fn tasks_about(&self, beginning: &str, fits: impl Fn(&str) -> bool) -> Result<Vec<TaskId>> {
        let mut rows: Vec<(TaskId, String)> = self.all(
            "SELECT t.id, about.path FROM (
                SELECT subject AS id, key AS path FROM items WHERE field IN (?1, ?2) AND key >= ?3 AND key < ?3 || x'F5'
                UNION ALL SELECT task, path FROM dirty_paths WHERE path >= ?3 AND path < ?3 || x'F5') about
             CROSS JOIN tasks t ON t.id = about.id ORDER BY t.updated_at DESC, t.id",
            (footprints::PATH, Task::FILES.name(), beginning),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?;
        rows.retain(|(_, path)| fits(path));
        rows.dedup_by_key(|(task, _)| *task);
        Ok(rows.into_iter().map(|(task, _)| task).collect())
    }
}
