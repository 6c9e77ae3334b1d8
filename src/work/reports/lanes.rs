//! Who worked on what, and when: a lane for each session.

use std::collections::HashMap;

use anyhow::Result;

use super::report::Excerpt;
use super::stats;
use crate::engine::Reader;
use crate::model::figures::Summary;
use crate::model::ids::{SessionId, TaskId};
use crate::model::moment::{Moment, Trait};
use crate::model::session::Session;
use crate::model::time::Time;
use crate::work::workflow::claims;

const MOST_LANES: usize = 25;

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
    pub marks: Vec<(TaskId, Moment)>,
}

impl Lane {
    /// When its spells began and ended, and when its marks were made.
    pub fn times(&self) -> impl Iterator<Item = Time> {
        let ends = self.spells.iter().flat_map(|spell| [spell.from, spell.to]);
        ends.chain(self.marks.iter().map(|(_, mark)| mark.at))
    }

    fn tasks(&self) -> impl Iterator<Item = TaskId> {
        let marked = self.marks.iter().map(|(task, _)| *task);
        marked.chain(self.spells.iter().map(|spell| spell.task))
    }
}

pub struct Timeline {
    /// The sessions that were last at work, in the order in which they began.
    pub lanes: Excerpt<Lane>,
    /// Of the tasks in those lanes.
    pub names: HashMap<TaskId, String>,
}

#[derive(Default)]
pub struct Lanes(HashMap<SessionId, Lane>);

impl Lanes {
    /// Adds what each session did on one task to that session's lane.
    pub fn add(&mut self, r: &Reader, task: &Summary, moments: &[Moment]) -> Result<()> {
        let holder = if task.has_holder {
            claims::holder(r, &r.load(task.id)?)?.filter(|holder| !holder.gone)
        } else {
            None
        };
        let holder = holder.map(|holder| holder.session.id);
        let mut done = moments.to_vec();
        done.retain(|moment| !moment.is(Trait::Item) && !moment.is(Trait::Checkpoint));
        done.sort_by_key(|moment| moment.session);
        for stint in done.chunk_by(|one, next| one.session == next.session) {
            let session = stint[0].session;
            let lane = self.0.entry(session).or_default();
            let held_until = (holder == Some(session)).then_some(r.now.time);
            lane.spells.extend(spells(task.id, stint, held_until));
            let marks = stint.iter().filter(|moment| is_mark(moment));
            lane.marks.extend(marks.map(|mark| (task.id, *mark)));
        }
        Ok(())
    }

    /// Leaves out what happened before `since`.
    pub fn cut(&mut self, since: Time) {
        for lane in self.0.values_mut() {
            lane.marks.retain(|(_, mark)| mark.at >= since);
            lane.spells.retain(|spell| spell.to >= since);
            for spell in &mut lane.spells {
                spell.from = spell.from.max(since);
            }
        }
    }

    /// The tasks that they show, some of them more than once.
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> {
        self.0.values().flat_map(Lane::tasks)
    }

    pub fn into_timeline(self, r: &Reader) -> Result<Timeline> {
        let mut lanes = Vec::from_iter(self.0);
        lanes.retain(|(_, lane)| lane.times().next().is_some());
        let total = lanes.len();
        lanes.sort_by_cached_key(|(session, lane)| (lane.times().max(), *session));
        let mut shown = Vec::new();
        for (session, mut lane) in lanes.split_off(total.saturating_sub(MOST_LANES)) {
            let record = r.store.record(session)?.unwrap_or_default();
            let label = record.text_if_set(Session::NAME);
            lane.session = label.map_or_else(|| r.name(session), String::from);
            lane.agent = stats::agent(&record);
            shown.push(lane);
        }
        shown.sort_by_cached_key(|lane| lane.times().min());
        let tasks = shown.iter().flat_map(Lane::tasks);
        Ok(Timeline {
            names: tasks.map(|task| (task, r.name(task))).collect(),
            lanes: Excerpt { shown, total },
        })
    }
}

fn is_mark(moment: &Moment) -> bool {
    moment.is(Trait::Handoff) || moment.is(Trait::Interruption) || moment.is_verdict()
}

/// A spell ends with a handoff, or with any change of status but a start. Comments and verdicts do not count
/// as work, and nor does a change of status outside a spell.
fn spells(task: TaskId, stint: &[Moment], held_until: Option<Time>) -> Vec<Spell> {
    let mut spells = Vec::new();
    let mut open: Option<Spell> = None;
    for moment in stint {
        let changes_status = moment.is(Trait::Transition) && !moment.is(Trait::Start);
        if moment.is(Trait::Remark) || (changes_status && open.is_none()) {
            continue;
        }
        let spell = open.get_or_insert(Spell {
            task,
            from: moment.at,
            to: moment.at,
        });
        spell.to = spell.to.max(moment.at);
        let hands_off = moment.is(Trait::Handoff) && !moment.is(Trait::Interruption);
        if changes_status || hands_off {
            spells.extend(open.take());
        }
    }
    if let Some(mut last) = open {
        if let Some(until) = held_until {
            last.to = last.to.max(until);
        }
        spells.push(last);
    }
    spells
}
