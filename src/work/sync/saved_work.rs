//! Choosing the checkpoints and unpushed commits to send, and holding back those that must not go.

use std::collections::HashSet;

use anyhow::Result;

use super::access;
use super::parcel::Parcel;
use super::send::Cargo;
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
    if heads.is_empty() { Vec::from_iter(story.last_handoff()) } else { heads }
}

/// `None` for a clean tree, and for a checkpoint whose listing is not here or cannot be read.
fn manifest_of(r: &Reader, entry: &Entry) -> Result<Option<Manifest>> {
    let state = State::of(entry);
    if state.is_dirty() { checkpoints::listing(r, &state) } else { Ok(None) }
}

/// The `latest` of each unfinished task, unless the remote has what that needs.
pub(super) fn unsent_work(r: &Reader, remote: &str) -> Result<Vec<Entry>> {
    let seen =
        r.store.fact(remote, Fact::Progress, "work_seen")?.and_then(|seen| seen.parse().ok()).unwrap_or(0);
    let mut work = Vec::new();
    for task in r.store.left_since(seen)? {
        let story = r.story(task)?;
        for entry in latest(&story) {
            let state = State::of(entry);
            let lacks =
                |name: &str| Ok::<_, anyhow::Error>(r.store.fact(remote, Fact::Holds, name)?.is_none());
            // Another replica's checkpoint can be passed on only if its files came here.
            if (!state.is_dirty() || r.store.has_blob(&state.manifest)?)
                && (lacks(&state.commit)? || state.is_dirty() && lacks(&state.manifest)?)
            {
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
    let Some((place, kind)) = first_secret(r, remote, entry)? else { return Ok(true) };
    r.app.notice(format!(
        "{} was not sent: {place} holds a likely secret ({kind}); \
         remove it from there and checkpoint again, or run `td sync --allow-secrets`",
        entry.alias
    ));
    Ok(false)
}

/// Where in an entry's files or the unpushed commits under it a secret is, and its kind.
fn first_secret(r: &Reader, remote: &Remote, entry: &Entry) -> Result<Option<(String, &'static str)>> {
    let content = |hash: &str| Ok::<_, anyhow::Error>(r.store.blob(hash)?.and_then(|blob| blob.unpack()));
    let redactor = r.app.redactor()?;
    let kind_in = |bytes: &[u8]| redactor.kind_in(&String::from_utf8_lossy(bytes));
    let manifest = manifest_of(r, entry)?;
    for file in manifest.iter().flat_map(|manifest| &manifest.files) {
        for saved in [&file.work, &file.staged].into_iter().flatten() {
            if let Some(kind) = kind_in(&content(&saved.blob)?.unwrap_or_default()) {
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
    let waiting =
        state.operation.iter().flat_map(|operation| [&operation.tip].into_iter().chain(&operation.stash));
    let tips: Vec<_> = [&state.commit]
        .into_iter()
        .chain(waiting)
        .map(String::as_str)
        .filter(|tip| is_commit_id(tip))
        .collect();
    Ok(remote.repo.held(&tips)?.into_iter().map(String::from).collect())
}

/// Adds an entry's files and unpushed commits. False when something was held back, which is said.
pub(super) fn add_work(
    r: &Reader,
    remote: &Remote,
    entry: &Entry,
    parcel: &mut Parcel,
    cargo: &mut Cargo,
) -> Result<bool> {
    let (key, task) = (remote.key(), r.name(entry.task()));
    let is_new = |name: &str, cargo: &Cargo| {
        Ok::<_, anyhow::Error>(
            !cargo.blobs_and_commits.iter().any(|sent| sent == name)
                && r.store.fact(&key, Fact::Holds, name)?.is_none(),
        )
    };
    let listing = entry.checkpoint().map_or("", |saved| &saved.state.manifest);
    if let Some(manifest) = manifest_of(r, entry)?.filter(|_| is_new(listing, cargo).unwrap_or(true)) {
        let hashes = manifest.contents().map(|saved| saved.blob.as_str());
        // The manifest goes last, so that a replica that has it has the files too.
        let blobs =
            hashes.chain([listing]).map(|hash| r.store.blob(hash)).collect::<Result<Option<Vec<_>>>>()?;
        let Some(blobs) =
            blobs.filter(|blobs| blobs.iter().all(|blob| blob.data.len() <= batch::MOST_ITEM_BYTES))
        else {
            r.app.notice(format!(
                "{} of {task} was not sent: a file in it is missing, or over 30 MiB packed",
                entry.alias
            ));
            return Ok(false);
        };
        for blob in blobs {
            if is_new(&blob.hash, cargo)? {
                cargo.blobs_and_commits.push(blob.hash.clone());
                parcel.add(&Line::Blob(blob))?;
            }
        }
        cargo.checkpoints += 1;
    }
    let most =
        (r.app.config()?.sync_max_commits_mb.min(1024) as usize * (1 << 20)).min(batch::MOST_ITEM_BYTES);
    for commit in commits(r, remote, entry)? {
        if !is_new(&commit, cargo)? {
            continue;
        }
        match remote.bundle(&commit)? {
            Some(bytes) if bytes.len() > most => {
                r.app.notice(format!(
                    "the unpushed commits under {task} were not sent: \
                     they are over sync.max_commits_mb; push them with git"
                ));
                return Ok(false);
            }
            Some(bytes) => parcel.add(&Line::Bundle { commit: commit.clone(), bytes })?,
            None => {}
        }
        cargo.blobs_and_commits.push(commit);
    }
    Ok(true)
}

/// A file is sent once. If this store has dropped one that a head now needs, it is read from the remote again.
pub(super) fn take_again(app: &App, remote: &Remote, tips: &Tips) -> Result<()> {
    let wanted = app.read(|r| {
        let mut wanted = HashSet::new();
        let is_dropped = |hash: &str| {
            Ok::<_, anyhow::Error>(
                !r.store.has_blob(hash)? && r.store.fact(&remote.key(), Fact::Holds, hash)?.is_some(),
            )
        };
        for task in r.store.unfinished_with_checkpoints(1)? {
            for head in Lineage::of(&r.story(task)?).heads() {
                let manifest = manifest_of(r, head)?;
                let files = manifest.iter().flat_map(Manifest::contents).map(|saved| saved.blob.as_str());
                for hash in files.chain([head.checkpoint().map_or("", |saved| &saved.state.manifest)]) {
                    wanted.extend(is_dropped(hash)?.then(|| hash.to_owned()));
                }
            }
        }
        Ok(wanted)
    })?;
    if wanted.is_empty() {
        return Ok(());
    }
    let mut found = 0;
    let batches = chains::between(remote.repo, tips.values(), [].iter())?;
    super::receive::spool(app, remote, &batches)?.each(|_, bytes| {
        let bytes = bytes.unwrap_or_default();
        for line in batch::split(&bytes).into_iter().flat_map(|(_, lines)| lines) {
            if let Ok(Line::Blob(blob)) = Line::decode(line)
                && wanted.contains(&blob.hash)
            {
                found += usize::from(app.write(|w| w.store.put_blob(&blob))?);
            }
        }
        Ok(())
    })?;
    // A manifest that came back may name more.
    if found > 0 { take_again(app, remote, tips) } else { Ok(()) }
}
