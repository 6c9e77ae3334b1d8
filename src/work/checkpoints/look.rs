//! Finding out what state a worktree is in.

use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::restore_plan::Steps;
use super::snapshot::{LastLook, Snapshot};
use super::{listing, repo};
use crate::engine::App;
use crate::model::carrier::Carrier;
use crate::model::checkpoint::{OperationKind, State};
use crate::model::manifest::{File, Manifest, Name, Skipped};
use crate::model::time::Time;
use crate::repo::Repo;
use crate::repo::changes::{Change, Changes};
use crate::repo::disk::Disk;

/// How often the files are read again because HEAD moved meanwhile.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy)]
pub enum Care<'a> {
    /// Every dirty file is read.
    Whole,
    /// Files that have not been touched since the last look are not read again.
    Quick,
    /// Only these files are known to have changed. Where asking git for the rest is slow, it is not asked.
    Edited(&'a [Name]),
}

pub struct Look {
    /// It does not yet count the commits, nor name parents.
    pub state: State,
    pub snapshot: Snapshot,
    /// What the worktree held at the last look that was remembered.
    pub before: Manifest,
    /// When the last look at every file began.
    pub at: Time,
    /// What that cost, if this was one.
    pub cost: Option<Duration>,
    pub plain_index: Option<String>,
}

/// What a restore has just written.
#[derive(Default)]
pub struct Brought {
    /// The files that HEAD lacks, and that git may therefore ignore.
    pub new: Vec<Name>,
    /// The blob hash of each. A committed file that arrived as an edit must be saved as the commit would have been.
    pub written: Steps,
}

pub fn look(app: &App, carrier: &Carrier, care: Care, brought: &Brought) -> Result<Look> {
    let repo = repo(app)?;
    let known = carrier.seen.as_ref().map(|seen| app.read(|r| listing(r, seen))).transpose()?.flatten();
    let earlier = known.as_ref().zip(carrier.seen_at).map(|(manifest, at)| LastLook { manifest, at });
    let (mut attempt, mut plain_index) = (0, carrier.plain_index.clone());
    loop {
        let (head, operation) = (repo.head(), repo.operation());
        let (began, mut at) = (Instant::now(), Time::from(SystemTime::now()));
        let stands_still = operation.is_none()
            && carrier
                .seen
                .as_ref()
                .is_some_and(|seen| seen.commit == head.commit && seen.operation.is_none());
        let edits = match (care, earlier) {
            (Care::Edited(paths), Some(earlier)) if stands_still && !repo.is_small() => {
                edits(app, &head.commit, paths, earlier.manifest)?.map(|changes| (changes, earlier))
            }
            _ => None,
        };
        let (snapshot, cost) = match edits {
            Some((changes, earlier)) => {
                at = earlier.at;
                (Snapshot::after_edits(app, changes, earlier)?, None)
            }
            None => {
                let mut changes;
                (changes, plain_index) = repo.changes_knowing(plain_index.as_deref())?;
                let was_forced = known.iter().flat_map(|known| &known.files).filter(|file| file.forced);
                for path in was_forced.map(|file| &file.path).chain(&brought.new) {
                    add_forced(app, &head.commit, path, &mut changes)?;
                }
                for (path, change) in &mut changes {
                    let saved =
                        known.as_ref().and_then(|known| Some(known.file(path)?.work.as_ref()?.blob.clone()));
                    change.vouched = brought.written.get(path).cloned().flatten().or(saved);
                }
                let earlier = if matches!(care, Care::Whole) { None } else { earlier };
                (Snapshot::of(app, changes, earlier)?, Some(began.elapsed()))
            }
        };
        attempt += 1;
        if repo.head() != head && attempt < ATTEMPTS {
            continue;
        }
        let branch =
            if head.branch.is_empty() { repo.suspended_branch().unwrap_or_default() } else { head.branch };
        let state = State { branch, commit: head.commit, operation, ..snapshot.state()? };
        let mut look = Look {
            state,
            snapshot,
            before: known.clone().unwrap_or_default(),
            at,
            cost,
            plain_index: plain_index.clone(),
        };
        // A bisect visits old commits, while the work stays on the commit that it began from.
        if let Some(bisect) = look
            .state
            .operation
            .clone()
            .filter(|now| now.kind == OperationKind::Bisect && !now.tip.is_empty())
        {
            look.move_to(repo, &look.state.branch.clone(), &bisect.tip)?;
        }
        return Ok(look);
    }
}

/// A file that git lists or tracks needs no help to be seen.
fn add_forced(app: &App, head: &str, path: &Name, changes: &mut Changes) -> Result<()> {
    if !changes.contains_key(path)
        && Disk(app.root()).file(path)?.is_some()
        && repo(app)?.object_at(head, path)?.is_none()
    {
        changes.insert(path.clone(), Change { is_forced: true, ..Change::default() });
    }
    Ok(())
}

/// How edited files stand, found without the index. `None` when only `git status` can tell.
fn edits(app: &App, head: &str, paths: &[Name], before: &Manifest) -> Result<Option<Changes>> {
    let (repo, disk, mut changes) = (repo(app)?, Disk(app.root()), Changes::new());
    for path in paths {
        let is_skipped = |skipped: &Skipped| path.is_within(&skipped.path);
        if path.0.ends_with(b".gitignore") || disk.is_foreign(path) || disk.file(path)?.is_none() {
            return Ok(None);
        }
        let change = match before.file(path) {
            Some(file) if file.staged.is_some() => return Ok(None),
            Some(file) => Change {
                head: file.base.clone(),
                is_in_index: !file.untracked,
                is_forced: file.forced,
                ..Change::default()
            },
            None if before.skipped.iter().any(is_skipped) => continue,
            None => match repo.object_at(head, path)? {
                None if repo.ignores(path)? => continue,
                head => Change { head, is_in_index: true, ..Change::default() },
            },
        };
        changes.insert(path.clone(), change);
    }
    Ok(Some(changes))
}

impl Look {
    /// The files that are not as they were at the last look.
    pub fn changed_files(&self) -> impl Iterator<Item = &File> {
        let was = |file: &File| self.before.file(&file.path).map(|old| &old.work);
        self.snapshot.manifest.files.iter().filter(move |file| was(file) != Some(&file.work))
    }

    /// Makes it the state of a branch that HEAD is away from. Edits to files that differ there cannot be kept.
    pub fn move_to(&mut self, repo: &Repo, branch: &str, tip: &str) -> Result<()> {
        let (files, manifest) = (repo.tree(tip)?, &mut self.snapshot.manifest);
        for file in manifest.files.extract_if(.., |file| file.base.as_ref() != files.get(&file.path)) {
            let reason = "edited on another commit".into();
            manifest.skipped.push(Skipped { path: file.path, reason, outline: None });
        }
        let operation = self.state.operation.take();
        self.state = State { branch: branch.into(), commit: tip.into(), operation, ..self.snapshot.state()? };
        Ok(())
    }
}
