//! Bringing the documents of a worktree up to date: plan every file, record the rendering, then write.
//!
//! The record comes before the files, so after a crash at any point each file is still known as td's.

mod choose;
mod folder_update;
pub mod merge;
pub mod provenance;
mod record;
mod refresh;

use anyhow::Result;
use folder_update::Plan;
use schemars::JsonSchema;
use serde::Serialize;

use super::spec_folders::ticks::Marking;
use super::ticks::{self, Ticks};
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
    /// The closed tasks whose boxes are empty, since this branch lacks their code.
    pub unticked: Vec<String>,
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

const KEPT_HINT: &str =
    "take that work in with `td import openspec`, or drop it with `td render --force`";

/// The change of that name, or else the task with that id, or else the caller's current task.
pub fn root(r: &Reader, typed: Option<&str>) -> Result<Task> {
    if let Some(typed) = typed
        && let Some(key) = changes::key_meant(r, typed)?
        && let Some(change) = r.store.changes_named(&key)?.pop()
    {
        return Ok(change);
    }
    focus::task_or_current(r, typed)
}

/// One document or progress file for any task tree.
pub fn document(r: &Reader, name: &str, task: &Task) -> Result<String> {
    let templates = Templates::new(r.app.root())?;
    let Some(kind) = Kind::named(name) else {
        return Ok(
            progress_files::render(r, task, &[name.parse()?], &templates, Ticks::ON_DISK)?.concat(),
        );
    };
    let is_capability = r
        .store
        .tasks(task.parent())?
        .iter()
        .any(|parent| task.is_capability_of(parent));
    let mut tree = changes::tree(r, task)?;
    if kind == Kind::Tasks {
        ticks::apply(r, &mut tree, Ticks::ON_DISK)?;
    }
    let text = documents::render_one(&tree, &templates, kind, is_capability)?;
    if text.is_empty() && kind == Kind::Spec {
        let hint = "a requirement is a task under a capability: add one with `td create TITLE --parent CAPABILITY`";
        return Err(not_found(
            format!("{} has no requirements, so it has no spec", task.name),
            hint,
        ));
    }
    Ok(text)
}

/// What rendering one change would do.
pub fn foresee(r: &Reader, change: &Task) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    if only_elsewhere(r)?.is_none() {
        Plan::of(
            r,
            change,
            &Templates::new(r.app.root())?,
            false,
            Ticks::ON_DISK,
        )?
        .report(&mut outcome);
    }
    Ok(outcome)
}

/// The default branch, if documents are rendered only there and this is another.
pub fn only_elsewhere(r: &Reader) -> Result<Option<String>> {
    if !r.app.config()?.render_only_default_branch {
        return Ok(None);
    }
    let default_branch = r.ask_git("the default branch".into(), |r| {
        r.app
            .repo
            .as_ref()
            .map(|repo| Ok(repo.trunk()?.name))
            .transpose()
    })?;
    Ok(default_branch.filter(|name| !name.is_empty() && *name != r.app.head().branch))
}

/// Waits for other renderings of this worktree. Of two at once, one would find a file that it does not know
/// yet, or write an older state over a newer. The lock is on a folder that always exists and never gets a
/// document, since writing one locks its folder too.
pub(super) fn take_turn(app: &App) -> Drafts {
    Drafts::alone_within(app.repo.as_ref().map_or(app.root(), |repo| &repo.git_dir))
}

pub fn render(app: &App, which: &Which, options: Options) -> Result<Outcome> {
    let _turn = if options.check {
        None
    } else {
        Some(take_turn(app))
    };
    let (plans, markings) = app.read(|r| {
        let (folders, others) = choose::spec_folders(r, which)?;
        let mut markings = Vec::new();
        for folder in folders {
            markings.extend(Marking::of(r, &folder, None)?);
        }
        let which = if let Which::Named(_) = which {
            &Which::Named(&others)
        } else {
            which
        };
        Ok((plan_all(r, which, options.force)?, markings))
    })?;
    if !options.check {
        carry_out(app, &plans)?;
        markings
            .iter()
            .try_for_each(|marking| marking.carry_out(app))?;
    }
    let mut outcome = Outcome::default();
    for marking in markings {
        let files = if marking.changes_anything() {
            &mut outcome.written
        } else {
            &mut outcome.unchanged
        };
        files.push(marking.path);
        outcome.changes.push(marking.folder);
        outcome.unticked.extend(marking.unticked);
    }
    for plan in &plans {
        plan.report(&mut outcome);
    }
    if options.check {
        require_up_to_date(&outcome)?;
    } else if !outcome.kept.is_empty() {
        let message = format!(
            "did not replace {}; the other documents are up to date",
            kept_and_why(&outcome)
        );
        return Err(refuse(Reason::EditedByHand, message, KEPT_HINT));
    }
    Ok(outcome)
}

fn plan_all(r: &Reader, which: &Which, force: bool) -> Result<Vec<Plan>> {
    let templates = Templates::new(r.app.root())?;
    let chosen = choose::choose(r, which)?;
    if let Some(branch) = only_elsewhere(r)? {
        r.app.notice(format!(
            "documents are rendered only on {branch} (render.only_default_branch); \
             `td render --doc tasks ID` prints one"
        ));
        return Ok(Vec::new());
    }
    let is_named = matches!(which, Which::Named(_));
    if is_named || chosen.active.is_empty() {
        for (change, place) in &chosen.archived {
            r.app
                .notice(format!("{} is archived in {place}", name_of(change)));
        }
    }
    let mut plans = Vec::new();
    for change in &chosen.active {
        plans.push(Plan::of(r, change, &templates, force, Ticks::ON_DISK)?);
    }
    for (change, _) in &chosen.archived {
        let can_be_restored =
            change.flag(Task::IMPORTED) && !change.text(Task::ARCHIVED).is_empty();
        if is_named && can_be_restored {
            plans.push(Plan::restoration(r, change, &templates)?);
        }
    }
    Ok(plans)
}

fn carry_out(app: &App, plans: &[Plan]) -> Result<()> {
    if plans.iter().any(Plan::changes_anything) {
        record::before_writing(app, plans, &[])?;
    }
    for plan in plans {
        plan.carry_out(app)?;
    }
    record::after_writing(app, plans);
    Ok(())
}

/// The verdict of `td render --check`.
fn require_up_to_date(outcome: &Outcome) -> Result<()> {
    let stale = outcome.stale();
    let mut faults = Vec::new();
    if !stale.is_empty() {
        faults.push(format!("out of date: {}", stale.join(", ")));
    }
    if !outcome.kept.is_empty() {
        faults.push(kept_and_why(outcome));
        return Err(refuse(Reason::EditedByHand, faults.join("; "), KEPT_HINT));
    }
    if !faults.is_empty() {
        return Err(refuse(
            Reason::OutOfDate,
            faults.join("; "),
            "run `td render`",
        ));
    }
    Ok(())
}

fn kept_and_why(outcome: &Outcome) -> String {
    format!(
        "{}: edited by hand, or rendered from work that this store has not seen",
        outcome.kept.join(", ")
    )
}

fn name_of(change: &Task) -> &str {
    change.change().unwrap_or(&change.name)
}
