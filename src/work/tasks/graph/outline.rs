//! The tree under a task.

use anyhow::Result;

use crate::engine::Reader;
use crate::model::task::Task;

/// A task and those under it, each after its parent, with its depth. `hidden` counts what `depth` cut off.
pub struct Outline {
    pub tasks: Vec<(usize, Task)>,
    pub hidden: usize,
}

pub fn outline(r: &Reader, root: &Task, depth: Option<usize>) -> Result<Outline> {
    let mut outline = Outline {
        tasks: Vec::new(),
        hidden: 0,
    };
    let mut pending = vec![(0, root.clone())];
    while let Some((level, task)) = pending.pop() {
        let children = r
            .store
            .children(task.id)?
            .into_iter()
            .filter(|child| child.id != root.id);
        pending.extend(children.rev().map(|child| (level + 1, child)));
        match depth {
            Some(depth) if level > depth => outline.hidden += 1,
            _ => outline.tasks.push((level, task)),
        }
    }
    Ok(outline)
}

/// A task and those under it, or with no root every task.
pub fn scope(r: &Reader, root: Option<&Task>) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    match root {
        Some(root) => tasks.extend(
            outline(r, root, None)?
                .tasks
                .into_iter()
                .map(|(_, task)| task),
        ),
        None => r.store.each_task(false, |task| {
            tasks.push(task);
            Ok(())
        })?,
    }
    Ok(tasks)
}
