//! What a report says of a task and those under it, or of the whole store.

use std::collections::hash_map::Entry::Vacant;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::stats;
use crate::engine::Reader;
use crate::meter::Meter;
use crate::model::entry::{Entry, EntryKind, Evidence};
use crate::model::figures::Tally;
use crate::model::ids::{EntryId, SessionId, TaskId};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::Status;
use crate::work::tasks::graph::{self, Diagram};
use crate::work::workflow::{claims, evidence};

/// One session's work on one task, until it let go, or last wrote, or now if it still holds the task.
pub struct Spell {
    pub task: TaskId,
    pub from: Time,
    pub to: Time,
}

/// All that one session did.
#[derive(Default)]
pub struct Lane {
    pub session: String,
    pub agent: String,
    pub spells: Vec<Spell>,
    /// Its handoffs, interruptions and verdicts.
    pub marks: Vec<Entry>,
}

#[derive(Default)]
pub struct Findings {
    /// The tasks that count as work.
    pub work: Vec<Task>,
    /// Each epic, with the statuses of the work under it.
    pub epics: Vec<(Task, Vec<Status>)>,
    pub tally: Tally,
    pub lanes: HashMap<SessionId, Lane>,
    pub open: Vec<Entry>,
    pub decisions: Vec<Entry>,
    pub dead_ends: Vec<Entry>,
    pub evidence: Vec<Entry>,
    /// The runs on unfinished tasks that were of other content than this worktree's.
    pub stale: HashSet<EntryId>,
}

pub fn gather(r: &Reader, root: Option<&Task>) -> Result<(Findings, Diagram)> {
    let tasks = graph::scope(r, root)?;
    let (mut found, mut tree) = (Findings::default(), None);
    let meter = Meter::new("Reading tasks", Some(tasks.len() as u64));
    for task in &tasks {
        meter.step();
        let story = r.story(task.id)?;
        if stats::is_counted(r, task)? {
            stats::happenings(r, task, &story)?.iter().for_each(|it| found.tally.add(task.id, it));
            found.work.push(task.clone());
        }
        let runs = story.latest_runs();
        if task.is_unfinished() {
            found.open.extend(story.open_blockers().chain(story.open_questions()).cloned());
            if tree.is_none() {
                tree = evidence::tree_for(r, &story)?;
            }
            let is_stale =
                |(_, run): &(&Entry, &Evidence)| tree.as_ref().is_some_and(|tree| run.is_stale(tree));
            found.stale.extend(runs.iter().copied().filter(is_stale).map(|(entry, _)| entry.event));
        }
        found.decisions.extend(story.decisions().cloned());
        found.dead_ends.extend(story.0.iter().filter(|entry| entry.is_dead_end()).cloned());
        found.evidence.extend(runs.into_iter().map(|(entry, _)| entry.clone()));
        let holder = claims::holder(r, task)?.filter(|holder| !holder.gone).map(|holder| holder.session.id);
        for stint in story.stints() {
            let lane = found.lanes.entry(stint.session).or_default();
            let held_until = (holder == Some(stint.session)).then_some(r.now.time);
            lane.spells.extend(spells(task, &stint.entries, held_until));
            let is_mark =
                |it: &&Entry| it.kind() == EntryKind::Handoff || it.is_interruption() || it.is_verdict();
            lane.marks.extend(stint.entries.into_iter().filter(is_mark).cloned());
        }
    }
    found.epics = epics(r, &tasks, &found.work)?;
    for (session, lane) in &mut found.lanes {
        (lane.session, lane.agent) = (r.name(*session), stats::agent(r, *session)?);
    }
    Ok((found, graph::diagram(r, tasks)?))
}

/// Comments and verdicts are no work on the task, and nor is moving one that the session had not begun.
fn spells(task: &Task, entries: &[&Entry], held_until: Option<Time>) -> Vec<Spell> {
    let (mut spells, mut open) = (Vec::new(), None::<Spell>);
    for entry in
        entries.iter().filter(|entry| !matches!(entry.kind(), EntryKind::Comment | EntryKind::Review))
    {
        let moves_it = entry.transition().is_some() && !entry.is_start();
        if open.is_some() || !moves_it {
            let spell = open.get_or_insert(Spell { task: task.id, from: entry.at, to: entry.at });
            spell.to = spell.to.max(entry.at);
        }
        spells.extend(
            open.take_if(|_| moves_it || (entry.kind() == EntryKind::Handoff && !entry.is_interruption())),
        );
    }
    spells.extend(open.map(|last| Spell { to: held_until.unwrap_or(last.to).max(last.to), ..last }));
    spells
}

fn epics(r: &Reader, scope: &[Task], work: &[Task]) -> Result<Vec<(Task, Vec<Status>)>> {
    let mut under: HashMap<TaskId, Vec<Status>> = HashMap::new();
    let mut nearest = HashMap::new();
    for task in work {
        if let Vacant(slot) = nearest.entry(task.parent()) {
            slot.insert(stats::epic_of(r, task)?.map(|epic| epic.id));
        }
        nearest[&task.parent()].iter().for_each(|epic| under.entry(*epic).or_default().push(task.status()));
    }
    Ok(scope
        .iter()
        .filter_map(|epic| Some((epic, under.remove(&epic.id)?)))
        .map(|(epic, work)| (epic.clone(), work))
        .collect())
}
