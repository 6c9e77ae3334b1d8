//! Telling what a conversation with no task has changed from what was dirty before.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::engine::App;
use crate::model::followed::Baseline;
use crate::model::time::Time;

/// Only so many dirty files are compared.
const MOST: usize = 500;

/// Files, each with a stamp that changes when the file does.
type Stamps = BTreeMap<String, String>;

/// The worktree as it is now.
#[derive(Default)]
pub struct Look {
    pub now: Baseline,
    /// The commit on which new ones were made here since the last look.
    pub committed_on: Option<String>,
    /// The files of those commits.
    committed: Stamps,
}

impl Look {
    pub fn at(app: &App, before: Option<&Baseline>) -> Result<Look> {
        let Some(repo) = app.worktree() else {
            return Ok(Look::default());
        };
        let commit = app.head().commit.clone();
        let committed_on = before
            .filter(|before| before.commit != commit)
            .and_then(|before| repo.base_of_new_commits(&before.commit));
        let since = committed_on.as_ref().and_then(|base| repo.since(base, &[]));
        let dirty = repo.dirty()?;
        Ok(Look {
            now: Baseline {
                commit,
                dirty: stamps(app, dirty.iter().map(|file| &file.path)),
            },
            committed_on,
            committed: stamps(app, since.unwrap_or_default().files),
        })
    }

    /// A file that was only committed as it was found has not changed.
    pub fn changed_since(&self, before: &Baseline) -> Vec<String> {
        let mut files = self.committed.clone();
        files.extend(self.now.dirty.clone());
        files.retain(|path, stamp| before.dirty.get(path) != Some(stamp));
        files.into_keys().collect()
    }
}

fn stamps(app: &App, paths: impl IntoIterator<Item: AsRef<Path>>) -> Stamps {
    let stamp = |path: &Path| match app.root().join(path).symlink_metadata() {
        // Another repository or worktree, whose files are its own.
        Ok(file) if file.is_dir() => None,
        Ok(file) => Some(format!(
            "{} {:?}",
            file.len(),
            file.modified().ok().map(Time::from)
        )),
        Err(_) => Some("deleted".into()),
    };
    paths
        .into_iter()
        .filter_map(|path| {
            Some((
                path.as_ref().to_string_lossy().into(),
                stamp(path.as_ref())?,
            ))
        })
        .take(MOST)
        .collect()
}
