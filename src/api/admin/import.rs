//! Bringing in other trackers' tasks, td's own exports, and the folders of OpenSpec, Spec Kit and Kiro.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::documents::imported::source;
use crate::documents::spec_folders;
use crate::formats::Source;
use crate::work::admin::import;
use crate::work::specs::{self, import_openspec};

pub use crate::formats::Format;
pub use crate::work::admin::import::Summary;
pub use crate::work::specs::importing::Report;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Import {
    pub path: PathBuf,
    /// By default it is told from the content
    pub format: Option<Format>,
    pub dry_run: bool,
    /// Take the source's values for tasks that are already here
    pub force: bool,
    /// Take archived OpenSpec changes too
    pub archived: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Imported {
    action: &'static str,
    format: &'static str,
    pub dry_run: bool,
    #[serde(flatten)]
    pub what: Brought,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Brought {
    Changes {
        changes: Vec<Report>,
    },
    Records {
        #[serde(flatten)]
        summary: Summary,
        #[serde(skip)]
        source: Format,
        #[serde(skip)]
        was_forced: bool,
    },
}

impl Operation for Import {
    type Response = Imported;

    fn run(self, call: &Call) -> Result<Imported> {
        let Import {
            path,
            format,
            dry_run,
            force,
            archived,
        } = self;
        let app = call.app;
        let imported = |format, what| Imported {
            action: "imported",
            format,
            dry_run,
            what,
        };
        let inside = |folder: &Path| app.path_in_project(folder);
        if format.is_none()
            && let Some(found) = spec_folders::find(&app.cwd.join(&path), &inside)?
        {
            if !found.passed_over.is_empty() {
                app.notice(format!(
                    "passed over, as no feature's folder: {}",
                    found.passed_over.join(", ")
                ));
            }
            let changes = specs::spec_folders::import::run(app, &found.folders, dry_run)?;
            return Ok(imported(
                found.folders[0].tool.as_str(),
                Brought::Changes { changes },
            ));
        }
        if format.is_none()
            && let Some(source::Found {
                changes,
                passed_over,
            }) = source::find(&app.cwd.join(&path), archived, &inside)?
        {
            passed_over
                .into_iter()
                .for_each(|sentence| app.notice(sentence));
            return Ok(imported(
                "openspec",
                Brought::Changes {
                    changes: import_openspec::run(app, &changes, dry_run)?,
                },
            ));
        }
        let source = Source::open(&app.cwd, &path, format)?;
        let summary = import::run(app, &source, import::Options { dry_run, force })?;
        for warning in &summary.warnings {
            app.notice(warning);
        }
        Ok(imported(
            source.format.as_str(),
            Brought::Records {
                summary,
                source: source.format,
                was_forced: force,
            },
        ))
    }
}
