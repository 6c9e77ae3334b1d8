//! The history as spans. Ids derive from the events, so exporting twice gives the same spans.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use uuid::Uuid;

use crate::engine::{Reader, caller, session};
use crate::model::entry::EntryKind;
use crate::model::event::{Event, EventBody, Truncated};
use crate::model::fields::{Field, Values};
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::trace::{Attribute, Span, span_id, trace_id, traceparent};

/// How many ancestors of a subagent are asked for its run. Merged histories may hold a cycle.
const DEPTH: usize = 16;

/// Gives `visit` the spans of one task, or of each in turn and then the spawns that belong to none.
pub fn each(
    r: &Reader,
    only: Option<TaskId>,
    mut visit: impl FnMut(&[Span]) -> Result<()>,
) -> Result<()> {
    let fallback = session::from_environment();
    if caller::variable("TRACEPARENT").is_some() && !fallback.has(Session::TRACEPARENT) {
        r.app.notice(
            "TRACEPARENT is ignored: it is not 00-<32 hex digits>-<16 hex digits>-<2 hex digits>",
        );
    }
    let sessions = r.store.records::<SessionId>()?;
    let mut spawns: HashMap<_, Vec<_>> = HashMap::new();
    for child in sessions
        .iter()
        .filter(|session| session.get(Session::PARENT).is_some())
    {
        spawns
            .entry(child.get(Session::TASK))
            .or_default()
            .push(child);
    }
    let tracer = Tracer {
        r,
        fallback,
        sessions: sessions.iter().map(|it| (it.id, it)).collect(),
    };
    let tasks = match only {
        Some(_) => vec![only],
        None => r
            .store
            .records::<TaskId>()?
            .iter()
            .map(|task| Some(task.id))
            .chain([None])
            .collect(),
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
    detail: Vec<(&'static str, Attribute)>,
}

fn moment(event: &Event) -> Option<Moment> {
    let (name, detail) = match event.decode() {
        EventBody::Entry(entry) if entry.kind() == EntryKind::Handoff => {
            ("handoff", vec![("td.entry", entry.alias.into())])
        }
        EventBody::Entry(entry) if entry.kind() == EntryKind::Review => (
            "verdict",
            vec![
                ("td.entry", entry.alias.as_str().into()),
                ("td.verdict", entry.type_word().into()),
            ],
        ),
        EventBody::Truncated(cut) => (
            "truncation",
            vec![("td.budget", Attribute::Number(cut.budget as i64))],
        ),
        EventBody::Compacted(compacted) => {
            ("compaction", vec![("td.trigger", compacted.trigger.into())])
        }
        _ => return None,
    };
    Some(Moment {
        name,
        source: event.id,
        at: event.at,
        detail,
    })
}

/// One session's work on one task.
struct Work {
    start: Time,
    end: Time,
    moments: Vec<Moment>,
}

struct Tracer<'a> {
    r: &'a Reader<'a>,
    fallback: Values,
    sessions: HashMap<SessionId, &'a Session>,
}

impl Tracer<'_> {
    fn work_on(
        &self,
        task: Option<TaskId>,
        children: &[&Session],
    ) -> Result<BTreeMap<SessionId, Work>> {
        let mut all = BTreeMap::new();
        let mut note = |session: SessionId, at: Time, moment: Option<Moment>| {
            let work = all.entry(session).or_insert(Work {
                start: at,
                end: at,
                moments: Vec::new(),
            });
            work.start = work.start.min(at);
            work.end = work.end.max(at);
            work.moments.extend(moment);
        };
        let events = match task {
            Some(task) => self.r.store.events_of(task)?,
            None => Vec::new(),
        };
        for event in events {
            let session = event
                .body_as::<Truncated>()
                .map_or(event.session, |cut| cut.reader);
            let moment = moment(&event);
            if moment.is_some() || event.entry().is_some() {
                note(session, event.at, moment);
            }
        }
        for child in children {
            let at = child.created_at;
            let detail = vec![("td.child", child.name.as_str().into())];
            let spawn = Moment {
                name: "spawn",
                source: child.id.0,
                at,
                detail,
            };
            note(
                child.get(Session::PARENT).unwrap_or_default(),
                at,
                Some(spawn),
            );
            note(child.id, child.get(Session::ENDED_AT).unwrap_or(at), None);
            note(child.id, at, None);
        }
        Ok(all)
    }

    /// A session's own value, else that of the agent that spawned it, else the environment's.
    fn inherited(&self, session: SessionId, field: Field<SessionId, String>) -> &str {
        let parent = |child: &&&Session| self.sessions.get(&child.get(Session::PARENT)?);
        std::iter::successors(self.sessions.get(&session), parent)
            .take(DEPTH)
            .map(|session| session.text(field))
            .find(|value| !value.is_empty())
            .unwrap_or(self.fallback.text(field))
    }

    /// The trace that a session's work is in, and the outside span above it.
    fn place(&self, session: SessionId, task: TaskId) -> (String, Option<String>) {
        if let Some((trace, span)) = traceparent(self.inherited(session, Session::TRACEPARENT)) {
            return (trace.into(), Some(span.into()));
        }
        match self.inherited(session, Session::RUN_ID) {
            "" => (trace_id(&format!("task {task}")), None),
            run => (trace_id(&format!("run {run}")), None),
        }
    }

    fn spans(&self, task: Option<TaskId>, children: &[&Session]) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        let key = task.unwrap_or_default();
        for (session, work) in self.work_on(task, children)? {
            let (trace, outside) = self.place(session, key);
            let spawned = children.iter().any(|child| {
                child.id == session
                    && child
                        .get(Session::PARENT)
                        .is_some_and(|by| self.place(by, key).0 == trace)
            });
            let mut shared: Vec<(_, Attribute)> = vec![
                ("run_id", self.inherited(session, Session::RUN_ID).into()),
                ("team_id", self.inherited(session, Session::TEAM_ID).into()),
                ("task_id", self.r.name(key).into()),
                ("session.id", self.r.name(session).into()),
            ];
            if let Some(session) = self.sessions.get(&session) {
                shared.push(("gen_ai.agent.name", session.text(Session::AGENT).into()));
            }
            let id = span_id(&format!("session {session} {key}"));
            spans.extend(work.moments.into_iter().map(
                |Moment {
                     name,
                     source,
                     at,
                     detail,
                 }| Span {
                    name,
                    trace: trace.clone(),
                    id: span_id(&format!("{name} {source}")),
                    parent: Some(id.clone()),
                    start: at,
                    end: at,
                    attributes: shared.clone().into_iter().chain(detail).collect(),
                },
            ));
            let parent = if spawned {
                Some(span_id(&format!("spawn {session}")))
            } else {
                outside
            };
            let Work { start, end, .. } = work;
            spans.push(Span {
                name: "session",
                trace,
                id,
                parent,
                start,
                end,
                attributes: shared,
            });
        }
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        Ok(spans)
    }
}
