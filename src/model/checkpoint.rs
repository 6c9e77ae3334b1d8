//! A checkpoint is one state of a task's code. States name their parents, and the task's work is the head.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::entry::{Entry, EntryBody, EntryKind, EntryState};
use super::ids::{EntryId, TaskId};
use super::lack::Owed;
use super::story::Story;
use super::values::{is_default, stored_words, words};

stored_words!(CheckpointKind, {
    Manual => "manual",
    Handoff => "handoff",
    Automatic => "automatic",
    /// What a worktree held before a restore. It is no state of the task.
    Safety => "safety",
});

#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub kind: CheckpointKind,
    pub state: State,
}

words!(
    /// What git can be in the middle of.
    OperationKind, "git operation", {
    Merge => "merge",
    Rebase => "rebase",
    CherryPick => "cherry-pick",
    Revert => "revert",
    Bisect => "bisect",
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub kind: OperationKind,
    /// The commit being merged, or the one that the branch was on when the operation began.
    pub tip: String,
    /// The commits that have yet to be replayed, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
    /// The edits that git stashed for the while, and would have put back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stash: Option<String>,
}

/// A blob that holds a git pack: the commits up to `tip` that the packs before it lack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub tip: String,
    pub blob: String,
}

/// The details of a checkpoint's entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    #[serde(skip_serializing_if = "is_default")]
    pub branch: String,
    #[serde(skip_serializing_if = "is_default")]
    pub commit: String,
    /// The blob that lists the dirty files.
    pub manifest: String,
    pub files: usize,
    /// The first few paths that were left out. The manifest names them all.
    pub skipped: Vec<String>,
    pub skipped_count: usize,
    /// `None` in the checkpoints of store format 6, which form one chain in their order.
    #[serde(skip_serializing_if = "is_default")]
    pub parents: Option<Vec<EntryId>>,
    /// The commit that the worktree was on when the task's code began on this branch.
    #[serde(skip_serializing_if = "is_default")]
    pub began: String,
    /// The commit of the default branch that it stands on.
    #[serde(skip_serializing_if = "is_default")]
    pub base: String,
    /// How many commits the default branch lacks.
    #[serde(skip_serializing_if = "is_default")]
    pub commits: usize,
    /// Those commits, oldest first. There are none when they were too large.
    #[serde(skip_serializing_if = "is_default")]
    pub packs: Vec<Pack>,
    #[serde(skip_serializing_if = "is_default")]
    pub operation: Option<Operation>,
    /// Made away from where the task's holder was working, so that a rival head comes before it.
    #[serde(skip_serializing_if = "is_default")]
    pub aside: bool,
    /// A hook found only what was there before the claim, which may have nothing to do with the task.
    #[serde(skip_serializing_if = "is_default")]
    pub found: bool,
    /// Its parent was only `found`, and the work began here with none of that.
    #[serde(skip_serializing_if = "is_default")]
    pub anew: bool,
    /// The other tasks that were worked on in the same worktree.
    #[serde(skip_serializing_if = "is_default")]
    pub shared_with: Vec<TaskId>,
    /// What earlier states had, and the restore that led to this one could not bring.
    #[serde(skip_serializing_if = "is_default")]
    pub owed: Vec<Owed>,
    /// The hook that saved it skips some tool calls, so later edits may have gone unsaved.
    #[serde(skip_serializing_if = "is_default")]
    pub spaced: bool,
}

impl State {
    /// Any other entry gives a clean tree on the commit that it was written on.
    pub fn of(entry: &Entry) -> State {
        let branch = match &entry.body {
            EntryBody::Checkpoint(checkpoint) => return checkpoint.state.clone(),
            EntryBody::Handoff(handoff) => handoff.branch.clone(),
            EntryBody::Log(log) => log.branch.clone(),
            _ => String::new(),
        };
        State {
            branch,
            commit: entry.commit.clone(),
            ..State::default()
        }
    }

    pub fn into_body(self, kind: CheckpointKind) -> EntryBody {
        EntryBody::Checkpoint(Box::new(Checkpoint { kind, state: self }))
    }

    /// Its commit, and any that an operation under way has yet to take in.
    pub fn tips(&self) -> Vec<String> {
        let waiting = self
            .operation
            .iter()
            .flat_map(|now| now.pending.iter().chain([&now.tip]).chain(&now.stash));
        [&self.commit]
            .into_iter()
            .chain(waiting)
            .filter(|commit| !commit.is_empty())
            .cloned()
            .collect()
    }

    pub fn is_dirty(&self) -> bool {
        self.files > 0 || self.skipped_count > 0
    }

    /// Whether it differs from the default branch.
    pub fn has_work(&self) -> bool {
        self.is_dirty() || self.commits > 0 || self.operation.is_some()
    }

    pub fn has_same_code(&self, other: &State) -> bool {
        self.commit == other.commit
            && self.manifest == other.manifest
            && self.operation == other.operation
    }
}

/// The states of one task, oldest first.
pub struct Lineage<'a> {
    states: Vec<&'a Entry>,
    parents: HashMap<EntryId, Vec<EntryId>>,
}

impl<'a> Lineage<'a> {
    pub fn of(story: &'a Story) -> Lineage<'a> {
        let states: Vec<_> = story.0.iter().filter(|entry| is_state(entry)).collect();
        let mut parents = HashMap::new();
        // A state that names no parents follows the last one that named none.
        let mut last_of_chain = None;
        for entry in &states {
            let named = match named_parents(entry) {
                Some(named) => named.clone(),
                None => Vec::from_iter(last_of_chain.replace(entry.event)),
            };
            parents.insert(entry.event, named);
        }
        Lineage { states, parents }
    }

    pub fn get(&self, id: EntryId) -> Option<&'a Entry> {
        self.states.iter().rfind(|entry| entry.event == id).copied()
    }

    /// The states that nothing has followed. The holder's newest comes first.
    pub fn heads(&self) -> Vec<&'a Entry> {
        let standing = || {
            self.states
                .iter()
                .copied()
                .filter(|entry| entry.state != EntryState::Dropped)
        };
        let followed = self.reach(
            standing()
                .flat_map(|entry| &self.parents[&entry.event])
                .copied(),
        );
        let mut heads: Vec<_> = standing()
            .rev()
            .filter(|entry| !followed.contains(&entry.event))
            .collect();
        // Two replicas may each have chosen against the other, and then nothing has been chosen.
        if heads
            .iter()
            .any(|head| head.state != EntryState::Superseded)
        {
            heads.retain(|head| head.state != EntryState::Superseded);
        }
        heads.sort_by_key(|head| head.checkpoint().is_some_and(|head| head.state.aside));
        heads
    }

    /// The states that must keep their content: the heads, and those that hold what a head still lacks.
    pub fn needed(&self) -> Vec<EntryId> {
        let with_sources = |head: &Entry| {
            State::of(head)
                .owed
                .into_iter()
                .map(|part| part.from)
                .chain([head.event])
        };
        self.heads().into_iter().flat_map(with_sources).collect()
    }

    pub fn head(&self) -> Option<&'a Entry> {
        self.heads().first().copied()
    }

    /// These states and all that came before them, newest first.
    pub fn up_to(&self, ids: &[EntryId]) -> Vec<&'a Entry> {
        let reached = self.reach(ids.iter().copied());
        self.states
            .iter()
            .rev()
            .copied()
            .filter(|entry| reached.contains(&entry.event))
            .collect()
    }

    /// The last state of the chain that has no parent links.
    pub fn up_to_upgrade(&self) -> Option<&'a Entry> {
        self.states
            .iter()
            .rfind(|entry| named_parents(entry).is_none())
            .copied()
    }

    /// Each state that has a child, with that child, newest first.
    pub fn steps(&self) -> impl Iterator<Item = (&'a Entry, &'a Entry)> {
        let by_id: HashMap<_, _> = self
            .states
            .iter()
            .map(|entry| (entry.event, *entry))
            .collect();
        let links = self.states.iter().rev().flat_map(|child| {
            self.parents[&child.event]
                .iter()
                .map(move |id| (id, *child))
        });
        links.filter_map(move |(parent, child)| Some((*by_id.get(parent)?, child)))
    }

    /// Whether `later` is `earlier` or came from it.
    pub fn leads_to(&self, earlier: EntryId, later: EntryId) -> bool {
        self.reach([later]).contains(&earlier)
    }

    fn reach(&self, from: impl IntoIterator<Item = EntryId>) -> HashSet<EntryId> {
        let mut reached = HashSet::new();
        let mut pending = Vec::from_iter(from);
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.parents.get(&id).into_iter().flatten());
            }
        }
        reached
    }
}

fn named_parents(entry: &Entry) -> Option<&Vec<EntryId>> {
    entry.checkpoint()?.state.parents.as_ref()
}

pub fn is_state(entry: &Entry) -> bool {
    match &entry.body {
        EntryBody::Checkpoint(checkpoint) => checkpoint.kind != CheckpointKind::Safety,
        // Store format 6 took no checkpoint of a clean tree.
        EntryBody::Handoff(handoff) => !handoff.code_apart && handoff.dirty_count == Some(0),
        _ => false,
    }
}

/// The checkpoints that can still be restored, oldest first.
pub fn kept(story: &Story) -> impl DoubleEndedIterator<Item = &Entry> {
    story
        .of_kind(EntryKind::Checkpoint)
        .filter(|entry| entry.state != EntryState::Dropped)
}

/// Whether a state's uncommitted files, which can still be had, were all gone in the next without a commit.
pub fn is_wipe(before: &Entry, after: &Entry) -> bool {
    let files = |entry: &Entry| {
        entry
            .checkpoint()
            .map_or(0, |checkpoint| checkpoint.state.files)
    };
    files(before) > 0
        && before.state != EntryState::Dropped
        && files(after) == 0
        && before.commit == after.commit
}
