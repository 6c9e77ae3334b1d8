//! Naming a session, succeeding it, and clearing idle ones away.

use anyhow::Result;

use crate::engine::{App, Reader, Writer, caller, session};
use crate::model::ids::SessionId;
use crate::model::session::{Caller, Session};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::check_text;

/// The latest conversation in the process that runs the caller, a server: the last that hooks saw there.
/// Claude Code gives a server its first conversation's id, so without hooks it is the last that wrote.
pub fn latest_conversation(app: &App) -> Result<Option<Caller>> {
    let own = app.caller();
    let Some(store) = app.store()? else {
        return Ok(None);
    };
    let Some(process) = caller::process_of(own) else {
        return Ok(None);
    };
    let keys = match store.latest_caller_in(&process)? {
        Some(key) => vec![key],
        None if own.agent == "claude-code" => store.callers_in(&process)?,
        None => Vec::new(),
    };
    // A subagent's key differs in more than the id, so it does not come out the same.
    let rebuilt = |key: &String| {
        Caller::in_conversation(&own.agent, key.lines().nth(1)?).filter(|it| it.key == *key)
    };
    Ok(keys.iter().find_map(rebuilt))
}

/// Ends the caller's session and starts its successor, which inherits the claims and the current task.
pub fn renew(w: &Writer) -> Result<()> {
    let Some(old) = session::current(w)? else {
        return w.session().map(drop);
    };
    let caller = w.app.caller();
    let claims = w.store.claims(old.id)?;
    if caller.shared && !claims.is_empty() {
        // This may be a subagent, and the claims its parent's.
        w.app.notice(format!(
            "{} holds work, so it was kept; set TD_CONTEXT_ID for a session of your own",
            old.name
        ));
        return Ok(());
    }
    w.exempt_from_undo();
    w.set(old.id, Session::ENDED_AT, w.now.time)?;
    let fields = session::first(w)?
        .fields
        .with(Session::PREVIOUS, old.id)
        .with(Session::FOCUS, old.get(Session::FOCUS))
        .with(Session::WORK_SESSION, old.get(Session::WORK_SESSION));
    let new = w.create(fields)?;
    let process = session::own_process(w, w.store.process_of(old.id)?.as_ref())?;
    w.store.bind_caller(&caller.key, new, process.as_ref())?;
    w.continue_as(new);
    w.store.pass_on_to_successor(old.id, new)?;
    for task in claims {
        w.set(task.id, Task::HOLDER, new)?;
        w.set(task.id, Task::IMPLEMENTER, new)?;
    }
    Ok(())
}

pub fn label(w: &Writer, name: &str) -> Result<()> {
    check_text("session label", name)?;
    w.set(w.session()?, Session::NAME, name).map(drop)
}

/// Every session with its last activity, the most recent first.
pub fn all(r: &Reader) -> Result<Vec<(Session, Time)>> {
    let mut sessions = Vec::new();
    for session in r.store.records::<SessionId>()? {
        let active = session::last_activity(r, &session)?;
        sessions.push((session, active));
    }
    // A session that was cleaned up is listed again if it comes back.
    sessions.retain(|(session, active)| {
        session
            .get(Session::DELETED_AT)
            .is_none_or(|hidden| hidden < *active)
    });
    sessions.sort_by_key(|(session, at)| std::cmp::Reverse((*at, session.created_at)));
    Ok(sessions)
}

/// The other sessions that have been idle for so long: those that hold nothing, and those that do.
pub fn idle(r: &Reader, seconds: i64) -> Result<(Vec<Session>, Vec<Session>)> {
    let own = session::own(r)?.id;
    let holders = r.store.holders()?;
    let idle = all(r)?
        .into_iter()
        .filter(|(session, at)| session.id != own && r.now.time.seconds_since(*at) >= seconds);
    Ok(idle
        .map(|(session, _)| session)
        .partition(|session| !holders.contains(&session.id)))
}

/// Takes the idle sessions that hold nothing off the list. Returns what `idle` found.
pub fn clean_up(w: &Writer, seconds: i64) -> Result<(Vec<Session>, Vec<Session>)> {
    let (free, holding) = idle(w, seconds)?;
    for session in &free {
        w.set(session.id, Session::DELETED_AT, w.now.time)?;
    }
    Ok((free, holding))
}
