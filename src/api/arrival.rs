//! Telling whoever claims a task that its code, or that of a dependency, is somewhere else.

use anyhow::Result;

use crate::engine::App;
use crate::model::ids::TaskId;
use crate::work::checkpoints::{self, carriers};
use crate::work::code::dependencies;

/// For the tasks that were just claimed.
pub fn warnings(app: &App) -> Vec<String> {
    let mut warnings = Vec::new();
    for task in app.take_claimed() {
        match work_elsewhere(app, task) {
            Ok(warning) => warnings.extend(warning),
            // The claim stands whatever git says.
            Err(error) => app.notice(format!(
                "cannot tell whether the task's code is here: {error}"
            )),
        }
        warnings.extend(absent_dependencies(app, task));
    }
    warnings
}

pub fn absent_dependencies(app: &App, task: TaskId) -> Vec<String> {
    const MOST_NAMED: usize = 5;
    let mut warnings = app
        .read(|r| dependencies::warnings(r, &r.load(task)?))
        .unwrap_or_else(|error| {
            app.notice(format!(
                "cannot tell whether the code of its dependencies is here: {error}"
            ));
            Vec::new()
        });
    if warnings.len() > MOST_NAMED {
        let more = warnings.split_off(MOST_NAMED).len();
        warnings.push(format!(
            "DEPENDENCY NOT HERE: {more} more; `td inbox` lists what has not landed"
        ));
    }
    warnings
}

fn work_elsewhere(app: &App, task: TaskId) -> Result<Option<String>> {
    let Some(head) = carriers::arrive(app, task)? else {
        return Ok(None);
    };
    let (id, work) = app.read(|r| Ok((r.name(task), checkpoints::describe(r, &head))))?;
    Ok(Some(format!(
        "WORK ELSEWHERE: {} ({work}) is not here; run `td resume {id}` first",
        head.alias
    )))
}
