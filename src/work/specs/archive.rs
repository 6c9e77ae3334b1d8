//! Archiving a change: merge its deltas into the main specs, move its folder and close it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::catalog::{Change, find, is_work};
use super::render;
use super::status::not_landed;
use super::transfer::{Edit, Transfer};
use crate::documents::openspec::merge::{self, Totals};
use crate::documents::openspec::{self, Problem, validate};
use crate::documents::{Filler, Gap, main_spec, names, split_key};
use crate::drafts::Drafts;
use crate::engine::{App, Reader, Writer};
use crate::model::entry::Transition;
use crate::model::error::{Reason, conflict, invalid, refuse, some_of};
use crate::model::shell;
use crate::model::task::Task;
use crate::work::tasks::entries;
use crate::work::workflow::closing::{self, Close};

#[derive(Default, Serialize, JsonSchema)]
pub struct Archived {
    pub change: String,
    pub id: Option<String>,
    pub path: String,
    /// The main specs that were written or deleted.
    pub specs: Vec<String>,
    pub totals: Totals,
    /// The work that `--force` left open.
    pub open: Vec<String>,
    /// The closed tasks whose code is not in the default branch.
    pub not_landed: Vec<String>,
    /// The stock text that is now in the main specs.
    pub filler: Vec<Filler>,
}

pub fn archive(app: &App, typed: &str, force: bool) -> Result<Archived> {
    let root = app.root();
    // Two archives must not merge into one main spec at once.
    let key = app
        .read(|r| find(r, Some(typed)))
        .map_or(typed.into(), |change| change.name);
    let _alone = Drafts::alone_within(&root.join(split_key(&key).0).join("openspec"));
    let found = app.read(|r| find(r, Some(typed)));
    let name = found
        .as_ref()
        .map_or(typed, |change| &change.name)
        .to_owned();
    let interrupted = if names::is_change(&name) {
        Transfer::interrupted(root, &name)?
    } else {
        None
    };
    match interrupted {
        // The files are all in place, so the archive ends even if the change cannot be looked up.
        Some(transfer) if transfer.has_moved(root) => return complete(app, found.ok(), &transfer),
        Some(transfer) => transfer.undo(root)?,
        None => {}
    }
    let change = found?;
    let not_landed = app.read(|r| not_landed(r, &change))?;
    // Set once files begin to change, so that they can be put back if anything fails, the commit included.
    let mut begun = None;
    let mut run = |r: &Reader, w: Option<&Writer>| {
        let mut archived = outcome(r, &change, change.path(), force)?;
        for (id, whereabouts) in &not_landed {
            app.notice(format!("{id} has not landed: its code {whereabouts}"));
            archived.not_landed.push(id.clone());
        }
        if change.archived.is_none() {
            let transfer = plan(r, &change, force, &mut archived)?;
            if let Some(w) = w {
                close(w, &change, &archived)?;
            }
            begun.insert(transfer).carry_out(root)?;
        } else if let Some(w) = w {
            app.notice(format!(
                "{name} was in the archive already, so no file changed"
            ));
            close(w, &change, &archived)?;
        }
        Ok(archived)
    };
    let result = if change.task.is_some() {
        app.write(|w| run(w, Some(w)))
    } else {
        app.read(|r| run(r, None))
    };
    match (&result, begun) {
        (Ok(_), Some(transfer)) => transfer.forget(root)?,
        (Err(error), Some(transfer)) => transfer.undo(root).map_err(|also| {
            conflict(
                format!("{error}; undoing the archive failed too: {also}"),
                format!(
                    "fix that, then run `td change archive {}` again",
                    shell::word(&name)
                ),
            )
        })?,
        (_, None) => {}
    }
    result
}

/// Ends an archive that was killed after its last file had changed.
fn complete(app: &App, change: Option<Change>, transfer: &Transfer) -> Result<Archived> {
    let mut archived = Archived {
        change: transfer.change.clone(),
        path: transfer.target(),
        ..Archived::default()
    };
    if let Some(change) = change.filter(|change| change.task.is_some()) {
        archived = app.write(|w| {
            let archived = outcome(w, &change, transfer.target(), transfer.forced)?;
            close(w, &change, &archived)?;
            Ok(archived)
        })?;
    }
    archived.specs = transfer
        .edits
        .iter()
        .map(|edit| main_spec(&transfer.change, &edit.capability))
        .collect();
    app.notice("completed an archive that was interrupted after its merge");
    transfer.forget(app.root())?;
    Ok(archived)
}

fn folder_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Refuses while work is open.
fn outcome(r: &Reader, change: &Change, path: String, force: bool) -> Result<Archived> {
    let name = &change.name;
    let (total, open) = change.progress(r)?;
    let on_record = change
        .task
        .as_ref()
        .is_some_and(|task| task.text(Task::ARCHIVED) == folder_name(&path));
    if !open.is_empty() && !force && !on_record {
        let message = format!(
            "{name} has open work, {} of {total} tasks: {}",
            open.len(),
            some_of(&open)
        );
        return Err(conflict(
            message,
            format!(
                "finish it (see `td change status {}`), or archive with --force",
                shell::word(name)
            ),
        ));
    }
    let id = change.task.as_ref().map(|task| task.name.clone());
    Ok(Archived {
        change: name.clone(),
        id,
        path,
        open,
        ..Archived::default()
    })
}

fn require_rendered(r: &Reader, change: &Change) -> Result<()> {
    let name = &change.name;
    if change.task.is_some()
        && let Some(branch) = render::only_elsewhere(r)?
    {
        return Err(conflict(
            format!("{name} is rendered only on {branch} (render.only_default_branch)"),
            format!("archive it on {branch}"),
        ));
    }
    let (stale, edited) = change.drift(r)?;
    if !edited.is_empty() {
        let hint = format!(
            "take the edits in with `td import openspec {}`, or drop them with `td render {} --force`",
            shell::word(&change.path()),
            shell::word(name)
        );
        return Err(refuse(
            Reason::EditedByHand,
            format!("edited by hand: {}", some_of(&edited)),
            hint,
        ));
    }
    if !stale.is_empty() {
        return Err(refuse(
            Reason::OutOfDate,
            format!("out of date: {}", some_of(&stale)),
            format!("run `td render {}`, then archive", shell::word(name)),
        ));
    }
    Ok(())
}

fn plan(r: &Reader, change: &Change, forced: bool, archived: &mut Archived) -> Result<Transfer> {
    require_rendered(r, change)?;
    let name = &change.name;
    let cannot_archive = |problems: &[Problem]| {
        let lines: Vec<_> = problems.iter().map(Problem::to_string).collect();
        invalid(
            format!("{name} cannot be archived:\n{}", lines.join("\n")),
            format!(
                "fix that, then check with `td change validate {}`",
                shell::word(name)
            ),
        )
    };
    let files = change.on_disk(r)?;
    let specs = change.main_specs(r, &files)?;
    let mut problems = validate::problems(name, &files, &specs);
    problems.retain(validate::stops_archive);
    if !problems.is_empty() {
        return Err(cannot_archive(&problems));
    }
    (_, archived.filler) = change.contents(r)?;
    archived
        .filler
        .retain(|filler| matches!(filler.missing, Gap::Purpose | Gap::Shall | Gap::Scenario));
    let (_, own_name) = split_key(name);
    let folder = if names::after_date(own_name).is_some() {
        own_name.into()
    } else {
        format!("{}-{own_name}", r.now.today)
    };
    let mut transfer = Transfer {
        change: name.clone(),
        folder,
        forced,
        edits: Vec::new(),
    };
    archived.path = transfer.target();
    if r.app.root().join(&archived.path).symlink_metadata().is_ok() {
        return Err(refuse(
            Reason::AlreadyExists,
            format!("{} exists already", archived.path),
            "rename that folder, then archive",
        ));
    }
    for delta in openspec::deltas(&files) {
        let before = specs.get(&delta.capability).cloned();
        let merged = merge::merge(own_name, &files, &delta, before.as_deref())
            .map_err(|problem| cannot_archive(&[problem]))?;
        for note in merged.notes {
            r.app.notice(note);
        }
        archived.totals += merged.totals;
        if merged.text != before {
            archived.specs.push(main_spec(name, &delta.capability));
            transfer.edits.push(Edit {
                capability: delta.capability,
                before,
                after: merged.text,
            });
        }
    }
    Ok(transfer)
}

/// Closes the change and what in it is not work. Open work stays open.
fn close(w: &Writer, change: &Change, archived: &Archived) -> Result<()> {
    let Some(root) = &change.task else {
        return Ok(());
    };
    if !w.set(root.id, Task::ARCHIVED, folder_name(&archived.path))? {
        return Ok(());
    }
    let reason = format!("archived in {}", archived.path);
    if !archived.open.is_empty() {
        entries::exception(
            w,
            root,
            &format!(
                "Archived with --force while work was open: {}",
                archived.open.join(", ")
            ),
        )?;
    }
    for task in change.tasks(w)?.iter().rev().chain([root]) {
        let task = w.load(task.id)?;
        if !task.is_unfinished() || is_work(w, &task)? {
            continue;
        }
        if archived.open.is_empty() {
            closing::close(
                w,
                &task,
                Close {
                    reason: Some(&reason),
                    ..Close::default()
                },
            )?;
        } else {
            closing::finish(w, &task, Transition::Close, "Closed", Some(&reason))?;
        }
    }
    Ok(())
}
