//! Choosing the checkpoints and unpushed commits to send, and holding back those that must not go.

use std::collections::HashSet;

use anyhow::Result;

use super::parcel::Parcel;
use super::send::Cargo;
use super::{access, receive};
use crate::engine::{App, Reader};
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::Entry;
use crate::model::manifest::Manifest;
use crate::model::story::Story;
use crate::repo::status::is_commit_id;
use crate::store::Fact;
use crate::transport::batch::{self, Line};
use crate::transport::chains;
use crate::transport::remote::{Remote, Tips};
use crate::work::checkpoints;

/// What a successor would go on from: the heads, or else the last handoff.
pub(super) fn latest(story: &Story) -> Vec<&Entry> {
    let heads = Lineage::of(story).heads();
    if heads.is_empty() {
        Vec::from_iter(story.last_handoff())
    } else {
        heads
    }
}

/// `None` for a clean tree, and for a checkpoint whose listing is not here or cannot be read.
fn manifest_of(r: &Reader, entry: &Entry) -> Result<Option<Manifest>> {
    let state = State::of(entry);
    if state.is_dirty() {
        checkpoints::listing(r, &state)
    } else {
        Ok(None)
    }
}

/// The hash of a checkpoint's listing. Empty for any other entry.
fn manifest_hash(entry: &Entry) -> &str {
    entry.checkpoint().map_or("", |saved| &saved.state.manifest)
}

/// Whether the remote is known to hold this blob or commit.
fn remote_holds(r: &Reader, remote: &str, name: &str) -> Result<bool> {
    Ok(r.store.fact(remote, Fact::Holds, name)?.is_some())
}

/// The `latest` of each unfinished task, unless the remote has what that needs.
pub(super) fn unsent_work(r: &Reader, remote: &str) -> Result<Vec<Entry>> {
    let seen = r
        .store
        .fact(remote, Fact::Progress, "work_seen")?
        .and_then(|seen| seen.parse().ok())
        .unwrap_or(0);
    let mut work = Vec::new();
    for task in r.store.left_since(seen)? {
        let story = r.story(task)?;
        for entry in latest(&story) {
            let state = State::of(entry);
            // Another replica's checkpoint can be passed on only if its files came here.
            if state.is_dirty() && !r.store.has_blob(&state.manifest)? {
                continue;
            }
            let is_sent = remote_holds(r, remote, &state.commit)?
                && (!state.is_dirty() || remote_holds(r, remote, &state.manifest)?);
            if !is_sent {
                work.push(entry.clone());
            }
        }
    }
    Ok(work)
}

/// Work is never altered, so work that holds a likely secret is not sent in the clear.
pub(super) fn is_fit_to_publish(r: &Reader, remote: &Remote, entry: &Entry) -> Result<bool> {
    if access::pinned(r)?.is_some() {
        return Ok(true);
    }
    let Some((place, kind)) = first_secret(r, remote, entry)? else {
        return Ok(true);
    };
    r.app.notice(format!(
        "{} was not sent: {place} holds a likely secret ({kind}); \
         remove it from there and checkpoint again, or run `td sync --allow-secrets`",
        entry.alias
    ));
    Ok(false)
}

/// Where in an entry's files or the unpushed commits under it a secret is, and its kind.
fn first_secret(
    r: &Reader,
    remote: &Remote,
    entry: &Entry,
) -> Result<Option<(String, &'static str)>> {
    let redactor = r.app.redactor()?;
    let kind_in = |bytes: &[u8]| redactor.kind_in(&String::from_utf8_lossy(bytes));
    let manifest = manifest_of(r, entry)?;
    for file in manifest.iter().flat_map(|manifest| &manifest.files) {
        for saved in [&file.work, &file.staged].into_iter().flatten() {
            let content = r.store.blob(&saved.blob)?.and_then(|blob| blob.unpack());
            if let Some(kind) = kind_in(&content.unwrap_or_default()) {
                return Ok(Some((file.path.to_string(), kind)));
            }
        }
    }
    for commit in commits(r, remote, entry)? {
        if let Some(kind) = kind_in(&remote.unpushed_text(&commit)?) {
            return Ok(Some(("an unpushed commit".into(), kind)));
        }
    }
    Ok(None)
}

/// The tips of an entry's commits, as far as this clone has them or the store can give them back.
fn commits(r: &Reader, remote: &Remote, entry: &Entry) -> Result<Vec<String>> {
    let state = State::of(entry);
    checkpoints::revive(r, remote.repo, &state)?;
    let mut tips = vec![state.commit.as_str()];
    if let Some(operation) = &state.operation {
        tips.push(&operation.tip);
        tips.extend(operation.stash.iter().map(String::as_str));
    }
    tips.retain(|tip| is_commit_id(tip));
    Ok(remote
        .repo
        .held(&tips)?
        .into_iter()
        .map(String::from)
        .collect())
}

/// Adds an entry's files and unpushed commits. False, with a notice, when something was held back.
pub(super) fn add_work(
    r: &Reader,
    remote: &Remote,
    entry: &Entry,
    parcel: &mut Parcel,
    cargo: &mut Cargo,
) -> Result<bool> {
    let task = r.name(entry.task());
    if !add_files(r, remote, entry, parcel, cargo)? {
        r.app.notice(format!(
            "{} of {task} was not sent: a file in it is missing, or over 30 MiB packed",
            entry.alias
        ));
        return Ok(false);
    }
    if !add_commits(r, remote, entry, parcel, cargo)? {
        r.app.notice(format!(
            "the unpushed commits under {task} were not sent: \
             they are over sync.max_commits_mb; push them with git"
        ));
        return Ok(false);
    }
    Ok(true)
}

/// Adds what was captured for unfinished work. It was redacted when it was captured.
pub(super) fn add_captures(
    r: &Reader,
    remote: &str,
    parcel: &mut Parcel,
    cargo: &mut Cargo,
) -> Result<()> {
    for capture in r.store.captures_of_unfinished()? {
        if !remote_holds(r, remote, &capture.version())? {
            cargo.blobs_and_commits.push(capture.version());
            parcel.add(&Line::Capture(Box::new(capture)))?;
        }
    }
    Ok(())
}

/// Whether a blob or commit is neither on the remote nor in this push already.
fn is_new(r: &Reader, remote: &Remote, cargo: &Cargo, name: &str) -> Result<bool> {
    let is_in_cargo = cargo.blobs_and_commits.iter().any(|sent| sent == name);
    Ok(!is_in_cargo && !remote_holds(r, &remote.key(), name)?)
}

/// False, with nothing added, when a file is missing or too large.
fn add_files(
    r: &Reader,
    remote: &Remote,
    entry: &Entry,
    parcel: &mut Parcel,
    cargo: &mut Cargo,
) -> Result<bool> {
    let Some(manifest) = manifest_of(r, entry)? else {
        return Ok(true);
    };
    if !is_new(r, remote, cargo, manifest_hash(entry))? {
        return Ok(true);
    }
    let mut blobs = Vec::new();
    // The manifest goes last, so that a replica that has it has the files too.
    for hash in manifest
        .contents()
        .map(|saved| saved.blob.as_str())
        .chain([manifest_hash(entry)])
    {
        let Some(blob) = r.store.blob(hash)? else {
            return Ok(false);
        };
        blobs.push(blob);
    }
    if blobs
        .iter()
        .any(|blob| blob.data.len() > batch::MOST_ITEM_BYTES)
    {
        return Ok(false);
    }
    for blob in blobs {
        if is_new(r, remote, cargo, &blob.hash)? {
            cargo.blobs_and_commits.push(blob.hash.clone());
            parcel.add(&Line::Blob(blob))?;
        }
    }
    cargo.checkpoints += 1;
    Ok(true)
}

/// False when a bundle is over `sync.max_commits_mb`.
fn add_commits(
    r: &Reader,
    remote: &Remote,
    entry: &Entry,
    parcel: &mut Parcel,
    cargo: &mut Cargo,
) -> Result<bool> {
    let most_mb = r.app.config()?.sync_max_commits_mb.min(1024) as usize;
    let most_bytes = (most_mb << 20).min(batch::MOST_ITEM_BYTES);
    for commit in commits(r, remote, entry)? {
        if !is_new(r, remote, cargo, &commit)? {
            continue;
        }
        if let Some(bytes) = remote.bundle(&commit)? {
            if bytes.len() > most_bytes {
                return Ok(false);
            }
            parcel.add(&Line::Bundle {
                commit: commit.clone(),
                bytes,
            })?;
        }
        cargo.blobs_and_commits.push(commit);
    }
    Ok(true)
}

/// The blobs that the heads of unfinished tasks need, and that the remote has but this store does not.
fn dropped_blobs(r: &Reader, remote: &Remote) -> Result<HashSet<String>> {
    let mut dropped = HashSet::new();
    for task in r.store.unfinished_with_checkpoints()? {
        for head in Lineage::of(&r.story(task)?).heads() {
            let manifest = manifest_of(r, head)?;
            let files = manifest
                .iter()
                .flat_map(Manifest::contents)
                .map(|saved| saved.blob.as_str());
            for hash in files.chain([manifest_hash(head)]) {
                if !r.store.has_blob(hash)? && remote_holds(r, &remote.key(), hash)? {
                    dropped.insert(hash.to_owned());
                }
            }
        }
    }
    Ok(dropped)
}

/// A file is sent once. If this store has dropped one that a head now needs, it is read from the remote again.
pub(super) fn take_again(app: &App, remote: &Remote, tips: &Tips) -> Result<()> {
    let wanted = app.read(|r| dropped_blobs(r, remote))?;
    if wanted.is_empty() {
        return Ok(());
    }
    let mut found = 0;
    let batches = chains::between(remote.repo, tips.values(), [].iter())?;
    receive::spool(app, remote, &batches)?.each(|_, bytes| {
        for line in batch::readable_lines(&bytes) {
            if let Line::Blob(blob) = line
                && wanted.contains(&blob.hash)
            {
                found += usize::from(app.write(|w| w.store.put_blob(&blob))?);
            }
        }
        Ok(())
    })?;
    // A manifest that came back may name more.
    if found > 0 {
        take_again(app, remote, tips)
    } else {
        Ok(())
    }
}
