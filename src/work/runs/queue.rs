//! Which ready tasks `td work` may take, and where a task that it has taken stands.

use anyhow::Result;

use crate::engine::{Reader, session};
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::values::{LogType, Status};
use crate::query::{Expr, Reference, Sort};
use crate::work::tasks::listing;
use crate::work::workflow::{claims, shell_lines};

/// The checks that the command line allows.
pub struct Checks {
    pub given: Vec<String>,
    /// Those that are stored on a task run too.
    pub trusts_stored: bool,
}

impl Checks {
    fn stored_beyond<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a str> {
        let is_given = |stored: &str| {
            self.given
                .iter()
                .any(|given| shell_lines::is_same(given, stored))
        };
        task.keys(Task::CHECKS)
            .filter(move |stored| !is_given(stored))
    }

    /// Why the task cannot be proved, if it has a check that may not be run.
    pub fn untrusted(&self, task: &Task) -> Option<String> {
        let check = self
            .stored_beyond(task)
            .next()
            .filter(|_| !self.trusts_stored)?;
        Some(format!(
            "its stored check `{check}` runs only with --trust-checks"
        ))
    }

    pub fn to_run(&self, task: &Task) -> Vec<String> {
        let stored = self.stored_beyond(task).filter(|_| self.trusts_stored);
        self.given
            .iter()
            .cloned()
            .chain(stored.map(String::from))
            .collect()
    }
}

#[derive(Default)]
pub struct Picked {
    pub tasks: Vec<Task>,
    /// The more urgent ones that cannot be taken, each with why.
    pub skipped: Vec<(Task, String)>,
}

/// The `most` urgent ready tasks that pass `filter`, less those that are `passed` over.
pub fn pick(
    r: &Reader,
    filter: &Expr,
    checks: &Checks,
    passed: &[TaskId],
    most: usize,
) -> Result<Picked> {
    let mut picked = Picked::default();
    for id in listing::ready(r, filter, None)?.ids {
        if picked.tasks.len() == most {
            break;
        }
        if passed.contains(&id) {
            continue;
        }
        let task = r.load(id)?;
        match awaited(r, &task)?.or_else(|| checks.untrusted(&task)) {
            Some(why) => picked.skipped.push((task, why)),
            None => picked.tasks.push(task),
        }
    }
    Ok(picked)
}

pub fn passes(r: &Reader, filter: &Expr, task: TaskId) -> Result<bool> {
    let filter = Expr::all([Expr::Refers(Reference::Id, task.into()), filter.clone()]);
    Ok(!listing::page(r, filter, Sort::PRIORITY, Some(1))?
        .ids
        .is_empty())
}

/// What a task waits for, in words. A handoff's doubt is not a question that anyone was asked.
fn awaited(r: &Reader, task: &Task) -> Result<Option<String>> {
    let story = r.story(task.id)?;
    let asked = story
        .open_questions()
        .filter(|entry| entry.is(LogType::Question));
    let open = story.open_blockers().chain(asked).next();
    Ok(if let Some(entry) = open {
        Some(format!(
            "{} {} is open: {}",
            entry.type_word(),
            entry.alias,
            entry.text
        ))
    } else if task.status() == Status::Blocked {
        Some("its status is blocked".into())
    } else if task.waiting {
        Some("it depends on an unfinished task".into())
    } else if r.store.has_unfinished_children(task.id)? {
        Some("tasks under it are unfinished".into())
    } else {
        None
    })
}

pub enum Standing {
    /// The caller holds it, or nobody does.
    Workable {
        is_held: bool,
    },
    Waiting(String),
    /// Someone else has taken it or ended it.
    Gone(String),
}

pub fn standing(r: &Reader, task: &Task) -> Result<Standing> {
    if task.is_deleted() {
        return Ok(Standing::Gone("it was deleted".into()));
    }
    if task.status() == Status::Closed {
        return Ok(Standing::Gone(format!(
            "{} closed it",
            r.who(task.get(Task::CLOSED_BY))
        )));
    }
    let holder = claims::holder(r, task)?.filter(|holder| !holder.gone);
    if let Some(holder) = &holder
        && holder.session.id != session::own(r)?.id
    {
        return Ok(Standing::Gone(format!(
            "{} took it over",
            holder.session.labelled()
        )));
    }
    let is_held = holder.is_some();
    Ok(awaited(r, task)?.map_or(Standing::Workable { is_held }, Standing::Waiting))
}

/// What is left for a person now that a task has closed.
pub fn aftermath(r: &Reader, task: &Task) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let ancestors = r.store.ancestors(task)?;
    if let Some(parent) = ancestors.first().filter(|parent| parent.is_unfinished())
        && r.store.is_container(parent)?
        && !r.store.has_unfinished_children(parent.id)?
    {
        notes.push(format!(
            "all that is under {0} is closed; `td close {0}` frees what waits for it",
            parent.name
        ));
    }
    if let Some(change) = ancestors.iter().find_map(|above| above.change()) {
        notes.push(format!(
            "`td render {change}` brings its documents up to date"
        ));
    }
    Ok(notes)
}
