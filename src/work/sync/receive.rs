//! Taking in the batches that this store has not read.

use std::collections::BTreeSet;

use anyhow::Result;
use uuid::Uuid;

use super::access::{self, Fetched};
use super::{Outcome, saved_work};
use crate::engine::foreign_events::{ForeignEvents, take_in};
use crate::engine::{App, Writer, erasure};
use crate::model::error::invalid;
use crate::model::event::Event;
use crate::model::spans::Spans;
use crate::relay::relay;
use crate::repo::status::is_commit_id;
use crate::store::Fact;
use crate::transport::batch::{self, Line};
use crate::transport::chains;
use crate::transport::remote::{Remote, Tips};
use crate::transport::spool::Spool;
use crate::work::specs::stand_ins;

/// How far ahead of this store's clock an event may be. Accepting any number would let one event use the clock up.
const MOST_AHEAD: i64 = 1 << 32;
/// The highest number that an event may have in its replica's sequence.
const MOST_SEQ: i64 = 1 << 53;
/// For how many tasks one sync asks the remote for the commit that their work stands on.
const MOST_COMMITS: usize = 20;

/// Returns the remote's refs as they were fetched.
pub(super) fn receive(app: &App, remote: &Remote, outcome: &mut Outcome) -> Result<Tips> {
    receive_all(app, remote, outcome).map(|fetched| fetched.tips)
}

/// Whether what this store has recorded of a remote still holds.
#[derive(Clone, Copy, PartialEq)]
enum Knowledge {
    /// The remote has only grown, so reading goes on from the tips that were seen.
    Valid,
    /// The project's key has changed. What was sent too late under the old key does not count,
    /// so the remote is read again to find out what it holds.
    Rekeyed,
    /// The remote has lost commits that were seen on it, so it is read again.
    Rewound,
}

/// What one sync has to read.
struct Unread {
    knowledge: Knowledge,
    /// The tips up to which the remote counts as read. Empty unless the knowledge is valid.
    seen: Tips,
    commits: Vec<String>,
    /// The key that the batches are read with.
    key_id: Option<String>,
}

pub(super) fn receive_all(app: &App, remote: &Remote, outcome: &mut Outcome) -> Result<Fetched> {
    let key = remote.key();
    // Read before the fetch, so that another sync of this store cannot make the remote seem rewound.
    let (seen, set_aside, last_arrival) = app.read(|r| {
        Ok((
            r.store.facts(&key, Fact::Tip)?,
            r.store.facts(&key, Fact::SetAside)?,
            r.store.last_arrival()?,
        ))
    })?;
    let fetched = access::fetch(app, remote)?;
    let mut unread = find_unread(app, remote, &fetched.tips, seen)?;
    if unread.knowledge == Knowledge::Valid {
        // What could not be read before may be readable now, by a newer td or with what has since arrived.
        unread.commits.extend(set_aside.into_keys());
        if unread.commits.is_empty() && app.store()?.is_some() {
            return Ok(fetched);
        }
    }
    let batches = spool(app, remote, &unread.commits)?;
    let arrival = app.write(|w| take_and_record(w, remote, &fetched.tips, &unread, &batches))?;
    erasure::scrub(app)?;
    outcome.received += arrival.added;
    outcome.rewired |= arrival.rewired;
    outcome.has_received_code |= arrival.has_files || !arrival.bundles.is_empty();
    unbundle(app, remote, &arrival.bundles)?;
    fetch_bases(app, remote, last_arrival)?;
    saved_work::take_again(app, remote, &fetched.tips)?;
    Ok(fetched)
}

/// Compares the remote's `tips` with those that were `seen` by the last sync.
fn find_unread(app: &App, remote: &Remote, tips: &Tips, mut seen: Tips) -> Result<Unread> {
    let (key_id, last_key_id) = app.read(|r| {
        // This refuses a user who is not a member, even when there is nothing to read.
        access::keyring(r)?;
        Ok((
            access::key_id(r)?,
            r.store.fact(&remote.key(), Fact::Progress, "key")?,
        ))
    })?;
    let mut knowledge = Knowledge::Valid;
    if key_id != last_key_id {
        knowledge = Knowledge::Rekeyed;
        seen.clear();
    }
    check_branch_is_ours(remote, tips, &seen)?;
    if is_rewound(remote, tips, &seen) {
        knowledge = Knowledge::Rewound;
        seen.clear();
    }
    let commits = if tips.is_empty() || *tips == seen {
        Vec::new()
    } else {
        chains::between(remote.repo, tips.values(), seen.values())?
    };
    Ok(Unread {
        knowledge,
        seen,
        commits,
        key_id,
    })
}

/// Refuses a `sync.branch` that holds anything but batches, such as the project's code.
fn check_branch_is_ours(remote: &Remote, tips: &Tips, seen: &Tips) -> Result<()> {
    if remote.branch.is_none() {
        return Ok(());
    }
    let Some((name, tip)) = tips.first_key_value() else {
        return Ok(());
    };
    if seen.get(name) == Some(tip) || chains::is_batch(remote.repo, tip) {
        return Ok(());
    }
    Err(invalid(
        format!("{name} on {} holds files that are not td's", remote.name),
        "set sync.branch to a branch of its own, such as td-sync",
    ))
}

fn is_rewound(remote: &Remote, tips: &Tips, seen: &Tips) -> bool {
    if seen.is_empty() || tips == seen {
        return false;
    }
    match chains::between(remote.repo, seen.values(), tips.values()) {
        Ok(lost) => !lost.is_empty(),
        // git fails when a commit that was seen has been pruned here. Reading everything again is always safe.
        Err(_) => true,
    }
}

/// Takes in the unread batches, and records that the remote has been read up to `tips`.
fn take_and_record(
    w: &Writer,
    remote: &Remote,
    tips: &Tips,
    unread: &Unread,
    batches: &Spool,
) -> Result<Arrival> {
    let key = remote.key();
    if unread.knowledge == Knowledge::Rewound {
        w.app.notice(format!(
            "{} was rewritten or rewound; whatever it now lacks is sent again",
            remote.name
        ));
    }
    if unread.knowledge != Knowledge::Valid {
        w.store.forget_remote(&key)?;
        w.store
            .set_fact(&key, Fact::Progress, "key", unread.key_id.as_deref())?;
    }
    let arrival = take(w, remote, batches)?;
    stand_ins::merge(w)?;
    for (name, tip) in tips {
        if unread.seen.get(name) != Some(tip) {
            w.store.set_fact(&key, Fact::Tip, name, Some(tip))?;
        }
    }
    w.store.set_fact(
        &key,
        Fact::Progress,
        "synced_at",
        Some(&w.now.time.to_string()),
    )?;
    Ok(arrival)
}

#[derive(Default)]
pub(super) struct Arrival {
    added: usize,
    /// The events that the batches hold, whether or not they were new.
    held: Spans,
    /// Whether a parent or a dependency was edited, which could close a cycle.
    rewired: bool,
    /// Whether events that this store never had were sent under its own replica id, so by a copy of it.
    has_twin: bool,
    /// Whether the batches hold the files of a checkpoint.
    has_files: bool,
    /// The batches with bundles in them.
    bundles: Vec<String>,
}

/// Reads the batches in these commits out of git, ready for `take`.
pub(super) fn spool(app: &App, remote: &Remote, commits: &[String]) -> Result<Spool> {
    Spool::fill(remote.repo, commits, app.read(access::keyring)?)
}

/// Takes in these batches, setting aside whatever cannot be read.
pub(super) fn take(w: &Writer, remote: &Remote, batches: &Spool) -> Result<Arrival> {
    let key = remote.key();
    let mut arrival = Arrival::default();
    take_in(w, |foreign| {
        batches.each(|commit, bytes| {
            let mut problem = match bytes {
                Ok(bytes) => take_batch(w, foreign, &key, commit, &bytes, &mut arrival)?,
                Err(problem) => Some(problem),
            };
            // Its bundles are unpacked after the commit, so until then it counts as not yet taken.
            if problem.is_none() && arrival.bundles.last().is_some_and(|last| last == commit) {
                problem = Some(UNPACKING.to_owned());
            }
            w.store
                .set_fact(&key, Fact::SetAside, commit, problem.as_deref())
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
) -> Result<Option<String>> {
    let (header, lines) = match batch::split(bytes) {
        Ok(parts) => parts,
        Err(problem) => return Ok(Some(problem)),
    };
    let mut problem = None;
    let mut number = 1;
    relay(
        lines.map(Ok),
        |line| line.len(),
        Line::decode,
        |line| {
            number += 1;
            let mut unreadable = |why: &str| {
                problem.get_or_insert_with(|| format!("line {number}: {why:.120}"));
            };
            match line {
                Err(why) => unreadable(&why),
                Ok(Line::Event(event)) if has_absurd_clock(w, &event) => {
                    unreadable("its clock is absurd")
                }
                Ok(Line::Event(event)) => {
                    take_event(w, foreign, header.sender, &event, arrival)?;
                }
                Ok(Line::Blob(blob)) => {
                    arrival.has_files = true;
                    w.store.put_blob(&blob)?;
                    w.store.set_fact(key, Fact::Holds, &blob.hash, Some(""))?;
                }
                Ok(Line::Capture(capture)) => {
                    w.store.take_capture(&capture)?;
                    w.store
                        .set_fact(key, Fact::Holds, &capture.version(), Some(""))?;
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
            Ok(())
        },
    )?;
    Ok(problem)
}

fn has_absurd_clock(w: &Writer, event: &Event) -> bool {
    event.lamport.saturating_sub(w.lamport()) > MOST_AHEAD || event.seq > MOST_SEQ
}

fn take_event(
    w: &Writer,
    foreign: &mut ForeignEvents,
    sender: Uuid,
    event: &Event,
    arrival: &mut Arrival,
) -> Result<()> {
    let mut place = foreign.add(event)?;
    if place.is_some() {
        arrival.added += 1;
        arrival.has_twin |= sender == w.replica();
        arrival.rewired |= event.rewires();
    } else {
        place = w.store.arrival_of(event.id)?;
    }
    if let Some(place) = place {
        arrival.held.add(place, place);
    }
    Ok(())
}

/// Outside the write lock, since it may have to fetch the commits that a bundle builds on.
fn unbundle(app: &App, remote: &Remote, batches: &[String]) -> Result<()> {
    let key = remote.key();
    let mut batches = batches.to_vec();
    batches.dedup();
    if batches.is_empty() {
        return Ok(());
    }
    spool(app, remote, &batches)?.each(|batch, bytes| {
        let mut problem = None;
        for line in batch::readable_lines(&bytes) {
            if let Line::Bundle { commit, bytes } = line
                && let Err(error) = remote.unbundle(&commit, &bytes)
            {
                problem = Some(format!("its commits cannot be unpacked: {error}"));
            }
        }
        app.write(
            |w| match w.store.fact(&key, Fact::SetAside, batch)?.as_deref() {
                Some(UNPACKING) => {
                    w.store
                        .set_fact(&key, Fact::SetAside, batch, problem.as_deref())
                }
                _ => Ok(()),
            },
        )
    })
}

/// Work may stand on a commit that was pushed after this clone last fetched, and `td resume` uses no network.
fn fetch_bases(app: &App, remote: &Remote, arrived_after: i64) -> Result<()> {
    let bases = app.read(|r| {
        let mut bases: BTreeSet<Vec<String>> = BTreeSet::new();
        for task in r
            .store
            .left_since(arrived_after)?
            .into_iter()
            .rev()
            .take(MOST_COMMITS)
        {
            let story = r.story(task)?;
            bases.insert(
                saved_work::latest(&story)
                    .iter()
                    .map(|entry| entry.commit.clone())
                    .collect(),
            );
        }
        Ok(bases)
    })?;
    for commit in bases.iter().flatten() {
        if is_commit_id(commit) && !remote.repo.holds(commit)? {
            remote.fetch_commits(&[commit]);
        }
    }
    Ok(())
}
