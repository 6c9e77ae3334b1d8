//! Bringing a state into this worktree.

use std::collections::BTreeSet;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::carry_on::Finished;
use super::report::Restored;
use super::restore_plan::{Mode, Plan, Work, plan};
use super::save::{Occasion, save};
use super::snapshot::Snapshot;
use super::target::Sources;
use super::{carriers, commits, repo};
use crate::drafts;
use crate::engine::App;
use crate::model::carrier::Carrier;
use crate::model::checkpoint::{CheckpointKind, Lineage, State};
use crate::model::entry::{Entry, EntryKind};
use crate::model::error::{Reason, refuse, some_of};
use crate::model::manifest::{self, Content, Name};
use crate::model::story::Story;
use crate::repo::changes::Change;
use crate::repo::disk::Disk;
use crate::repo::objects::differing;

/// A restore that has been worked out, and has changed nothing yet.
pub struct Prepared {
    entry: Entry,
    story: Story,
    plan: Plan,
}

/// Changes nothing.
pub fn preview(app: &App, entry: &Entry, mode: Mode) -> Result<Prepared> {
    app.read(|r| {
        let story = r.story(entry.task())?;
        Ok(Prepared {
            plan: plan(r, &story, entry, mode)?,
            entry: entry.clone(),
            story,
        })
    })
}

/// As `preview`, and refuses when local edits are in the way and may not be replaced.
pub fn prepare(app: &App, entry: &Entry, mode: Mode) -> Result<Prepared> {
    let prepared = preview(app, entry, mode)?;
    let id = &entry.alias;
    let edits = &prepared.plan.report.in_the_way;
    if !edits.is_empty() && mode != Mode::Force {
        let replace = if entry.kind() == EntryKind::Checkpoint {
            format!(", or run `td checkpoint restore {id} --force`, which saves them first")
        } else {
            String::new()
        };
        return Err(refuse(
            Reason::LocalEdits,
            format!(
                "local edits are in the way of {id}: {}; no file was changed",
                some_of(edits)
            ),
            format!("commit them, keep them with `td resume --no-restore`{replace}"),
        ));
    }
    Ok(prepared)
}

impl Prepared {
    pub fn has_the_code(&self) -> bool {
        self.plan.has_the_code()
    }

    pub fn report(self) -> Restored {
        self.plan.report
    }

    pub fn carry_out(self, app: &App) -> Result<Restored> {
        let Prepared {
            entry,
            story,
            plan:
                Plan {
                    mut report,
                    sources,
                    work,
                },
        } = self;
        let Some(work) = work else { return Ok(report) };
        let carrier = app
            .read(|r| carriers::of(r, entry.task()))?
            .unwrap_or_else(|| carriers::fresh(app));
        sweep_drafts(app, &carrier);
        if !work.steps.is_empty() || report.fast_forward.is_some() {
            let safety = begin(app, &entry, &sources, &work, &carrier)?;
            if let Err(error) = apply(app, &work) {
                app.write(|w| carriers::put(w, entry.task(), &carrier))?;
                return Err(error.context(format!(
                    "the restore was undone; {safety} also holds what was here"
                )));
            }
            report.safety = Some(safety);
            report.applied = true;
            // The files are right even where git cannot be written. HEAD then stays, and the report says why.
            if let Err(error) = update_git(app, &sources, &work, &report)
                && report.fast_forward.is_some()
            {
                report.fast_forward = None;
                report.stays_because = Some(error.to_string().lines().next().unwrap_or("").into());
            }
        }
        let lineage = Lineage::of(&story);
        revive_owed_commits(app, &lineage, &work);
        let finished = Finished {
            entry: &entry,
            lineage: &lineage,
            sources: &sources,
            work: &work,
        };
        if finished.remember(app, carrier, &mut report)? {
            save(app, entry.task(), Occasion::Stop, "")?;
        }
        Ok(report)
    }
}

/// Gives git the commits of an unfinished rebase or the like, which the report tells the user to apply.
fn revive_owed_commits(app: &App, lineage: &Lineage, work: &Work) {
    for state in work
        .owed
        .iter()
        .filter_map(|part| lineage.get(part.from))
        .map(State::of)
    {
        if state.operation.is_some() {
            // The files are restored by now, so no error may fail the command. `.git` may be read-only.
            let _ = app.read(|r| commits::revive(r, repo(app)?, &state));
        }
    }
}

/// Removes the half-written file that a killed restore may have left.
fn sweep_drafts(app: &App, carrier: &Carrier) {
    let paths = carrier
        .restoring
        .iter()
        .flatten()
        .map(|(path, _)| Disk(app.root()).path(path));
    let folders: BTreeSet<_> = paths
        .filter_map(|path| Some(path.parent()?.to_owned()))
        .collect();
    for folder in &folders {
        drafts::sweep(folder);
    }
}

/// The plan knows nothing of an edit that was made while it was being worked out.
fn refuse_if_edited(app: &App, work: &Work) -> Result<()> {
    let is_edited = |path: &&Name| {
        let written_at = Disk(app.root())
            .file(path)
            .ok()
            .flatten()
            .and_then(|file| file.modified().ok());
        written_at.is_some_and(|at| (work.read_at..SystemTime::now()).contains(&at))
    };
    let edited: Vec<_> = work
        .steps
        .keys()
        .filter(is_edited)
        .map(Name::to_string)
        .collect();
    if edited.is_empty() {
        return Ok(());
    }
    Err(refuse(
        Reason::LocalEdits,
        format!(
            "{} changed during the restore; no file was written",
            some_of(&edited)
        ),
        "run the command again",
    ))
}

/// Takes the safety checkpoint, and notes what is about to be written. Returns that checkpoint's id.
fn begin(
    app: &App,
    entry: &Entry,
    sources: &Sources,
    work: &Work,
    carrier: &Carrier,
) -> Result<String> {
    refuse_if_edited(app, work)?;
    let mut changes = work.changes.clone();
    let target = &work.target;
    // Clean and ignored paths are saved too, so that restoring the safety checkpoint undoes the work's steps.
    let undoable = |path: &&Name| {
        !target.is_behind || target.own.contains(path) || work.decided.edited.contains(path)
    };
    for path in work.steps.keys().filter(undoable) {
        let head = target.head.get(path).cloned();
        changes.entry(path.clone()).or_insert(Change {
            is_in_index: head.is_some(),
            head,
            ..Change::default()
        });
    }
    let snapshot = Snapshot::of(app, changes, None)?;
    let unsaved = work
        .decided
        .edited
        .iter()
        .filter(|path| snapshot.manifest.file(path).is_none());
    let unsaved: Vec<_> = unsaved.map(Name::to_string).collect();
    if !unsaved.is_empty() {
        return Err(refuse(
            Reason::LocalEdits,
            format!(
                "a safety checkpoint cannot hold {}; no file was changed",
                some_of(&unsaved)
            ),
            "move that away, and restore again",
        ));
    }
    let state = State {
        branch: sources.at.branch.clone(),
        commit: sources.at.commit.clone(),
        ..snapshot.state()?
    };
    let earlier_steps = carrier
        .restoring
        .iter()
        .flatten()
        .filter(|(path, _)| !work.steps.contains_key(path));
    let restoring = Some(earlier_steps.cloned().chain(work.steps.clone()).collect());
    let (seen, seen_at) = match &carrier.seen {
        Some(_) => (carrier.seen.clone(), carrier.seen_at),
        None => (Some(state.clone()), None),
    };
    let text = format!("before restoring {}", entry.alias);
    let body = state.clone().into_body(CheckpointKind::Safety);
    app.write(|w| {
        // The checkpoint may hold older renderings, which are then no hand edits.
        w.store.forget_last_texts(&app.worktree_key())?;
        snapshot.store(w, entry.task())?;
        carriers::put(
            w,
            entry.task(),
            &Carrier {
                restoring: restoring.clone(),
                seen: seen.clone(),
                seen_at,
                ..carrier.clone()
            },
        )?;
        w.as_nobody(|| Ok(w.enter(entry.task(), &text, body.clone())?.alias))
    })
}

/// Changes every file, or puts back those that it had changed.
fn apply(app: &App, work: &Work) -> Result<()> {
    let disk = Disk(app.root());
    let mut replaced = Vec::new();
    let put = |path: &Name, content: Option<&Content>| match content {
        Some(content) => disk
            .write(path, content)
            .with_context(|| format!("cannot write {path}")),
        None => disk
            .remove(path)
            .with_context(|| format!("cannot remove {path}")),
    };
    // Removals come first: they make room where a file and a folder change places.
    let (removals, writes): (Vec<_>, Vec<_>) =
        work.steps.iter().partition(|(_, step)| step.is_none());
    let done = removals
        .into_iter()
        .chain(writes)
        .try_for_each(|(path, step)| {
            let old = disk
                .read(path, u64::MAX - 1)
                .with_context(|| format!("cannot read {path}"))?;
            let new = if step.is_some() {
                Disk(&work.drafts).read(path, u64::MAX - 1)?
            } else {
                None
            };
            put(path, new.as_ref())?;
            replaced.push((path, old));
            Ok(())
        });
    if done.is_err() {
        replaced
            .iter()
            .rev()
            .try_for_each(|(path, old)| put(path, old.as_ref()))?;
    }
    done
}

/// Gives git the state's commits, and fast-forwards HEAD if the report says so.
fn update_git(app: &App, sources: &Sources, work: &Work, report: &Restored) -> Result<()> {
    let Sources { state, at, .. } = sources;
    let repo = repo(app)?;
    app.read(|r| commits::revive(r, repo, state))?;
    if report.fast_forward.is_none() {
        return Ok(());
    }
    let ahead = repo.tree(&state.commit)?;
    let changes: Vec<_> = differing(&work.target.head, &ahead)
        .map(|path| (path.clone(), ahead.get(path).cloned()))
        .collect();
    let absent: Vec<_> = work
        .decided
        .absent
        .iter()
        .filter(|path| ahead.contains_key(path))
        .cloned()
        .collect();
    repo.fast_forward((&at.commit, &state.commit), &changes, &absent)?;
    app.note_head_moved();
    for (path, object) in &changes {
        if object
            .as_ref()
            .is_some_and(|new| new.mode == manifest::Mode::Submodule)
        {
            // A checkout leaves an empty folder for a submodule. HEAD has moved, whether or not that works.
            let _ = std::fs::create_dir_all(Disk(app.root()).path(path));
        }
    }
    Ok(())
}
