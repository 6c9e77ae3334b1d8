//! The caller's session: finding it, naming it and succeeding it.

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use crate::engine::{App, Reader, Writer, caller};
use crate::model::event::fields;
use crate::model::ids::{self, Kind};
use crate::model::record::Record;
use crate::model::session::Caller;
use crate::model::task::{HOLDER, IMPLEMENTER};
use crate::model::time::Time;
use crate::model::values::check_text;
use crate::work::tasks::undo;

/// The caller's session, if it has written anything.
pub fn current(r: &Reader) -> Result<Option<Record>> {
    let session = r.store.session_of_caller(&r.app.caller().key)?;
    Ok(session.map(|id| r.store.record(id)).transpose()?.flatten())
}

/// The caller's session. Before its first write, it is the one that write will make.
pub fn own(r: &Reader) -> Result<Record> {
    current(r)?.map_or_else(|| first(r), Ok)
}

/// A caller's first session has a derived id, so that a read can name it without recording anything.
fn first(r: &Reader) -> Result<Record> {
    let (replica, caller) = (r.store.clock()?.replica, r.app.caller());
    let mut attempt = 0;
    let (id, alias) = loop {
        let id = ids::derived(&format!("session {replica} {attempt} {}", caller.key));
        let alias = Kind::Session.alias(id);
        if r.store.names_beginning(Kind::Session, &alias, 1)?.is_empty() {
            break (id, alias);
        }
        attempt += 1;
    };
    let mut fields = fields! { "agent": caller.agent, "actor": actor(r)?, "branch": r.app.head().branch };
    fields.extend(crate::work::reports::trace::from_environment());
    Ok(Record {
        id,
        kind: Kind::Session.to_string(),
        name: alias.clone(),
        alias,
        created_at: r.now.time,
        fields,
        ..Record::default()
    })
}

/// Claude Code gives a server its conversation's id once, and may then begin another conversation.
/// This is the one that wrote last from the same process, if the caller is such a server.
pub fn latest_conversation(app: &App) -> Result<Option<Caller>> {
    let own = app.caller();
    let process = (own.agent == "claude-code").then(|| caller::process_of(own)).flatten();
    let (Some(process), Some(store)) = (process, app.store()?) else { return Ok(None) };
    let keys = store.callers_in(&process)?;
    // A subagent's key differs in more than the id, so it does not come out the same.
    let rebuilt =
        |key: &String| Caller::in_conversation(&own.agent, key.lines().nth(1)?).filter(|it| it.key == *key);
    Ok(keys.iter().find_map(rebuilt))
}

/// What the caller's sessions have in common. Callers that nothing identifies are alike only on one machine.
pub fn actor(r: &Reader) -> Result<String> {
    let caller = r.app.caller();
    match caller.agent.as_str() {
        "unknown" => Ok(format!("{}-{}", caller.actor, &r.store.clock()?.replica.simple().to_string()[..8])),
        _ => Ok(caller.actor.clone()),
    }
}

/// Makes the caller's session the writer's, creating it on the first write.
pub fn enter(w: &Writer) -> Result<Uuid> {
    let caller = w.app.caller();
    let known = w.store.session_of_caller(&caller.key)?;
    let id = match known {
        Some(id) => id,
        None => {
            let session = first(w)?;
            w.session.set(Some(session.id));
            w.create_as(session.id, Kind::Session, session.fields)?;
            session.id
        }
    };
    w.session.set(Some(id));
    // A conversation can be resumed after its harness reported its end.
    if known.is_some() && w.store.record(id)?.is_some_and(|session| session.time("ended_at").is_some()) {
        w.unset(id, "ended_at")?;
    }
    let process = caller::process_of(caller);
    if known.is_none() || w.store.process_of(id)? != process {
        w.store.bind_caller(&caller.key, id, process.as_ref())?;
    }
    Ok(id)
}

/// Ends the caller's session and starts its successor, which inherits the claims and the current task.
pub fn renew(w: &Writer) -> Result<()> {
    let Some(old) = current(w)? else { return w.session().map(drop) };
    let (caller, claims) = (w.app.caller(), w.store.claims(old.id)?);
    if caller.shared && !claims.is_empty() {
        // This may be a subagent, and the claims its parent's.
        w.app.notice(format!(
            "{} holds work, so it was kept; set TD_CONTEXT_ID for a session of your own",
            old.name
        ));
        return Ok(());
    }
    undo::pass_over(w);
    w.set(old.id, "ended_at", w.now.time)?;
    let mut fields = first(w)?.fields;
    fields.extend(
        fields! { "previous": old.id, "focus": old.text("focus"), "work_session": old.text("work_session") },
    );
    let new = w.create(Kind::Session, fields)?;
    w.store.bind_caller(&caller.key, new, caller::process_of(caller).as_ref())?;
    w.session.set(Some(new));
    for task in claims {
        w.set(task.id, HOLDER, new)?;
        w.set(task.id, IMPLEMENTER, new)?;
    }
    Ok(())
}

/// The caller's session and those that it succeeded, newest first.
pub fn lineage(r: &Reader) -> Result<Vec<Uuid>> {
    let mut lineage = Vec::new();
    let mut next = current(r)?;
    while let Some(session) = next.filter(|session| lineage.len() < 500 && !lineage.contains(&session.id)) {
        lineage.push(session.id);
        next = session.reference("previous").map(|id| r.store.record(id)).transpose()?.flatten();
    }
    Ok(lineage)
}

pub fn label(w: &Writer, name: &str) -> Result<()> {
    check_text("session label", name)?;
    w.set(w.session()?, "name", name).map(drop)
}

/// Every session with its last activity, the most recent first.
pub fn all(r: &Reader) -> Result<Vec<(Record, Time)>> {
    let with_activity = |session: Record| last_activity(r, &session).map(|at| (session, at));
    let mut sessions =
        r.store.records(Kind::Session)?.into_iter().map(with_activity).collect::<Result<Vec<_>>>()?;
    // A session that was cleaned up is listed again if it comes back.
    sessions.retain(|(session, active)| session.time("deleted_at").is_none_or(|hidden| hidden < *active));
    sessions.sort_by_key(|(session, at)| std::cmp::Reverse((*at, session.created_at)));
    Ok(sessions)
}

/// The other sessions that have been idle for so long: those that hold nothing, and those that do.
pub fn idle(r: &Reader, seconds: i64) -> Result<(Vec<Record>, Vec<Record>)> {
    let (own, holders) = (own(r)?.id, r.store.holders()?);
    let idle = all(r)?
        .into_iter()
        .filter(|(session, at)| session.id != own && r.now.time.seconds_since(*at) >= seconds);
    Ok(idle.map(|(session, _)| session).partition(|session| !holders.contains(&session.id)))
}

/// Takes the idle sessions that hold nothing off the list. Returns what `idle` found.
pub fn clean_up(w: &Writer, seconds: i64) -> Result<(Vec<Record>, Vec<Record>)> {
    let (free, holding) = idle(w, seconds)?;
    for session in &free {
        w.set(session.id, "deleted_at", w.now.time)?;
    }
    Ok((free, holding))
}

pub fn last_activity(r: &Reader, session: &Record) -> Result<Time> {
    Ok(r.store.last_activity(session.id)?.unwrap_or(session.created_at))
}

/// Says which of the caller's claims others have taken or ended. Returns them.
pub fn tell_of_lost_claims(r: &Reader) -> Result<Vec<String>> {
    let Some(session) = current(r)? else { return Ok(Vec::new()) };
    let tell = |(task, loss): (&str, &Value)| {
        let name = |id: &str| Uuid::try_parse(id).map(|id| r.name(id)).unwrap_or_default();
        let (how, by) = (loss["how"].as_str().unwrap_or(""), loss["by"].as_str().unwrap_or(""));
        r.app.notice(format!("{} is no longer yours: it was {how} by {}", name(task), name(by)));
        task.to_owned()
    };
    Ok(session.items("lost").map(tell).collect())
}
