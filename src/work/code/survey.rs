//! Bringing a footprint up to date from its task's track.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::presence::{Judge, Target};
use super::{Code, generated, is_among, others, tracks, uncommitted};
use crate::engine::Reader;
use crate::model::checkpoint::{Lineage, State};
use crate::model::footprint::{Commit, FileChange, Footprint};
use crate::model::manifest::Name;
use crate::model::rewrites::{self, Fate, Places};
use crate::model::task::Task;
use crate::model::track::{Move, MoveKind, Track, parked_tips};
use crate::repo::Repo;
use crate::repo::history::{Logged, revisions};
use crate::work::checkpoints;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The worktree's files are not looked at.
    Commits,
    Everything,
}

/// A task's footprint at this moment. It is not stored.
pub fn current(r: &Reader, task: &Task, depth: Depth) -> Result<Footprint> {
    if !r.store.may_have_code(task.id)? && !task.has(Task::IMPLEMENTERS) {
        return Ok(Footprint::default());
    }
    let recorded = r.store.footprint(task.id)?;
    let (Some(here), Some(track)) = (&r.app.repo, tracks::of(r, task)?) else {
        return with_saved_paths(r, task, recorded);
    };
    let worktree = tracks::worktree(r.app, &track);
    let survey = Survey {
        r,
        task,
        repo: worktree.as_ref().unwrap_or(here),
        tip: tip_of(here, worktree.as_ref(), &track)?,
        branch: worktree
            .as_ref()
            .map_or(track.branch.clone(), |repo| repo.head().branch),
        track: &track,
        recorded: &recorded,
    };
    let mut footprint = survey.commits()?;
    match (&worktree, depth) {
        (_, Depth::Commits) => {}
        (Some(_), Depth::Everything) => footprint.uncommitted = survey.uncommitted(&footprint)?,
        (None, Depth::Everything) if task.is_unfinished() => {
            let committed = footprint.paths();
            let dirty = r
                .store
                .dirty_paths(task.id)?
                .into_iter()
                .map(|path| Name(path.into()));
            footprint.uncommitted.extend(
                dirty
                    .filter(|path| !committed.contains(path))
                    .map(FileChange::unseen),
            );
        }
        (None, Depth::Everything) => footprint.drop_leftovers(),
    }
    if footprint.commits != recorded.commits || footprint.uncommitted != recorded.uncommitted {
        survey.place(&mut footprint)?;
    }
    Ok(footprint)
}

fn tip_of(here: &Repo, worktree: Option<&Repo>, track: &Track) -> Result<String> {
    Ok(match (worktree, &track.left_at) {
        (Some(repo), _) => repo.head().commit,
        (None, Some(tip)) if !tip.is_empty() => tip.clone(),
        (None, _) => here
            .commit_named(&format!("refs/heads/{}", track.branch))?
            .unwrap_or_default(),
    })
}

/// Of work that goes on elsewhere, only the last checkpoint knows the uncommitted files.
fn with_saved_paths(r: &Reader, task: &Task, mut footprint: Footprint) -> Result<Footprint> {
    if !task.is_unfinished() {
        footprint.drop_leftovers();
        return Ok(footprint);
    }
    let story = r.story(task.id)?;
    let Some(head) = Lineage::of(&story).head() else {
        return Ok(footprint);
    };
    let known = footprint.paths();
    let generated = generated(r)?;
    let saved = checkpoints::listing(r, &State::of(head))?
        .unwrap_or_default()
        .files;
    let paths = saved.into_iter().map(|file| file.path);
    let paths = paths.filter(|path| !known.contains(path) && !is_among(&generated, path));
    // What was submitted is what it was judged by, and the checkpoint may hold files from before the claim.
    if task.holder().is_some() || task.is_handed_off() {
        footprint.uncommitted.extend(paths.map(FileChange::unseen));
    }
    Ok(footprint)
}

struct Survey<'a> {
    r: &'a Reader<'a>,
    task: &'a Task,
    /// The track's worktree, or if that is gone, the caller's.
    repo: &'a Repo,
    /// The commit that the work was last on, and its branch.
    tip: String,
    branch: String,
    track: &'a Track,
    recorded: &'a Footprint,
}

impl Survey<'_> {
    /// How many of the moves were certainly the task's worker's.
    fn trusted_moves(&self) -> usize {
        let released_after = self
            .track
            .released_after
            .filter(|_| self.task.holder().is_none());
        released_after.unwrap_or(usize::MAX)
    }

    /// Whether the worktree is still on a branch that the unfinished task has to itself.
    fn is_on_own_branch(&self) -> Result<bool> {
        let has_stayed = !self.branch.is_empty() && self.branch == self.track.branch;
        Ok(self.task.is_unfinished() && has_stayed && !self.repo.trunk()?.is(&self.branch))
    }

    fn moves(&self) -> Result<Vec<Move>> {
        if let Some(moves) = tracks::moves(self.r.app, self.track) {
            return Ok(moves);
        }
        // With no log, every commit on top of the claim counts, unless it came from the default branch.
        if !self.task.is_unfinished() || self.tip.is_empty() {
            return Ok(Vec::new());
        }
        let landed = self.repo.trunk()?.tips_for(&self.branch);
        let without = landed.iter().chain([&self.track.began]).map(String::as_str);
        let line = self.repo.walk(
            &["--first-parent", "--no-merges"],
            revisions([self.tip.as_str()], without),
            &[],
        )?;
        let discards = self
            .recorded
            .shas()
            .map(|sha| (MoveKind::Discard, sha.to_owned(), String::new()));
        let commits = line
            .into_iter()
            .rev()
            .map(|commit| (MoveKind::Commit, String::new(), commit.sha));
        Ok(discards
            .chain(commits)
            .map(|(kind, from, to)| Move { kind, from, to })
            .collect())
    }

    /// The footprint with the commits that the track adds to it, and without those that it takes back.
    fn commits(&self) -> Result<Footprint> {
        let moves = self.moves()?;
        let is_news =
            |step: &Move| step.kind != MoveKind::Checkout && !self.recorded.has_commit(&step.to);
        if !moves.iter().any(is_news) {
            return Ok(self.recorded.clone());
        }
        let discarded = self.discarded(&moves)?;
        let mut commits = self.recorded.commits.clone();
        let new = self.made(&moves, &discarded)?;
        let new_shas: HashSet<_> = new.iter().map(|commit| commit.sha.clone()).collect();
        commits.extend(new);
        // A commit that has left the record is read again, and must come before what took its place.
        commits.sort_by_cached_key(|commit| moves.iter().position(|step| step.makes(&commit.sha)));
        let dropped = self.taken_back(&moves, &commits, discarded)?;
        let mut footprint = Footprint {
            commits: Vec::new(),
            uncommitted: Vec::new(),
            ..self.recorded.clone()
        };
        let mut uncommitted = self.recorded.uncommitted.clone();
        for mut commit in commits
            .into_iter()
            .filter(|commit| !dropped.contains(&commit.sha))
        {
            if new_shas.contains(&commit.sha) {
                uncommitted.retain(|file| {
                    commit
                        .files
                        .iter()
                        .all(|committed| committed.path != file.path)
                });
                commit.files = footprint.sample(commit.files);
            }
            footprint.commits.push(commit);
        }
        footprint.uncommitted = uncommitted;
        Ok(footprint)
    }

    /// The task's commits that are not on record, in the order in which they were made.
    fn made(&self, moves: &[Move], discarded: &HashSet<String>) -> Result<Vec<Commit>> {
        let awaits_commit = self.task.is_unfinished() || !self.recorded.uncommitted.is_empty();
        let may_be_rewriting = self.recorded.shas().any(|sha| discarded.contains(sha));
        let may_be_own = |(place, step): &(usize, &Move)| match step.kind {
            _ if self.recorded.has_commit(&step.to) || step.to == self.track.began => false,
            MoveKind::Commit => *place < self.trusted_moves() || awaits_commit || may_be_rewriting,
            MoveKind::Amend | MoveKind::Replay => true,
            MoveKind::Discard | MoveKind::Checkout => false,
        };
        let steps: Vec<_> = moves.iter().enumerate().filter(may_be_own).collect();
        let mut read = self.read(steps.iter().map(|(_, step)| step.to.as_str()))?;
        let is_on_own_branch = !read.is_empty() && self.is_on_own_branch()?;
        let mut awaited = self.awaited_paths()?;
        let mut made: Vec<Commit> = Vec::new();
        for (place, step) in steps {
            let Some((logged, commit)) = read.remove(&step.to) else {
                continue;
            };
            let mut own = self.recorded.commits.iter().chain(&made);
            let was_held = place < self.trusted_moves()
                && self
                    .track
                    .unheld
                    .iter()
                    .all(|moves| !moves.contains(&place));
            let is_trusted = was_held || is_on_own_branch;
            let is_own = match step.kind {
                MoveKind::Replay => own.any(|earlier| earlier.origin == commit.origin),
                MoveKind::Amend if own.any(|earlier| earlier.sha == step.from) => true,
                _ => {
                    let mut earlier = self.recorded.commits.iter().chain(&made);
                    let is_squash = earlier
                        .any(|own| discarded.contains(&own.sha) && own.shares_a_change(&commit));
                    let is_awaited = commit.files.iter().any(|file| awaited.contains(&file.path));
                    is_squash
                        || ((is_trusted || is_awaited)
                            && !others::is_anothers(
                                self.r, self.task, self.track, &logged, &commit,
                            )?)
                }
            };
            if !is_own {
                continue;
            }
            for file in &commit.files {
                if self.task.is_unfinished() {
                    awaited.insert(file.path.clone());
                } else {
                    awaited.remove(&file.path);
                }
            }
            made.push(commit);
        }
        Ok(made)
    }

    /// Once the claim has ended, a commit is the task's only if it changes one of these.
    fn awaited_paths(&self) -> Result<BTreeSet<Name>> {
        let mut paths: BTreeSet<_> = self
            .recorded
            .uncommitted
            .iter()
            .map(|file| file.path.clone())
            .collect();
        if self.task.is_unfinished() {
            paths.extend(self.recorded.paths());
            paths.extend(
                self.r
                    .store
                    .dirty_paths(self.task.id)?
                    .into_iter()
                    .map(|path| Name(path.into())),
            );
        }
        Ok(paths)
    }

    fn read<'a>(
        &self,
        shas: impl Iterator<Item = &'a str>,
    ) -> Result<HashMap<String, (Logged, Commit)>> {
        let logged = self.repo.commits_named(shas)?;
        let mut wanted: Vec<&Logged> = logged
            .values()
            .filter(|commit| commit.parents.len() < 2)
            .collect();
        // A stretch that begins by time may take in the second before the claim.
        if self.track.after.is_none() && !self.track.began.is_empty() && !wanted.is_empty() {
            let shas = wanted.iter().map(|commit| commit.sha.as_str());
            let later = self
                .repo
                .ids_of_walk(&[], revisions(shas, [self.track.began.as_str()]))?;
            wanted.retain(|commit| later.contains(&commit.sha));
        }
        let generated = generated(self.r)?;
        let commits = self
            .repo
            .read_commits(&wanted, &[], &|path| !is_among(&generated, path))?;
        Ok(commits
            .into_iter()
            .zip(wanted)
            .map(|(commit, logged)| (commit.sha.clone(), (logged.clone(), commit)))
            .collect())
    }

    /// The commits that an amend, a reset or a rebase has left behind.
    fn discarded(&self, moves: &[Move]) -> Result<HashSet<String>> {
        let rewrites = moves
            .iter()
            .filter(|step| matches!(step.kind, MoveKind::Amend | MoveKind::Discard));
        let left: Vec<_> = rewrites.map(|step| step.from.as_str()).collect();
        if left.is_empty() {
            return Ok(HashSet::new());
        }
        let parked = parked_tips(moves);
        let standing = parked.iter().chain([&self.tip]).map(String::as_str);
        self.repo.ids_of_walk(&[], revisions(left, standing))
    }

    /// Those of the commits that are the task's no more. One that has landed was not thrown away, and a closed
    /// task keeps what nothing has replaced.
    fn taken_back(
        &self,
        moves: &[Move],
        commits: &[Commit],
        discarded: HashSet<String>,
    ) -> Result<HashSet<String>> {
        let shas = Vec::from_iter(commits.iter().map(|commit| commit.sha.as_str()));
        if shas.is_empty() {
            return Ok(HashSet::new());
        }
        let beyond_tip = || revisions(shas.iter().copied(), [self.tip.as_str()]);
        let here = self.repo.held(&shas)?;
        let pruned = || {
            shas.iter()
                .filter(|sha| !here.contains(sha))
                .map(|sha| sha.to_string())
        };
        let mut away = self.repo.ids_of_walk(&[], beyond_tip())?;
        away.extend(pruned());
        if away.is_empty() {
            return Ok(HashSet::new());
        }
        let mut lost = self
            .repo
            .ids_of_walk(&["--not", "--branches", "--remotes"], beyond_tip())?;
        lost.extend(pruned());
        let places = Places {
            away,
            discarded,
            lost,
        };

        let mut dropped = HashSet::new();
        for (place, fate) in rewrites::fates(commits, moves, &places)
            .into_iter()
            .enumerate()
        {
            let is_dropped = match fate {
                Fate::Stands => false,
                Fate::Rewritten => true,
                Fate::Abandoned if !self.task.is_unfinished() => false,
                Fate::Replaced | Fate::Abandoned => {
                    !self.has_landed(&commits[place..], &places.away)?
                }
            };
            if is_dropped {
                dropped.insert(commits[place].sha.clone());
            }
        }
        Ok(dropped)
    }

    /// Whether the first of these commits has landed, as the later ones that are away left it.
    fn has_landed(&self, commits: &[Commit], away: &HashSet<String>) -> Result<bool> {
        let mut footprint = Footprint {
            commits: commits
                .iter()
                .filter(|commit| away.contains(&commit.sha))
                .cloned()
                .collect(),
            base: self.recorded.base.clone(),
            ..Footprint::default()
        };
        self.place(&mut footprint)?;
        let code = Code {
            task: self.task.clone(),
            footprint,
        };
        let verdicts =
            Judge::new(self.r, self.repo, Target::default_branch(self.repo)?).all(&[&code])?;
        Ok(verdicts[0].is_there)
    }

    fn uncommitted(&self, footprint: &Footprint) -> Result<Vec<FileChange>> {
        let left = &footprint.uncommitted;
        if !self.task.is_unfinished() && left.is_empty() {
            return Ok(Vec::new());
        }
        let mut dirty = uncommitted::dirty(self.r, self.repo)?;
        if !self.task.is_unfinished() {
            // A leftover that has been cleared away is no part of it, unless it was all that there was.
            let counts =
                |file: &&FileChange| footprint.commits.is_empty() || dirty.contains_key(&file.path);
            return Ok(left.iter().filter(counts).cloned().collect());
        }
        // In a worktree that others use too, they may have begun something else since the claim ended.
        let is_looked_at_from_outside = self.track.worktree != self.r.app.worktree_key();
        let takes_new_files = self.trusted_moves() == usize::MAX
            || (is_looked_at_from_outside && self.is_on_own_branch()?);
        let mut known = self.awaited_paths()?;
        known.extend(footprint.paths());
        let root = std::path::Path::new(&self.track.worktree);
        dirty.retain(|path, _| {
            known.contains(path)
                || (takes_new_files && uncommitted::is_since_claim(root, path, self.track))
        });
        let committed = Footprint {
            uncommitted: Vec::new(),
            ..footprint.clone()
        };
        Ok(committed.sample(uncommitted::with_lines(self.repo, &dirty)?))
    }

    /// Fills in the footprint's branch, and its base if it has none.
    fn place(&self, footprint: &mut Footprint) -> Result<()> {
        let trunk = self.repo.trunk()?;
        // Whoever merges the work, and then closes it, is on the default branch.
        if footprint.branch.is_empty() || !(self.branch.is_empty() || trunk.is(&self.branch)) {
            footprint.branch = self.branch.clone();
        }
        if footprint.base.is_empty() {
            let start = footprint
                .shas()
                .next()
                .map_or(self.tip.clone(), |first| format!("{first}^"));
            footprint.base = self
                .repo
                .merge_base(&start, &trunk.tips())?
                .unwrap_or_default();
        }
        Ok(())
    }
}
