//! Checking the store, rebuilding its tables from the log, and recovering a damaged one.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::App;
use crate::model::error::{Reason, conflict, reason_of, refuse};
use crate::store::{self, FILE_NAME, Recovery, Store};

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
        app.read(|_| Ok(()))?;
        return Err(refuse(
            Reason::NoStore,
            format!("there is no store at {}", app.home.local.join(FILE_NAME).display()),
            "run `td init`, or create a task",
        ));
    }
    Ok(())
}

/// What is wrong with the store's file. It leaves no connection open.
fn damage(app: &App) -> Result<Vec<String>> {
    let look = || match store::exists(&app.home.local)? {
        true => Store::open(&app.home.local).and_then(|store| store.snapshot(|| store.faults())),
        false => require_store(app).map(|()| Vec::new()),
    };
    match look().map_err(|error| app.explain(error)) {
        Err(error) if reason_of(&error) == Some(Reason::StoreDamaged) => Ok(vec![error.to_string()]),
        other => other,
    }
}

pub fn recover(app: &App) -> Result<Recovery> {
    if damage(app)?.is_empty() {
        let hint = "run `td doctor --rebuild` if its tables look wrong";
        return Err(conflict("the store is not damaged, and was left as it is", hint));
    }
    let recovery =
        Store::recover(&app.home.local, app.env.random_id()).map_err(|error| app.explain(error))?;
    app.store()?;
    Ok(recovery)
}

pub fn check(app: &App, rebuild: bool) -> Result<Checkup> {
    let store = app.home.local.join(FILE_NAME).display().to_string();
    let mut problems = damage(app)?;
    let mut rebuilt = None;
    if !problems.is_empty() {
        let (format, events, warnings) = Default::default();
        return Ok(Checkup { ok: false, store, damaged: true, format, events, problems, warnings, rebuilt });
    }
    if rebuild {
        rebuilt = Some(app.write(|w| {
            let before = w.store.projection_digests()?;
            w.store.rebuild()?;
            let after = w.store.projection_digests()?;
            Ok(after.into_iter().filter(|table| !before.contains(table)).map(|(name, _)| name).collect())
        })?);
    }
    app.read(|r| {
        let mut warnings = Vec::from_iter(crate::work::specs::changes::hook_notice(r)?);
        let hooks = crate::engine::failures::all(app)
            .into_iter()
            .filter(|failure| failure.args.first().is_some_and(|name| name == "hook"));
        warnings.extend(hooks.take(5).map(|failure| {
            format!(
                "td {} failed at {}: {}; `td errors` lists all",
                failure.args.join(" "),
                failure.ts.to_second(),
                failure.error
            )
        }));
        match app.config().and_then(|config| config.check(|_| true)) {
            Ok(config) => {
                warnings.extend(config.unknown.iter().map(|key| format!("this td ignores the setting {key}")))
            }
            Err(error) => problems.push(error.to_string()),
        }
        let (format, events) = (Some(r.store.version()?), Some(r.store.event_count()?));
        Ok(Checkup {
            ok: problems.is_empty(),
            store,
            damaged: false,
            format,
            events,
            problems,
            warnings,
            rebuilt,
        })
    })
}
