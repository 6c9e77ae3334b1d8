//! Requirements that modify, remove or rename one in a main spec.

use anyhow::Result;

use super::changes;
use crate::documents::imported::deltas::{self, Parts};
use crate::documents::imported::frame;
use crate::documents::names::Folders;
use crate::documents::{Kind, project_files};
use crate::engine::Writer;
use crate::model::error::{invalid, nearest, not_found};
use crate::model::layout::{Block, Role};
use crate::model::task::Task;
use crate::model::values::{Delta, check_text};
use crate::work::tasks::edit::Edit;

/// Applies an edit's `delta` and `renamed_from` to a task that has the rest of that edit already.
pub fn apply(w: &Writer, task: &Task, edit: &Edit) -> Result<()> {
    let Some(delta) = edit
        .delta
        .or(edit.renamed_from.as_ref().map(|_| Delta::Renamed))
    else {
        return Ok(());
    };
    let task = w.load(task.id)?;
    let old_name = match (delta, edit.renamed_from.as_deref()) {
        (Delta::Renamed, given) => given.unwrap_or(task.text(Task::RENAMED_FROM)).trim(),
        (_, None) => "",
        (_, Some(_)) => {
            return Err(invalid(
                format!("--renamed-from does not go with --delta {delta}"),
                "make one task for each of the two",
            ));
        }
    };
    if delta == Delta::Renamed {
        check_text("old name", old_name).map_err(|_| {
            invalid(
                "a renamed requirement needs its old name",
                "add --renamed-from NAME",
            )
        })?;
    }
    if delta != Delta::Added {
        let block = in_main_spec(w, &task, delta, old_name)?;
        if delta == Delta::Modified {
            start_from(w, &task, &Parts::of(&block))?;
        }
    }
    w.set(
        task.id,
        Task::DELTA,
        Some(delta).filter(|delta| *delta != Delta::Added),
    )?;
    w.set(task.id, Task::RENAMED_FROM, old_name).map(drop)
}

/// The requirement of the main spec that the task modifies, removes or renames.
fn in_main_spec(w: &Writer, task: &Task, delta: Delta, old_name: &str) -> Result<Block> {
    let (path, main) = main_spec(w, task)?;
    let mut blocks = deltas::parse(&main);
    blocks.retain(|block| block.role == Role::Requirement);
    let name = if delta == Delta::Renamed {
        old_name.into()
    } else {
        name_in_main(w, task)?
    };
    if let Some(found) = blocks.iter().find(|block| Parts::of(block).name == name) {
        return Ok(found.clone());
    }
    let hint = match nearest(&name, blocks.iter().map(|block| Parts::of(block).name)) {
        Some(near) => format!("did you mean {near:?}?"),
        None => {
            "give the name exactly as it is there, or leave out --delta to add a requirement".into()
        }
    };
    Err(not_found(
        format!("{path} has no requirement {name:?}"),
        hint,
    ))
}

/// A modified requirement replaces the main spec's whole, so its task gets the text and scenarios that it lacks.
fn start_from(w: &Writer, task: &Task, main: &Parts) -> Result<()> {
    let is_new = task.delta() != Delta::Modified;
    if is_new && task.text(Task::DESCRIPTION).is_empty() {
        w.set(task.id, Task::DESCRIPTION, main.description())?;
    }
    let (merged, restored) =
        deltas::merge_scenarios(&main.acceptance(), task.text(Task::ACCEPTANCE));
    // A second `--delta modified` brings back dropped scenarios. With none dropped, the author's order stays.
    if is_new || restored > 0 {
        w.set(task.id, Task::ACCEPTANCE, merged)?;
    }
    Ok(())
}

/// OpenSpec renames before it modifies, so a task may use a name that only its sibling gives.
fn name_in_main(w: &Writer, task: &Task) -> Result<String> {
    let Some(parent) = task.parent() else {
        return Ok(task.title().into());
    };
    let siblings = w.store.children(parent)?;
    let renames = |other: &&Task| {
        other.id != task.id && other.delta() == Delta::Renamed && other.title() == task.title()
    };
    Ok(siblings
        .iter()
        .find(renames)
        .map_or(task.title(), |other| other.text(Task::RENAMED_FROM))
        .into())
}

/// The path and the text of the main spec of a task's capability.
fn main_spec(w: &Writer, task: &Task) -> Result<(String, String)> {
    let placement = changes::placement(w, task, &w.store.ancestors(task)?)?;
    let capability = placement.capability.filter(|id| *id != task.id);
    let Some((change, capability)) = placement.change.zip(capability) else {
        return Err(invalid(
            "only a requirement has a delta",
            "put the task under a capability with --parent",
        ));
    };
    let mut folders = Folders::default();
    let mut folder = String::new();
    for each in w.store.capabilities(change)? {
        let name = changes::folder_of(&mut folders, &each);
        if each.id == capability {
            folder = name;
        }
    }
    let path = crate::documents::main_spec(w.load(change)?.change().unwrap_or_default(), &folder);
    let Some(text) = project_files::read(w.app.root(), &path)? else {
        let hint = format!(
            "give the capability its main spec's folder with `td update {} --name NAME`",
            w.name(capability)
        );
        return Err(not_found(format!("there is no main spec {path}"), hint));
    };
    Ok((path, frame::take(&text, Kind::Spec).text))
}
