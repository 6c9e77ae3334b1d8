//! The schema's versions. `user_version` counts the migrations that a store has had.

use std::path::Path;

use anyhow::Result;
use uuid::Uuid;

use super::Store;
use super::errors::damaged;
use crate::model::error::{Reason, refuse};

const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_core.sql"),
    include_str!("../../migrations/0002_search.sql"),
    include_str!("../../migrations/0003_checkpoints.sql"),
    include_str!("../../migrations/0004_sync.sql"),
    include_str!("../../migrations/0005_ephemeral.sql"),
    include_str!("../../migrations/0006_lookups.sql"),
    include_str!("../../migrations/0007_carriers.sql"),
    include_str!("../../migrations/0008_conversations.sql"),
    include_str!("../../migrations/0009_team.sql"),
    include_str!("../../migrations/0010_memory.sql"),
    include_str!("../../migrations/0011_figures.sql"),
];
pub const VERSION: i64 = MIGRATIONS.len() as i64;
const APPLICATION_ID: i64 = i32::from_be_bytes(*b"tdDB") as i64;

impl Store {
    pub(super) fn initialise(&self, replica: Uuid) -> Result<()> {
        self.exclusive(|| {
            self.conn
                .pragma_update(None, "application_id", APPLICATION_ID)?;
            self.migrate_from(0)?;
            self.run("INSERT INTO clock VALUES (?1, 0, 0)", [replica])?;
            Ok(())
        })
    }

    pub fn version(&self) -> Result<i64> {
        Ok(self.value("PRAGMA user_version", [])?.unwrap_or(0))
    }

    pub(super) fn upgrade(&self, path: &Path) -> Result<()> {
        if self.supported_version(path)? == VERSION {
            return Ok(());
        }
        self.exclusive(|| {
            // Another process may have migrated while this one waited for the lock.
            let version = self.supported_version(path)?;
            if version < VERSION {
                Store::connect(path)?
                    .copy_to(&path.with_extension(format!("v{version}.backup.db")), true)?;
                self.migrate_from(version)?;
                self.rebuild()?;
            }
            Ok(())
        })
    }

    fn supported_version(&self, path: &Path) -> Result<i64> {
        let version = self.version()?;
        if version != VERSION
            && (version < 1 || self.value("PRAGMA application_id", [])? != Some(APPLICATION_ID))
        {
            return Err(damaged(path, "it is not a td store"));
        }
        if version > VERSION {
            return Err(refuse(
                Reason::StoreTooNew,
                format!(
                    "{} has format {version}, from a newer td; this one reads up to {VERSION}",
                    path.display()
                ),
                "install the newer td; the store was not changed",
            ));
        }
        Ok(version)
    }

    fn migrate_from(&self, version: i64) -> Result<()> {
        for migration in &MIGRATIONS[version as usize..] {
            self.conn.execute_batch(migration)?;
        }
        Ok(self.conn.pragma_update(None, "user_version", VERSION)?)
    }
}
