//! The figures of the store, grouped by period, epic or agent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, hash_map};

use anyhow::Result;
use chrono::{Datelike, Days, Local, NaiveDate};

use super::spending::{self, Spending};
use crate::engine::Reader;
use crate::model::figures::{self, Happening, Tally, What};
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::{Session, chosen_name};
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::time::{Span, Time};
use crate::model::values::{TaskType, words};
use crate::query::{Op, Period, Scope};
use crate::work::tasks::listing;

words!(By, "grouping", {
    Week => "week",
    Day => "day",
    Month => "month",
    Epic => "epic",
    Agent => "agent",
});

/// A longer gap between two periods with work is not filled in, since one wrong clock would make thousands.
const LONGEST_GAP_DAYS: i64 = 366;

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

/// Epics and containers end with their children, so counting them would count that work twice.
pub fn is_counted(r: &Reader, task: &Task) -> Result<bool> {
    Ok(task.task_type() != TaskType::Epic && !r.store.is_container(task)?)
}

/// Finds the nearest epic above each task, and walks no part of a chain of parents twice.
#[derive(Default)]
pub struct Epics(HashMap<TaskId, Option<TaskId>>);

impl Epics {
    pub fn above(&mut self, r: &Reader, task: &Task) -> Result<Option<TaskId>> {
        let mut walked = Vec::new();
        let mut next = task.parent();
        let epic = loop {
            let Some(id) = next else { break None };
            // A task is entered before its answer is known, which ends the walk round a cycle.
            match self.0.entry(id) {
                hash_map::Entry::Occupied(known) => break *known.get(),
                hash_map::Entry::Vacant(slot) => slot.insert(None),
            };
            walked.push(id);
            match r.store.task(id)? {
                Some(parent) if parent.task_type() == TaskType::Epic && !parent.is_deleted() => {
                    break Some(id);
                }
                parent => next = parent.and_then(|parent| parent.parent()),
            }
        };
        self.0.extend(walked.into_iter().map(|id| (id, epic)));
        Ok(epic)
    }
}

pub fn happenings(r: &Reader, task: &Task, story: &Story) -> Result<Vec<Happening>> {
    let mut found = figures::happenings(task, story, r.now.time);
    for step in story.0.iter().filter(|entry| entry.is_deviation()) {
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
pub fn agent(r: &Reader, session: SessionId) -> Result<String> {
    let record = r.store.record(session)?.unwrap_or_default();
    let name = record.text(Session::AGENT);
    Ok(if name.is_empty() {
        "unknown"
    } else {
        chosen_name(name).unwrap_or(name)
    }
    .into())
}

pub fn gather(r: &Reader, by: By, since: Option<Time>) -> Result<Stats> {
    let mut groups: BTreeMap<String, (String, Tally)> = BTreeMap::new();
    let mut agents: HashMap<SessionId, String> = HashMap::new();
    let mut total = Tally::default();
    let mut epics = Epics::default();
    let meter = listing::meter(r, false)?;
    r.store.each_task(false, |task| {
        meter.step();
        if !is_counted(r, &task)? {
            return Ok(());
        }
        let epic = if by == By::Epic {
            r.store.tasks(epics.above(r, &task)?)?.pop()
        } else {
            None
        };
        let epic = epic.as_ref();
        let all = happenings(r, &task, &r.story(task.id)?)?;
        for happening in all
            .into_iter()
            .flat_map(|happening| within(r, happening, since))
        {
            let key = match by {
                By::Epic => epic.map(|epic| epic.name.clone()).unwrap_or_default(),
                By::Agent => match agents.get(&happening.session) {
                    Some(name) => name.clone(),
                    None => agents
                        .entry(happening.session)
                        .or_insert(agent(r, happening.session)?)
                        .clone(),
                },
                _ => period(by, day_of(happening.at)),
            };
            let title = || epic.map_or("", Task::title).to_owned();
            let (_, tally) = groups
                .entry(key)
                .or_insert_with(|| (title(), Tally::default()));
            tally.add(task.id, &happening);
            total.add(task.id, &happening);
        }
        Ok(())
    })?;
    let is_period = !matches!(by, By::Epic | By::Agent);
    if is_period {
        add_empty_periods(by, &mut groups);
    }
    let mut groups: Vec<_> = groups
        .into_iter()
        .map(|(key, (title, tally))| Group { key, title, tally })
        .collect();
    if !is_period {
        groups.sort_by_key(|group| (group.key.is_empty(), Reverse(group.tally.completed)));
    }
    Ok(Stats {
        by,
        since,
        groups,
        total,
        tokens: spending::since(r, since)?,
    })
}

/// Gives a group to each period without work that lies between two with some.
fn add_empty_periods(by: By, groups: &mut BTreeMap<String, (String, Tally)>) {
    let starts: Vec<NaiveDate> = groups.keys().filter_map(|key| key.parse().ok()).collect();
    for pair in starts
        .windows(2)
        .filter(|pair| (pair[1] - pair[0]).num_days() <= LONGEST_GAP_DAYS)
    {
        for day in pair[0].iter_days().take_while(|day| *day < pair[1]) {
            groups.entry(period(by, day)).or_default();
        }
    }
}

fn day_of(time: Time) -> NaiveDate {
    time.utc().with_timezone(&Local).date_naive()
}

fn period(by: By, day: NaiveDate) -> String {
    let back = match by {
        By::Week => day.weekday().num_days_from_monday(),
        By::Month => day.day0(),
        _ => 0,
    };
    (day - Days::new(back.into())).to_string()
}

/// What falls at or after `since`. Time blocked is cut at each midnight, so every period gets its own share.
pub fn within(r: &Reader, happening: Happening, since: Option<Time>) -> Vec<Happening> {
    let mut at = happening.at.max(since.unwrap_or(happening.at));
    let What::BlockedUntil(end) = happening.what else {
        return if at == happening.at {
            vec![happening]
        } else {
            Vec::new()
        };
    };
    let mut pieces = Vec::new();
    while at < end {
        let midnight = day_of(at).succ_opt().map(|day| r.midnight(day));
        let until = midnight
            .filter(|midnight| *midnight > at)
            .map_or(end, |midnight| midnight.min(end));
        pieces.push(Happening {
            at,
            what: What::BlockedUntil(until),
            ..happening
        });
        at = until;
    }
    pieces
}
