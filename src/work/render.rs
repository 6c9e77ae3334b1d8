//! Bringing the documents of a worktree up to date: plan every file, record the rendering, then write.
//!
//! The record comes before the files, so after a crash at any point each file is still known as td's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use uuid::Uuid;

use super::{App, Reader, changes, progress};
use crate::documents::digest::{self, Known, Origin};
use crate::documents::folder::{self, Folder};
use crate::documents::progress::Sheet;
use crate::documents::templates::{self, Templates};
use crate::documents::{self, Filler, Kind, NOTICE};
use crate::model::error::{conflict, nearest, not_found};
use crate::model::rendered::{self, Rendered};
use crate::model::task::Task;
use crate::store::FolderMemory;

pub enum Which<'a> {
    /// The changes that belong to this worktree.
    Here,
    All,
    /// By name or by id.
    Named(&'a [String]),
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub check: bool,
    pub force: bool,
}

/// Paths are from the root of the worktree.
#[derive(Debug, Default, Serialize)]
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

enum Action {
    Unchanged(String),
    Write(String),
    Remove,
    Keep,
}

pub(super) struct Plan {
    change: Uuid,
    name: String,
    pub(super) folder: Folder,
    steps: Vec<(String, Action)>,
    filler: Vec<Filler>,
    new_digests: Vec<u64>,
    before: Option<FolderMemory>,
    pub(super) memory: FolderMemory,
}

pub const KEPT_CAUSE: &str = "edited by hand, or rendered from work that this store has not seen";
pub const KEPT_HINT: &str =
    "take that work in with `td import openspec`, or drop it with `td render --force`";

/// The change of that name, or else the task with that id, or else the caller's current task.
pub fn root(r: &Reader, typed: Option<&str>) -> Result<Task> {
    let change = typed.map(|name| r.store.changes_named(name)).transpose()?.and_then(|mut named| named.pop());
    change.map_or_else(|| r.task_or_current(typed), Ok)
}

/// One document for any task tree.
pub fn document(r: &Reader, kind: Kind, task: &Task) -> Result<String> {
    let is_capability = r.store.tasks(task.parent())?.iter().any(|parent| task.is_capability_of(parent));
    let text =
        documents::render_one(&changes::tree(r, task)?, &Templates::new(r.app.root())?, kind, is_capability)?;
    if text.is_empty() && kind == Kind::Spec {
        let hint =
            "a requirement is a task under a capability: add one with `td create TITLE --parent CAPABILITY`";
        return Err(not_found(format!("{} has no requirements, so it has no spec", task.name), hint));
    }
    Ok(text)
}

pub fn render(app: &App, which: &Which, options: Options) -> Result<Outcome> {
    let plans = app.read(|r| {
        let templates = Templates::new(app.root())?;
        let chosen = choose(r, which)?;
        if matches!(which, Which::Named(_)) || chosen.active.is_empty() {
            chosen.archived.iter().for_each(|(change, place)| {
                app.notice(format!("{} is archived in {place}", name_of(change)))
            });
        }
        let mut plans = chosen
            .active
            .iter()
            .map(|change| plan(r, change, &templates, options.force))
            .collect::<Result<Vec<_>>>()?;
        for (change, _) in chosen.archived.iter().filter(|_| matches!(which, Which::Named(_))) {
            if change.flag("imported") && !change.text("archived").is_empty() {
                plans.push(restoration(r, change, &templates)?);
            }
        }
        Ok(plans)
    })?;
    if !options.check && plans.iter().any(Plan::must_be_recorded) {
        record(app, &plans, &[])?;
    }
    let mut outcome = Outcome::default();
    for plan in plans {
        plan.carry_out(&mut outcome, options.check)?;
    }
    let stale: Vec<_> = outcome.written.iter().chain(&outcome.removed).cloned().collect();
    let kept = format!("{}: {KEPT_CAUSE}", outcome.kept.join(", "));
    match (options.check && !stale.is_empty(), outcome.kept.is_empty()) {
        (false, true) => Ok(outcome),
        (true, true) => Err(conflict(format!("out of date: {}", stale.join(", ")), "run `td render`")),
        (true, false) => Err(conflict(format!("out of date: {}; {kept}", stale.join(", ")), KEPT_HINT)),
        (false, false) if options.check => Err(conflict(kept, KEPT_HINT)),
        (false, false) => {
            Err(conflict(format!("did not replace {kept}; the other documents are up to date"), KEPT_HINT))
        }
    }
}

fn name_of(change: &Task) -> &str {
    change.change().unwrap_or(&change.name)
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
                    (Err(_), Ok(tree)) if !progress::chosen(r.app)?.is_empty() => chosen.active.push(tree),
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
        chosen.active = progress::trees_here(r);
    }
    for name in names {
        for change in r.store.changes_named(&name)? {
            if let Some(place) = changes::archived(r, &change)? {
                chosen.archived.push((change, place));
            } else if let Some(older) = chosen.active.last().filter(|older| name_of(older) == name) {
                let (id, older) = (&change.name, &older.name);
                r.app.notice(format!("{id} is not rendered, as {older} is also the change {name}: move its tasks there and delete it"));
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
    Err(not_found(format!("change not found: {}", typed.chars().take(100).collect::<String>()), hint))
}

/// A digest of what a rendering depends on besides the store.
pub(super) fn stamp<'a>(templates: u64, folder: &Folder, specs: impl IntoIterator<Item = &'a String>) -> u64 {
    let specs: BTreeSet<_> = specs.into_iter().collect();
    digest::whole(&format!("{templates} {} {specs:?}", folder.path("")))
}

pub(super) fn plan(r: &Reader, change: &Task, templates: &Templates, force: bool) -> Result<Plan> {
    let is_change = change.change().is_some();
    let folder = if is_change { Folder::of } else { Folder::of_tree }(r.app.root(), name_of(change))?;
    let before = r.store.folder_memory(&r.app.worktree_key(), change.id)?;
    let mut known: Known = r.store.rendered_digests(change.id)?.into_iter().collect();
    let mut edited = before.as_ref().map(|memory| memory.edited.clone()).unwrap_or_default();
    let mut is_ours = |file: &str, text: &str| match known.origin(text) {
        Origin::Rendered => true,
        Origin::Foreign => false,
        Origin::Rearranged if edited.contains(&digest::whole(text)) => false,
        Origin::Rearranged => {
            let committed =
                |repo: &crate::repo::Repo| repo.committed(&folder.path(file)).map(|old| digest::whole(&old));
            let from_git = r
                .app
                .repo
                .as_ref()
                .is_some_and(|repo| repo.is_merging() || committed(repo) == Some(digest::whole(text)));
            edited.extend((!from_git).then(|| digest::whole(text)));
            from_git
        }
    };

    let mut rendering = documents::render_change(&changes::tree(r, change)?, templates)?;
    let mut steps = Vec::new();
    let mut specs = Vec::new();
    for file in folder.specs()? {
        if rendering.documents.iter().any(|document| document.path == file) {
            continue;
        }
        let text = folder.read(&file)?.unwrap_or_default();
        let generated = text.contains(NOTICE);
        if (force && generated) || is_ours(&file, &text) {
            steps.push((file, Action::Remove));
        } else {
            // A spec that td never wrote is the user's own, and no reason for a warning.
            steps.extend(generated.then(|| (file.clone(), Action::Keep)));
            specs.push(file);
        }
    }
    specs.extend(
        rendering
            .documents
            .iter()
            .map(|document| document.path.clone())
            .filter(|path| path.starts_with("specs/")),
    );
    let mut amended = None;
    if !change.flag("imported") {
        rendering.documents.push(documents::metadata(!specs.is_empty()));
    } else if rendering.documents.iter().any(|document| document.path.starts_with("specs/"))
        && r.store
            .capabilities(change.id)?
            .iter()
            .any(|capability| capability.value("documents", None).is_null())
    {
        amended = folder
            .read(&documents::metadata(true).path)?
            .and_then(|old| documents::metadata_with_specs(&old));
    }
    if !is_change {
        rendering.documents.clear();
        rendering.filler.clear();
    }
    let sheets = progress::chosen(r.app)?;
    let texts = progress::render(r, change, &sheets, templates)?;
    rendering.documents.extend(
        sheets.iter().zip(texts).map(|(sheet, text)| documents::Document { path: sheet.file_name(), text }),
    );
    for file in Sheet::ALL.iter().filter(|sheet| !sheets.contains(sheet)).map(|sheet| sheet.file_name()) {
        if before.as_ref().is_some_and(|memory| memory.files.contains_key(&file))
            && folder.read(&file)?.is_some_and(|text| is_ours(&file, &text))
        {
            steps.push((file, Action::Remove));
        }
    }

    let mut files = BTreeMap::new();
    if let Some(document) = amended {
        files.insert(document.path.clone(), digest::whole(&document.text));
        steps.push((document.path, Action::Write(document.text)));
    }
    for document in rendering.documents {
        let wanted = digest::whole(&document.text);
        files.insert(document.path.clone(), wanted);
        let action = match folder.read(&document.path)? {
            Some(old) if old == document.text || digest::whole(&old) == wanted => {
                Action::Unchanged(document.text)
            }
            Some(old) if !force && !is_ours(&document.path, &old) => Action::Keep,
            _ => Action::Write(document.text),
        };
        steps.push((document.path, action));
    }

    let mut removed = before.as_ref().map(|memory| memory.removed.clone()).unwrap_or_default();
    removed
        .retain(|file| r.app.repo.as_ref().is_some_and(|repo| repo.committed(&folder.path(file)).is_some()));
    let mut new_digests = Vec::new();
    for (file, action) in &steps {
        removed.retain(|old| old != file);
        match action {
            Action::Write(text) | Action::Unchanged(text) => new_digests.extend(known.learn(text)),
            Action::Remove => removed.push(file.clone()),
            Action::Keep => {}
        }
    }
    let complete = !steps.iter().any(|(_, action)| matches!(action, Action::Keep));
    let stamp = complete.then(|| stamp(templates::fingerprint(r.app.root()), &folder, &specs));
    let memory = FolderMemory { seen: r.store.last_arrival()?, stamp, files, removed, edited };
    Ok(Plan {
        change: change.id,
        name: name_of(change).into(),
        folder,
        steps,
        filler: rendering.filler,
        new_digests,
        before,
        memory,
    })
}

/// Writes the documents that an archived change's folder lacks, and touches no other.
fn restoration(r: &Reader, change: &Task, templates: &Templates) -> Result<Plan> {
    let folder = Folder::of_archived(r.app.root(), change.text("archived"))?;
    let mut known: Known = r.store.rendered_digests(change.id)?.into_iter().collect();
    let (mut steps, mut new_digests) = (Vec::new(), Vec::new());
    for document in documents::render_change(&changes::tree(r, change)?, templates)?.documents {
        if folder.read(&document.path)?.is_none() {
            new_digests.extend(known.learn(&document.text));
            steps.push((document.path, Action::Write(document.text)));
        }
    }
    let (name, memory) = (name_of(change).into(), FolderMemory::default());
    let before = Some(memory.clone());
    Ok(Plan { change: change.id, name, folder, steps, filler: Vec::new(), new_digests, before, memory })
}

/// Records renderings, and forgets that the `archived` changes were written to from here.
pub(super) fn record(app: &App, plans: &[Plan], archived: &[Uuid]) -> Result<()> {
    let worktree = app.worktree_key();
    app.write(|w| {
        // A rendering is nobody's work: a commit must not begin a session or make one look active.
        let caller = w.session.replace(Some(Uuid::nil()));
        for plan in plans {
            if !plan.new_digests.is_empty() {
                w.append(
                    rendered::subject(plan.change),
                    rendered::KIND,
                    Rendered::new(plan.change, &plan.new_digests),
                )?;
            }
            // A change is often made before its branch is. Its first rendering settles which branch it is on.
            if plan.before.is_none() && w.store.forget_change_written(&worktree, plan.change)? {
                w.store.note_change_written(&worktree, plan.change, &app.head().branch)?;
            }
            w.store.remember_folder(&worktree, plan.change, &plan.memory)?;
        }
        w.session.set(caller);
        archived.iter().try_for_each(|change| w.store.forget_change_written(&worktree, *change).map(drop))
    })
}

impl Plan {
    /// False when only the hook's cache would gain, so that a read-only store can render.
    pub(super) fn must_be_recorded(&self) -> bool {
        let same =
            |old: &FolderMemory| old.removed == self.memory.removed && old.edited == self.memory.edited;
        !self.new_digests.is_empty() || !self.before.as_ref().is_some_and(same)
    }

    pub(super) fn carry_out(self, outcome: &mut Outcome, dry_run: bool) -> Result<()> {
        for (file, action) in &self.steps {
            match action {
                Action::Write(text) if !dry_run => self.folder.write(file, text)?,
                Action::Remove if !dry_run => self.folder.remove(file)?,
                _ => {}
            }
            let list = match action {
                Action::Unchanged(_) => &mut outcome.unchanged,
                Action::Write(_) => &mut outcome.written,
                Action::Remove => &mut outcome.removed,
                Action::Keep => &mut outcome.kept,
            };
            list.push(self.folder.path(file));
        }
        outcome.changes.push(self.name);
        outcome.filler.extend(self.filler);
        Ok(())
    }
}
