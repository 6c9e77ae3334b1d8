//! The history as spans. Ids derive from the events, so exporting twice gives the same spans.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use uuid::Uuid;

use crate::engine::{Reader, caller, session};
use crate::model::entry;
use crate::model::event::{Event, Fields, fields, kind};
use crate::model::ids::Kind;
use crate::model::record::Record;
use crate::model::time::Time;
use crate::model::trace::{Span, span_id, trace_id, traceparent};

/// How many ancestors of a subagent are asked for its run. Merged histories may hold a cycle.
const DEPTH: usize = 16;

/// Gives `visit` the spans of one task, or of each in turn and then the spawns that belong to none.
pub fn each(r: &Reader, only: Option<Uuid>, mut visit: impl FnMut(&[Span]) -> Result<()>) -> Result<()> {
    let fallback = session::from_environment();
    if caller::variable("TRACEPARENT").is_some() && !fallback.contains_key("traceparent") {
        r.app.notice("TRACEPARENT is ignored: it is not 00-<32 hex digits>-<16 hex digits>-<2 hex digits>");
    }
    let sessions = r.store.records(Kind::Session)?;
    let mut spawns: HashMap<_, Vec<_>> = HashMap::new();
    for child in sessions.iter().filter(|session| session.reference("parent").is_some()) {
        spawns.entry(child.reference("task")).or_default().push(child);
    }
    let tracer = Tracer { r, fallback, sessions: sessions.iter().map(|it| (it.id, it)).collect() };
    let tasks = match only {
        Some(_) => vec![only],
        None => r.store.records(Kind::Task)?.iter().map(|task| Some(task.id)).chain([None]).collect(),
    };
    for task in tasks {
        let spans = tracer.spans(task, &spawns.remove(&task).unwrap_or_default())?;
        if !spans.is_empty() {
            visit(&spans)?;
        }
    }
    Ok(())
}

/// An instant at which state crossed between agents. It lies within its session's work.
struct Moment {
    name: &'static str,
    source: Uuid,
    at: Time,
    detail: Fields,
}

fn moment(event: &Event) -> Option<Moment> {
    let body = &event.body;
    let (name, detail) = match event.kind.as_str() {
        kind::HANDOFF => ("handoff", fields! { "td.entry": body["alias"] }),
        kind::REVIEW => ("verdict", fields! { "td.entry": body["alias"], "td.verdict": body["type"] }),
        kind::TRUNCATED => ("truncation", fields! { "td.budget": body["budget"] }),
        kind::COMPACTED => ("compaction", fields! { "td.trigger": body["trigger"] }),
        _ => return None,
    };
    Some(Moment { name, source: event.id, at: event.at, detail })
}

/// One session's work on one task.
struct Work {
    start: Time,
    end: Time,
    moments: Vec<Moment>,
}

struct Tracer<'a> {
    r: &'a Reader<'a>,
    fallback: Fields,
    sessions: HashMap<Uuid, &'a Record>,
}

impl Tracer<'_> {
    fn work_on(&self, task: Option<Uuid>, children: &[&Record]) -> Result<BTreeMap<Uuid, Work>> {
        let mut all = BTreeMap::new();
        let mut note = |session: Uuid, at: Time, moment: Option<Moment>| {
            let work = all.entry(session).or_insert(Work { start: at, end: at, moments: Vec::new() });
            (work.start, work.end) = (work.start.min(at), work.end.max(at));
            work.moments.extend(moment);
        };
        for event in task.map(|task| self.r.store.events_of(task)).transpose()?.unwrap_or_default() {
            let reader = event.body["reader"].as_str().filter(|_| event.kind == kind::TRUNCATED);
            let moment = moment(&event);
            if moment.is_some() || entry::prefix(&event.kind).is_some() {
                note(reader.and_then(|id| id.parse().ok()).unwrap_or(event.session), event.at, moment);
            }
        }
        for child in children {
            let (at, detail) = (child.created_at, fields! { "td.child": child.name });
            let spawn = Moment { name: "spawn", source: child.id, at, detail };
            note(child.reference("parent").unwrap_or_default(), at, Some(spawn));
            note(child.id, child.time("ended_at").unwrap_or(at), None);
            note(child.id, at, None);
        }
        Ok(all)
    }

    /// A session's own value, else that of the agent that spawned it, else the environment's.
    fn inherited(&self, session: Uuid, field: &str) -> &str {
        let parent = |child: &&&Record| self.sessions.get(&child.reference("parent")?);
        std::iter::successors(self.sessions.get(&session), parent)
            .take(DEPTH)
            .map(|session| session.text(field))
            .find(|value| !value.is_empty())
            .or_else(|| self.fallback.get(field)?.as_str())
            .unwrap_or("")
    }

    /// The trace that a session's work is in, and the outside span above it.
    fn place(&self, session: Uuid, task: Uuid) -> (String, Option<String>) {
        match (traceparent(self.inherited(session, "traceparent")), self.inherited(session, "run_id")) {
            (Some((trace, span)), _) => (trace.into(), Some(span.into())),
            (None, "") => (trace_id(&format!("task {task}")), None),
            (None, run) => (trace_id(&format!("run {run}")), None),
        }
    }

    fn spans(&self, task: Option<Uuid>, children: &[&Record]) -> Result<Vec<Span>> {
        let (mut spans, key) = (Vec::new(), task.unwrap_or_default());
        for (session, work) in self.work_on(task, children)? {
            let (trace, outside) = self.place(session, key);
            let spawned = children.iter().any(|child| {
                child.id == session
                    && child.reference("parent").is_some_and(|by| self.place(by, key).0 == trace)
            });
            let shared = fields! {
                "run_id": self.inherited(session, "run_id"),
                "team_id": self.inherited(session, "team_id"),
                "task_id": self.r.name(key),
                "session.id": self.r.name(session),
                "gen_ai.agent.name": self.sessions.get(&session).map(|session| session.text("agent")),
            };
            let id = span_id(&format!("session {session} {key}"));
            spans.extend(work.moments.into_iter().map(|Moment { name, source, at, detail }| Span {
                name,
                trace: trace.clone(),
                id: span_id(&format!("{name} {source}")),
                parent: Some(id.clone()),
                start: at,
                end: at,
                attributes: shared.clone().into_iter().chain(detail).collect(),
            }));
            let parent = if spawned { Some(span_id(&format!("spawn {session}"))) } else { outside };
            let (start, end) = (work.start, work.end);
            spans.push(Span { name: "session", trace, id, parent, start, end, attributes: shared });
        }
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        Ok(spans)
    }
}
