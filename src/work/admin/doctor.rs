//! Checking the store, rebuilding its tables from the log, and recovering a damaged one.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::{App, Writer, failures};
use crate::model::error::{Reason, conflict, reason_of, refuse};
use crate::repo::Repo;
use crate::store::{self, FILE_NAME, Recovery, Store};
use crate::work::specs::changes;

#[derive(Serialize, JsonSchema)]
pub struct Checkup {
    pub ok: bool,
    pub store: String,
    /// Whether the file needs `td doctor --recover`.
    pub damaged: bool,
    /// `None`, like `events`, when the store is damaged.
    pub format: Option<i64>,
    pub events: Option<i64>,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// After a rebuild, the tables that it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebuilt: Option<Vec<&'static str>>,
}

pub fn require_store(app: &App) -> Result<()> {
    if app.store()?.is_none() {
        // A read refuses with a more exact reason, where there is one.
        app.read(|_| Ok(()))?;
        return Err(refuse(
            Reason::NoStore,
            format!(
                "there is no store at {}",
                app.home.local.join(FILE_NAME).display()
            ),
            "run `td init`, or create a task",
        ));
    }
    Ok(())
}

/// What is wrong with the store's file. It leaves no connection open.
fn damage(app: &App) -> Result<Vec<String>> {
    let look = || {
        if store::exists(&app.home.local)? {
            let store = Store::open(&app.home.local)?;
            store.snapshot(|| store.faults())
        } else {
            require_store(app)?;
            Ok(Vec::new())
        }
    };
    match look().map_err(|error| app.explain(error)) {
        Err(error) if reason_of(&error) == Some(Reason::StoreDamaged) => {
            Ok(vec![error.to_string()])
        }
        other => other,
    }
}

pub fn recover(app: &App) -> Result<Recovery> {
    if damage(app)?.is_empty() {
        let hint = "run `td doctor --rebuild` if its tables look wrong";
        return Err(conflict(
            "the store is not damaged, and was left as it is",
            hint,
        ));
    }
    let recovery =
        Store::recover(&app.home.local, app.env.random_id()).map_err(|error| app.explain(error))?;
    app.store()?;
    Ok(recovery)
}

pub fn check(app: &App, rebuild: bool) -> Result<Checkup> {
    let store = app.home.local.join(FILE_NAME).display().to_string();
    let faults = damage(app)?;
    if !faults.is_empty() {
        return Ok(Checkup {
            ok: false,
            store,
            damaged: true,
            format: None,
            events: None,
            problems: faults,
            warnings: Vec::new(),
            rebuilt: None,
        });
    }
    let rebuilt = if rebuild {
        Some(app.write(rebuild_tables)?)
    } else {
        None
    };
    app.read(|r| {
        let mut problems = Vec::from_iter(app.repo.as_ref().and_then(Repo::git_trouble));
        let mut warnings = Vec::from_iter(changes::hook_notice(r)?);
        warnings.extend(hook_failures(app));
        warnings.extend(app.repo.iter().flat_map(Repo::git_shortcomings));
        warnings.extend(store::network_file_system(&app.home.local).map(|kind| {
            format!(
                "the store is on a network file system ({kind}), where writers on two machines can damage it; \
                 set TD_DIR to a local folder, and share tasks with `td sync`"
            )
        }));
        match app.config().and_then(|config| config.check(|_| true)) {
            Ok(config) => warnings.extend(
                config
                    .unknown
                    .iter()
                    .map(|key| format!("this td ignores the setting {key}")),
            ),
            Err(error) => problems.push(error.to_string()),
        }
        Ok(Checkup {
            ok: problems.is_empty(),
            store,
            damaged: false,
            format: Some(r.store.version()?),
            events: Some(r.store.event_count()?),
            problems,
            warnings,
            rebuilt,
        })
    })
}

/// Returns the tables that came out different.
fn rebuild_tables(w: &Writer) -> Result<Vec<&'static str>> {
    let before = w.store.projection_digests()?;
    w.store.rebuild()?;
    let after = w.store.projection_digests()?;
    Ok(after
        .into_iter()
        .filter(|table| !before.contains(table))
        .map(|(name, _)| name)
        .collect())
}

/// A warning for each of a few failures of `td hook`, which nobody sees when they happen.
fn hook_failures(app: &App) -> Vec<String> {
    const SHOWN: usize = 5;
    failures::all(app)
        .into_iter()
        .filter(|failure| failure.args.first().is_some_and(|name| name == "hook"))
        .take(SHOWN)
        .map(|failure| {
            let command = failure.args.join(" ");
            format!(
                "td {command} failed at {}: {}; `td errors` lists all",
                failure.ts.to_second(),
                failure.error
            )
        })
        .collect()
}
