//! The figures of the store, grouped by period, epic or agent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, hash_map};

use anyhow::Result;
use chrono::NaiveDate;

use super::periods::{self, Calendar};
use super::spending::{self, Spending};
use crate::engine::Reader;
use crate::meter::Meter;
use crate::model::figures::{self, Happening, Summary, Tally, What};
use crate::model::ids::{SessionId, TaskId};
use crate::model::moment::{Moment, Trait};
use crate::model::session::{Session, chosen_name};
use crate::model::task::Task;
use crate::model::time::{Span, Time};
use crate::model::values::words;
use crate::query::{Op, Period};

words!(By, "grouping", {
    Week => "week",
    Day => "day",
    Month => "month",
    Epic => "epic",
    Agent => "agent",
});

pub struct Group {
    /// A period's first day, an epic's id or an agent's name. Empty for work under no epic.
    pub key: String,
    pub title: String,
    pub tally: Tally,
}

pub struct Stats {
    pub by: By,
    pub since: Option<Time>,
    pub groups: Vec<Group>,
    pub total: Tally,
    pub tokens: Option<Spending>,
}

/// Reads a date of the query language, or a length of time to go back by.
pub fn since(r: &Reader, typed: &str) -> Result<Time> {
    match typed.parse::<Span>() {
        Ok(Span(seconds)) => Ok(Time(
            r.now
                .time
                .0
                .saturating_sub(seconds.saturating_mul(1_000_000_000)),
        )),
        Err(_) => Ok(Period::parse(typed, r)?.bounds(Op::AtLeast)?.0),
    }
}

/// Finds the nearest epic above each task, and walks no part of a chain of parents twice.
#[derive(Default)]
pub struct Epics(HashMap<TaskId, Option<TaskId>>);

impl Epics {
    pub fn above(&mut self, r: &Reader, task: &Summary) -> Result<Option<TaskId>> {
        let mut walked = Vec::new();
        let mut next = task.parent;
        let epic = loop {
            let Some(id) = next else { break None };
            // A task is entered before its answer is known, which ends the walk round a cycle.
            match self.0.entry(id) {
                hash_map::Entry::Occupied(known) => break *known.get(),
                hash_map::Entry::Vacant(slot) => slot.insert(None),
            };
            walked.push(id);
            match r.store.summary(id)? {
                Some(parent) if parent.is_epic => break Some(id),
                Some(parent) => next = parent.parent,
                None => next = r.store.task(id)?.and_then(|deleted| deleted.parent()),
            }
        };
        self.0.extend(walked.into_iter().map(|id| (id, epic)));
        Ok(epic)
    }
}

/// What a task adds to the figures at or after `since`.
pub fn happenings(
    r: &Reader,
    task: &Summary,
    moments: &[Moment],
    since: Option<Time>,
) -> Result<Vec<Happening>> {
    let mut found = figures::happenings(task, moments, r.now.time);
    if moments.iter().any(|moment| moment.is(Trait::Step)) {
        found.extend(deviations(r, task.id)?);
    }
    // Time blocked is cut at each midnight, so that every period gets its own share.
    let mut shares = Vec::new();
    found.retain(|happening| {
        let from = happening.at.max(since.unwrap_or(happening.at));
        let What::BlockedUntil(end) = happening.what else {
            return from == happening.at;
        };
        shares.extend(periods::days_of(r, from..end).map(|day| Happening {
            at: day.start,
            what: What::BlockedUntil(day.end),
            ..*happening
        }));
        false
    });
    found.append(&mut shares);
    Ok(found)
}

fn deviations(r: &Reader, task: TaskId) -> Result<Vec<Happening>> {
    let mut found = Vec::new();
    for step in r.story(task)?.0.iter().filter(|entry| entry.is_deviation()) {
        let settled = r.store.last_mark(step)?;
        let (at, session) =
            settled.map_or((step.at, step.session), |event| (event.at, event.session));
        found.push(Happening {
            at,
            session,
            what: What::Deviation,
        });
    }
    Ok(found)
}

/// The name of the agent that a session belongs to.
pub fn agent(session: &Session) -> String {
    match session.text(Session::AGENT) {
        "" => "unknown".into(),
        name => chosen_name(name).unwrap_or(name).into(),
    }
}

/// What a happening is grouped by, before that is given a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Period(NaiveDate),
    Epic(Option<TaskId>),
    /// The first session that was met of those with the agent's name.
    Agent(SessionId),
}

/// Finds one session to stand for all of each agent's.
#[derive(Default)]
struct Agents {
    by_session: HashMap<SessionId, SessionId>,
    by_name: HashMap<String, SessionId>,
}

impl Agents {
    fn of(&mut self, r: &Reader, session: SessionId) -> Result<SessionId> {
        if let Some(known) = self.by_session.get(&session) {
            return Ok(*known);
        }
        let name = agent(&r.store.record(session)?.unwrap_or_default());
        let first = *self.by_name.entry(name).or_insert(session);
        self.by_session.insert(session, first);
        Ok(first)
    }
}

pub fn gather(r: &Reader, by: By, since: Option<Time>) -> Result<Stats> {
    let mut tallies: BTreeMap<Key, Tally> = BTreeMap::new();
    let mut total = Tally::default();
    let mut agents = Agents::default();
    let mut epics = Epics::default();
    let mut calendar = Calendar::new(by);
    let mut tasks = r.store.summaries()?;
    tasks.retain(|task| task.is_counted);
    let meter = Meter::new("Reading tasks", tasks.len() as u64);
    for task in tasks {
        meter.step();
        let moments = r.store.moments(task.id)?;
        for happening in happenings(r, &task, &moments, since)? {
            let key = match by {
                By::Epic => Key::Epic(epics.above(r, &task)?),
                By::Agent => Key::Agent(agents.of(r, credited(r, task.id, &happening)?)?),
                By::Day | By::Week | By::Month => Key::Period(calendar.period_of(r, happening.at)),
            };
            tallies.entry(key).or_default().add(task.id, &happening);
            total.add(task.id, &happening);
        }
    }
    Ok(Stats {
        by,
        since,
        groups: groups(r, by, tallies)?,
        total,
        tokens: spending::since(r, since)?,
    })
}

/// A task that no entry says was started, as one from another tracker, was completed by its implementer.
fn credited(r: &Reader, task: TaskId, happening: &Happening) -> Result<SessionId> {
    let implementer = match happening.what {
        What::Completion(None) => r.record(task)?.get(Task::IMPLEMENTER),
        _ => None,
    };
    Ok(implementer.unwrap_or(happening.session))
}

/// Periods come in their order, and the others by how much they completed.
fn groups(r: &Reader, by: By, mut tallies: BTreeMap<Key, Tally>) -> Result<Vec<Group>> {
    let worked = tallies.keys().filter_map(|key| match key {
        Key::Period(start) => Some(*start),
        Key::Epic(_) | Key::Agent(_) => None,
    });
    for idle in periods::between(by, &Vec::from_iter(worked)) {
        tallies.entry(Key::Period(idle)).or_default();
    }
    let mut groups = Vec::new();
    for (key, tally) in tallies {
        let (key, title) = match key {
            Key::Period(start) => (start.to_string(), String::new()),
            Key::Epic(None) => (String::new(), String::new()),
            Key::Epic(Some(epic)) => (r.name(epic), r.load(epic)?.title().into()),
            Key::Agent(session) => {
                let session = r.store.record(session)?.unwrap_or_default();
                (agent(&session), String::new())
            }
        };
        groups.push(Group { key, title, tally });
    }
    if matches!(by, By::Epic | By::Agent) {
        groups.sort_by_cached_key(|group| {
            let completed = Reverse(group.tally.completed);
            (group.key.is_empty(), completed, group.key.clone())
        });
    }
    Ok(groups)
}
