//! The decisions and dead ends of the tasks around a task, so that none is paid for twice.

use std::collections::HashSet;

use anyhow::Result;

use crate::engine::Reader;
use crate::model::entry::Entry;
use crate::model::ids::TaskId;
use crate::model::resemblance;
use crate::model::task::Task;

/// How many siblings and children a new idea is checked against.
const MOST_KIN: usize = 200;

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

/// Says so when `idea` resembles a dead end of this task or of one near it.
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
    let mut dead_ends = Vec::new();
    for id in subjects {
        dead_ends.extend(
            r.store
                .decisions_and_dead_ends(id)?
                .into_iter()
                .filter(Entry::is_dead_end),
        );
    }
    if let Some(place) =
        resemblance::most_like(idea, dead_ends.iter().map(|entry| entry.text.as_str()))
    {
        let entry = &dead_ends[place];
        r.app.notice(format!(
            "stored, but it resembles a dead end, {} on {}: {}",
            entry.alias,
            r.name(entry.subject),
            entry.dead_end()
        ));
    }
    Ok(())
}
