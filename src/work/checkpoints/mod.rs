//! Checkpoints: the uncommitted work of a worktree, kept in the store.

mod gc;
mod inspect;
mod merge;
mod plan;
mod restore;
mod snapshot;

use anyhow::Result;
use uuid::Uuid;

pub use gc::gc;
pub use inspect::{differs, file, patch};
pub use restore::{Restored, prepare, preview, restore, restore_over};
pub use snapshot::Snapshot;

use super::{App, Reader, undo};
use crate::documents::digest::{Known, Origin};
use crate::model::entry::Entry;
use crate::model::error::{invalid, not_found};
use crate::model::event::kind;
use crate::model::manifest::{Content, Manifest, Name, Saved};
use crate::model::story::Story;
use crate::repo::Repo;

pub const MANUAL: &str = "manual";
pub const HANDOFF: &str = "handoff";
pub const AUTOMATIC: &str = "automatic";
pub const SAFETY: &str = "safety";
/// The state of a checkpoint whose content `gc` gave up.
pub const DROPPED: &str = "dropped";

/// Saves the dirty tree. `None` when it is clean, or when an automatic checkpoint would repeat the newest.
pub fn take(app: &App, task: Uuid, message: &str, kind: &str) -> Result<Option<Entry>> {
    let snapshot = Snapshot::of(app, repo(app)?.changes()?)?;
    if snapshot.is_empty() {
        return Ok(None);
    }
    app.write(|w| {
        if kind == AUTOMATIC {
            undo::pass_over(w);
        }
        snapshot.record(w, task, message, kind)
    })
}

/// The checkpoints that can still be restored, oldest first.
pub fn kept(story: &Story) -> impl DoubleEndedIterator<Item = &Entry> {
    story.of_kind(kind::CHECKPOINT).filter(|entry| entry.state != DROPPED)
}

/// The checkpoint that holds the task's unfinished work. A later handoff on a clean tree says that there is none.
pub fn newest(story: &Story) -> Option<&Entry> {
    let last = story.0.iter().rfind(|entry| match entry.kind.as_str() {
        kind::CHECKPOINT => entry.category != SAFETY,
        kind::HANDOFF => entry.detail.get("dirty_count").is_some_and(|count| count == 0),
        _ => false,
    });
    last.filter(|entry| entry.kind == kind::CHECKPOINT && entry.state != DROPPED)
}

/// As `newest`, unless its files stayed on the machine that took it, which is then said.
pub fn newest_here<'a>(app: &App, story: &'a Story) -> Result<Option<&'a Entry>> {
    let Some(checkpoint) = newest(story) else { return Ok(None) };
    let is_here = app.read(|r| r.store.blob(checkpoint.detail_text("manifest")))?.is_some();
    if !is_here {
        app.notice(format!(
            "the files of {} are not here; `td sync --checkpoints` where it was taken sends them or \
             says why not, and `td checkpoint list` shows earlier ones",
            checkpoint.alias
        ));
    }
    Ok(is_here.then_some(checkpoint))
}

/// The checkpoint with that id, or the newest of the task with that id, or of the current task.
pub fn find(r: &Reader, typed: Option<&str>) -> Result<Entry> {
    let Some(alias) = typed.map(str::to_lowercase).filter(|typed| typed.starts_with("cp-")) else {
        let task = r.task_or_current(typed)?;
        return newest(&r.story(task.id)?).cloned().ok_or_else(|| {
            not_found(
                format!("{} has no checkpoint of unfinished work", task.name),
                format!("`td checkpoint list {}` shows any earlier ones", task.name),
            )
        });
    };
    let mut found = r.store.checkpoints_named(&alias)?;
    if found.len() > 1 || alias.len() < "cp-1234".len() {
        return Err(invalid(format!("{alias} is too short to name one checkpoint"), "give more of the id"));
    }
    found
        .pop()
        .ok_or_else(|| not_found(format!("checkpoint not found: {alias}"), "see `td checkpoint list ID`"))
}

fn repo(app: &App) -> Result<&Repo> {
    app.worktree().ok_or_else(|| invalid("checkpoints need a git worktree", "run the command inside one"))
}

fn unusable(checkpoint: &Entry, why: &str) -> anyhow::Error {
    invalid(format!("{} cannot be used: {why}", checkpoint.alias), "choose another from `td checkpoint list`")
}

fn blob(r: &Reader, checkpoint: &Entry, hash: &str) -> Result<Vec<u8>> {
    r.store.blob(hash)?.and_then(|blob| blob.unpack()).ok_or_else(|| {
        not_found(
            format!("content of {} is missing from this store, or damaged", checkpoint.alias),
            "import an export of the store that took it, or choose another from `td checkpoint list`",
        )
    })
}

fn manifest(r: &Reader, checkpoint: &Entry) -> Result<Manifest> {
    if checkpoint.state == DROPPED {
        return Err(unusable(checkpoint, "`td gc` dropped it"));
    }
    Manifest::parse(&blob(r, checkpoint, checkpoint.detail_text("manifest"))?)
        .map_err(|why| unusable(checkpoint, &why))
}

fn content(r: &Reader, checkpoint: &Entry, saved: &Saved) -> Result<Content> {
    let bytes = blob(r, checkpoint, &saved.blob)?;
    let is_bad_link =
        saved.mode == crate::model::manifest::Mode::Link && (bytes.is_empty() || bytes.contains(&0));
    if bytes.len() as u64 != saved.size || is_bad_link {
        return Err(unusable(checkpoint, "a file is not what its manifest says"));
    }
    Ok(Content { mode: saved.mode, bytes })
}

/// Whether this is a document exactly as td rendered it, which `td render` can make again.
fn is_rendered(r: &Reader, path: &Name, content: Option<&Content>) -> Result<bool> {
    let path = path.to_string();
    let change = path.strip_prefix("openspec/changes/").and_then(|rest| rest.split_once('/'));
    let Some(((name, _), text)) = change.zip(content.and_then(|content| str::from_utf8(&content.bytes).ok()))
    else {
        return Ok(false);
    };
    for change in r.store.changes_named(name)? {
        let known: Known = r.store.rendered_digests(change.id)?.into_iter().collect();
        if matches!(known.origin(text), Origin::Rendered) {
            return Ok(true);
        }
    }
    Ok(false)
}
