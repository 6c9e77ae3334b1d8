//! What a change lacks, and what comes next.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::catalog::{Change, Summary, all};
use crate::documents::openspec::{self, Problem, Texts, validate};
use crate::documents::split_key;
use crate::documents::{Filler, Gap};
use crate::engine::Reader;
use crate::model::error::conflict;
use crate::model::shell;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::work::code::{dependencies, landed};

/// Another active change that touches the same requirement.
#[derive(Serialize, JsonSchema)]
pub struct Overlap {
    pub change: String,
    pub capability: String,
    pub requirement: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ChangeStatus")]
pub struct Standing {
    #[serde(flatten)]
    pub summary: Summary,
    pub open: Vec<String>,
    /// The closed tasks whose code is not in the default branch.
    pub not_landed: Vec<String>,
    pub filler: Vec<Filler>,
    pub problems: Vec<Problem>,
    pub stale: Vec<String>,
    pub edited: Vec<String>,
    pub overlaps: Vec<Overlap>,
    pub next: Option<String>,
}

pub fn problems(r: &Reader, change: &Change) -> Result<Vec<Problem>> {
    if let Some(place) = &change.archived {
        return Err(conflict(
            format!("{} is archived in {place}", change.name),
            "see the active changes with `td change list`",
        ));
    }
    let (files, _) = change.contents(r)?;
    Ok(validate::problems(
        &change.name,
        &files,
        &change.main_specs(r, &files)?,
    ))
}

pub fn standing(r: &Reader, change: &Change) -> Result<Standing> {
    let summary = change.summary(r)?;
    let (_, open) = change.progress(r)?;
    let mut standing = Standing {
        summary,
        open,
        not_landed: vec![],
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
        standing.not_landed = not_landed(r, change)?
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        standing.problems =
            validate::problems(&change.name, &files, &change.main_specs(r, &files)?);
        (standing.stale, standing.edited) = change.drift(r)?;
        standing.overlaps = overlaps(r, change, &files)?;
        standing.next = Some(next(r, change, &standing)?);
    }
    Ok(standing)
}

/// Each closed task whose code the default branch lacks, and where that code is.
pub(super) fn not_landed(r: &Reader, change: &Change) -> Result<Vec<(String, String)>> {
    let mut closed = change.tasks(r)?;
    closed.retain(|task| !task.is_unfinished());
    let codes = dependencies::settled_code(r, closed)?;
    let mut found = Vec::new();
    for (code, verdict) in codes.iter().zip(landed::judge(r, &codes)?) {
        if !verdict.is_there {
            found.push((code.task.name.clone(), landed::whereabouts(r, code)?));
        }
    }
    Ok(found)
}

fn overlaps(r: &Reader, change: &Change, files: &Texts) -> Result<Vec<Overlap>> {
    let touched = |files: &Texts| -> BTreeSet<(String, String)> {
        let deltas = openspec::deltas(files);
        deltas
            .iter()
            .flat_map(|delta| {
                delta
                    .names()
                    .map(|name| (delta.capability.clone(), name.into()))
            })
            .collect()
    };
    let own = touched(files);
    let mut found = Vec::new();
    for other in all(r)?.iter().filter(|other| {
        other.archived.is_none()
            && other.name != change.name
            && split_key(&other.name).0 == split_key(&change.name).0
    }) {
        match other.contents(r) {
            Ok((files, _)) => found.extend(touched(&files).intersection(&own).cloned().map(
                |(capability, requirement)| Overlap {
                    change: other.name.clone(),
                    capability,
                    requirement,
                },
            )),
            Err(error) => r
                .app
                .notice(format!("{} was not compared: {error}", other.name)),
        }
    }
    Ok(found)
}

/// The command that moves the change on.
fn next(r: &Reader, change: &Change, standing: &Standing) -> Result<String> {
    let name = &change.name;
    let root = match &change.task {
        Some(root) if standing.edited.is_empty() => root,
        _ => {
            return Ok(format!(
                "td import openspec {}",
                shell::word(&change.path())
            ));
        }
    };
    let tasks = change.tasks(r)?;
    let open: Vec<_> = tasks
        .iter()
        .filter(|task| standing.open.contains(&task.name))
        .collect();
    let has_begun =
        standing.summary.done > 0 || open.iter().any(|task| task.status() == Status::InProgress);
    if !has_begun
        && let Some(gap) = standing.filler.first()
        && gap.missing != Gap::Capability
    {
        return Ok(gap.missing.remedy(&gap.id));
    }
    if tasks.is_empty() {
        return Ok(format!(
            "td create TITLE --type feature --parent {}",
            root.name
        ));
    }
    if standing.problems.iter().any(validate::stops_archive) {
        return Ok(format!("td change validate {}", shell::word(name)));
    }
    if let [empty_capability] = &tasks[..]
        && standing.summary.total == 0
    {
        return Ok(format!(
            "td create TITLE --parent {}",
            empty_capability.name
        ));
    }
    if let Some(command) = next_on_open_work(&open) {
        return Ok(command);
    }
    if !standing.stale.is_empty() {
        return Ok(format!("td render {}", shell::word(name)));
    }
    Ok(format!("td change archive {}", shell::word(name)))
}

/// Work in progress comes first, then work that can start, then work that waits. `None` when nothing is open.
fn next_on_open_work(open: &[&Task]) -> Option<String> {
    let with = |status| open.iter().find(|task| task.status() == status);
    if let Some(task) = with(Status::InProgress) {
        return Some(format!("td context {}", task.name));
    }
    let is_leaf = |task: &Task| !open.iter().any(|other| other.parent() == Some(task.id));
    if let Some(task) = open
        .iter()
        .find(|task| task.is_available() && is_leaf(task))
    {
        return Some(format!("td start {}", task.name));
    }
    let waiting = with(Status::InReview).or(open.first())?;
    Some(format!("td context {}", waiting.name))
}
