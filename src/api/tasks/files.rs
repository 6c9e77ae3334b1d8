//! Files that are linked to a task.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::FileData;
use crate::api::{Call, Operation};
use crate::model::task::{FileLink, Task};
use crate::work::handoff::handoffs;
use crate::work::sessions::focus;
use crate::work::tasks::files::{self, Drift};

pub use crate::work::tasks::files::Role;

#[derive(Deserialize, JsonSchema)]
pub struct LinkFiles {
    pub id: String,
    /// Files, folders and patterns
    pub paths: Vec<String>,
    pub role: Role,
    #[serde(default)]
    pub recursive: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ChangedLinks {
    pub action: &'static str,
    pub issue: String,
    pub count: usize,
    files: Vec<String>,
}

impl ChangedLinks {
    fn of(action: &'static str, task: &Task, files: Vec<String>) -> ChangedLinks {
        ChangedLinks {
            action,
            issue: task.name.clone(),
            count: files.len(),
            files,
        }
    }
}

impl Operation for LinkFiles {
    type Response = ChangedLinks;

    fn run(self, call: &Call) -> Result<ChangedLinks> {
        let hashed = files::hash_all(call.app, &self.paths, self.recursive)?;
        call.app.write(|w| {
            let task = w.task(&self.id)?;
            files::link(w, &task, &hashed, self.role)?;
            Ok(ChangedLinks::of(
                "linked",
                &task,
                hashed.iter().map(|(path, _)| path.clone()).collect(),
            ))
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UnlinkFiles {
    pub id: String,
    pub patterns: Vec<String>,
}

impl Operation for UnlinkFiles {
    type Response = ChangedLinks;

    fn run(self, call: &Call) -> Result<ChangedLinks> {
        call.app.write(|w| {
            let mut paths = Vec::new();
            for pattern in &self.patterns {
                paths.extend(files::unlink(w, &w.task(&self.id)?, pattern)?);
            }
            Ok(ChangedLinks::of("unlinked", &w.task(&self.id)?, paths))
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListFiles {
    pub id: Option<String>,
    /// Only those that have changed since they were linked
    pub changed: bool,
    /// Add the dirty files that are not linked
    pub untracked: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedFile {
    #[serde(flatten)]
    pub file: FileData,
    /// `unchanged`, `modified`, `missing` or `not linked`.
    pub state: &'static str,
}

impl Operation for ListFiles {
    type Response = Vec<ListedFile>;

    fn run(self, call: &Call) -> Result<Vec<ListedFile>> {
        let task = call
            .app
            .read(|r| focus::task_or_current(r, self.id.as_deref()))?;
        let mut listed = Vec::new();
        for (path, link) in task.items(Task::FILES) {
            let drift = files::drift(call.app, path, &link);
            if !self.changed || drift != Drift::Unchanged {
                listed.push(ListedFile {
                    file: FileData::of(&task, path, link),
                    state: drift.as_str(),
                });
            }
        }
        if self.untracked {
            let dirty = handoffs::dirty_files(call.app).unwrap_or_default();
            for path in dirty
                .iter()
                .filter(|path| task.item(Task::FILES, path).is_none())
            {
                listed.push(ListedFile {
                    file: FileData::of(&task, path, FileLink::default()),
                    state: "not linked",
                });
            }
        }
        Ok(listed)
    }
}
