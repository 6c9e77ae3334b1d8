//! What a merge left for a person to look at. None of it stops a command.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use crate::engine::{Reader, Writer};
use crate::model::entry::Entry;
use crate::model::error::not_found;
use crate::model::event::{Event, Set};
use crate::model::ids::{self, TaskId};
use crate::model::record::Record;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::store::Cycles;
use crate::work::checkpoints;

pub enum Conflict {
    /// Edits of one field made without knowledge of each other. Two claims are such edits of `holder`.
    Field {
        record: Record,
        winner: Box<Event>,
        losers: Vec<Event>,
    },
    /// Each task's parent, or a task that it waits for, is the next.
    Cycle {
        of: &'static str,
        tasks: Vec<TaskId>,
    },
    /// States of one task's code, none of which came from another.
    Heads(Vec<Entry>),
    /// Tasks that were made with the same short id, and the longer ids that they go by.
    Clash { alias: String, names: Vec<String> },
}

impl Conflict {
    /// The record that it is listed under, and when it arose if that is known.
    pub fn subject_and_time(&self) -> (TaskId, Option<Time>) {
        match self {
            Conflict::Field { record, winner, .. } => (TaskId(record.id), Some(winner.at)),
            Conflict::Cycle { tasks, .. } => (tasks[0], None),
            Conflict::Heads(heads) => (heads[0].task(), Some(heads[0].at)),
            Conflict::Clash { .. } => (TaskId::default(), None),
        }
    }
}

/// What `td conflicts choose` calls one of the values.
pub fn handle(edit: &Event) -> String {
    ids::entry_alias("ed-", edit.id)
}

const PARENTS: &str = "parents";
const DEPENDENCIES: &str = "dependencies";

/// Looking for new cycles reads every link. Without it, those that were found before are given while they stand.
pub fn all(r: &Reader, look_for_cycles: bool) -> Result<Vec<Conflict>> {
    let mut found = to_settle(r, look_for_cycles)?;
    found.extend(clashing_ids(r)?);
    Ok(found)
}

/// All but the clashes of ids, which have settled themselves.
pub fn to_settle(r: &Reader, look_for_cycles: bool) -> Result<Vec<Conflict>> {
    let mut found = disputed_fields(r)?;
    found.extend(checkpoints::rivals(r)?.into_iter().map(Conflict::Heads));
    let cycles = if look_for_cycles {
        all_cycles(r)?
    } else {
        r.store.last_cycles()?
    };
    for (of, tasks) in cycles {
        let of = if of == PARENTS { PARENTS } else { DEPENDENCIES };
        if look_for_cycles || still_stands(r, of, &tasks)? {
            found.push(Conflict::Cycle { of, tasks });
        }
    }
    Ok(found)
}

fn all_cycles(r: &Reader) -> Result<Cycles> {
    let [parents, dependencies] = r.store.edges()?;
    let mut found = Cycles::new();
    for (of, edges) in [(PARENTS, parents), (DEPENDENCIES, dependencies)] {
        found.extend(cycles(&edges).into_iter().map(|tasks| (of.into(), tasks)));
    }
    if found != r.store.last_cycles()? {
        let found = found.clone();
        r.app.memo(move |w| w.store.note_cycles(&found));
    }
    Ok(found)
}

fn still_stands(r: &Reader, of: &str, cycle: &[TaskId]) -> Result<bool> {
    let tasks = r.store.tasks(cycle.iter().copied())?;
    let mut links = tasks.iter().zip(cycle.iter().cycle().skip(1));
    Ok(tasks.len() == cycle.len()
        && links.all(|(task, next)| match of {
            PARENTS => task.parent() == Some(*next),
            _ => task.is_unfinished() && task.dependencies().contains(next),
        }))
}

fn disputed_fields(r: &Reader) -> Result<Vec<Conflict>> {
    let mut found = Vec::new();
    for id in r.store.disputed()? {
        let record = r.record(id)?;
        if record.is_deleted() || record.fields.has(Task::MERGED_INTO) {
            continue;
        }
        for (winner, loser_ids) in record.disputes() {
            let mut losers = Vec::new();
            for loser in loser_ids {
                losers.extend(r.store.event(loser)?);
            }
            if let Some(winner) = r.store.event(winner)? {
                found.push(Conflict::Field {
                    record: record.clone(),
                    winner: Box::new(winner),
                    losers,
                });
            }
        }
    }
    Ok(found)
}

fn clashing_ids(r: &Reader) -> Result<Vec<Conflict>> {
    let mut names_by_alias: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (alias, name) in r.store.clashes()? {
        names_by_alias.entry(alias).or_default().push(name);
    }
    Ok(names_by_alias
        .into_iter()
        .map(|(alias, names)| Conflict::Clash { alias, names })
        .collect())
}

/// At least one cycle from each group of tasks that lead to one another, by a depth-first walk.
fn cycles(edges: &[(TaskId, TaskId)]) -> Vec<Vec<TaskId>> {
    let mut unwalked: HashMap<TaskId, Vec<TaskId>> = HashMap::new();
    for (from, to) in edges {
        unwalked.entry(*from).or_default().push(*to);
    }
    let mut found = Vec::new();
    for (start, _) in edges {
        let mut path = vec![*start];
        let mut on_path = HashSet::from([*start]);
        while let Some(here) = path.last() {
            match unwalked.get_mut(here).and_then(Vec::pop) {
                Some(next) if on_path.insert(next) => path.push(next),
                Some(next) => {
                    found.push(path.iter().copied().skip_while(|id| *id != next).collect())
                }
                None => {
                    on_path.remove(here);
                    path.pop();
                }
            }
        }
    }
    found
}

/// Settles a conflict in favour of one of its values, by an edit that has seen them all.
pub fn choose(w: &Writer, typed: &str) -> Result<Event> {
    let mut edits = all(w, false)?
        .into_iter()
        .flat_map(|conflict| match conflict {
            Conflict::Field { winner, losers, .. } => losers.into_iter().chain([*winner]).collect(),
            _ => Vec::new(),
        });
    let wanted = format!(
        "ed-{}",
        typed.trim().to_lowercase().trim_start_matches("ed-")
    );
    let edit = edits.find(|edit| handle(edit) == wanted);
    let (set, edit) = edit
        .and_then(|edit| Some((edit.body_as::<Set>()?, edit)))
        .ok_or_else(|| {
            not_found(
                format!("no conflict has the value {typed}"),
                "see `td conflicts` for the ids, as ed-…",
            )
        })?;
    w.append(
        edit.subject,
        Set::over(&w.record(edit.subject)?, &set.slot(), set.value),
    )?;
    Ok(edit)
}
