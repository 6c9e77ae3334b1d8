//! Several tasks in one worktree, where each saves the others' files.

use anyhow::Result;

use super::{carriers, listing};
use crate::engine::{Reader, Writer};
use crate::model::carrier::Carrier;
use crate::model::error::some_of;
use crate::model::ids::TaskId;
use crate::model::manifest::{File, Manifest};
use crate::model::task::Task;

/// Only so many of a worktree's latest tasks are looked at.
const LATEST: i64 = 16;

/// The other unfinished tasks that this worktree carries, the last to be taken up first.
fn others(r: &Reader, task: TaskId) -> Result<Vec<(Task, Carrier)>> {
    let mut others = Vec::new();
    for id in r
        .store
        .carried_in(&r.app.worktree_key(), LATEST)?
        .into_iter()
        .filter(|other| *other != task)
    {
        if let Some(other) = r.store.task(id)?.filter(Task::is_unfinished) {
            others.extend(carriers::of(r, id)?.map(|carrier| (other, carrier)));
        }
    }
    Ok(others)
}

fn is_held_here((task, carrier): &(Task, Carrier)) -> bool {
    task.holder().is_some() && carrier.session == task.holder() && !carrier.is_visit
}

pub fn is_another_held_here(r: &Reader, task: TaskId) -> Result<bool> {
    Ok(others(r, task)?.iter().any(is_held_here))
}

/// A task is taken up here. Marks as left the other tasks that nobody holds here any more.
pub fn note_claim(w: &Writer, task: TaskId) -> Result<()> {
    let (held, left): (Vec<_>, Vec<_>) = others(w, task)?.into_iter().partition(is_held_here);
    for (other, carrier) in left.into_iter().filter(|(_, carrier)| !carrier.was_left) {
        carriers::put(
            w,
            other.id,
            &Carrier {
                was_left: true,
                ..carrier
            },
        )?;
    }
    say(w, task, held.iter().map(|(other, _)| other))
}

/// The tasks whose files a save may hold: those held here, and the last one left if its edits are still here.
pub fn note_save(w: &Writer, task: TaskId, saved: &Manifest) -> Result<Vec<TaskId>> {
    let (mut sharers, left): (Vec<_>, Vec<_>) =
        others(w, task)?.into_iter().partition(is_held_here);
    if let Some((other, carrier)) = left.into_iter().next() {
        let theirs = carrier
            .seen
            .as_ref()
            .map(|seen| listing(w, seen))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let is_in_both = |file: &File| {
            saved
                .file(&file.path)
                .is_some_and(|ours| ours.work == file.work)
        };
        if theirs.files.iter().any(is_in_both) {
            sharers.push((other, carrier));
        }
    }
    say(w, task, sharers.iter().map(|(other, _)| other))?;
    Ok(sharers.iter().map(|(other, _)| other.id).collect())
}

/// Warns of the tasks that share the worktree, except those that the caller holds and so knows about.
fn say<'a>(w: &Writer, task: TaskId, sharers: impl Iterator<Item = &'a Task>) -> Result<()> {
    let me = w.session()?;
    let names: Vec<_> = sharers
        .filter(|other| other.holder() != Some(me))
        .map(|other| other.name.clone())
        .collect();
    if !names.is_empty() {
        w.app.notice(format!(
            "{} shares this worktree with {}, whose files it saves too; `git worktree add` parts them",
            w.name(task),
            some_of(&names)
        ));
    }
    Ok(())
}
