//! Exchanging events with a git remote: fetch, take in what is new, send what the remote lacks.
//!
//! Each step is recorded only after it has happened, and taking an event in twice changes nothing,
//! so a sync that is killed anywhere is finished by the next.

pub mod access;
mod claim;
pub mod conflicts;
pub mod membership;
mod parcel;
mod receive;
mod rewrite;
mod saved_work;
mod send;

use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use self::access::Fetched;
use crate::engine::{App, Reader};
use crate::model::checkpoint::State;
use crate::model::error::{Reason, Refusal, invalid, reason_of, refuse};
use crate::model::time::Time;
use crate::store::Fact;
use crate::transport::remote::Remote;

pub use claim::{claim, claim_after_sync, claim_next};
pub use rewrite::rewrite;

/// How often a lost race for a ref is run again.
const ATTEMPTS: u32 = 60;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub remote: Option<&'a str>,
    /// Send uncommitted work too, as `sync.checkpoints` does.
    pub checkpoints: bool,
    /// Send it in the clear even if it holds a likely secret.
    pub allow_secrets: bool,
    /// Having no right to push is an outcome, not an error.
    pub may_only_receive: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "SyncOutcome")]
pub struct Outcome {
    pub remote: String,
    pub received: usize,
    pub sent: usize,
    pub checkpoints_sent: usize,
    /// What the host said, when it let this user receive but not send.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_sent: Option<String>,
    pub set_aside: Vec<SetAside>,
    /// What `td conflicts` would list, as far as this sync could have changed it.
    pub conflicts: usize,
    // Whether the files or commits of a checkpoint arrived, which they can without any event.
    #[serde(skip)]
    pub has_received_code: bool,
    // Whether a parent or a dependency was edited, so that cycles must be looked for.
    #[serde(skip)]
    rewired: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SetAside {
    pub batch: String,
    pub reason: String,
}

fn remote<'a>(app: &'a App, named: Option<&str>) -> Result<Remote<'a>> {
    let repo = app.repo.as_ref().ok_or_else(|| {
        invalid(
            "sync needs a git repository",
            "run it inside one that has a remote",
        )
    })?;
    let config = app.config()?;
    Remote::choose(repo, named, &config.sync_remote, &config.sync_branch)
}

/// Waits a random time that grows with each lost race, so that the racers spread out.
fn back_off(attempt: u32) {
    let most = 40 * u128::from(attempt.min(25) + 1);
    std::thread::sleep(Duration::from_millis(
        (uuid::Uuid::new_v4().as_u128() % most) as u64,
    ));
}

fn never_won(remote: &Remote) -> anyhow::Error {
    refuse(
        Reason::RemoteBusy,
        format!(
            "{} was changed by others {ATTEMPTS} times in a row",
            remote.name
        ),
        "run the command again; nothing was lost",
    )
}

pub fn sync(app: &App, options: Options) -> Result<Outcome> {
    let remote = remote(app, options.remote)?;
    let options = Options {
        checkpoints: options.checkpoints || app.config()?.sync_checkpoints,
        ..options
    };
    let mut outcome = Outcome {
        remote: remote.name.clone(),
        ..Outcome::default()
    };
    for attempt in 0..ATTEMPTS {
        let fetched = receive::receive_all(app, &remote, &mut outcome)?;
        if !try_to_send(app, &remote, &fetched, options, &mut outcome)? {
            back_off(attempt);
            continue;
        }
        app.read(|r| {
            outcome.conflicts = conflicts::all(r, outcome.rewired)?.len();
            outcome.set_aside = set_aside(r, &remote.key())?;
            Ok(())
        })?;
        return Ok(outcome);
    }
    Err(never_won(&remote))
}

/// Sends the member list and the events that the remote lacks. False when a push lost a race, and must be tried again.
fn try_to_send(
    app: &App,
    remote: &Remote,
    fetched: &Fetched,
    options: Options,
    outcome: &mut Outcome,
) -> Result<bool> {
    let sent = match fetched.restore_list(remote) {
        Ok(true) => send::send(app, remote, &fetched.tips, options, outcome),
        lost_or_failed => lost_or_failed,
    };
    match sent {
        Err(error)
            if options.may_only_receive && reason_of(&error) == Some(Reason::RemoteDenied) =>
        {
            let Refusal { message, hint, .. } = Refusal::of(&error);
            outcome.not_sent = Some(format!("{message}; {hint}"));
            Ok(true)
        }
        sent => sent,
    }
}

fn set_aside(r: &Reader, remote: &str) -> Result<Vec<SetAside>> {
    Ok(r.store
        .facts(remote, Fact::SetAside)?
        .into_iter()
        .map(|(batch, reason)| SetAside { batch, reason })
        .collect())
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SyncStatus")]
pub struct Status {
    pub remote: String,
    pub unsent: i64,
    pub unsent_checkpoints: usize,
    pub last_sync: Option<Time>,
    pub set_aside: Vec<SetAside>,
}

/// How things stood at the last sync, and what has been written since. It uses no network.
pub fn status(app: &App, named: Option<&str>) -> Result<Status> {
    let remote = remote(app, named)?;
    let key = remote.key();
    app.read(|r| {
        let gaps = r.store.remote_events(&key)?.gaps(r.store.last_arrival()?);
        Ok(Status {
            remote: remote.name.clone(),
            unsent: gaps.iter().map(|(first, last)| last - first + 1).sum(),
            unsent_checkpoints: saved_work::unsent_work(r, &key)?
                .iter()
                .filter(|entry| State::of(entry).has_work())
                .count(),
            last_sync: r
                .store
                .fact(&key, Fact::Progress, "synced_at")?
                .and_then(|time| Time::parse(&time)),
            set_aside: set_aside(r, &key)?,
        })
    })
}

/// Whether there is a remote and no store yet, so that the project's tasks may be there. It reads no network.
pub fn is_new_clone(app: &App) -> bool {
    matches!(app.store(), Ok(None)) && remote(app, None).is_ok()
}

/// One line for the briefing, when a remote that has been synced with lacks something.
pub fn unsent_notice(r: &Reader) -> Result<Option<String>> {
    let least = r.store.unsent()?.into_iter().map(|(_, count)| count).min();
    Ok(least
        .filter(|count| *count > 0)
        .map(|count| format!("Unsent events: {count} (td sync status).")))
}
