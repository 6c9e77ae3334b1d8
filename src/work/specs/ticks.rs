//! Which boxes are ticked: those of the closed tasks whose code this branch has.

use std::collections::HashSet;

use anyhow::Result;

use crate::documents::tree::Tree;
use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::work::code::Pending;
use crate::work::code::dependencies;

#[derive(Clone, Copy)]
pub enum Ticks {
    AllClosed,
    /// Where HEAD has the code, with so much of what is not committed.
    CodeIn(Pending),
}

impl Ticks {
    pub const ON_DISK: Ticks = Ticks::CodeIn(Pending::OnDisk);
}

#[derive(Default)]
pub struct Withheld {
    /// The tasks whose code is not here, and those above them.
    pub tasks: HashSet<TaskId>,
    /// Whether git was asked, so that the answer may change while the store does not.
    pub depends_on_git: bool,
}

pub fn withheld(
    r: &Reader,
    closed: impl Iterator<Item = TaskId>,
    ticks: Ticks,
) -> Result<Withheld> {
    let Ticks::CodeIn(pending) = ticks else {
        return Ok(Withheld::default());
    };
    let mut with_code = Vec::new();
    for id in closed {
        if r.store.may_have_code(id)? {
            with_code.push(id);
        }
    }
    let codes = dependencies::settled_code(r, r.store.tasks(with_code.iter().copied())?)?;
    if codes.is_empty() {
        return Ok(Withheld::default());
    }
    let absent = r.ask_git(format!("the boxes of {with_code:?}"), move |r| {
        dependencies::absent(r, codes.clone(), pending)
    })?;
    let mut tasks = HashSet::new();
    for code in absent {
        tasks.insert(code.task.id);
        tasks.extend(r.store.ancestors(&code.task)?.iter().map(|above| above.id));
    }
    Ok(Withheld {
        tasks,
        depends_on_git: true,
    })
}

/// Empties the boxes that may not be ticked here.
pub fn apply(r: &Reader, tree: &mut Tree, ticks: Ticks) -> Result<Withheld> {
    let closed = tree
        .nodes
        .iter()
        .filter(|node| node.done)
        .map(|node| node.uuid);
    let withheld = withheld(r, closed, ticks)?;
    for node in &mut tree.nodes {
        node.done &= !withheld.tasks.contains(&node.uuid);
    }
    Ok(withheld)
}
