//! Telling whoever claims a task that its code is somewhere else.

use anyhow::Result;

use crate::engine::App;
use crate::model::ids::TaskId;
use crate::work::checkpoints::{self, carriers};

/// A warning for each task just claimed whose code is not here.
pub fn work_elsewhere(app: &App) -> Vec<String> {
    let mut warnings = Vec::new();
    for task in app.take_claimed() {
        match warning(app, task) {
            Ok(warning) => warnings.extend(warning),
            // The claim stands whatever git says.
            Err(error) => app.notice(format!(
                "cannot tell whether the task's code is here: {error}"
            )),
        }
    }
    warnings
}

fn warning(app: &App, task: TaskId) -> Result<Option<String>> {
    let Some(head) = carriers::arrive(app, task)? else {
        return Ok(None);
    };
    let (id, work) = app.read(|r| Ok((r.name(task), checkpoints::describe(r, &head))))?;
    Ok(Some(format!(
        "WORK ELSEWHERE: {} ({work}) is not here; run `td resume {id}` first",
        head.alias
    )))
}
