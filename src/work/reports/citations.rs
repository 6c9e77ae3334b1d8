//! The entries that a report quotes: the newest of each sort.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::report::Excerpt;
use super::stats;
use crate::engine::Reader;
use crate::model::entry::Entry;
use crate::model::figures::Summary;
use crate::model::ids::{EntryId, TaskId};
use crate::model::moment::{Moment, Trait};
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::work::workflow::evidence;

const MOST_OF_A_SORT: usize = 50;

pub struct Quote {
    /// A ruling dates from its answer, not from its question.
    pub entry: Entry,
    pub task: Task,
    pub agent: String,
    /// It is a run on an unfinished task, whose code has changed since.
    pub is_stale: bool,
}

/// Each list has the oldest first.
pub struct Cited {
    /// The blockers and questions of unfinished tasks.
    pub open: Excerpt<Quote>,
    pub decisions: Excerpt<Quote>,
    pub dead_ends: Excerpt<Quote>,
    /// The latest run of each command.
    pub evidence: Excerpt<Quote>,
}

/// An entry that is read only if it is among the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Citation {
    at: Time,
    task: TaskId,
    /// Its place in the task's story.
    nth: usize,
}

#[derive(Default)]
pub struct Citations {
    open: Vec<Citation>,
    decisions: Vec<Citation>,
    dead_ends: Vec<Citation>,
    evidence: Vec<Citation>,
}

impl Citations {
    pub fn add(&mut self, r: &Reader, task: &Summary, moments: &[Moment]) -> Result<()> {
        let needs_story = |moment: &Moment| moment.is(Trait::Run) || moment.is(Trait::Ruling);
        let story = if moments.iter().any(needs_story) {
            r.story(task.id)?
        } else {
            Story::default()
        };
        let runs = story.latest_runs().into_iter();
        let latest_runs: HashSet<EntryId> = runs.map(|(entry, _)| entry.event).collect();
        for (nth, moment) in moments.iter().enumerate() {
            let mut at = moment.at;
            let list = if moment.is(Trait::Ruling) {
                let answer = r.store.last_mark(&story.0[nth])?;
                at = answer.map_or(at, |answer| answer.at);
                &mut self.decisions
            } else if moment.is(Trait::Binding) {
                &mut self.decisions
            } else if moment.is(Trait::DeadEnd) {
                &mut self.dead_ends
            } else if moment.is(Trait::Unsettled) && !task.is_closed() {
                &mut self.open
            } else if moment.is(Trait::Run) && latest_runs.contains(&story.0[nth].event) {
                &mut self.evidence
            } else {
                continue;
            };
            list.push(Citation {
                at,
                task: task.id,
                nth,
            });
        }
        Ok(())
    }

    /// Leaves out what was written before `since`, unless it is open.
    pub fn cut(&mut self, since: Time) {
        for list in [&mut self.decisions, &mut self.dead_ends, &mut self.evidence] {
            list.retain(|citation| citation.at >= since);
        }
    }

    /// The tasks that it cites, some of them more than once.
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> {
        let lists = [&self.open, &self.decisions, &self.dead_ends, &self.evidence];
        lists.into_iter().flatten().map(|citation| citation.task)
    }

    pub fn read(self, r: &Reader) -> Result<Cited> {
        Ok(Cited {
            open: newest(r, self.open)?,
            decisions: newest(r, self.decisions)?,
            dead_ends: newest(r, self.dead_ends)?,
            evidence: newest(r, self.evidence)?,
        })
    }
}

fn newest(r: &Reader, mut citations: Vec<Citation>) -> Result<Excerpt<Quote>> {
    let total = citations.len();
    citations.sort_unstable();
    let citations = &citations[total.saturating_sub(MOST_OF_A_SORT)..];
    let mut stories = HashMap::new();
    for id in HashSet::<TaskId>::from_iter(citations.iter().map(|citation| citation.task)) {
        let task = r.load(id)?;
        let story = r.story(id)?;
        let cites_a_run = citations
            .iter()
            .any(|citation| citation.task == id && story.0[citation.nth].evidence().is_some());
        let freshness = if cites_a_run && task.is_unfinished() {
            evidence::freshness(r, &task, &story)?
        } else {
            None
        };
        stories.insert(id, (task, story, freshness));
    }
    let mut shown = Vec::new();
    for citation in citations {
        let (task, story, freshness) = &stories[&citation.task];
        let mut entry = story.0[citation.nth].clone();
        entry.at = citation.at;
        let compared = freshness.as_ref().zip(entry.evidence());
        shown.push(Quote {
            is_stale: compared.is_some_and(|(freshness, run)| freshness.is_stale(run)),
            agent: stats::agent(&r.store.record(entry.session)?.unwrap_or_default()),
            task: task.clone(),
            entry,
        });
    }
    Ok(Excerpt { shown, total })
}
