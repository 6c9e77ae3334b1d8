//! Saving a task's code from a worktree, and restoring it into any other.
//!
//! The words that these modules use:
//!
//! - A *state* is a branch, a commit, the dirty files and any merge or rebase under way. A checkpoint stores
//!   one, and its *manifest* lists the dirty files.
//! - States name their parents. A *head* is a state that none follows, and *the work* is the task's head. A
//!   task that was continued in two places has *rival* heads. Git's own is always written HEAD.
//! - A worktree *carries* a task once the task was begun or restored there. A `Carrier` is what the store
//!   remembers of that.
//! - A *look* reads the worktree's present state. It becomes a checkpoint only if it is new.
//! - Commits have *landed* once the default branch has them.
//! - What a restore could not bring is *owed*, and is reported until someone supplies it or gives it up.
//!
//! A save goes through `access`, `look`, `placing` and `save`. A restore is worked out by `target`, `files`
//! and `restore_plan`, carried out by `restore`, and remembered by `carry_on`.

mod access;
pub mod carriers;
mod carry_on;
mod combine;
mod commits;
mod detour;
mod earlier;
mod files;
mod gc;
mod heads;
mod inspect;
mod limits;
mod look;
mod missing;
mod owed;
mod placing;
mod report;
mod restore;
mod restore_plan;
mod save;
mod sharing;
mod snapshot;
mod stops;
mod target;
mod thin;
mod trees;

use std::collections::HashSet;

use anyhow::Result;

use crate::documents::change_of;
use crate::documents::digest::{Known, Origin};
use crate::engine::{App, Reader};
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::{Entry, EntryKind, EntryState};
use crate::model::error::{Reason, invalid, not_found, refuse};
use crate::model::manifest::{self, Content, Manifest, Name};
use crate::repo::Repo;
use crate::work::sessions::focus;

pub use access::{is_started_by_another, saved_here, watched};
pub use commits::revive;
pub use gc::{Collected, gc};
pub use heads::{Heads, choose, describe, heads, rivals};
pub use inspect::{differs, file, last_seen_dirty, patch};
pub use limits::{Room, take_out_bulk};
pub use missing::{Missing, shell_words};
pub use report::Restored;
pub use restore::{prepare, preview};
pub use restore_plan::Mode;
pub use save::{Occasion, Pending, save};
pub use stops::{before_move, mention_conflict_markers};
pub use trees::saved_files;

/// Why a submodule or a repository inside this one is skipped.
const REPOSITORY: &str = "another repository";

/// The checkpoint with that id, or the head of the task with that id, or of the current task.
pub fn find(r: &Reader, typed: Option<&str>) -> Result<Entry> {
    let Some(alias) = typed
        .map(str::to_lowercase)
        .filter(|typed| typed.starts_with("cp-"))
    else {
        let task = focus::task_or_current(r, typed)?;
        let story = r.story(task.id)?;
        let head = carriers::head_for(&Lineage::of(&story), carriers::of(r, task.id)?.as_ref());
        return head
            .filter(|head| State::of(head).has_work())
            .cloned()
            .ok_or_else(|| {
                not_found(
                    format!("{} has no checkpoint of unfinished work", task.name),
                    format!("`td checkpoint list {}` shows any earlier ones", task.name),
                )
            });
    };
    let mut found = r.store.checkpoints_named(&alias)?;
    if found.len() > 1 || alias.len() < "cp-1234".len() {
        return Err(refuse(
            Reason::AmbiguousId,
            format!("{alias} is too short to name one checkpoint"),
            "give more of the id",
        ));
    }
    found.pop().ok_or_else(|| {
        not_found(
            format!("checkpoint not found: {alias}"),
            "see `td checkpoint list ID`",
        )
    })
}

fn repo(app: &App) -> Result<&Repo> {
    app.worktree().ok_or_else(|| {
        invalid(
            "checkpoints need a git worktree",
            "run the command inside one",
        )
    })
}

fn unusable(checkpoint: &Entry, why: &str) -> anyhow::Error {
    invalid(
        format!("{} cannot be used: {why}", checkpoint.alias),
        "choose another from `td checkpoint list`",
    )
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
    if checkpoint.state == EntryState::Dropped {
        return Err(unusable(checkpoint, "it was dropped"));
    }
    let state = State::of(checkpoint);
    if checkpoint.kind() != EntryKind::Checkpoint
        || (!state.is_dirty() && !r.store.has_blob(&state.manifest)?)
    {
        return Ok(Manifest::default());
    }
    Manifest::parse(&blob(r, checkpoint, &state.manifest)?)
        .map_err(|why| unusable(checkpoint, &why))
}

/// A state's manifest, if it is here and can be read.
pub fn listing(r: &Reader, state: &State) -> Result<Option<Manifest>> {
    if !state.is_dirty() {
        return Ok(Some(Manifest::default()));
    }
    Ok(r.store
        .blob(&state.manifest)?
        .and_then(|blob| Manifest::parse(&blob.unpack()?).ok()))
}

/// `None` when the manifest, or a file in it, stayed on the machine that took the checkpoint.
fn whole_listing(r: &Reader, checkpoint: &Entry) -> Result<Option<Manifest>> {
    let state = State::of(checkpoint);
    if state.is_dirty() && !r.store.has_blob(&state.manifest)? {
        return Ok(None);
    }
    let manifest = manifest(r, checkpoint)?;
    for saved in manifest.contents() {
        if !r.store.has_blob(&saved.blob)? {
            return Ok(None);
        }
    }
    Ok(Some(manifest))
}

/// The blobs that these states need. The inner error says why a manifest that is here cannot be read.
fn needed_blobs(
    r: &Reader,
    states: impl IntoIterator<Item = State>,
) -> Result<Result<HashSet<String>, String>> {
    let mut needed = HashSet::new();
    for state in states {
        needed.extend(state.packs.into_iter().map(|pack| pack.blob));
        if needed.insert(state.manifest.clone())
            && let Some(blob) = r.store.blob(&state.manifest)?
        {
            let Some(bytes) = blob.unpack() else {
                return Ok(Err("its manifest is damaged".into()));
            };
            match Manifest::parse(&bytes) {
                Ok(manifest) => needed.extend(manifest.contents().map(|saved| saved.blob.clone())),
                Err(why) => return Ok(Err(why)),
            }
        }
    }
    Ok(Ok(needed))
}

fn content(r: &Reader, checkpoint: &Entry, saved: &manifest::Saved) -> Result<Content> {
    let bytes = blob(r, checkpoint, &saved.blob)?;
    let is_bad_link =
        saved.mode == manifest::Mode::Link && (bytes.is_empty() || bytes.contains(&0));
    if bytes.len() as u64 != saved.size || is_bad_link {
        return Err(unusable(checkpoint, "a file is not what its manifest says"));
    }
    Ok(Content {
        mode: saved.mode,
        bytes,
    })
}

fn is_in_a_change(path: &Name) -> bool {
    change_of(&path.to_string()).is_some()
}

/// Whether this is a document exactly as td rendered it, which `td render` can make again.
fn is_rendered(r: &Reader, path: &Name, content: Option<&Content>) -> Result<bool> {
    let path = path.to_string();
    let Some((name, _)) = change_of(&path) else {
        return Ok(false);
    };
    let Some(Ok(text)) = content.map(|content| str::from_utf8(&content.bytes)) else {
        return Ok(false);
    };
    for change in r.store.changes_named(&name)? {
        let known: Known = r.store.rendered_digests(change.id)?.into_iter().collect();
        if matches!(known.origin(text), Origin::Rendered) {
            return Ok(true);
        }
    }
    Ok(false)
}
