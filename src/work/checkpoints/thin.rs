//! Dropping a task's older automatic checkpoints as new ones are taken.

use std::collections::HashSet;

use anyhow::Result;

use super::needed_blobs;
use crate::engine::Writer;
use crate::model::checkpoint::{CheckpointKind, Lineage, State, is_wipe};
use crate::model::entry::{Entry, EntryState};
use crate::model::ids::TaskId;

/// So many more than `checkpoint.keep` may gather, so that most saves have nothing to do here.
const SLACK: usize = 6;
/// So many older ones stay because someone may want to go back to them.
const MOST_LANDMARKS: usize = 3;

pub fn thin(w: &Writer, task: TaskId) -> Result<()> {
    let keep = w.app.config()?.checkpoint_keep as usize;
    let kept = w.store.kept_checkpoints(task)?;
    let automatic: Vec<_> = kept
        .iter()
        .filter(|entry| entry.is_checkpoint(CheckpointKind::Automatic))
        .collect();
    if automatic.len() <= keep.saturating_add(SLACK) {
        return Ok(());
    }
    let story = w.story(task)?;
    let lineage = Lineage::of(&story);
    let landmarks = lineage
        .steps()
        .filter(|(before, after)| is_landmark(before, after))
        .map(|(before, _)| before);
    let spared = automatic.iter().rev().take(keep).copied();
    let spared: HashSet<_> = spared
        .chain(landmarks.take(MOST_LANDMARKS))
        .map(|entry| entry.event)
        .chain(lineage.needed())
        .collect();
    let (old, staying): (Vec<_>, Vec<_>) = kept.iter().partition(|entry| {
        entry.is_checkpoint(CheckpointKind::Automatic) && !spared.contains(&entry.event)
    });
    w.as_nobody(|| {
        old.iter()
            .try_for_each(|entry| w.mark(entry, EntryState::Dropped, ""))
    })?;

    let seen = w
        .store
        .carriers_of(task)?
        .into_iter()
        .filter_map(|(_, carrier)| carrier.seen);
    // If a manifest cannot be read, there is no telling which blobs it needs, so none is deleted.
    let Ok(needed) = needed_blobs(w, staying.into_iter().map(State::of).chain(seen))? else {
        return Ok(());
    };
    let unneeded = w
        .store
        .sole_blobs(task)?
        .into_iter()
        .filter(|hash| !needed.contains(hash));
    unneeded
        .into_iter()
        .try_for_each(|hash| w.store.delete_blob(&hash))
}

/// The last save of a session, or the last before all uncommitted work was thrown away.
fn is_landmark(before: &Entry, after: &Entry) -> bool {
    before.is_checkpoint(CheckpointKind::Automatic)
        && before.state != EntryState::Dropped
        && (before.session != after.session || is_wipe(before, after))
}
