//! Finding changes, in the store and on disk, and counting their work.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::changes::{self, NO_SUCH_TASK};
use crate::documents::openspec::checklist;
use crate::documents::{change_path, folder, names, project_files};
use crate::engine::Reader;
use crate::model::error::{invalid, nearest, not_found, unless_refused};
use crate::model::task::Task;
use crate::work::sessions::focus;

/// A change in the store, or a folder that the store does not know.
pub struct Change {
    pub name: String,
    pub task: Option<Task>,
    /// The folder that it was moved to.
    pub archived: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Change")]
pub struct Summary {
    pub change: String,
    pub id: Option<String>,
    pub path: String,
    pub archived: bool,
    pub done: usize,
    pub total: usize,
}

fn of_task(r: &Reader, name: &str, task: Task) -> Result<Change> {
    Ok(Change {
        name: name.into(),
        archived: changes::archived(r, &task)?,
        task: Some(task),
    })
}

fn has_folder(r: &Reader, name: &str) -> bool {
    names::is_change(name) && r.app.root().join(change_path(name)).is_dir()
}

/// Why a folder is no change, if it only wraps some.
fn wrapper(r: &Reader, key: &str) -> Option<String> {
    let wrapped = folder::wrapped_changes(&r.app.root().join(change_path(key)));
    (!wrapped.is_empty()).then(|| folder::only_wraps(&change_path(key), &wrapped))
}

/// The active change of that name, or else the last one archived.
fn named(r: &Reader, name: &str) -> Result<Option<Change>> {
    let mut known = r
        .store
        .changes_named(name)?
        .into_iter()
        .map(|task| of_task(r, name, task))
        .collect::<Result<Vec<_>>>()?;
    Ok(
        match known.iter().position(|change| change.archived.is_none()) {
            Some(active) => Some(known.swap_remove(active)),
            None if has_folder(r, name) && wrapper(r, name).is_none() => Some(Change {
                name: name.into(),
                task: None,
                archived: None,
            }),
            None => known.pop(),
        },
    )
}

pub(super) fn all(r: &Reader) -> Result<Vec<Change>> {
    changes::all_keys(r)?
        .iter()
        .filter_map(|name| named(r, name).transpose())
        .collect()
}

/// By name, or by the id of a task in it. With neither, the change of the current task or the only active one.
pub fn find(r: &Reader, typed: Option<&str>) -> Result<Change> {
    if let Some(key) = typed
        .map(|typed| changes::key_meant(r, typed))
        .transpose()?
        .flatten()
    {
        if let Some(change) = named(r, &key)? {
            return Ok(change);
        }
        if let Some(why) = wrapper(r, &key) {
            return Err(invalid(why, "move each of those up a level"));
        }
    }
    if let Some(task) = unless_refused(focus::task_or_current(r, typed), NO_SUCH_TASK)?
        && let Some(root) = r.store.tasks(changes::containing(r, [task.id])?)?.pop()
        && let Some(name) = root.change().map(String::from)
    {
        return of_task(r, &name, root);
    }
    let mut active = all(r)?;
    active.retain(|change| change.archived.is_none());
    let Some(typed) = typed else {
        if active.len() != 1 {
            return Err(not_found(
                "no change was named",
                "give one from `td change list`",
            ));
        }
        return Ok(active.remove(0));
    };
    let hint = nearest(typed, active.iter().map(|change| change.name.as_str())).map_or_else(
        || "see `td change list`".into(),
        |name| format!("did you mean {name}?"),
    );
    Err(changes::unknown(typed, hint))
}

impl Change {
    pub(super) fn path(&self) -> String {
        self.archived
            .clone()
            .unwrap_or_else(|| change_path(&self.name))
    }

    /// The tasks of this change, parents first, without the change itself.
    pub(super) fn tasks(&self, r: &Reader) -> Result<Vec<Task>> {
        let Some(root) = &self.task else {
            return Ok(Vec::new());
        };
        Ok(changes::members(r, root)?
            .into_iter()
            .skip(1)
            .map(|(task, _)| task)
            .collect())
    }

    /// How much work there is, and what is open: ids, or the text of boxes in a folder.
    pub(super) fn progress(&self, r: &Reader) -> Result<(usize, Vec<String>)> {
        if self.task.is_none() {
            let text = project_files::read(r.app.root(), &format!("{}/tasks.md", self.path()))?
                .unwrap_or_default();
            let boxes = checklist::boxes(&text);
            return Ok((
                boxes.len(),
                boxes
                    .iter()
                    .filter(|each| !each.done)
                    .map(|each| each.text.into())
                    .collect(),
            ));
        }
        let mut total = 0;
        let mut open = Vec::new();
        for task in self.tasks(r)? {
            if is_work(r, &task)? {
                total += 1;
                if task.is_unfinished() {
                    open.push(task.name.clone());
                }
            }
        }
        Ok((total, open))
    }

    pub(super) fn summary(&self, r: &Reader) -> Result<Summary> {
        let (total, open) = self.progress(r)?;
        let id = self.task.as_ref().map(|task| task.name.clone());
        Ok(Summary {
            change: self.name.clone(),
            id,
            path: self.path(),
            archived: self.archived.is_some(),
            done: total - open.len(),
            total,
        })
    }
}

pub(super) fn is_work(r: &Reader, task: &Task) -> Result<bool> {
    Ok(!task.flag(Task::NOT_WORK) && !r.store.is_container(task)?)
}

pub fn list(r: &Reader, archived_too: bool) -> Result<Vec<Summary>> {
    for why in changes::all_keys(r)?
        .iter()
        .filter_map(|key| wrapper(r, key))
    {
        r.app.notice(why);
    }
    all(r)?
        .iter()
        .filter(|change| archived_too || change.archived.is_none())
        .map(|change| change.summary(r))
        .collect()
}
