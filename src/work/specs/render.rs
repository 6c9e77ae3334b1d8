//! Bringing the documents of a worktree up to date: plan every file, record the rendering, then write.
//!
//! The record comes before the files, so after a crash at any point each file is still known as td's.

mod choose;
mod folder_update;
pub mod provenance;
mod record;
mod refresh;

use anyhow::Result;
use folder_update::Plan;
use schemars::JsonSchema;
use serde::Serialize;

use super::{changes, progress_files};
use crate::documents::templates::Templates;
use crate::documents::{self, Filler, Kind};
use crate::drafts::Drafts;
use crate::engine::{App, Reader};
use crate::model::error::{Reason, not_found, refuse};
use crate::model::task::Task;
use crate::work::sessions::focus;

pub use choose::Which;
pub use refresh::keep_live;
pub use refresh::{refresh, warn};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub check: bool,
    pub force: bool,
}

/// Paths are from the root of the worktree.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Rendered")]
pub struct Outcome {
    pub changes: Vec<String>,
    pub written: Vec<String>,
    pub removed: Vec<String>,
    pub unchanged: Vec<String>,
    pub filler: Vec<Filler>,
    /// Files that are not td's to replace.
    #[serde(skip)]
    pub kept: Vec<String>,
}

impl Outcome {
    /// The files that differed from their rendering and are td's to replace.
    pub fn stale(&self) -> Vec<String> {
        [&self.written[..], &self.removed].concat()
    }
}

const KEPT_CAUSE: &str = "edited by hand, or rendered from work that this store has not seen";
const KEPT_HINT: &str = "take that work in with `td import openspec`, or drop it with `td render --force`";

/// The change of that name, or else the task with that id, or else the caller's current task.
pub fn root(r: &Reader, typed: Option<&str>) -> Result<Task> {
    let change = typed.map(|name| r.store.changes_named(name)).transpose()?.and_then(|mut named| named.pop());
    change.map_or_else(|| focus::task_or_current(r, typed), Ok)
}

/// One document or progress file for any task tree.
pub fn document(r: &Reader, name: &str, task: &Task) -> Result<String> {
    let templates = Templates::new(r.app.root())?;
    let Some(kind) = Kind::named(name) else {
        return Ok(progress_files::render(r, task, &[name.parse()?], &templates)?.concat());
    };
    let is_capability = r.store.tasks(task.parent())?.iter().any(|parent| task.is_capability_of(parent));
    let text = documents::render_one(&changes::tree(r, task)?, &templates, kind, is_capability)?;
    if text.is_empty() && kind == Kind::Spec {
        let hint =
            "a requirement is a task under a capability: add one with `td create TITLE --parent CAPABILITY`";
        return Err(not_found(format!("{} has no requirements, so it has no spec", task.name), hint));
    }
    Ok(text)
}

/// What rendering one change would do.
pub fn foresee(r: &Reader, change: &Task) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    Plan::of(r, change, &Templates::new(r.app.root())?, false)?.report(&mut outcome);
    Ok(outcome)
}

/// Waits for other renderings of this worktree. Of two at once, one would find a file that it does not know
/// yet, or write an older state over a newer. The folder is one that exists and never gets a document.
fn take_turn(app: &App) -> Drafts {
    Drafts::alone_within(app.repo.as_ref().map_or(app.root(), |repo| &repo.git_dir))
}

pub fn render(app: &App, which: &Which, options: Options) -> Result<Outcome> {
    let _turn = (!options.check).then(|| take_turn(app));
    let plans = app.read(|r| {
        let templates = Templates::new(app.root())?;
        let chosen = choose::choose(r, which)?;
        if matches!(which, Which::Named(_)) || chosen.active.is_empty() {
            chosen.archived.iter().for_each(|(change, place)| {
                app.notice(format!("{} is archived in {place}", name_of(change)))
            });
        }
        let mut plans = chosen
            .active
            .iter()
            .map(|change| Plan::of(r, change, &templates, options.force))
            .collect::<Result<Vec<_>>>()?;
        for (change, _) in chosen.archived.iter().filter(|_| matches!(which, Which::Named(_))) {
            if change.flag(Task::IMPORTED) && !change.text(Task::ARCHIVED).is_empty() {
                plans.push(Plan::restoration(r, change, &templates)?);
            }
        }
        Ok(plans)
    })?;
    if !options.check {
        if plans.iter().any(Plan::changes_anything) {
            record::before_writing(app, &plans, &[])?;
        }
        plans.iter().try_for_each(|plan| plan.carry_out(app))?;
        record::after_writing(app, &plans);
    }
    let mut outcome = Outcome::default();
    plans.iter().for_each(|plan| plan.report(&mut outcome));
    let stale = outcome.stale();
    let kept = format!("{}: {KEPT_CAUSE}", outcome.kept.join(", "));
    match (options.check && !stale.is_empty(), outcome.kept.is_empty()) {
        (false, true) => Ok(outcome),
        (true, true) => {
            Err(refuse(Reason::OutOfDate, format!("out of date: {}", stale.join(", ")), "run `td render`"))
        }
        (true, false) => {
            Err(refuse(Reason::EditedByHand, format!("out of date: {}; {kept}", stale.join(", ")), KEPT_HINT))
        }
        (false, false) if options.check => Err(refuse(Reason::EditedByHand, kept, KEPT_HINT)),
        (false, false) => Err(refuse(
            Reason::EditedByHand,
            format!("did not replace {kept}; the other documents are up to date"),
            KEPT_HINT,
        )),
    }
}

fn name_of(change: &Task) -> &str {
    change.change().unwrap_or(&change.name)
}
