//! Taking in the batches that this store has not read.

use anyhow::Result;
use uuid::Uuid;

use super::access::{self, Fetched};
use super::{Outcome, saved_work};
use crate::engine::foreign_events::{ForeignEvents, take_in};
use crate::engine::{App, Writer, erasure};
use crate::meter::Meter;
use crate::model::error::invalid;
use crate::model::event::Event;
use crate::model::ids::TaskId;
use crate::model::spans::Spans;
use crate::store::Fact;
use crate::transport::batch::{self, Line};
use crate::transport::chains;
use crate::transport::remote::{Remote, Tips};
use crate::transport::spool::Spool;

/// How far ahead of this store's clock an event may be. Accepting any number would let one event use the clock up.
const MOST_AHEAD: i64 = 1 << 32;
/// For how many tasks one sync asks the remote for the commit that their work stands on.
const MOST_COMMITS: usize = 20;

/// Returns the remote's refs as they were fetched.
pub(super) fn receive(app: &App, remote: &Remote, outcome: &mut Outcome) -> Result<Tips> {
    receive_all(app, remote, outcome).map(|fetched| fetched.tips)
}

pub(super) fn receive_all(app: &App, remote: &Remote, outcome: &mut Outcome) -> Result<Fetched> {
    let key = remote.key();
    // Read before the fetch, so that another sync of this store cannot make the remote seem rewound.
    let (mut seen, set_aside, arrivals) = app.read(|r| {
        Ok((r.store.facts(&key, Fact::Tip)?, r.store.facts(&key, Fact::SetAside)?, r.store.last_arrival()?))
    })?;
    let fetched = access::fetch(app, remote)?;
    let tips = &fetched.tips;
    let (key_id, read_with) = app.read(|r| {
        access::keyring(r)?;
        Ok((access::key_id(r)?, r.store.fact(&key, Fact::Progress, "key")?))
    })?;
    // What was sent too late under the old key does not count,
    // so a new key means finding out again what the remote holds.
    let rekeyed = key_id != read_with;
    if rekeyed {
        seen.clear();
    }
    if let Some((name, tip)) =
        tips.first_key_value().filter(|(name, tip)| remote.branch.is_some() && seen.get(*name) != Some(tip))
        && !chains::is_batch(remote.repo, tip)
    {
        return Err(invalid(
            format!("{name} on {} holds files that are not td's", remote.name),
            "set sync.branch to a branch of its own, such as td-sync",
        ));
    }
    let mut commits = Vec::new();
    let mut rewound = false;
    if *tips != seen {
        rewound = !seen.is_empty()
            && chains::between(remote.repo, seen.values(), tips.values())
                .map_or(true, |lost| !lost.is_empty());
        if rewound {
            seen.clear();
        }
        commits = if tips.is_empty() {
            Vec::new()
        } else {
            chains::between(remote.repo, tips.values(), seen.values())?
        };
    }
    // What could not be read before may be readable now, by a newer td or with what has since arrived.
    commits.extend(set_aside.into_keys().filter(|_| !rewound && !rekeyed));
    if commits.is_empty() && !rewound && !rekeyed && app.store()?.is_some() {
        return Ok(fetched);
    }
    let batches = spool(app, remote, &commits)?;
    let (added, rewired, bundles) = app.write(|w| {
        if rewound {
            w.app.notice(format!(
                "{} was rewritten or rewound; whatever it now lacks is sent again",
                remote.name
            ));
        }
        if rewound || rekeyed {
            w.store.forget_remote(&key)?;
            w.store.set_fact(&key, Fact::Progress, "key", key_id.as_deref())?;
        }
        let arrival = take(w, remote, &batches)?;
        crate::work::specs::stand_ins::merge(w)?;
        tips.iter()
            .filter(|(name, tip)| seen.get(*name) != Some(tip))
            .try_for_each(|(name, tip)| w.store.set_fact(&key, Fact::Tip, name, Some(tip)))?;
        w.store.set_fact(&key, Fact::Progress, "synced_at", Some(&w.now.time.to_string()))?;
        Ok((arrival.added, arrival.rewired, arrival.bundles))
    })?;
    erasure::scrub(app)?;
    outcome.received += added;
    outcome.rewired |= rewired;
    unbundle(app, remote, &bundles)?;
    fetch_bases(app, remote, arrivals)?;
    super::saved_work::take_again(app, remote, tips)?;
    Ok(fetched)
}

#[derive(Default)]
pub(super) struct Arrival {
    added: usize,
    /// The events that the batches hold, whether or not they were new.
    held: Spans,
    /// Whether a parent or a dependency was edited, which could close a cycle.
    rewired: bool,
    /// Whether this replica's name came with events that it never had.
    has_twin: bool,
    /// The batches with bundles in them.
    bundles: Vec<String>,
}

/// Reads the batches in these commits out of git, ready for `take`.
pub(super) fn spool(app: &App, remote: &Remote, commits: &[String]) -> Result<Spool> {
    Spool::fill(remote.repo, commits, app.read(access::keyring)?)
}

/// Takes in these batches, setting aside whatever cannot be read.
pub(super) fn take(w: &Writer, remote: &Remote, batches: &Spool) -> Result<Arrival> {
    let (key, mut arrival) = (remote.key(), Arrival::default());

    take_in(w, |foreign| {
        let meter = Meter::new("Receiving events", None);
        batches.each(|commit, bytes| {
            let problem = match bytes {
                Ok(bytes) => take_batch(w, foreign, &key, commit, &bytes, &mut arrival, &meter)?,
                Err(problem) => Some(problem),
            };
            // Its bundles are unpacked after the commit, so until then it counts as not yet taken.
            let waiting = arrival.bundles.last().filter(|last| *last == commit).map(|_| UNPACKING.to_owned());
            w.store.set_fact(&key, Fact::SetAside, commit, problem.or(waiting).as_deref())
        })
    })?;
    w.store.add_remote_events(&key, &arrival.held)?;
    if arrival.has_twin {
        w.become_new_replica();
        w.app.notice(
            "this store is a copy, or was restored from a backup; \
             it goes on as a new replica, with nothing lost",
        );
    }
    Ok(arrival)
}

const UNPACKING: &str = "its commits have yet to be unpacked";

/// Returns what was wrong with the batch, if anything. Its sound lines are taken in either way.
fn take_batch(
    w: &Writer,
    foreign: &mut ForeignEvents,
    key: &str,
    commit: &str,
    bytes: &[u8],
    arrival: &mut Arrival,
    meter: &Meter,
) -> Result<Option<String>> {
    let (header, lines) = match batch::split(bytes) {
        Ok(parts) => parts,
        Err(problem) => return Ok(Some(problem)),
    };
    let mut problem = None;
    for (number, line) in lines.enumerate() {
        let mut unreadable = |why: &str| {
            problem.get_or_insert_with(|| format!("line {}: {why:.120}", number + 2));
        };
        match Line::decode(line) {
            Err(why) => unreadable(&why),
            Ok(Line::Event(event))
                if event.lamport.saturating_sub(w.lamport()) > MOST_AHEAD || event.seq > 1 << 53 =>
            {
                unreadable("its clock is absurd")
            }
            Ok(Line::Event(event)) => {
                take_event(w, foreign, header.sender, &event, arrival)?;
                meter.step();
            }
            Ok(Line::Blob(blob)) => {
                w.store.put_blob(&blob)?;
                w.store.set_fact(key, Fact::Holds, &blob.hash, Some(""))?;
            }
            Ok(Line::Bundle { commit: tip, .. }) => {
                arrival.bundles.push(commit.into());
                w.store.set_fact(key, Fact::Holds, &tip, Some(""))?;
            }
            Ok(Line::Claim(claim)) => w.store.set_fact(
                key,
                Fact::Claim,
                &claim.task.to_string(),
                Some(&serde_json::to_string(&claim)?),
            )?,
        }
    }
    Ok(problem)
}

fn take_event(
    w: &Writer,
    foreign: &mut ForeignEvents,
    sender: Uuid,
    event: &Event,
    arrival: &mut Arrival,
) -> Result<()> {
    if foreign.add(event)? {
        arrival.added += 1;
        arrival.has_twin |= sender == w.replica();
        arrival.rewired |= event.rewires();
    }
    w.store.arrival_of(event.id)?.into_iter().for_each(|n| arrival.held.add(n, n));
    Ok(())
}

/// Outside the write lock, since it may have to fetch the commits that a bundle builds on.
fn unbundle(app: &App, remote: &Remote, batches: &[String]) -> Result<()> {
    let (key, mut batches) = (remote.key(), batches.to_vec());
    batches.dedup();
    if batches.is_empty() {
        return Ok(());
    }
    spool(app, remote, &batches)?.each(|batch, bytes| {
        let bytes = bytes.unwrap_or_default();
        let lines = batch::split(&bytes)
            .into_iter()
            .flat_map(|(_, lines)| lines)
            .filter_map(|line| Line::decode(line).ok());
        let failures = lines.filter_map(|line| match line {
            Line::Bundle { commit, bytes } => remote.unbundle(&commit, &bytes).err(),
            _ => None,
        });
        let problem = failures.last().map(|error| format!("its commits cannot be unpacked: {error}"));
        app.write(|w| match w.store.fact(&key, Fact::SetAside, batch)?.as_deref() {
            Some(UNPACKING) => w.store.set_fact(&key, Fact::SetAside, batch, problem.as_deref()),
            _ => Ok(()),
        })
    })
}

/// Work may stand on a commit that was pushed after this clone last fetched, and `td resume` uses no network.
fn fetch_bases(app: &App, remote: &Remote, arrivals: i64) -> Result<()> {
    let bases = app.read(|r| {
        let tasks = r.store.left_since(arrivals)?;
        let base = |task: &TaskId| {
            let story = r.story(*task)?;
            Ok(Vec::from_iter(saved_work::latest(&story).iter().map(|entry| entry.commit.clone())))
        };
        tasks.iter().rev().take(MOST_COMMITS).map(base).collect::<Result<std::collections::BTreeSet<_>>>()
    })?;
    for commit in bases.iter().flatten().filter(|commit| crate::repo::status::is_commit_id(commit)) {
        if !remote.repo.holds(commit)? {
            remote.fetch_commits(&[commit]);
        }
    }
    Ok(())
}
