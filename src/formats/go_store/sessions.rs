//! The sessions, and which of them each named caller goes on with.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Reading;
use crate::formats::Sink;
use crate::formats::item::{Explicit, Incoming, Item, Link, Role, Who};
use crate::formats::object::{Object, instant};
use crate::model::fields::Values;
use crate::model::ids::Kind;
use crate::model::session::Session;

impl Reading<'_> {
    pub(super) fn sessions(&mut self, sink: Sink) -> Result<()> {
        let mut rows = self.rows("sessions", &[])?;
        rows.sort_by_cached_key(|row| instant(row.peek("started_at")));
        let known: HashSet<String> = rows.iter().map(|row| row.peek("id").into()).collect();
        let live = rows.iter().filter(|row| row.peek("ended_at").is_empty());
        let newest: HashMap<Explicit, String> = live
            .filter_map(|row| Some((explicit(row)?, row.peek("id").into())))
            .collect();
        for mut row in rows {
            let mut caller = explicit(&row);
            let id = row.required("id")?;
            if let Some(caller) = &mut caller
                && let Some(successor) = newest.get(caller)
            {
                caller.continues = *successor == id;
                self.successors
                    .insert(Who::Session(id.clone()), Who::Session(successor.clone()));
            }
            let agent = match (&caller, row.peek("agent_type").rsplit_once('_')) {
                (Some(caller), _) => &caller.agent,
                (None, Some((agent, pid))) if pid.parse::<u32>().is_ok() => agent,
                (None, _) => row.peek("agent_type"),
            }
            .to_owned();
            let fields = Values::new()
                .with(Session::NAME, row.text("name")?)
                .with(Session::AGENT, agent)
                .with(Session::BRANCH, row.text("branch")?)
                .with(Session::ENDED_AT, row.time("ended_at")?);
            let mut session = Incoming::new(Kind::Session, id, row.time("started_at")?, fields);
            let previous = Some(row.text("previous_session_id")?).filter(|id| known.contains(id));
            session.links.extend(
                previous
                    .map(|id| Link::new(Role::Field(Session::PREVIOUS.slot(), Kind::Session), id)),
            );
            let states = self.rows("session_state", &[("session_id", &session.alias)])?;
            if let Some(mut state) = states
                .into_iter()
                .max_by_key(|state| instant(state.peek("updated_at")))
            {
                for (field, kind, column) in [
                    (Session::FOCUS.slot(), Kind::Task, "focused_issue_id"),
                    (
                        Session::WORK_SESSION.slot(),
                        Kind::WorkSession,
                        "active_work_session_id",
                    ),
                ] {
                    let target = Some(state.text(column)?).filter(|id| !id.is_empty());
                    session
                        .links
                        .extend(target.map(|id| Link::new(Role::Field(field, kind), id)));
                }
            }
            sink(Item::Session(Box::new(session), caller))?;
        }
        Ok(())
    }
}

fn explicit(session: &Object) -> Option<Explicit> {
    let cleaned = session.peek("agent_type").strip_prefix("explicit_")?;
    // `agent_type` has the variable cut and cleaned; `context_id` has it as it was.
    let clean = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    let whole = session.peek("context_id").strip_prefix("explicit:");
    let name = whole
        .filter(|whole| whole.chars().map(clean).take(32).eq(cleaned.chars()))
        .unwrap_or(cleaned);
    let context = Some(session.peek("match_context_id")).filter(|context| !context.is_empty());
    Some(Explicit {
        agent: format!("explicit_{name}"),
        context: context.map(String::from),
        continues: false,
    })
}
