//! The decisions and dead ends of the tasks around a task, so that none is paid for twice.

use std::collections::HashSet;

use anyhow::Result;

use crate::engine::Reader;
use crate::model::entry::Entry;
use crate::model::ids::TaskId;
use crate::model::resemblance;
use crate::model::task::Task;
use crate::search::{Question, Shelf};
use crate::work::memory::lookup::{self, Reach};

/// How many siblings and children a new idea is checked against.
const MOST_KIN: usize = 200;
/// How many of its words are looked for in the dead ends of all other tasks.
const MOST_WORDS: usize = 24;
const PROJECT: Reach = Reach {
    shelves: &[Shelf::DeadEnds],
    events: 3_000,
    subjects: 20,
};

/// The ancestors, and the tasks joined to it by a dependency or a link.
fn related(task: &Task, ancestors: &[Task], dependents: Vec<TaskId>) -> Vec<TaskId> {
    let mut seen = HashSet::from([task.id]);
    let ids = ancestors
        .iter()
        .map(|above| above.id)
        .chain(task.dependencies())
        .chain(task.keys(Task::LINKS));
    ids.chain(dependents)
        .filter(|id| seen.insert(*id))
        .collect()
}

/// The standing decisions and dead ends of related tasks, each with its task's id.
pub fn inherited(r: &Reader, task: &Task, ancestors: &[Task]) -> Result<Vec<(String, Entry)>> {
    let mut found = Vec::new();
    for id in related(task, ancestors, r.store.dependents(task.id)?) {
        let mut entries = r.store.decisions_and_dead_ends(id)?;
        // Two clones that imported one folder have each logged its decisions.
        let mut seen = std::collections::HashSet::new();
        entries.retain(|entry| seen.insert((entry.is_dead_end(), entry.as_decision())));
        found.extend(entries.into_iter().map(|entry| (r.name(id), entry)));
    }
    Ok(found)
}

/// The dead ends of a task, and then those of related tasks, which begin with their task's id.
pub fn dead_ends(r: &Reader, task: &Task) -> Result<Vec<String>> {
    let own = r.store.decisions_and_dead_ends(task.id)?;
    let own = own
        .iter()
        .filter(|entry| entry.is_dead_end())
        .map(Entry::dead_end);
    let others = inherited(r, task, &r.store.ancestors(task)?)?;
    let others = others.iter().filter(|(_, entry)| entry.is_dead_end());
    Ok(own
        .chain(others.map(|(id, entry)| format!("{id}: {}", entry.dead_end())))
        .collect())
}

/// Says so when `idea` resembles a dead end of this task or of one near it, or repeats one of any other.
pub fn warn_if_tried(r: &Reader, task: &Task, idea: &str) -> Result<()> {
    let mut subjects = vec![task.id];
    subjects.extend(related(
        task,
        &r.store.ancestors(task)?,
        r.store.dependents(task.id)?,
    ));
    for parent in task.parent().into_iter().chain([task.id]) {
        subjects.extend(
            r.store
                .child_ids(parent, MOST_KIN)?
                .into_iter()
                .filter(|id| *id != task.id),
        );
    }
    let near = dead_ends_of(r, subjects)?;
    let mut found = resemblance::most_like(idea, texts(&near)).map(|place| near[place].clone());
    if found.is_none() {
        let mut question = Question::of_parts(&[(idea, 1.0)], MOST_WORDS);
        let subjects = lookup::propose(r, &mut question, &PROJECT)?;
        let mut tasks = r.store.tasks(subjects.into_iter().map(TaskId))?;
        tasks.retain(|task| !task.is_deleted());
        let far = dead_ends_of(r, tasks.iter().map(|task| task.id))?;
        found = resemblance::repeated(idea, texts(&far)).map(|place| far[place].clone());
    }
    if let Some(entry) = found {
        r.app.notice(format!(
            "stored, but it resembles a dead end, {} on {}: {}",
            entry.alias,
            r.name(entry.subject),
            entry.dead_end()
        ));
    }
    Ok(())
}

fn dead_ends_of(r: &Reader, tasks: impl IntoIterator<Item = TaskId>) -> Result<Vec<Entry>> {
    let mut found = Vec::new();
    for id in tasks {
        let entries = r.store.decisions_and_dead_ends(id)?;
        found.extend(entries.into_iter().filter(Entry::is_dead_end));
    }
    Ok(found)
}

fn texts(entries: &[Entry]) -> impl Iterator<Item = &str> {
    entries.iter().map(|entry| entry.text.as_str())
}
