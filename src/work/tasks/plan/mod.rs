//! Making or updating the tasks of a plan.

mod earlier;
mod links;

use anyhow::Result;

use super::dependencies;
use super::edit::{self, Edit};
use crate::engine::Writer;
use crate::model::error::{Reason, reword, some_of};
use crate::model::fields::{SettableFields, Values};
use crate::model::ids::TaskId;
use crate::model::plan::{Item, Planned, on_line};
use crate::model::task::Task;
use crate::model::values::TaskType;
use earlier::{Earlier, digest};
use links::{Links, Target};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Created,
    Updated,
    Unchanged,
}

/// What became of one item.
pub struct Applied {
    pub task: Task,
    /// As it was before.
    pub earlier: Option<Task>,
    pub effect: Effect,
    pub depth: usize,
}

struct Application<'a> {
    w: &'a Writer<'a>,
    items: &'a [Item],
    links: Links,
    /// What every task keeps of this plan.
    common: Planned,
    /// By item. `None` until it is made.
    tasks: Vec<Option<Task>>,
}

/// The answer has one member for each item. `file` is where the plan was read from, if it has a name.
pub fn apply(
    w: &Writer,
    items: &[Item],
    file: Option<&str>,
    under: Option<TaskId>,
) -> Result<Vec<Applied>> {
    let links = Links::of(w, items)?;
    let file = file.map(|file| digest("file", file)).unwrap_or_default();
    let earlier = earlier::find(w, items, &links, &file, under)?.unwrap_or_else(|| Earlier {
        common: Planned {
            plan: w.app.env.random_id(),
            ..Planned::default()
        },
        tasks: vec![None; items.len()],
        left_out: Vec::new(),
    });
    if !earlier.left_out.is_empty() {
        w.app.notice(format!(
            "no longer in the plan, and kept: {}; `td delete ID` removes one",
            some_of(&earlier.left_out)
        ));
    }
    let common = Planned {
        file: if file.is_empty() {
            earlier.common.file.clone()
        } else {
            file
        },
        under: under.or(earlier.common.under),
        ..earlier.common
    };
    let mut application = Application {
        w,
        items,
        links,
        common,
        tasks: earlier.tasks.clone(),
    };
    application
        .run()
        .map_err(|error| application.with_keys(error))?;
    let mut applied = Vec::new();
    for (at, (before, now)) in earlier
        .tasks
        .iter()
        .zip(application.tasks.iter().flatten())
        .enumerate()
    {
        let task = w.load(now.id)?;
        let effect = match before {
            None => Effect::Created,
            Some(before) if before.version == task.version => Effect::Unchanged,
            Some(_) => Effect::Updated,
        };
        applied.push(Applied {
            task,
            earlier: before.clone(),
            effect,
            depth: application.links.depth(at),
        });
    }
    application.for_each(Application::remember)?;
    Ok(applied)
}

impl Application<'_> {
    /// Old links go before new ones come, or turning one round would look like a cycle.
    fn run(&mut self) -> Result<()> {
        self.for_each(Self::unlink)?;
        for (place, at) in self.links.parents_first().into_iter().enumerate() {
            let task = self
                .write(at, place as i64)
                .map_err(on_line(self.items[at].line))?;
            self.tasks[at] = Some(task);
        }
        self.for_each(Self::link)
    }

    /// For each item that has a task, unless that is deleted.
    fn for_each(&self, step: impl Fn(&Self, usize, &Task) -> Result<()>) -> Result<()> {
        for (at, task) in self.tasks.iter().enumerate() {
            if let Some(task) = task.as_ref().filter(|task| !task.is_deleted()) {
                step(self, at, &self.w.load(task.id)?)?;
            }
        }
        Ok(())
    }

    fn id_of(&self, target: &Target) -> Option<TaskId> {
        match target {
            Target::Item(at) => self.tasks[*at]
                .as_ref()
                .filter(|task| !task.is_deleted())
                .map(|task| task.id),
            Target::Task(id) => Some(*id),
        }
    }

    fn parent_of(&self, at: usize) -> Option<TaskId> {
        self.links.parents[at]
            .as_ref()
            .and_then(|target| self.id_of(target))
            .or(self.common.under)
    }

    fn dependencies_of(&self, at: usize) -> Vec<TaskId> {
        self.links.dependencies[at]
            .iter()
            .filter_map(|target| self.id_of(target))
            .collect()
    }

    /// As they are stored, which is without secrets.
    fn checks_of(&self, at: usize) -> Vec<String> {
        let stored = self.items[at]
            .check
            .iter()
            .map(|check| self.w.app.redacted(check.trim()));
        stored.map(|check| digest("check", &check)).collect()
    }

    /// Takes away what the plan once gave and gives no more. What was added by other means stays.
    fn unlink(&self, at: usize, task: &Task) -> Result<()> {
        let last = task.get(Task::PLANNED).unwrap_or_default();
        let (dependencies, checks) = (self.dependencies_of(at), self.checks_of(at));
        for old in last
            .depends
            .iter()
            .filter(|old| !dependencies.contains(old))
        {
            self.w.remove_item(task.id, Task::DEPENDS, *old)?;
        }
        for check in task.keys(Task::CHECKS) {
            let mark = digest("check", check);
            if last.checks.contains(&mark) && !checks.contains(&mark) {
                edit::remove_check(self.w, task, check)?;
            }
        }
        Ok(())
    }

    fn write(&self, at: usize, place: i64) -> Result<Task> {
        let w = self.w;
        let mut edit = edit_of(&self.items[at]);
        let parent = self.parent_of(at);
        edit.parent = parent.map(|id| w.name(id));
        let Some(task) = &self.tasks[at] else {
            edit.task_type = edit.task_type.or(self.usual_type(at, parent)?);
            return edit::create_nth(w, &edit, place);
        };
        if task.is_deleted() {
            let id = &task.name;
            w.app.notice(format!(
                "{id} ({}) is deleted, and stays so; `td restore {id}` brings it back",
                self.items[at].key
            ));
            return Ok(task.clone());
        }
        let was_put_there = task
            .get(Task::PLANNED)
            .is_some_and(|last| last.parent == task.parent());
        if parent.is_none() && was_put_there {
            edit.parent = Some(String::new());
        }
        edit::update(w, &w.load(task.id)?, &edit)
    }

    /// A task that has others under it only groups them. Directly under a change, that is a capability.
    fn usual_type(&self, at: usize, parent: Option<TaskId>) -> Result<Option<TaskType>> {
        if !self.links.has_children(at) {
            return Ok(None);
        }
        let is_under_change = self
            .w
            .store
            .tasks(parent)?
            .iter()
            .any(|parent| parent.change().is_some());
        Ok(Some(if is_under_change {
            TaskType::Feature
        } else {
            TaskType::Epic
        }))
    }

    fn link(&self, at: usize, task: &Task) -> Result<()> {
        for needed in self.w.store.tasks(self.dependencies_of(at))? {
            dependencies::add(self.w, task, &needed)
                .map_err(on_line(self.items[at].line_of("depends_on")))?;
        }
        Ok(())
    }

    fn remember(&self, at: usize, task: &Task) -> Result<()> {
        let planned = Planned {
            key: digest("key", &self.items[at].key),
            parent: self.parent_of(at),
            depends: self.dependencies_of(at),
            checks: self.checks_of(at),
            ..self.common.clone()
        };
        let marks = planned.marks();
        for old in task
            .keys(Task::PLAN_MARKS)
            .filter(|old| !marks.iter().any(|mark| mark == old))
        {
            self.w.remove_item(task.id, Task::PLAN_MARKS, old)?;
        }
        for mark in &marks {
            self.w.set_item(task.id, Task::PLAN_MARKS, mark, true)?;
        }
        self.w.set(task.id, Task::PLANNED, planned).map(drop)
    }

    /// A refusal names tasks by their keys, since those made so far are taken back.
    fn with_keys(&self, error: anyhow::Error) -> anyhow::Error {
        reword(error, |refusal| {
            for (item, task) in self.items.iter().zip(&self.tasks) {
                if let Some(task) = task {
                    refusal.message = refusal.message.replace(&task.name, &item.key);
                }
            }
            if refusal.reason == Reason::Cycle {
                refusal.hint = "each waits for the next, itself or through a parent; take one link out of the plan".into();
            }
        })
    }
}

fn edit_of(item: &Item) -> Edit {
    Edit {
        title: Some(item.title.clone()),
        task_type: item.task_type,
        priority: item.priority,
        points: item.points,
        description: item.description.clone(),
        acceptance: item.acceptance.clone(),
        labels: item
            .labels
            .as_ref()
            .map(|labels| labels.lines().map(String::from).collect()),
        checks: item.check.clone(),
        values: SettableFields(
            Values::new()
                .with(Task::ASSIGNED_TO, item.assign.as_deref())
                .without_null(),
        ),
        ..Edit::default()
    }
}
