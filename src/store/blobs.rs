//! The content of checkpoints.

use anyhow::Result;

use super::Store;
use crate::model::blob::{self, Blob};

fn read(row: &rusqlite::Row) -> rusqlite::Result<Blob> {
    Ok(Blob { hash: row.get(0)?, data: row.get(1)? })
}

impl Store {
    pub fn blob(&self, hash: &str) -> Result<Option<Blob>> {
        self.one("SELECT hash, data FROM blobs WHERE hash = ?1", [hash], read)
    }

    /// Keeps `content`, unless a sound copy is here already.
    pub fn keep_content(&self, content: &[u8]) -> Result<()> {
        if self.blob(&blob::hash(content))?.is_none_or(|old| old.unpack().is_none()) {
            self.put_blob(&Blob::pack(content)?)?;
        }
        Ok(())
    }

    /// Stores a blob that is known to be sound, and says whether that changed anything.
    pub fn put_blob(&self, blob: &Blob) -> Result<bool> {
        let sql =
            "INSERT INTO blobs VALUES (?1, ?2) ON CONFLICT (hash) DO UPDATE SET data = ?2 WHERE data != ?2";
        Ok(self.run(sql, (&blob.hash, &blob.data))? > 0)
    }

    pub fn each_blob(&self, visit: impl FnMut(Blob) -> Result<()>) -> Result<()> {
        self.each("SELECT hash, data FROM blobs ORDER BY hash", [], read, visit)
    }

    /// Every blob's hash, and the bytes that it takes.
    pub fn blob_sizes(&self) -> Result<Vec<(String, i64)>> {
        self.all("SELECT hash, length(data) FROM blobs", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn delete_blob(&self, hash: &str) -> Result<()> {
        self.run("DELETE FROM blobs WHERE hash = ?1", [hash]).map(drop)
    }
}
