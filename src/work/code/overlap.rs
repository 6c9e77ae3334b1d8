//! Two tasks in progress that change one file.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::engine::Writer;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::store::Overlap;

/// Queues news for both holders, once for each file. Tasks that share a worktree are warned of that instead.
pub fn note(w: &Writer, task: &Task, paths: &BTreeSet<String>) -> Result<()> {
    if task.status() != Status::InProgress {
        return Ok(());
    }
    let worktree_of =
        |task| Ok::<_, anyhow::Error>(w.store.track(task)?.map(|(_, track)| track.worktree));
    let mut shared = BTreeMap::<TaskId, Vec<String>>::new();
    for path in paths {
        for other in w.store.live_tasks_changing(path)? {
            if other != task.id
                && worktree_of(other)? != worktree_of(task.id)?
                && w.store.note_overlap([task.id, other], path)?
            {
                shared.entry(other).or_default().push(path.clone());
            }
        }
    }
    for (other, paths) in shared {
        for (told, other) in [(task.id, other), (other, task.id)] {
            let paths = paths.clone();
            w.store.queue_overlap(told, &Overlap { other, paths })?;
        }
    }
    Ok(())
}
