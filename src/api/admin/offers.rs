//! What a project has that td could take in or hook into, and has not.

use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::{Call, Operation};
use crate::documents::imported::source;
use crate::documents::spec_folders;
use crate::engine::App;
use crate::model::error::{Refusal, some_of};
use crate::model::shell;

/// Each with the files by which it is known.
const TRACKERS: [(&str, &str, &[&str]); 2] = [
    (".todos", "the Go td's tasks", &["issues.db"]),
    (
        ".beads",
        "the issues of beads",
        &["issues.jsonl", "beads.jsonl"],
    ),
];

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SetupOffer")]
pub struct Offer {
    pub command: String,
    /// What it would do.
    pub purpose: String,
}

/// It changes nothing.
pub struct ListOffers;

impl Operation for ListOffers {
    type Response = Vec<Offer>;

    fn run(self, call: &Call) -> Result<Vec<Offer>> {
        let app = call.app;
        let known = Known::of(app)?;
        let mut offers = Vec::new();
        for (folder, what, files) in TRACKERS {
            let is_there = |file: &&str| app.root().join(folder).join(file).is_file();
            if files.iter().any(is_there) && !has_import(app)? {
                offers.push(import(app, folder, format!("bring in {what}")));
            }
        }
        for folder in ["openspec", "specs", ".kiro"] {
            let purpose = match new_in(app, folder, &known) {
                Ok(names) if names.is_empty() => continue,
                Ok(names) => format!("make tasks of {}", some_of(&names)),
                Err(error) => format!("it cannot be read yet: {}", Refusal::of(&error).message),
            };
            offers.push(import(app, folder, purpose));
        }
        if let Some(repo) = app.worktree()
            && !repo.hooks()?.installed(app.root())
        {
            offers.push(Offer {
                command: "td setup git".into(),
                purpose: "record each task's commits, and render its documents as you commit"
                    .into(),
            });
        }
        Ok(offers)
    }
}

/// Whether some tracker has been imported. The store does not say which.
fn has_import(app: &App) -> Result<bool> {
    Ok(app.store()?.is_some() && app.read(|r| r.store.has_imported_events())?)
}

#[derive(Default)]
struct Known {
    changes: Vec<String>,
    spec_folders: Vec<String>,
}

impl Known {
    fn of(app: &App) -> Result<Known> {
        if app.store()?.is_none() {
            return Ok(Known::default());
        }
        app.read(|r| {
            Ok(Known {
                changes: r.store.change_names()?,
                spec_folders: r.store.spec_folders()?,
            })
        })
    }
}

/// The changes or features in a folder that the store lacks.
fn new_in(app: &App, folder: &str, known: &Known) -> Result<Vec<String>> {
    let path = app.root().join(folder);
    let inside = |folder: &Path| app.path_in_project(folder);
    let mut names = Vec::new();
    if folder == "openspec" {
        let changes = source::find(&path, false, &inside)?
            .unwrap_or_default()
            .changes;
        names.extend(changes.into_iter().map(|change| change.name));
        names.retain(|name| !known.changes.contains(name));
    } else {
        let features = spec_folders::find(&path, &inside)?
            .unwrap_or_default()
            .folders;
        names.extend(features.into_iter().map(|feature| feature.path));
        names.retain(|path| !known.spec_folders.contains(path));
    }
    Ok(names)
}

/// The command works in the caller's folder.
fn import(app: &App, folder: &str, purpose: String) -> Offer {
    let path = app.root().join(folder);
    let path = path
        .strip_prefix(&app.cwd)
        .unwrap_or(&path)
        .to_string_lossy();
    Offer {
        command: format!("td import {}", shell::word(&path)),
        purpose,
    }
}
