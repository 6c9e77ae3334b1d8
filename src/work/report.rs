//! What a report says of a task and those under it, or of the whole store.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use uuid::Uuid;

use super::graph::{self, Diagram};
use super::{Reader, evidence, stats};
use crate::model::entry::Entry;
use crate::model::event::kind;
use crate::model::figures::Tally;
use crate::model::task::Task;
use crate::model::time::Time;

/// One session's work on one task, up to a handoff or its last entry.
pub struct Spell {
    pub task: Uuid,
    pub from: Time,
    pub to: Time,
}

/// All that one session did.
#[derive(Default)]
pub struct Lane {
    pub session: String,
    pub agent: String,
    pub spells: Vec<Spell>,
    /// Its handoffs and interruptions.
    pub marks: Vec<Entry>,
}

#[derive(Default)]
pub struct Findings {
    /// The tasks that count as work.
    pub work: Vec<Task>,
    pub tally: Tally,
    pub lanes: HashMap<Uuid, Lane>,
    pub open: Vec<Entry>,
    pub decisions: Vec<Entry>,
    pub dead_ends: Vec<Entry>,
    pub evidence: Vec<Entry>,
    /// The runs on unfinished tasks that were of other content than this worktree's.
    pub stale: HashSet<Uuid>,
}

pub fn gather(r: &Reader, root: Option<&Task>, tick: &dyn Fn()) -> Result<(Findings, Diagram)> {
    let tasks = graph::scope(r, root)?;
    let (mut found, mut tree) = (Findings::default(), None);
    for task in &tasks {
        tick();
        let story = r.story(task.id)?;
        if stats::is_counted(r, task)? {
            stats::happenings(r, task, &story)?.iter().for_each(|it| found.tally.add(task.id, it));
            found.work.push(task.clone());
        }
        if task.is_unfinished() {
            found.open.extend(story.open_blockers().chain(story.open_questions()).cloned());
            if tree.is_none() {
                tree = evidence::tree_for(r, &story)?;
            }
            let is_stale = |run: &&Entry| tree.as_ref().is_some_and(|tree| evidence::is_stale(run, tree));
            found.stale.extend(evidence::latest(&story).into_iter().filter(is_stale).map(|run| run.event));
        }
        found.decisions.extend(story.decisions().cloned());
        found.dead_ends.extend(story.0.iter().filter(|entry| entry.is_dead_end()).cloned());
        found.evidence.extend(evidence::latest(&story).into_iter().cloned());
        for stint in story.stints() {
            let lane = found.lanes.entry(stint.session).or_default();
            for run in stint.entries.split_inclusive(|entry| entry.kind == kind::HANDOFF) {
                let times = || run.iter().map(|entry| entry.at);
                let ends = times().min().zip(times().max());
                lane.spells.extend(ends.map(|(from, to)| Spell { task: task.id, from, to }));
            }
            let marks = stint.entries.into_iter();
            lane.marks.extend(marks.filter(|it| it.kind == kind::HANDOFF || it.is_interruption()).cloned());
        }
    }
    for (session, lane) in &mut found.lanes {
        (lane.session, lane.agent) = (r.name(*session), stats::agent(r, *session)?);
    }
    Ok((found, graph::diagram(r, tasks)?))
}
