//! What hooks can tell about callers, since they run outside the sandbox that hides processes from commands.
//!
//! Nothing here makes a session or an event, and nothing is written that is known already.

use anyhow::Result;

use crate::engine::{App, Reader, Writer, caller, session};
use crate::model::ids::SessionId;
use crate::model::session::{Process, Window};
use crate::model::time::Time;
use crate::os;

const FORGOTTEN_AFTER_SECONDS: i64 = 90 * 86_400;

/// The caller's conversation, as a hook sees it now.
fn sighting(r: &Reader, conversation: &str, is_subagent: bool) -> Result<Window> {
    let caller = r.app.caller();
    Ok(Window {
        conversation: conversation.into(),
        caller: caller.key.clone(),
        process: outer_process(r)?.or_else(|| caller::process_of(caller)),
        is_subagent,
    })
}

/// The process of the harness that started this one, if the two share the caller's session.
pub fn outer_process(r: &Reader) -> Result<Option<Process>> {
    let Some(session) = r.store.session_of_caller(&r.app.caller().key)? else {
        return Ok(None);
    };
    Ok(r.store.process_of(session)?.filter(caller::is_outer_agent))
}

pub fn is_known(app: &App, conversation: &str) -> Result<bool> {
    app.read(|r| Ok(r.store.window(conversation)?.is_some()))
}

/// Records which process runs the caller's conversation, and that it is the latest there.
pub fn note(app: &App, conversation: &str, is_subagent: bool) -> Result<()> {
    if app.read(|r| is_recorded(r, &sighting(r, conversation, is_subagent)?))? {
        return Ok(());
    }
    app.write(|w| {
        let window = sighting(w, conversation, is_subagent)?;
        if let Some(session) = session_in(w, &window)? {
            w.store
                .bind_caller(&window.caller, session, window.process.as_ref())?;
        }
        let long_ago = Time(w.now.time.0 - FORGOTTEN_AFTER_SECONDS * 1_000_000_000);
        w.store.forget_windows_before(long_ago)?;
        w.store.put_window(&window, w.now.time)
    })
}

fn is_recorded(r: &Reader, window: &Window) -> Result<bool> {
    if r.store.window(&window.conversation)?.as_ref() != Some(window) {
        return Ok(false);
    }
    match &window.process {
        Some(process) if !window.is_subagent => {
            Ok(r.store.latest_caller_in(process)?.as_ref() == Some(&window.caller))
        }
        _ => Ok(true),
    }
}

/// Gemini's caller is its process, so a conversation that goes on in a new one brings its session along.
/// A session that is still at work stays where it is.
fn session_in(w: &Writer, window: &Window) -> Result<Option<SessionId>> {
    let own = w.store.session_of_caller(&window.caller)?;
    if own.is_some() || w.app.caller().agent != "gemini" {
        return Ok(own);
    }
    let Some(earlier) = w.store.window(&window.conversation)? else {
        return Ok(None);
    };
    let Some(id) = w.store.session_of_caller(&earlier.caller)? else {
        return Ok(None);
    };
    Ok(session::is_gone(w, &w.record(id)?)?.then_some(id))
}

/// The conversation has left its process. It is remembered only if it has a session to come back to.
pub fn close(app: &App, conversation: &str) -> Result<()> {
    let Some(window) = app.read(|r| r.store.window(conversation))? else {
        return Ok(());
    };
    let session = app.read(|r| r.store.session_of_caller(&window.caller))?;
    if session.is_none() || window.is_subagent {
        return app.write(|w| w.store.forget_window(conversation));
    }
    if window.process.is_none() {
        return Ok(());
    }
    let closed = Window {
        process: None,
        ..window
    };
    app.write(|w| w.store.put_window(&closed, w.now.time))
}

/// Records the holders' processes that are dead, for commands that cannot see so from their sandbox.
pub fn note_dead_holders(app: &App) -> Result<()> {
    let dead = app.read(newly_dead)?;
    if dead.is_empty() {
        return Ok(());
    }
    app.write(|w| dead.iter().try_for_each(|it| w.store.note_dead(it)))
}

fn newly_dead(r: &Reader) -> Result<Vec<Process>> {
    let mut dead = Vec::new();
    for holder in r.store.holders()? {
        if let Some(process) = r.store.process_of(holder)?
            && os::is_gone(&process)
            && !r.store.is_known_dead(&process)?
        {
            dead.push(process);
        }
    }
    Ok(dead)
}
