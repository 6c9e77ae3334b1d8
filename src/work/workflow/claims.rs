//! Claiming a task, and giving the claim up.

use anyhow::Result;

use super::{rights, transitions};
use crate::engine::{Reader, Writer, session};
use crate::model::entry::{STARTED, TOOK_OVER, Transition};
use crate::model::error::{Reason, refuse};
use crate::model::ids::{SessionId, TaskId};
use crate::model::role::Role;
use crate::model::session::{Loss, Session, label_key};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::time::span;
use crate::model::values::Status;
use crate::work::checkpoints::carriers;
use crate::work::code::tracks;
use crate::work::sessions::focus;
use crate::work::tasks::{entries, loose};

/// The session that holds a task, and whether it can still be at work.
pub struct Holder {
    pub session: Session,
    pub last_seen: Time,
    pub idle_seconds: i64,
    pub gone: bool,
}

impl Holder {
    /// `ses_1a2b3c "label", idle 5m`
    pub fn describe(&self) -> String {
        let session = self.session.labelled();
        let idle = span(self.idle_seconds);
        if self.gone {
            format!("{session}, gone, last seen {idle} ago")
        } else {
            format!("{session}, idle {idle}")
        }
    }
}

pub fn holder(r: &Reader, task: &Task) -> Result<Option<Holder>> {
    let Some(id) = task.holder() else {
        return Ok(None);
    };
    let unknown = || Session {
        id,
        name: r.name(id),
        created_at: task.updated_at,
        ..Session::default()
    };
    let session = r.store.record(id)?.unwrap_or_else(unknown);
    let last_seen = session::last_activity(r, &session)?;
    let own = r.store.session_of_caller(&r.app.caller().key)? == Some(id);
    Ok(Some(Holder {
        gone: !own && session::is_gone(r, &session)?,
        session,
        last_seen,
        idle_seconds: r.now.time.seconds_since(last_seen),
    }))
}

/// The claims of one session, or of all, whose holder has been idle for at least so long.
pub fn held(
    r: &Reader,
    session: Option<SessionId>,
    idle_seconds: i64,
) -> Result<Vec<(Task, Holder)>> {
    let mut held = Vec::new();
    let sessions = match session {
        Some(id) => vec![id],
        None => r.store.holders()?,
    };
    for session in sessions {
        for task in r.store.claims(session)? {
            if let Some(holder) = holder(r, &task)?
                && holder.idle_seconds >= idle_seconds
            {
                held.push((task, holder));
            }
        }
    }
    Ok(held)
}

#[derive(Clone, Copy, Default)]
pub struct Start<'a> {
    pub force: bool,
    pub reason: Option<&'a str>,
}

/// Whether another may take the task from its holder. Nobody asked for the claim on loose work,
/// so that stands only while its holder's process is known.
pub fn is_free(r: &Reader, task: &Task, holder: &Holder) -> Result<bool> {
    Ok(holder.gone || (task.is_loose() && r.store.process_of(holder.session.id)?.is_none()))
}

/// Refuses unless the caller may claim the task. Returns whoever holds it now.
pub fn may_start(r: &Reader, task: &Task, force: bool) -> Result<Option<Holder>> {
    let id = &task.name;
    if force {
        r.require_lead("force a claim")?;
    }
    rights::may_end_review(r, task)?;
    let unless_agent = |hint| {
        if r.app.caller().has_role(Role::Lead) {
            hint
        } else {
            "take another from `ready`, or ask a lead"
        }
    };
    match (task.status(), holder(r, task)?) {
        (Status::Closed, _) => Err(refuse(
            Reason::WrongStatus,
            format!("cannot start {id}: it is closed"),
            format!("run `td reopen {id}` first"),
        )),
        (Status::Blocked, _) if !force => Err(refuse(
            Reason::WrongStatus,
            format!("cannot start {id}: its status is blocked"),
            format!("see why with `td context {id}`; then `td unblock {id}`, or add --force"),
        )),
        (_, Some(holder))
            if !force
                && !is_free(r, task, &holder)?
                && holder.session.id != session::own(r)?.id =>
        {
            Err(refuse(
                Reason::Held,
                format!("cannot start {id}: it is held by {}", holder.describe()),
                unless_agent("take another from `td ready`, or add --force to take this one over"),
            ))
        }
        (_, holder) if force || !is_reserved_for_others(r, task)? => Ok(holder),
        (_, _) => Err(refuse(
            Reason::Held,
            format!(
                "cannot start {id}: it is reserved for {}",
                task.text(Task::ASSIGNED_TO)
            ),
            unless_agent(
                "if that is you, say so with `td session LABEL`; or take another from `td ready`, or add --force",
            ),
        )),
    }
}

/// A reservation does not bind whoever has the task already.
pub fn is_reserved_for_others(r: &Reader, task: &Task) -> Result<bool> {
    let Some(assignee) = task.text_if_set(Task::ASSIGNED_TO) else {
        return Ok(false);
    };
    let is_own = task.holder() == Some(session::own(r)?.id);
    Ok(!is_own && !session::labels(r)?.contains(&label_key(assignee)))
}

/// Claims a task for the caller. The write lock makes the check and the claim one step.
pub fn start(w: &Writer, task: &Task, how: Start) -> Result<()> {
    let id = &task.name;
    let me = w.session()?;
    let words = match may_start(w, task, how.force)? {
        Some(holder) if holder.session.id == me => {
            note_claim(w, task)?;
            return entries::no_change(w, task, "is already yours", how.reason);
        }
        Some(holder) => {
            tell_holder(w, task, "taken over")?;
            w.app
                .notice(format!("took {id} over from {}", holder.describe()));
            format!("{TOOK_OVER} {}", holder.describe())
        }
        None => STARTED.into(),
    };
    if task.status() == Status::InReview {
        w.app.notice(format!(
            "{id} is no longer in review; `td review {id}` sends it back"
        ));
    }
    absorb_loose_work(w, task)?;
    w.set(task.id, Task::STATUS, Status::InProgress)?;
    w.set(task.id, Task::HOLDER, me)?;
    w.set(task.id, Task::IMPLEMENTER, me)?;
    note_implementer(w, task.id)?;
    w.store
        .note_worked(task.id, &w.app.workplace_key(), w.now.time)?;
    note_claim(w, task)?;
    transitions::log(w, task, Transition::Start, &words, how.reason)
}

/// The caller holds the task, and works on it in this worktree from now on.
pub fn note_claim(w: &Writer, task: &Task) -> Result<()> {
    carriers::note_claim(w, task)?;
    tracks::note_claim(w, task)
}

fn loose_work_in_hand(w: &Writer) -> Result<Vec<Task>> {
    let me = w.session()?;
    let mut in_hand = w.store.loose_claims(me)?;
    let focus = w.store.tasks(session::own(w)?.get(Session::FOCUS))?;
    in_hand.extend(
        focus
            .into_iter()
            .filter(|focus| focus.is_handed_off() && focus.get(Task::IMPLEMENTER) == Some(me)),
    );
    in_hand.retain(Task::is_loose);
    Ok(in_hand)
}

/// Leaves the caller's loose work for anyone to resume.
pub fn put_down_loose_work(w: &Writer) -> Result<()> {
    loose_work_in_hand(w)?
        .iter()
        .try_for_each(|loose| put_down(w, loose))
}

fn put_down(w: &Writer, loose: &Task) -> Result<()> {
    release(w, loose, "handed off")?;
    focus::leave(w, loose)
}

/// What the caller has done here without a task becomes part of the one that they now claim.
fn absorb_loose_work(w: &Writer, task: &Task) -> Result<()> {
    for loose in loose_work_in_hand(w)?
        .iter()
        .filter(|loose| loose.id != task.id)
    {
        if !carriers::has_all_code(w, loose.id)? {
            put_down(w, loose)?;
            w.app.notice(format!(
                "the work that you began without a task is not in this worktree; `td resume {}` brings it back",
                loose.name
            ));
            continue;
        }
        carriers::hand_on(w, loose.id, task.id)?;
        tracks::hand_on(w, loose.id, task.id)?;
        loose::join(w, loose, task)?;
        focus::leave(w, loose)?;
        w.app.notice(format!(
            "the work that you began without a task, {}, is now part of {}",
            loose.name, task.name
        ));
    }
    Ok(())
}

/// As `start`, and makes it the caller's current task.
pub fn take_up(w: &Writer, task: &Task, how: Start) -> Result<()> {
    start(w, task, how)?;
    focus::set(w, Some(task))
}

/// Remembers the caller, across their sessions, as one who may not review this task.
pub fn note_implementer(w: &Writer, task: TaskId) -> Result<()> {
    w.set_item(task, Task::IMPLEMENTERS, &session::actor(w)?, true)
        .map(drop)
}

/// Frees the claim, if there is one. `how` tells a holder other than the caller what happened.
pub fn release(w: &Writer, task: &Task, how: &str) -> Result<()> {
    if tell_holder(w, task, how)? {
        w.app.notice(format!(
            "{} was held by {}, who will be told",
            task.name,
            w.who(task.holder())
        ));
    }
    tracks::note_release(w, task)?;
    w.unset(task.id, Task::HOLDER).map(drop)
}

/// Whether `td work` holds the task for the caller, and so is the one to free it and to finish it.
pub fn is_left_to_runner(w: &Writer, task: &Task) -> Result<bool> {
    if !w.app.caller().is_supervised() || !task.is_unfinished() {
        return Ok(false);
    }
    // A reviewer of `td work` has had no part in its task.
    Ok(task.is_implemented_by(&session::actor(w)?) || task.status() == Status::InReview)
}

/// Says whether there was another holder to tell.
fn tell_holder(w: &Writer, task: &Task, how: &str) -> Result<bool> {
    let me = w.session()?;
    let Some(holder) = task.holder() else {
        return Ok(false);
    };
    if holder == me || w.store.record(holder)?.is_none() {
        return Ok(false);
    }
    rights::may_end_claim(w, task)?;
    // The event is what tells them, so there must be one even if the same has happened before.
    w.remove_item(holder, Session::LOST, task.id)?;
    w.set_item(
        holder,
        Session::LOST,
        task.id,
        Loss {
            how: how.into(),
            by: me,
        },
    )?;
    Ok(true)
}

pub fn unstart(w: &Writer, task: &Task, reason: Option<&str>) -> Result<()> {
    match task.status() {
        Status::InProgress => {}
        Status::Open => return entries::no_change(w, task, "is already open", reason),
        other => {
            return Err(refuse(
                Reason::WrongStatus,
                format!("cannot unstart {}: it is {other}", task.name),
                format!("run `td update {} --status open`", task.name),
            ));
        }
    }
    release(w, task, "unstarted")?;
    w.set(task.id, Task::STATUS, Status::Open)?;
    w.unset(task.id, Task::IMPLEMENTER)?;
    focus::leave(w, task)?;
    carriers::note_given_back(w, task.id)?;
    tracks::end(w, task.id)?;
    transitions::log(w, task, Transition::Unstart, "Stopped work", reason)
}

/// Unstarts the claims that `held` finds, and returns them.
pub fn unstart_held(
    w: &Writer,
    session: Option<SessionId>,
    idle_seconds: i64,
    reason: Option<&str>,
) -> Result<Vec<(Task, Holder)>> {
    let held = held(w, session, idle_seconds)?;
    for (task, _) in &held {
        unstart(w, task, reason)?;
    }
    Ok(held)
}
