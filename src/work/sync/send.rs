//! Sending what the remote is not known to hold, whoever wrote it.

use anyhow::Result;

use super::parcel::Parcel;
use super::saved_work::{add_work, is_fit_to_publish, unsent_work};
use super::{Options, Outcome, access};
use crate::engine::App;
use crate::model::spans::Spans;
use crate::store::Fact;
use crate::transport::batch::Line;
use crate::transport::remote::{Remote, Tips};

/// What the remote will hold once a push has succeeded.
#[derive(Default)]
pub(super) struct Cargo {
    events: Spans,
    count: usize,
    pub checkpoints: usize,
    pub blobs_and_commits: Vec<String>,
    /// The last event up to which all work has been sent.
    work_seen: Option<i64>,
    key_id: Option<String>,
}

/// False when the push lost a race, and nothing was sent.
pub(super) fn send(
    app: &App,
    remote: &Remote,
    tips: &Tips,
    options: Options,
    outcome: &mut Outcome,
) -> Result<bool> {
    let key = remote.key();
    let (target, parcel, cargo) = app.read(|r| {
        let (replica, last) = (r.store.clock()?.replica, r.store.last_arrival()?);
        let target = remote.replica_ref(replica);
        let (mut parcel, mut cargo) = (Parcel::after(r, tips.get(&target))?, Cargo::default());
        cargo.key_id = access::key_id(r)?;
        for (first, last) in r.store.remote_events(&key)?.gaps(last) {
            r.store.each_arrival((first, last), |event| {
                parcel.add(&Line::Event(event)).map(|()| cargo.count += 1)
            })?;
            cargo.events.add(first, last);
        }
        if options.checkpoints {
            let mut all = true;
            for entry in unsent_work(r, &key)? {
                all &= (options.allow_secrets || is_fit_to_publish(r, remote, &entry)?)
                    && add_work(r, remote, &entry, &mut parcel, &mut cargo)?;
            }
            cargo.work_seen = all.then_some(last);
        }
        Ok((target, parcel, cargo))
    })?;
    let commit = parcel.seal(remote)?;
    if let Some(commit) = &commit
        && !remote.push(commit, &target)?
    {
        return Ok(false);
    }
    app.write(|w| {
        // If the key was retired meanwhile, only reading the batches back tells whether they came in time.
        if access::key_id(w)? != cargo.key_id {
            return Ok(());
        }
        w.store.add_remote_events(&key, &cargo.events)?;
        commit.iter().try_for_each(|commit| w.store.set_fact(&key, Fact::Tip, &target, Some(commit)))?;
        cargo
            .blobs_and_commits
            .iter()
            .try_for_each(|name| w.store.set_fact(&key, Fact::Holds, name, Some("")))?;
        cargo.work_seen.iter().try_for_each(|seen| {
            w.store.set_fact(&key, Fact::Progress, "work_seen", Some(&seen.to_string()))
        })?;
        w.store.set_fact(&key, Fact::Progress, "synced_at", Some(&w.now.time.to_string()))
    })?;
    outcome.sent += cargo.count;
    outcome.checkpoints_sent += cargo.checkpoints;
    Ok(true)
}
