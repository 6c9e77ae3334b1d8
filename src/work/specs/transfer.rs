//! The file changes of an archive, all or nothing.
//!
//! They are listed in a note before the first is made, and moving the folder is the last. So after a crash, an
//! archive whose folder has not moved is undone, and one whose folder has moved is complete.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::documents::project_files::{self, failed, locate};
use crate::documents::{archive_path, beside_change, change_path, main_spec, split_key};
use crate::model::error::conflict;

#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub capability: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Transfer {
    #[serde(skip)]
    pub change: String,
    /// The name of the folder in the archive.
    pub folder: String,
    pub forced: bool,
    pub edits: Vec<Edit>,
}

fn note(change: &str) -> String {
    beside_change(change, &format!(".{}.archiving", split_key(change).1))
}

impl Transfer {
    pub fn interrupted(root: &Path, change: &str) -> Result<Option<Transfer>> {
        let Some(text) = project_files::read(root, &note(change))? else {
            return Ok(None);
        };
        let transfer: Transfer = serde_json::from_str(&text).map_err(|error| {
            conflict(
                format!("{} is damaged: {error}", note(change)),
                "check the main specs with `git diff`, then delete that file",
            )
        })?;
        Ok(Some(Transfer {
            change: change.into(),
            ..transfer
        }))
    }

    fn source(&self) -> String {
        change_path(&self.change)
    }

    pub fn target(&self) -> String {
        archive_path(&self.change, &self.folder)
    }

    pub fn has_moved(&self, root: &Path) -> bool {
        root.join(self.target()).is_dir()
    }

    pub fn carry_out(&self, root: &Path) -> Result<()> {
        let source = locate(root, &self.source())?;
        let target = locate(root, &self.target())?;
        project_files::put(
            root,
            &note(&self.change),
            Some(&serde_json::to_string(self)?),
        )?;
        for edit in &self.edits {
            project_files::put(
                root,
                &main_spec(&self.change, &edit.capability),
                edit.after.as_deref(),
            )?;
        }
        fs::create_dir_all(target.parent().unwrap_or(root))
            .and_then(|()| fs::rename(source, &target))
            .map_err(|error| failed("move the change to", &self.target(), &error))
    }

    /// A main spec that someone has edited since is left as it is.
    pub fn undo(&self, root: &Path) -> Result<()> {
        if self.has_moved(root) {
            fs::rename(locate(root, &self.target())?, locate(root, &self.source())?)
                .map_err(|error| failed("move back", &self.target(), &error))?;
            project_files::prune(root, &self.target());
        }
        for edit in &self.edits {
            let path = main_spec(&self.change, &edit.capability);
            if project_files::read(root, &path)? == edit.after {
                project_files::put(root, &path, edit.before.as_deref())?;
            }
        }
        self.forget(root)
    }

    pub fn forget(&self, root: &Path) -> Result<()> {
        let note = note(&self.change);
        if root.join(&note).exists() {
            project_files::put(root, &note, None)
        } else {
            Ok(())
        }
    }
}
