//! Tasks and their links, for drawing.

use crate::model::task::Task;
use crate::work::Reader;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use uuid::Uuid;

/// Tasks and the links between them. A link is a pair of places in `tasks`.
pub struct Diagram {
    pub tasks: Vec<Task>,
    /// From a parent to its child.
    pub parts: Vec<(usize, usize)>,
    /// From a task to one that waits for it.
    pub needs: Vec<(usize, usize)>,
}

/// The tasks, followed by any others that they depend on.
pub fn diagram(r: &Reader, mut tasks: Vec<Task>) -> Result<Diagram> {
    let mut seen: HashSet<Uuid> = tasks.iter().map(|task| task.id).collect();
    let needed = tasks.iter().flat_map(|task| task.references("depends"));
    let outside = r.store.tasks(needed.filter(|id| seen.insert(*id)))?;
    tasks.extend(outside.into_iter().filter(|task| !task.is_deleted()));
    let places: HashMap<Uuid, usize> = tasks.iter().enumerate().map(|(at, task)| (task.id, at)).collect();
    let (mut parts, mut needs) = (Vec::new(), Vec::new());
    for (place, task) in tasks.iter().enumerate() {
        let link = |from: Uuid| Some((*places.get(&from)?, place));
        parts.extend(task.parent().and_then(link));
        needs.extend(task.references("depends").into_iter().filter_map(link));
    }
    Ok(Diagram { tasks, parts, needs })
}
