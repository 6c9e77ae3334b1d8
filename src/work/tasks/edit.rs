//! Creating tasks and editing their fields.

use anyhow::Result;
use serde_json::{Value, json};

use super::{dependencies, entries};
use crate::documents::names;
use crate::engine::{Reader, Writer, session};
use crate::model::error::{Reason, invalid, refuse};
use crate::model::event::{Fields, fields};
use crate::model::ids::Kind;
use crate::model::record::appended;
use crate::model::task::Task;
use crate::model::values::{Delta, Points, Priority, Status, TaskType, check_size, check_text, check_title};

/// The values to give a task. What is `None` is left alone, and empty text unsets a field.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub title: Option<String>,
    pub task_type: Option<TaskType>,
    pub priority: Option<Priority>,
    pub points: Option<Points>,
    pub minor: Option<bool>,
    pub description: Option<String>,
    pub acceptance: Option<String>,
    pub design: Option<String>,
    /// Whether the three texts above are added to what is there.
    pub append: bool,
    pub sprint: Option<String>,
    /// The name of a capability's folder.
    pub capability: Option<String>,
    pub delta: Option<Delta>,
    pub renamed_from: Option<String>,
    pub parent: Option<String>,
    pub due: Option<String>,
    pub defer: Option<String>,
    pub labels: Option<Vec<String>>,
    pub metadata: Vec<(String, String)>,
    pub depends_on: Vec<String>,
    pub blocks: Vec<String>,
    /// Commands that must pass before review or close. An empty one first removes those that are there.
    pub checks: Vec<String>,
    pub skip_check: Option<String>,
    pub status: Option<Status>,
    pub comment: Option<String>,
    pub if_version: Option<i64>,
}

const TEXTS: [&str; 3] = ["description", "acceptance", "design"];

impl Edit {
    /// The single-valued fields that it gives, checked and in their stored form.
    fn values(&self, r: &Reader) -> Result<Fields> {
        if let Some(title) = &self.title {
            check_title(title, r.app.config()?.title_max_length as usize)?;
        }
        let unless_empty = |typed: &Option<String>, read: &dyn Fn(&str) -> Result<String>| {
            typed
                .as_deref()
                .map(|typed| if typed.is_empty() { Ok(String::new()) } else { read(typed) })
                .transpose()
        };
        let capability = |name: &str| names::check_capability(name).map(|()| name.into());
        let mut values = fields! {
            "title": self.title,
            "type": self.task_type,
            "priority": self.priority,
            "points": self.points.map(|points| points.0),
            "minor": self.minor,
            "description": self.description,
            "acceptance": self.acceptance,
            "design": self.design,
            "sprint": self.sprint,
            "capability": unless_empty(&self.capability, &capability)?,
            "parent": unless_empty(&self.parent, &|id| Ok(r.task(id)?.id.to_string()))?,
            "due_date": unless_empty(&self.due, &|date| r.now.date(date))?,
            "defer_until": unless_empty(&self.defer, &|date| r.now.date(date))?,
        };
        values.retain(|_, value| !value.is_null());
        for (field, value) in &values {
            check_size(field, value.as_str().unwrap_or(""))?;
        }
        for label in self.labels.iter().flatten() {
            check_text("label", label)?;
        }
        for (key, value) in &self.metadata {
            check_text("metadata key", key).and(check_size("metadata value", value))?;
        }
        Ok(values)
    }
}

pub fn create(w: &Writer, edit: &Edit) -> Result<Task> {
    if edit.title.is_none() {
        return Err(invalid("the task has no title", "run `td create \"What has to be done\"`"));
    }
    let labels: Fields =
        edit.labels.iter().flatten().enumerate().map(|(place, name)| (name.clone(), json!(place))).collect();
    let metadata = edit.metadata.iter().filter(|(_, value)| !value.is_empty());
    let mut values =
        fields! { "title": "", "status": Status::Open, "type": TaskType::Task, "priority": Priority::P2 };
    values.extend(edit.values(w)?);
    values.extend(fields! {
        "labels": labels,
        "metadata": metadata.map(|(key, value)| (key.clone(), json!(value))).collect::<Fields>(),
        "creator": w.session()?,
        "created_branch": w.app.head().branch,
    });
    let task = w.load(w.create(Kind::Task, values)?)?;
    set_checks(w, &task, edit)
}

pub fn update(w: &Writer, task: &Task, edit: &Edit) -> Result<Task> {
    let id = &task.name;
    if let Some(expected) = edit.if_version.filter(|expected| *expected != task.version) {
        return Err(refuse(
            Reason::ChangedSince,
            format!("{id} is at version {}, not {expected}", task.version),
            format!("read it again with `td show {id} --json`, then repeat the update"),
        ));
    }
    for (field, value) in edit.values(w)? {
        let text = value.as_str().unwrap_or("");
        if edit.append && TEXTS.contains(&field.as_str()) {
            check_text(&field, text).and(check_size(&field, &appended(task.text(&field), text)))?;
            w.extend(task.id, &field, text)?;
        } else if field == "minor" {
            set_minor(w, task, value == true)?;
        } else if field == "parent" {
            move_under(w, task, text.parse().ok())?;
        } else {
            if field == "defer_until" && !task.text(&field).is_empty() && text > task.text(&field) {
                w.set(task.id, "defer_count", task.number("defer_count") + 1)?;
            }
            w.set(task.id, &field, &value)?;
        }
    }
    if let Some(labels) = &edit.labels {
        for gone in task.labels().into_iter().filter(|old| !labels.iter().any(|kept| kept == old)) {
            w.set_item(task.id, "labels", gone, Value::Null)?;
        }
        // A label that keeps its place is not written again, or it could undo its removal on another replica.
        let mut last = -1;
        for name in labels {
            last =
                task.value("labels", Some(name)).as_i64().filter(|place| *place > last).unwrap_or(last + 1);
            w.set_item(task.id, "labels", name, last)?;
        }
    }
    for (key, value) in &edit.metadata {
        w.set_item(task.id, "metadata", key, Some(value).filter(|value| !value.is_empty()))?;
    }
    set_checks(w, task, edit)
}

fn set_checks(w: &Writer, task: &Task, edit: &Edit) -> Result<Task> {
    for check in edit.checks.iter().map(|check| check.trim()) {
        check_size("check", check)?;
        if check.is_empty() {
            for (old, _) in task.items("checks") {
                w.set_item(task.id, "checks", old, Value::Null)?;
                entries::exception(w, task, &format!("Removed the check `{old}`"))?;
            }
        } else {
            w.set_item(task.id, "checks", check, true)?;
        }
    }
    w.load(task.id)
}

/// Adds the edit's dependencies and its comment.
pub fn link_and_comment(w: &Writer, task: &Task, edit: &Edit) -> Result<()> {
    for needed in &edit.depends_on {
        dependencies::add(w, task, &w.task(needed)?)?;
    }
    for waiter in &edit.blocks {
        dependencies::add(w, &w.task(waiter)?, task)?;
    }
    if let Some(text) = &edit.comment {
        entries::comment(w, task, text)?;
    }
    Ok(())
}

pub fn move_under(w: &Writer, task: &Task, parent: Option<uuid::Uuid>) -> Result<()> {
    let Some(parent) = w.store.tasks(parent)?.pop() else { return w.unset(task.id, "parent").map(drop) };
    let attempt = format!("{} cannot go under {}", task.name, parent.name);
    let ancestors = w.store.ancestors(&parent)?;
    let line: Vec<_> = std::iter::once(&parent).chain(&ancestors).map(|above| above.name.as_str()).collect();
    if let Some(height) = line.iter().position(|name| *name == task.name) {
        return Err(refuse(
            Reason::Cycle,
            format!("{attempt}: that makes a cycle, {} -> {}", task.name, line[..=height].join(" -> ")),
            "choose a parent outside the task's own tree",
        ));
    }
    if w.set(task.id, "parent", parent.id)? {
        dependencies::refuse_cycle(w, task.id, &attempt)?;
    }
    Ok(())
}

/// Marking one's own work minor frees it from review, so it is put on record.
pub fn set_minor(w: &Writer, task: &Task, minor: bool) -> Result<()> {
    if w.set(task.id, "minor", minor)? && minor && task.is_implemented_by(&session::actor(w)?) {
        entries::exception(w, task, "Marked minor by its implementer")?;
    }
    Ok(())
}
