//! Checking the store, and rebuilding its tables from the log.

use anyhow::Result;

use super::App;
use crate::model::error::{Code, refuse};
use crate::store::FILE_NAME;

#[derive(serde::Serialize)]
pub struct Checkup {
    pub ok: bool,
    pub store: String,
    pub format: i64,
    pub events: i64,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// After a rebuild, the tables that it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebuilt: Option<Vec<&'static str>>,
}

pub fn check(app: &App, rebuild: bool, progress: &mut dyn FnMut(u64)) -> Result<Checkup> {
    let store = app.home.local.join(FILE_NAME).display().to_string();
    if app.store()?.is_none() {
        app.read(|_| Ok(()))?;
        return Err(refuse(
            Code::DatabaseError,
            format!("there is no store at {store}"),
            "run `td init`, or create a task",
        ));
    }
    let mut rebuilt = None;
    if rebuild {
        rebuilt = Some(app.write(|w| {
            let before = w.store.projection_digests()?;
            w.store.rebuild(progress)?;
            let after = w.store.projection_digests()?;
            Ok(after.into_iter().filter(|table| !before.contains(table)).map(|(name, _)| name).collect())
        })?);
    }
    app.read(|r| {
        let mut problems = r.store.faults()?;
        let mut warnings = Vec::from_iter(super::changes::hook_notice(r)?);
        match app.config() {
            Ok(config) => {
                warnings.extend(config.unknown.iter().map(|key| format!("this td ignores the setting {key}")))
            }
            Err(error) => problems.push(error.to_string()),
        }
        let (format, events) = (r.store.version()?, r.store.event_count()?);
        Ok(Checkup { ok: problems.is_empty(), store, format, events, problems, warnings, rebuilt })
    })
}
