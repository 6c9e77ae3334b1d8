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

/// How thoroughly the files are read.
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
    /// See `Carrier::plain_index`.
    pub plain_index: Option<String>,
}

/// What a restore has just written.
#[derive(Default)]
pub struct Brought {
    /// The files that HEAD lacks, and that git may therefore ignore.
    pub new: Vec<Name>,
    /// The blob hash of each file written. These are saved whatever their name and size, since a file that
    /// was committed in the work may have arrived here as an edit.
    pub written: Steps,
}

pub fn look(app: &App, carrier: &Carrier, care: Care, brought: &Brought) -> Result<Look> {
    let repo = repo(app)?;
    let known = carrier
        .seen
        .as_ref()
        .map(|seen| app.read(|r| listing(r, seen)))
        .transpose()?
        .flatten();
    let earlier = known
        .as_ref()
        .zip(carrier.seen_at)
        .map(|(manifest, at)| LastLook { manifest, at });
    let mut attempt = 0;
    let mut plain_index = carrier.plain_index.clone();
    loop {
        let head = repo.head();
        let operation = repo.operation();
        let began = Instant::now();
        let mut at = Time::from(SystemTime::now());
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
                let (mut changes, stamp) = repo.changes_knowing(plain_index.as_deref())?;
                plain_index = stamp;
                add_known_work(app, &head.commit, known.as_ref(), brought, &mut changes)?;
                let earlier = if matches!(care, Care::Whole) {
                    None
                } else {
                    earlier
                };
                (Snapshot::of(app, changes, earlier)?, Some(began.elapsed()))
            }
        };
        attempt += 1;
        if repo.head() != head && attempt < ATTEMPTS {
            continue;
        }
        let branch = if head.branch.is_empty() {
            repo.suspended_branch().unwrap_or_default()
        } else {
            head.branch
        };
        let state = State {
            branch,
            commit: head.commit,
            operation,
            ..snapshot.state()?
        };
        let mut look = Look {
            state,
            snapshot,
            before: known.unwrap_or_default(),
            at,
            cost,
            plain_index,
        };
        look.see_past_bisect(repo)?;
        return Ok(look);
    }
}

/// Makes sure that what the last look saved, or a restore wrote, is saved again: even if git ignores it, or
/// its name or size would have it skipped.
fn add_known_work(
    app: &App,
    head: &str,
    known: Option<&Manifest>,
    brought: &Brought,
    changes: &mut Changes,
) -> Result<()> {
    let was_forced = known
        .iter()
        .flat_map(|known| &known.files)
        .filter(|file| file.forced);
    for path in was_forced.map(|file| &file.path).chain(&brought.new) {
        add_forced(app, head, path, changes)?;
    }
    for (path, change) in changes {
        let saved = known.and_then(|known| Some(known.file(path)?.work.as_ref()?.blob.clone()));
        change.vouched = brought.written.get(path).cloned().flatten().or(saved);
    }
    Ok(())
}

/// Adds a file that is on disk and that git ignores.
fn add_forced(app: &App, head: &str, path: &Name, changes: &mut Changes) -> Result<()> {
    if !changes.contains_key(path)
        && Disk(app.root()).file(path)?.is_some()
        && repo(app)?.object_at(head, path)?.is_none()
    {
        changes.insert(
            path.clone(),
            Change {
                is_forced: true,
                ..Change::default()
            },
        );
    }
    Ok(())
}

/// How edited files stand, found without the index. `None` when only `git status` can tell.
fn edits(app: &App, head: &str, paths: &[Name], before: &Manifest) -> Result<Option<Changes>> {
    let repo = repo(app)?;
    let disk = Disk(app.root());
    let mut changes = Changes::new();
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
                head => Change {
                    head,
                    is_in_index: true,
                    ..Change::default()
                },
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
        self.snapshot
            .manifest
            .files
            .iter()
            .filter(move |file| was(file) != Some(&file.work))
    }

    /// A bisect visits old commits, while the work stays on the commit that it began from.
    fn see_past_bisect(&mut self, repo: &Repo) -> Result<()> {
        let Some(operation) = self.state.operation.clone() else {
            return Ok(());
        };
        if operation.kind == OperationKind::Bisect && !operation.tip.is_empty() {
            self.move_to(repo, &self.state.branch.clone(), &operation.tip)?;
        }
        Ok(())
    }

    /// Makes it the state of a branch that HEAD is away from. Edits to files that differ there cannot be
    /// kept.
    pub fn move_to(&mut self, repo: &Repo, branch: &str, tip: &str) -> Result<()> {
        let files = repo.tree(tip)?;
        let manifest = &mut self.snapshot.manifest;
        for file in manifest
            .files
            .extract_if(.., |file| file.base.as_ref() != files.get(&file.path))
        {
            let reason = "edited on another commit".into();
            manifest.skipped.push(Skipped {
                path: file.path,
                reason,
                outline: None,
            });
        }
        let operation = self.state.operation.take();
        self.state = State {
            branch: branch.into(),
            commit: tip.into(),
            operation,
            ..self.snapshot.state()?
        };
        Ok(())
    }
}
