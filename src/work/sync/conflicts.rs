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

/// What `td conflicts choose` calls one of the values.
pub fn handle(edit: &Event) -> String {
    ids::entry_alias("ed-", edit.id)
}

/// Finding cycles reads every link, so it can be left out.
pub fn all(r: &Reader, with_cycles: bool) -> Result<Vec<Conflict>> {
    let mut found = disputed_fields(r)?;
    found.extend(checkpoints::rivals(r)?.into_iter().map(Conflict::Heads));
    if with_cycles {
        let [parents, dependencies] = r.store.edges()?;
        for (of, edges) in [("parents", parents), ("dependencies", dependencies)] {
            found.extend(
                cycles(&edges)
                    .into_iter()
                    .map(|tasks| Conflict::Cycle { of, tasks }),
            );
        }
    }
    found.extend(clashing_ids(r)?);
    Ok(found)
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
