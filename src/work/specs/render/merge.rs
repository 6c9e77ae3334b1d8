//! git's merge driver: one document from two branches' versions of it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::folder_update::Plan;
use crate::documents::digest::Origin;
use crate::documents::spec_folders::{TASKS_FILE, boxes};
use crate::documents::templates::Templates;
use crate::documents::{NOTICE, change_of, merge, progress_files, project_files};
use crate::engine::{App, Reader};
use crate::model::checkpoint::OperationKind;
use crate::model::error::{conflict, unless_refused};
use crate::model::ids::TaskId;
use crate::model::rendered::{self, Rendered};
use crate::model::task::Task;
use crate::repo::Repo;
use crate::repo::merge_driver::Sides;
use crate::work::code::Pending;
use crate::work::specs::changes::{self, NO_SUCH_TASK};
use crate::work::specs::ticks::Ticks;

/// Writes the result over our side. A file that is not td's to merge is refused, and then git merges it.
/// If that is a Spec Kit or Kiro tasks.md, the marks in its boxes are merged first.
pub fn run(caller: &App, [base, ours, theirs]: [&Path; 3], path: &str) -> Result<()> {
    let files = &Sides { base, ours, theirs };
    let app = caller.for_git()?;
    let read = |file| {
        fs::read_to_string(file).map_err(|error| project_files::failed("read", path, &error))
    };
    let texts = Sides {
        base: read(files.base)?,
        ours: read(files.ours)?,
        theirs: read(files.theirs)?,
    };
    // A store that cannot be used just now is no reason for a conflict.
    let rendering = from_store(&app, &texts, path).unwrap_or_default();
    let is_generated = texts.ours.contains(NOTICE) && texts.theirs.contains(NOTICE);
    let merged = match (rendering, &app.repo) {
        (Some(text), _) => text,
        (None, Some(repo)) if is_generated => {
            merge::one_line_per_task(&repo.union_of(files)?, &texts.base)
        }
        _ => {
            if change_of(path).is_none() && path.ends_with(TASKS_FILE) {
                let agreeing = boxes::agreeing_on_marks([&texts.base, &texts.ours, &texts.theirs]);
                for (file, text) in [base, ours, theirs].into_iter().zip(agreeing) {
                    fs::write(file, text)
                        .map_err(|error| project_files::failed("write", path, &error))?;
                }
            }
            return Err(conflict(
                format!("{path} has text that td did not render"),
                "merge it with `git merge-file`",
            ));
        }
    };
    fs::write(files.ours, merged).map_err(|error| project_files::failed("write", path, &error))
}

/// The document as the store has it now, if neither side has a line that the store has not seen.
fn from_store(app: &App, texts: &Sides<String>, path: &str) -> Result<Option<String>> {
    if app.store()?.is_none() {
        return Ok(None);
    }
    let Some((change, text)) = app.read(|r| render(r, texts, path))? else {
        return Ok(None);
    };
    app.write(|w| {
        let digests = changes::known(w, change)?.learn(&text);
        if digests.is_empty() {
            return Ok(());
        }
        w.as_nobody(|| {
            w.append(rendered::subject(change), Rendered::new(change, &digests))
                .map(drop)
        })
    })?;
    Ok(Some(text))
}

fn render(r: &Reader, texts: &Sides<String>, path: &str) -> Result<Option<(TaskId, String)>> {
    let Some((change, file)) = owner(r, path)? else {
        return Ok(None);
    };
    let known = changes::known(r, change.id)?;
    if [&texts.ours, &texts.theirs]
        .iter()
        .any(|side| known.origin(side) == Origin::Foreign)
    {
        return Ok(None);
    }
    let templates = Templates::new(r.app.root())?;
    let sure = Plan::of(
        r,
        &change,
        &templates,
        true,
        Ticks::CodeIn(Pending::Nothing),
    )?;
    let Some(sure) = sure.text_of(file) else {
        return Ok(None);
    };
    // A merge names its other side, so `sure` has its code. A picked commit may tick what it does not bring.
    // Only a rebase is known to bring all that its commit's branch had.
    let operation = r.app.repo.as_ref().and_then(Repo::operation);
    if operation.is_none_or(|operation| operation.kind != OperationKind::Rebase) {
        return Ok(Some((change.id, sure.into())));
    }
    let closed = Plan::of(r, &change, &templates, true, Ticks::AllClosed)?;
    let text = merge::with_their_ticks(
        sure,
        closed.text_of(file).unwrap_or(sure),
        &texts.base,
        &texts.theirs,
    );
    Ok(Some((change.id, text)))
}

/// The change or tree whose folder has this path, and the path within that folder.
fn owner<'p>(r: &Reader, path: &'p str) -> Result<Option<(Task, &'p str)>> {
    let under = |folder: &str| {
        path.strip_prefix(folder)?
            .strip_prefix('/')?
            .split_once('/')
    };
    if let Some((name, file)) = change_of(path) {
        for change in r.store.changes_named(&name)? {
            if changes::archived(r, &change)?.is_none() {
                return Ok(Some((change, file)));
            }
        }
    }
    let Some((id, file)) = under(progress_files::FOLDER) else {
        return Ok(None);
    };
    Ok(unless_refused(r.task(id), NO_SUCH_TASK)?.map(|root| (root, file)))
}
