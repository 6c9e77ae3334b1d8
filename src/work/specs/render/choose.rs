//! Which changes, and which other task trees, a rendering covers.

use std::collections::BTreeSet;

use anyhow::Result;

use super::name_of;
use crate::documents::{self, folder};
use crate::engine::Reader;
use crate::model::error::{nearest, not_found};
use crate::model::task::Task;
use crate::work::specs::{changes, progress_files};

pub enum Which<'a> {
    /// The changes that belong to this worktree.
    Here,
    All,
    /// By name or by id.
    Named(&'a [String]),
}

#[derive(Default)]
pub(super) struct Chosen {
    pub(super) active: Vec<Task>,
    /// Each with the folder that it was moved to.
    pub(super) archived: Vec<(Task, String)>,
}

pub(super) fn choose(r: &Reader, which: &Which) -> Result<Chosen> {
    let root = r.app.root();
    let (mut names, mut chosen) = (BTreeSet::new(), Chosen::default());
    match which {
        Which::All => names.extend(r.store.change_names()?),
        Which::Named(typed) => {
            for typed in *typed {
                match (resolve(r, typed), r.task(typed)) {
                    (Err(_), Ok(tree)) if !progress_files::chosen(r.app)?.is_empty() => {
                        chosen.active.push(tree)
                    }
                    (name, _) => drop(names.insert(name?)),
                }
            }
        }
        Which::Here => {
            names.extend(folder::present(root));
            for (change, name, on_this_branch) in
                r.store.changes_written(&r.app.worktree_key(), &r.app.head().branch)?
            {
                if on_this_branch || !r.store.was_rendered(change)? {
                    names.insert(name);
                }
            }
        }
    }
    if !matches!(which, Which::Named(_)) {
        chosen.active = trees_here(r);
    }
    for name in names {
        for change in r.store.changes_named(&name)? {
            if let Some(place) = changes::archived(r, &change)? {
                chosen.archived.push((change, place));
            } else if let Some(older) = chosen.active.last().filter(|older| name_of(older) == name) {
                let (id, older) = (&change.name, &older.name);
                r.app.notice(format!(
                    "{id} is not rendered, as {older} is also the change {name}: \
                     move its tasks there and delete it"
                ));
            } else {
                chosen.active.push(change);
            }
        }
    }
    Ok(chosen)
}

fn resolve(r: &Reader, typed: &str) -> Result<String> {
    let names = r.store.change_names()?;
    if names.iter().any(|name| name == typed) {
        return Ok(typed.into());
    }
    if let Ok(task) = r.task(typed) {
        let change = r.store.tasks(changes::containing(r, [task.id])?)?.pop();
        return change.map(|change| name_of(&change).into()).ok_or_else(|| {
            let id = &task.name;
            let hint = format!(
                "run `td change new NAME --from {id}`, or print a document with `td render --doc tasks {id}`"
            );
            not_found(format!("{id} is not part of a change"), hint)
        });
    }
    let hint = match nearest(typed, names.iter().map(String::as_str)) {
        Some(name) => format!("did you mean `td render {name}`?"),
        None => "make one with `td change new NAME`, or render every change with `td render --all`".into(),
    };
    Err(changes::unknown(typed, hint))
}

/// The trees outside any change whose files are kept in this worktree.
fn trees_here(r: &Reader) -> Vec<Task> {
    let folders = std::fs::read_dir(r.app.root().join(documents::progress_files::FOLDER))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<_> = folders.filter_map(|folder| folder.file_name().into_string().ok()).collect();
    names.sort();
    names
        .iter()
        .filter_map(|name| r.task(name).ok().filter(|task| task.name == *name && task.change().is_none()))
        .collect()
}
