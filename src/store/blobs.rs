//! The content of checkpoints.

use anyhow::Result;

use super::Store;
use crate::model::blob::Blob;
use crate::model::ids::TaskId;

fn read(row: &rusqlite::Row) -> rusqlite::Result<Blob> {
    Ok(Blob {
        hash: row.get(0)?,
        data: row.get(1)?,
    })
}

impl Store {
    pub fn blob(&self, hash: &str) -> Result<Option<Blob>> {
        self.one("SELECT hash, data FROM blobs WHERE hash = ?1", [hash], read)
    }

    pub fn has_blob(&self, hash: &str) -> Result<bool> {
        Ok(self
            .value::<i64>("SELECT 1 FROM blobs WHERE hash = ?1", [hash])?
            .is_some())
    }

    /// Keeps the content that has this hash for a task, unless a sound copy is here already.
    pub fn keep_content(&self, task: TaskId, hash: &str, content: &[u8]) -> Result<()> {
        let old = self.blob(hash)?;
        match old {
            None => self.run("REPLACE INTO sole_blobs VALUES (?1, ?2)", (hash, task))?,
            Some(_) => self.run(
                "DELETE FROM sole_blobs WHERE hash = ?1 AND task != ?2",
                (hash, task),
            )?,
        };
        if old.is_none_or(|old| !old.holds(content)) {
            self.write_blob(&Blob::pack(hash, content)?)?;
        }
        Ok(())
    }

    /// Stores a blob from elsewhere that is known to be sound, and says whether that changed anything.
    pub fn put_blob(&self, blob: &Blob) -> Result<bool> {
        self.share_blob(&blob.hash)?;
        self.write_blob(blob)
    }

    fn write_blob(&self, blob: &Blob) -> Result<bool> {
        let sql = "INSERT INTO blobs VALUES (?1, ?2) ON CONFLICT (hash) DO UPDATE SET data = ?2 WHERE data != ?2";
        Ok(self.run(sql, (&blob.hash, &blob.data))? > 0)
    }

    /// Notes that a checkpoint of any task may now need this blob.
    pub fn share_blob(&self, hash: &str) -> Result<()> {
        self.run("DELETE FROM sole_blobs WHERE hash = ?1", [hash])
            .map(drop)
    }

    /// The blobs that no other task can need.
    pub fn sole_blobs(&self, task: TaskId) -> Result<Vec<String>> {
        self.column("SELECT hash FROM sole_blobs WHERE task = ?1", [task])
    }

    pub fn each_blob(&self, visit: impl FnMut(Blob) -> Result<()>) -> Result<()> {
        self.each(
            "SELECT hash, data FROM blobs ORDER BY hash",
            [],
            read,
            visit,
        )
    }

    /// Every blob's hash, and the bytes that it takes.
    pub fn blob_sizes(&self) -> Result<Vec<(String, i64)>> {
        self.all("SELECT hash, length(data) FROM blobs", [], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    pub fn delete_blob(&self, hash: &str) -> Result<()> {
        self.share_blob(hash)?;
        self.run("DELETE FROM blobs WHERE hash = ?1", [hash])
            .map(drop)
    }
}
