//! The cache of what an embedding model makes of each text.

use anyhow::Result;
use uuid::Uuid;

use super::{Fact, Store};

/// The keys in `remote_facts` of the model's description, and of the last event that the vectors cover.
const MODEL: &str = "model";
const COVERED: &str = "embedded";

impl Store {
    pub fn vector_model(&self) -> Result<Option<String>> {
        self.fact("", Fact::Progress, MODEL)
    }

    /// Drops every vector.
    pub fn set_vector_model(&self, model: Option<&str>) -> Result<()> {
        self.run("DELETE FROM vectors", [])?;
        self.set_fact("", Fact::Progress, COVERED, None)?;
        self.set_fact("", Fact::Progress, MODEL, model)
    }

    pub fn vectors_cover(&self) -> Result<i64> {
        let place = self.fact("", Fact::Progress, COVERED)?;
        Ok(place.and_then(|place| place.parse().ok()).unwrap_or(0))
    }

    pub fn note_vectors_cover(&self, place: i64) -> Result<()> {
        self.set_fact("", Fact::Progress, COVERED, Some(&place.to_string()))
    }

    /// The places and subjects of the next `most` events.
    pub fn subjects_after(&self, place: i64, most: usize) -> Result<Vec<(i64, Uuid)>> {
        self.all(
            "SELECT n, subject FROM events WHERE n > ?1 ORDER BY n LIMIT ?2",
            (place, most as i64),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    pub fn has_redaction_after(&self, place: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE n > ?1 AND kind = 'redacted' LIMIT 1";
        Ok(self.value::<i64>(sql, [place])?.is_some())
    }

    pub fn vector_digests(&self, subject: Uuid) -> Result<Vec<i64>> {
        self.column("SELECT digest FROM vectors WHERE subject = ?1", [subject])
    }

    pub fn vector(&self, subject: Uuid, digest: i64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT vector FROM vectors WHERE subject = ?1 AND digest = ?2";
        self.value(sql, (subject, digest))
    }

    /// `None` removes it.
    pub fn put_vector(&self, subject: Uuid, digest: i64, vector: Option<&[u8]>) -> Result<()> {
        match vector {
            Some(vector) => self.run(
                "REPLACE INTO vectors VALUES (?1, ?2, ?3)",
                (subject, digest, vector),
            ),
            None => self.run(
                "DELETE FROM vectors WHERE subject = ?1 AND digest = ?2",
                (subject, digest),
            ),
        }
        .map(drop)
    }

    /// The subject of every vector, with what `measure` makes of it.
    pub fn measure_vectors(&self, measure: impl Fn(&[u8]) -> f32) -> Result<Vec<(Uuid, f32)>> {
        self.all("SELECT subject, vector FROM vectors", [], |row| {
            Ok((row.get(0)?, measure(row.get_ref(1)?.as_blob()?)))
        })
    }

    pub fn count_vectors(&self) -> Result<usize> {
        let count: Option<i64> = self.value("SELECT count(*) FROM vectors", [])?;
        Ok(count.unwrap_or(0) as usize)
    }
}
