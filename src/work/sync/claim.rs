//! A claim that has one winner across machines: whoever first moves the task's ref on the remote.

use anyhow::Result;

use super::parcel::Parcel;
use super::{ATTEMPTS, Options, Outcome, back_off, never_won, receive};
use crate::engine::{App, Reader, session};
use crate::model::error::{Reason, refuse, unless_refused};
use crate::model::event::Set;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::query::Expr;
use crate::store::Fact;
use crate::transport::batch::{Claim, Line};
use crate::transport::remote::Remote;
use crate::work::sessions::focus;
use crate::work::workflow::claims::{self, Start};
use crate::work::workflow::next;

pub fn claim(app: &App, typed: &str, how: Start) -> Result<TaskId> {
    let remote = super::remote(app, None)?;
    receive::receive(app, &remote, &mut Outcome::default())?;
    let task = app.read(|r| r.task(typed))?.id;
    win(app, &remote, task, how)?;
    Ok(task)
}

/// As `claim`, for a caller that has just synced.
pub fn claim_after_sync(app: &App, task: TaskId, how: Start) -> Result<()> {
    win(app, &super::remote(app, None)?, task, how)
}

/// Claims the most urgent ready task that no other machine gets first.
pub fn claim_next(app: &App, filter: impl Fn(&Reader) -> Result<Expr>) -> Result<Option<TaskId>> {
    let remote = super::remote(app, None)?;
    receive::receive(app, &remote, &mut Outcome::default())?;
    let mut lost = Vec::new();
    loop {
        let picked = app.read(|r| next::pick(r, &filter(r)?, &lost))?;
        let Some(task) = picked.map(|task| task.id) else {
            return Ok(None);
        };
        let won = win(app, &remote, task, Start::default());
        match unless_refused(won, &[Reason::Held, Reason::WrongStatus])? {
            Some(()) => return Ok(Some(task)),
            None => lost.push(task),
        }
    }
}

/// Refuses a task that another session has won on the remote, even though the events of its claim have not arrived.
fn check_no_bid(r: &Reader, remote: &Remote, task: &Task, force: bool) -> Result<()> {
    let bid = r
        .store
        .fact(&remote.key(), Fact::Claim, &task.id.to_string())?
        .and_then(|bid| serde_json::from_str::<Claim>(&bid).ok());
    let Some(bid) = bid else { return Ok(()) };
    if force {
        return Ok(());
    }
    let has_come = r.store.events_of(task.id)?.iter().any(|event| {
        event
            .body_as::<Set>()
            .and_then(|set| set.value_of(Task::WON_WITH))
            == Some(bid.id)
    });
    if has_come || bid.session == session::own(r)?.id {
        return Ok(());
    }
    Err(refuse(
        Reason::Held,
        format!(
            "cannot start {}: {} has just claimed it on another machine",
            task.name, bid.name
        ),
        "take another with `td next --start --sync`, or add --force to take this one over",
    ))
}

/// Takes in the newest bid at the ref `target`, and returns the commit that the ref is on.
fn receive_bids(app: &App, remote: &Remote, target: &str) -> Result<Option<String>> {
    // On a branch, the bids are among the batches.
    if remote.branch.is_some() {
        return Ok(receive::receive(app, remote, &mut Outcome::default())?.remove(target));
    }
    let Some(tip) = remote.fetch(target)?.remove(target) else {
        return Ok(None);
    };
    let bids = receive::spool(app, remote, std::slice::from_ref(&tip))?;
    app.write(|w| receive::take(w, remote, &bids))?;
    Ok(Some(tip))
}

fn win(app: &App, remote: &Remote, task: TaskId, how: Start) -> Result<()> {
    let target = remote.claim_ref(task);
    for attempt in 0..ATTEMPTS {
        let tip = receive_bids(app, remote, &target)?;
        let (bid, mut parcel) = app.read(|r| {
            let task = r.load(task)?;
            let session = session::own(r)?;
            claims::may_start(r, &task, how.force)?;
            check_no_bid(r, remote, &task, how.force)?;
            let bid = Claim {
                id: app.env.random_id(),
                task: task.id,
                session: session.id,
                name: session.labelled(),
            };
            Ok((bid, Parcel::after(r, tip.as_ref())?))
        })?;
        parcel.add(&Line::Claim(bid.clone()))?;
        let commit = parcel.seal(remote)?.expect("it holds the bid");
        if !remote.push(&commit, &target)? {
            back_off(attempt);
            continue;
        }
        app.write(|w| {
            let task = w.load(task)?;
            claims::start(w, &task, how)?;
            w.set(task.id, Task::WON_WITH, bid.id)?;
            focus::set(w, Some(&task))
        })?;
        if let Err(error) = super::sync(app, Options::default()) {
            app.notice(format!(
                "the task is yours, but the claim's events were not sent ({error}); run `td sync`"
            ));
        }
        return Ok(());
    }
    Err(never_won(remote))
}
