//! Merging a task's work with a HEAD that has gone its own way.

use std::collections::BTreeSet;

use anyhow::Result;

use super::earlier::Earlier;
use crate::model::checkpoint::{OperationKind, State};
use crate::model::manifest::{Mode, Name, Object};
use crate::repo::scratch::{Merged, Scratch};
use crate::repo::trunk::Trunk;

/// Only so many of the task's latest commits are looked for in HEAD.
const MOST_LANDED: usize = 20;

/// The two sides of the merge: this worktree's HEAD, and the state that is restored.
pub struct Sides<'a> {
    pub scratch: &'a Scratch,
    pub trunk: &'a Trunk,
    pub earlier: &'a Earlier,
    pub head: &'a str,
    pub branch: &'a str,
    pub state: &'a State,
    /// The state's whole tree.
    pub work: &'a str,
}

/// The commits after `fork`, up to `tip`.
struct Stretch {
    fork: String,
    tip: String,
}

impl Sides<'_> {
    /// All that the work differs by from its merge base with HEAD, on top of HEAD.
    pub fn merge(&self) -> Result<Merged> {
        let scratch = self.scratch;
        let (work, parents) = self.with_borrowed_history()?;
        match scratch.common_ground(self.head, &parents)? {
            Some(base) => {
                // Taken out of both the base and HEAD, the older version cannot conflict with what replaced
                // it.
                if let Some(old) = self.older_work_in_head(&base)? {
                    let base = scratch.without(&base, &old.fork, &old.tip)?;
                    let head = scratch.without(self.head, &old.fork, &old.tip)?;
                    return scratch.merge_from(&base, &head, &work);
                }
                // Added to the base, what both sides have is a change of neither.
                if let Some(landed) = self.landed_work(&base)? {
                    let base = scratch.without(&base, &landed.tip, &landed.fork)?;
                    return scratch.merge_from(&base, self.head, &work);
                }
            }
            // A shallow clone has the work's base, and not the history that joins it to HEAD.
            None if self.earlier.bases.contains(&self.state.base) => {
                return scratch.merge_from(&self.state.base, self.head, &work);
            }
            None => {}
        }
        let parents: Vec<_> = parents.iter().map(String::as_str).collect();
        scratch.merge(
            scratch.commit(self.head, &[self.head])?,
            scratch.commit(&work, &parents)?,
        )
    }

    /// The work's tree, and the commits whose changes it holds. Besides its own commit, those are what a
    /// merge under way takes in, and a newer base whose changes an earlier restore brought as edits.
    fn with_borrowed_history(&self) -> Result<(String, Vec<String>)> {
        let scratch = self.scratch;
        let mut parents = vec![self.state.commit.clone()];
        if let Some(merge) = self
            .state
            .operation
            .as_ref()
            .filter(|operation| operation.kind == OperationKind::Merge)
        {
            parents.extend(scratch.held(&[&merge.tip])?.into_iter().map(String::from));
        }
        let mut work = self.work.to_owned();
        for base in scratch.independent(&self.earlier.bases)? {
            let Some(fork) = scratch
                .common_ground(&base, &parents)?
                .filter(|fork| *fork != base)
            else {
                continue;
            };
            let holds_its_changes =
                scratch.tree(&scratch.without(&work, &fork, &base)?)? != scratch.tree(&work)?;
            if holds_its_changes {
                work = scratch.without(&work, &base, &fork)?;
                parents.push(base);
            }
        }
        Ok((work, parents))
    }

    /// Commits of an earlier state that HEAD has, and that the work has since amended, squashed, discarded or
    /// taken as edits.
    fn older_work_in_head(&self, merge_base: &str) -> Result<Option<Stretch>> {
        let scratch = self.scratch;
        let only_in_head =
            BTreeSet::from_iter(scratch.log(self.head, &[merge_base.into()], "%H")?);
        let by_id = self
            .earlier
            .by_commit
            .iter()
            .find(|state| state.commits > 0 && only_in_head.contains(&state.commit));
        // This worktree may have rebased them, which changed their ids.
        let carried = self.earlier.carried.as_ref().map(|(seen, _)| seen);
        let Some(old) =
            by_id.or(carried.filter(|seen| seen.commits > 0 && seen.branch == self.branch))
        else {
            return Ok(None);
        };
        let mut not_its_own = self.trunk.tips_for(&old.branch);
        not_its_own.extend(
            scratch
                .held(&[merge_base, &old.began, &old.base])?
                .into_iter()
                .map(String::from),
        );
        let fork = scratch.common_ground(&old.commit, &not_its_own)?;
        Ok(fork.filter(|fork| *fork != old.commit).map(|fork| Stretch {
            fork,
            tip: old.commit.clone(),
        }))
    }

    /// The commits of the newest state whose changes have all reached HEAD by another way, as by a squash.
    fn landed_work(&self, merge_base: &str) -> Result<Option<Stretch>> {
        let scratch = self.scratch;
        let states: Vec<_> = self
            .earlier
            .by_commit
            .iter()
            .filter(|state| state.commits > 0)
            .take(MOST_LANDED)
            .collect();
        if states.is_empty() {
            return Ok(None);
        }
        let in_head = scratch.versions(&[self.head, &format!("^{merge_base}")])?;
        let work = scratch.tree(self.work)?;
        for state in states {
            let below = Vec::from_iter(
                scratch
                    .held(&[merge_base, &state.base])?
                    .into_iter()
                    .map(String::from),
            );
            let Some(fork) = scratch.common_ground(&state.commit, &below)? else {
                continue;
            };
            let changes = scratch.changed_between(&fork, &state.commit)?;
            let has_landed = |(path, version): &(Name, Option<Object>)| {
                in_head.get(path).is_some_and(|all| all.contains(version))
            };
            if changes.is_empty() || !changes.iter().all(has_landed) {
                continue;
            }
            // A worktree that went back to an old main once the work had landed has not undone that work.
            let keeps_some = changes
                .iter()
                .any(|(path, version)| work.get(path) == version.as_ref());
            if keeps_some || scratch.descends_from(&self.state.commit, &state.commit)? {
                return Ok(Some(Stretch {
                    fork,
                    tip: state.commit.clone(),
                }));
            }
        }
        Ok(None)
    }

    /// Settles the conflicts in which one side is only an older version of the other, as after a squash.
    /// `since` chooses the commits of HEAD that may have gone on from the work.
    pub fn settle(&self, merged: Merged, since: &str) -> Result<Merged> {
        if merged.conflicts.is_empty() {
            return Ok(merged);
        }
        let scratch = self.scratch;
        let head = scratch.tree(self.head)?;
        let work = scratch.tree(self.work)?;
        let in_work = self.earlier.committed(scratch)?;
        let in_head = scratch.versions(&[self.head, since])?;
        let mut settled = Vec::new();
        for path in merged
            .conflicts
            .iter()
            .filter(|path| head.contains_key(path) && work.contains_key(path))
        {
            let ours = head.get(path).cloned();
            let theirs = work.get(path).cloned();
            let file = ours
                .as_ref()
                .filter(|ours| ours.mode != Mode::Submodule && self.earlier.has_saved(path));
            // If git cannot check the file out, it is not known to be a saved version, and the conflict may
            // stay.
            let content = file.and_then(|ours| scratch.checked_out(ours, path).ok());
            let was_saved = content.is_some() && self.earlier.had(path, content.as_ref());
            if was_saved
                || in_work
                    .get(path)
                    .is_some_and(|versions| versions.contains(&ours))
            {
                settled.push((path.clone(), theirs));
            } else if in_head
                .get(path)
                .is_some_and(|versions| versions.contains(&theirs))
            {
                settled.push((path.clone(), ours));
            }
        }
        let mut conflicts = merged.conflicts;
        conflicts.retain(|path| settled.iter().all(|(done, _)| done != path));
        Ok(Merged {
            tree: scratch.with_objects(&merged.tree, &settled)?,
            conflicts,
            labels: merged.labels,
        })
    }
}
