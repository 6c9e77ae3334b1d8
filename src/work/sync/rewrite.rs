//! Replacing all that a remote holds with this store's log, from which redacted texts are gone.

use anyhow::Result;

use super::parcel::Parcel;
use super::{ATTEMPTS, Outcome, back_off, never_won, receive};
use crate::engine::{App, Reader};
use crate::repo::status::is_commit_id;
use crate::store::Fact;
use crate::transport::batch::{self, Line};
use crate::transport::remote::Remote;

/// Other replicas find the remote rewound, read it again, and send only what it then lacks.
pub fn rewrite(app: &App, named: Option<&str>) -> Result<()> {
    let remote = super::remote(app, named)?;
    let key = remote.key();
    for attempt in 0..ATTEMPTS {
        let mut tips = receive::receive(app, &remote, &mut Outcome::default())?;
        tips.extend(remote.fetch_claims()?);
        let (target, parcel) = app.read(|r| {
            let replica = r.store.clock()?.replica;
            let mut parcel = Parcel::after(r, None)?;
            r.store
                .each_arrival((1, r.store.last_arrival()?), |event| {
                    parcel.add(&Line::Event(event))
                })?;
            add_published_work(r, &remote, &mut parcel)?;
            add_published_captures(r, &key, &mut parcel)?;
            Ok((remote.replica_ref(replica), parcel))
        })?;
        let Some(commit) = parcel.seal(&remote)? else {
            return Ok(());
        };
        if remote.replace(&tips, &commit, &target)? {
            // The sync that follows reads the new batches back, and so learns what the remote holds.
            return app.write(|w| w.store.forget_remote(&key));
        }
        back_off(attempt);
    }
    Err(never_won(&remote))
}

/// Adds the files and commits that the remote is known to hold, so that nothing new is published.
fn add_published_work(r: &Reader, remote: &Remote, parcel: &mut Parcel) -> Result<()> {
    for name in r.store.facts(&remote.key(), Fact::Holds)?.into_keys() {
        if let Some(blob) = r.store.blob(&name)? {
            parcel.add(&Line::Blob(blob))?;
        } else if is_commit_id(&name)
            && remote.repo.holds(&name)?
            && let Some(bytes) = remote.bundle(&name)?
            && bytes.len() <= batch::MOST_ITEM_BYTES
        {
            parcel.add(&Line::Bundle {
                commit: name,
                bytes,
            })?;
        }
    }
    Ok(())
}

/// Adds the captures that the remote is known to hold, without what has been erased from them since.
fn add_published_captures(r: &Reader, remote: &str, parcel: &mut Parcel) -> Result<()> {
    let held = r.store.facts(remote, Fact::Holds)?;
    r.store.each_capture(|capture| {
        if capture
            .versions_with_its_texts()
            .any(|version| held.contains_key(&version))
        {
            parcel.add(&Line::Capture(Box::new(capture)))?;
        }
        Ok(())
    })
}
