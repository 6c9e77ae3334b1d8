//! The life of a change: what it holds now, what it lacks and what comes next.

pub mod archive;
mod transfer;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::render::{self, Outcome};
use super::{Reader, changes, project_files};
use crate::documents::templates::Templates;
use crate::documents::{self, CHANGES, Filler, folder, names};
use crate::model::error::{conflict, nearest, not_found};
use crate::model::task::Task;
use crate::model::values::Status;
use crate::openspec::{self, METADATA, Problem, SPECS, Texts, checklist, validate};

/// A change in the store, or a folder that the store does not know.
pub struct Change {
    pub name: String,
    pub task: Option<Task>,
    /// The folder that it was moved to.
    pub archived: Option<String>,
}

#[derive(Serialize)]
pub struct Summary {
    pub change: String,
    pub id: Option<String>,
    pub path: String,
    pub archived: bool,
    pub done: usize,
    pub total: usize,
}

/// Another active change that touches the same requirement.
#[derive(Serialize)]
pub struct Overlap {
    pub change: String,
    pub capability: String,
    pub requirement: String,
}

#[derive(Serialize)]
pub struct Standing {
    #[serde(flatten)]
    pub summary: Summary,
    pub open: Vec<String>,
    pub filler: Vec<Filler>,
    pub problems: Vec<Problem>,
    pub stale: Vec<String>,
    pub edited: Vec<String>,
    pub overlaps: Vec<Overlap>,
    pub next: Option<String>,
}

fn of_task(r: &Reader, name: &str, task: Task) -> Result<Change> {
    Ok(Change { name: name.into(), archived: super::changes::archived(r, &task)?, task: Some(task) })
}

fn has_folder(r: &Reader, name: &str) -> bool {
    names::is_change(name) && r.app.root().join(CHANGES).join(name).is_dir()
}

/// The active change of that name, or else the last one archived.
fn named(r: &Reader, name: &str) -> Result<Option<Change>> {
    let mut known = r
        .store
        .changes_named(name)?
        .into_iter()
        .map(|task| of_task(r, name, task))
        .collect::<Result<Vec<_>>>()?;
    Ok(match known.iter().position(|change| change.archived.is_none()) {
        Some(active) => Some(known.swap_remove(active)),
        None if has_folder(r, name) => Some(Change { name: name.into(), task: None, archived: None }),
        None => known.pop(),
    })
}

fn all(r: &Reader) -> Result<Vec<Change>> {
    let names: BTreeSet<_> =
        r.store.change_names()?.into_iter().chain(folder::present(r.app.root())).collect();
    names.iter().filter_map(|name| named(r, name).transpose()).collect()
}

/// By name, or by the id of a task in it. With neither, the change of the current task or the only active one.
pub fn find(r: &Reader, typed: Option<&str>) -> Result<Change> {
    if let Some(change) = typed.map(|name| named(r, name)).transpose()?.flatten() {
        return Ok(change);
    }
    if let Ok(task) = r.task_or_current(typed)
        && let Some(root) = r.store.tasks(changes::containing(r, [task.id])?)?.pop()
        && let Some(name) = root.change().map(String::from)
    {
        return of_task(r, &name, root);
    }
    let mut active = all(r)?;
    active.retain(|change| change.archived.is_none());
    let Some(typed) = typed else {
        let only = active.pop().filter(|_| active.is_empty());
        return only.ok_or_else(|| not_found("no change was named", "give one from `td change list`"));
    };
    let hint = nearest(typed, active.iter().map(|change| change.name.as_str()))
        .map_or_else(|| "see `td change list`".into(), |name| format!("did you mean {name}?"));
    Err(not_found(format!("change not found: {}", typed.chars().take(100).collect::<String>()), hint))
}

impl Change {
    fn path(&self) -> String {
        self.archived.clone().unwrap_or_else(|| format!("{CHANGES}/{}", self.name))
    }

    /// The files that OpenSpec's rules look at, as they are on disk.
    fn on_disk(&self, r: &Reader) -> Result<Texts> {
        let (root, path) = (r.app.root(), self.path());
        let specs = folder::files_below(&project_files::locate(root, &format!("{path}/specs"))?);
        let mut files = Texts::new();
        for file in
            specs.iter().map(|file| format!("specs/{file}")).chain(["tasks.md".into(), METADATA.into()])
        {
            let is_text = file.ends_with(".md") || file == METADATA;
            let text = if is_text {
                project_files::read(root, &format!("{path}/{file}"))?
            } else {
                Some(String::new())
            };
            files.extend(text.map(|text| (file, text)));
        }
        Ok(files)
    }

    /// The files as they would be after `td render`.
    fn contents(&self, r: &Reader) -> Result<(Texts, Vec<Filler>)> {
        let mut files = self.on_disk(r)?;
        let Some(task) = &self.task else { return Ok((files, Vec::new())) };
        let rendering = documents::render_change(&changes::tree(r, task)?, &Templates::new(r.app.root())?)?;
        files.retain(|_, text| !text.contains(documents::NOTICE));
        files.extend(rendering.documents.into_iter().map(|document| (document.path, document.text)));
        let is_default =
            |text: &String| [true, false].iter().any(|specs| documents::metadata(*specs).text == *text);
        if !task.flag("imported") && files.get(METADATA).is_none_or(is_default) {
            let has_specs = files.keys().any(|path| path.starts_with("specs/"));
            files.insert(METADATA.into(), documents::metadata(has_specs).text);
        }
        Ok((files, rendering.filler))
    }

    /// The tasks of this change, parents first, without the change itself.
    fn tasks(&self, r: &Reader) -> Result<Vec<Task>> {
        let Some(root) = &self.task else { return Ok(Vec::new()) };
        let (mut found, mut pending) = (Vec::new(), vec![root.clone()]);
        while let Some(task) = pending.pop() {
            pending.extend(
                r.store.children(task.id)?.into_iter().filter(|child| child.change().is_none()).rev(),
            );
            found.extend((task.id != root.id).then_some(task));
        }
        Ok(found)
    }

    /// How much work there is, and what is open: ids, or the text of boxes in a folder.
    fn progress(&self, r: &Reader) -> Result<(usize, Vec<String>)> {
        if self.task.is_none() {
            let text =
                project_files::read(r.app.root(), &format!("{}/tasks.md", self.path()))?.unwrap_or_default();
            let boxes = checklist::boxes(&text);
            return Ok((
                boxes.len(),
                boxes.iter().filter(|each| !each.done).map(|each| each.text.into()).collect(),
            ));
        }
        let (mut total, mut open) = (0, Vec::new());
        for task in self.tasks(r)? {
            if is_work(r, &task)? {
                total += 1;
                open.extend(task.is_unfinished().then(|| task.name.clone()));
            }
        }
        Ok((total, open))
    }

    fn summary(&self, r: &Reader) -> Result<Summary> {
        let (total, open) = self.progress(r)?;
        let id = self.task.as_ref().map(|task| task.name.clone());
        Ok(Summary {
            change: self.name.clone(),
            id,
            path: self.path(),
            archived: self.archived.is_some(),
            done: total - open.len(),
            total,
        })
    }

    /// The documents that `td render` would change, and those that it would refuse to.
    fn drift(&self, r: &Reader) -> Result<(Vec<String>, Vec<String>)> {
        let mut outcome = Outcome::default();
        if let Some(task) = &self.task {
            render::plan(r, task, &Templates::new(r.app.root())?, false)?.carry_out(&mut outcome, true)?;
        }
        Ok(([outcome.written, outcome.removed].concat(), outcome.kept))
    }
}

fn is_work(r: &Reader, task: &Task) -> Result<bool> {
    Ok(!task.flag("not_work") && !r.store.is_container(task)?)
}

fn main_spec(capability: &str) -> String {
    format!("{SPECS}/{capability}/spec.md")
}

fn main_specs(r: &Reader, files: &Texts) -> Result<Texts> {
    let mut specs = Texts::new();
    for delta in openspec::deltas(files) {
        specs.extend(
            project_files::read(r.app.root(), &main_spec(&delta.capability))?
                .map(|text| (delta.capability, text)),
        );
    }
    Ok(specs)
}

pub fn list(r: &Reader, archived_too: bool) -> Result<Vec<Summary>> {
    all(r)?
        .iter()
        .filter(|change| archived_too || change.archived.is_none())
        .map(|change| change.summary(r))
        .collect()
}

pub fn problems(r: &Reader, change: &Change) -> Result<Vec<Problem>> {
    if let Some(place) = &change.archived {
        return Err(conflict(
            format!("{} is archived in {place}", change.name),
            "see the active changes with `td change list`",
        ));
    }
    let (files, _) = change.contents(r)?;
    Ok(validate::problems(&change.name, &files, &main_specs(r, &files)?))
}

pub fn status(r: &Reader, change: &Change) -> Result<Standing> {
    let (summary, (_, open)) = (change.summary(r)?, change.progress(r)?);
    let mut standing = Standing {
        summary,
        open,
        filler: vec![],
        problems: vec![],
        stale: vec![],
        edited: vec![],
        overlaps: vec![],
        next: None,
    };
    if change.archived.is_none() {
        let (files, filler) = change.contents(r)?;
        standing.filler = filler;
        standing.problems = validate::problems(&change.name, &files, &main_specs(r, &files)?);
        (standing.stale, standing.edited) = change.drift(r)?;
        standing.overlaps = overlaps(r, change, &files)?;
        standing.next = Some(next(r, change, &standing)?);
    }
    Ok(standing)
}

fn overlaps(r: &Reader, change: &Change, files: &Texts) -> Result<Vec<Overlap>> {
    let touched = |files: &Texts| -> BTreeSet<(String, String)> {
        let deltas = openspec::deltas(files);
        deltas
            .iter()
            .flat_map(|delta| delta.names().map(|name| (delta.capability.clone(), name.into())))
            .collect()
    };
    let (own, mut found) = (touched(files), Vec::new());
    for other in all(r)?.iter().filter(|other| other.archived.is_none() && other.name != change.name) {
        match other.contents(r) {
            Ok((files, _)) => {
                found.extend(touched(&files).intersection(&own).cloned().map(|(capability, requirement)| {
                    Overlap { change: other.name.clone(), capability, requirement }
                }))
            }
            Err(error) => r.app.notice(format!("{} was not compared: {error}", other.name)),
        }
    }
    Ok(found)
}

fn next(r: &Reader, change: &Change, standing: &Standing) -> Result<String> {
    let name = &change.name;
    let Some(root) = change.task.as_ref().filter(|_| standing.edited.is_empty()) else {
        return Ok(format!("td import openspec {}", change.path()));
    };
    let tasks = change.tasks(r)?;
    let open: Vec<_> = tasks.iter().filter(|task| standing.open.contains(&task.name)).collect();
    let with = |status| open.iter().find(|task| task.status() == status);
    let is_leaf = |task: &Task| !open.iter().any(|other| other.parent() == Some(task.id));
    let gap =
        standing.filler.first().filter(|_| standing.summary.done == 0 && with(Status::InProgress).is_none());
    let fix = gap.and_then(|gap| match gap.missing {
        documents::Gap::Scenario => Some(format!("td update {} --acceptance TEXT", gap.id)),
        documents::Gap::Capability => None,
        _ => Some(format!("td update {} --description TEXT", gap.id)),
    });
    Ok(if let Some(fix) = fix {
        fix
    } else if tasks.is_empty() {
        format!("td create TITLE --type feature --parent {}", root.name)
    } else if standing.problems.iter().any(validate::stops_archive) {
        format!("td change validate {name}")
    } else if let Some(empty) = tasks.first().filter(|_| standing.summary.total == 0 && tasks.len() == 1) {
        format!("td create TITLE --parent {}", empty.name)
    } else if let Some(task) = with(Status::InProgress) {
        format!("td context {}", task.name)
    } else if let Some(task) = open.iter().find(|task| task.is_available() && is_leaf(task)) {
        format!("td start {}", task.name)
    } else if let Some(task) = with(Status::InReview).or(open.first()) {
        format!("td context {}", task.name)
    } else if !standing.stale.is_empty() {
        format!("td render {name}")
    } else {
        format!("td change archive {name}")
    })
}
