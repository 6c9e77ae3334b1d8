//! What the imports of OpenSpec's, Spec Kit's and Kiro's folders share.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::{App, Writer};
use crate::model::error::reword;
use crate::model::ids::{self, TaskId};
use crate::model::task::Task;
use crate::work::workflow::closing;

/// What came of one change's folder.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "ImportedChange")]
pub struct Report {
    pub name: String,
    pub id: String,
    pub new: bool,
    /// How many boxes became tasks.
    pub tasks: usize,
    pub requirements: usize,
    /// What was taken from edited files. Empty for a new change.
    pub taken: Vec<Taken>,
    /// The files of a Spec Kit or Kiro folder that nothing was taken from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Taken {
    pub id: String,
    /// `created`, `closed`, or the field that changed.
    pub what: String,
    pub title: String,
}

/// Imports all in one transaction. `import` counts the tasks that it makes, which puts them in order.
pub fn each<Folder>(
    app: &App,
    folders: &[Folder],
    dry_run: bool,
    import: impl Fn(&Writer, &Folder, &mut i64) -> Result<Report>,
) -> Result<Vec<Report>> {
    let write = |w: &Writer| {
        let mut made = 0;
        folders
            .iter()
            .map(|folder| import(w, folder, &mut made))
            .collect()
    };
    if dry_run {
        app.rehearse(write)
    } else {
        app.write_or_start(write)
    }
}

/// An id that follows from `name`, so that two machines that import one folder make the same tasks.
pub fn unused_id(w: &Writer, name: &str) -> Result<TaskId> {
    let mut id = ids::derived(name);
    let mut repeat = 1;
    while w.store.record(id)?.is_some() {
        repeat += 1;
        id = ids::derived(&format!("{name} {repeat}"));
    }
    Ok(TaskId(id))
}

/// Closes a task whose box was ticked by hand, under the rules for closing.
pub fn close_ticked(w: &Writer, task: &Task, folder: &str) -> Result<()> {
    let how = closing::Close {
        reason: Some("Ticked in tasks.md"),
        ..Default::default()
    };
    closing::close(w, task, how).map(drop).map_err(|error| {
        reword(error, |refusal| {
            refusal.message = format!(
                "{folder}/tasks.md ticks {}, but {refusal}; nothing was imported",
                task.name
            );
            refusal.hint += "; or empty that box";
        })
    })
}
