//! What a rendering does to each file of one folder. It is all decided before anything is written.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::provenance::Provenance;
use super::{Outcome, name_of};
use crate::documents::digest::{self, Known};
use crate::documents::folder::Folder;
use crate::documents::openspec::METADATA;
use crate::documents::progress_files::Sheet;
use crate::documents::templates::{self, Templates};
use crate::documents::{self, Document, Filler, NOTICE, Rendering};
use crate::engine::{App, Reader};
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::store::FolderMemory;
use crate::work::specs::ticks::{self, Ticks, Withheld};
use crate::work::specs::{changes, progress_files};

pub(super) enum Action {
    Unchanged(String),
    Write(String),
    Remove,
    /// The file differs from its rendering, but is not td's to replace.
    Keep,
}

pub(super) struct Plan {
    pub change: TaskId,
    name: String,
    pub folder: Folder,
    pub steps: Vec<(String, Action)>,
    filler: Vec<Filler>,
    unticked: Vec<String>,
    notices: Vec<String>,
    pub new_digests: Vec<u64>,
    /// Whether this worktree has never rendered the change.
    pub is_first: bool,
    pub before: FolderMemory,
    pub memory: FolderMemory,
}

/// A digest of what a rendering depends on besides the store.
pub(super) fn stamp<'a>(
    templates: u64,
    folder: &Folder,
    specs: impl IntoIterator<Item = &'a String>,
) -> u64 {
    let specs: BTreeSet<_> = specs.into_iter().collect();
    digest::whole(&format!("{templates} {} {specs:?}", folder.path("")))
}

/// Decides the steps of a plan, file by file.
struct Planner<'a> {
    folder: &'a Folder,
    past: Provenance<'a>,
    force: bool,
    steps: Vec<(String, Action)>,
    /// The digest of each file's rendering.
    files: BTreeMap<String, u64>,
}

impl Planner<'_> {
    /// Removes td's specs that are not among the `rendered` ones. Returns the others that stay.
    fn remove_other_specs(&mut self, rendered: &[String]) -> Result<Vec<String>> {
        let mut staying = Vec::new();
        for file in self
            .folder
            .specs()?
            .into_iter()
            .filter(|file| !rendered.contains(file))
        {
            let text = self.folder.read(&file)?.unwrap_or_default();
            let generated = text.contains(NOTICE);
            if (self.force && generated) || self.past.is_ours(&file, &text, "") {
                self.steps.push((file, Action::Remove));
                continue;
            }
            // A spec that td never wrote is the user's own, and no reason for a warning.
            if generated {
                self.steps.push((file.clone(), Action::Keep));
            }
            staying.push(file);
        }
        Ok(staying)
    }

    /// Removes the progress files that td wrote and that are not among the `chosen` ones.
    fn remove_other_sheets(&mut self, chosen: &[Sheet]) -> Result<()> {
        for file in Sheet::ALL
            .iter()
            .filter(|sheet| !chosen.contains(sheet))
            .map(|sheet| sheet.file_name())
        {
            if self.past.memory.files.contains_key(&file)
                && let Some(text) = self.folder.read(&file)?
                && self.past.is_ours(&file, &text, "")
            {
                self.steps.push((file, Action::Remove));
            }
        }
        Ok(())
    }

    /// Writes the document, unless its file has that text already or was edited by hand.
    fn update(&mut self, Document { path, text }: Document) -> Result<()> {
        let wanted = digest::whole(&text);
        self.files.insert(path.clone(), wanted);
        let action = match self.folder.read(&path)? {
            Some(old) if old == text || digest::whole(&old) == wanted => Action::Unchanged(text),
            // A formatter has been at it, and would only do so again.
            Some(old)
                if !self.force
                    && !self.past.known.has_file(&old)
                    && digest::signs(&old) == digest::signs(&text) =>
            {
                Action::Unchanged(text)
            }
            Some(old) if !self.force && !self.past.is_ours(&path, &old, &text) => Action::Keep,
            _ => Action::Write(text),
        };
        self.steps.push((path, action));
        Ok(())
    }

    fn overwrite(&mut self, Document { path, text }: Document) {
        self.files.insert(path.clone(), digest::whole(&text));
        self.steps.push((path, Action::Write(text)));
    }
}

impl Plan {
    pub fn of(
        r: &Reader,
        change: &Task,
        templates: &Templates,
        force: bool,
        ticks: Ticks,
    ) -> Result<Plan> {
        let is_change = change.change().is_some();
        let folder = if is_change {
            Folder::of(r.app.root(), name_of(change))?
        } else {
            Folder::of_tree(r.app.root(), name_of(change))?
        };
        let past = Provenance::of(r, change.id, &folder)?;
        let mut planner = Planner {
            folder: &folder,
            past,
            force,
            steps: Vec::new(),
            files: BTreeMap::new(),
        };
        let mut rendering = Rendering::default();
        let mut withheld = Withheld::default();
        let mut unticked = Vec::new();
        if is_change {
            let mut tree = changes::tree(r, change)?;
            withheld = ticks::apply(r, &mut tree, ticks)?;
            let boxes = tree.nodes[1..].iter().filter(|node| node.has_box());
            let emptied = boxes.filter(|node| node.status == Status::Closed.as_str() && !node.done);
            unticked.extend(emptied.map(|node| node.id.clone()));
            rendering = documents::render_change(&tree, templates)?;
        }
        let Rendering {
            mut documents,
            filler,
        } = rendering;

        let paths = documents.iter().map(|document| document.path.clone());
        let mut specs: Vec<_> = paths.filter(|path| path.starts_with("specs/")).collect();
        let renders_specs = !specs.is_empty();
        specs.extend(planner.remove_other_specs(&specs)?);
        let sheets = progress_files::chosen(r.app)?;
        planner.remove_other_sheets(&sheets)?;
        if is_change && !change.flag(Task::IMPORTED) {
            documents.push(documents::metadata(!specs.is_empty()));
        } else if renders_specs && let Some(document) = amended_metadata(r, change, &folder)? {
            planner.overwrite(document);
        }
        let texts = progress_files::render(r, change, &sheets, templates, ticks)?;
        documents.extend(sheets.iter().zip(texts).map(|(sheet, text)| Document {
            path: sheet.file_name(),
            text,
        }));
        for document in documents {
            planner.update(document)?;
        }

        let Planner {
            past, steps, files, ..
        } = planner;
        let Provenance {
            mut known,
            memory: before,
            edited,
            notices,
            ..
        } = past;
        let complete = !steps
            .iter()
            .any(|(_, action)| matches!(action, Action::Keep));
        let memory = FolderMemory {
            seen: r.store.last_arrival()?,
            stamp: (complete && !withheld.depends_on_git)
                .then(|| stamp(templates::fingerprint(r.app.root()), &folder, &specs)),
            files,
            removed: removed(r, &folder, &before, &steps),
            edited,
            ..FolderMemory::default()
        };
        Ok(Plan {
            change: change.id,
            name: name_of(change).into(),
            new_digests: learn(&mut known, &steps),
            is_first: before.seen == 0,
            folder,
            steps,
            filler,
            unticked,
            notices,
            before,
            memory,
        })
    }

    /// Writes the documents that an archived change's folder lacks, and touches no other.
    pub fn restoration(r: &Reader, change: &Task, templates: &Templates) -> Result<Plan> {
        let folder =
            Folder::of_archived(r.app.root(), name_of(change), change.text(Task::ARCHIVED))?;
        let mut steps = Vec::new();
        for document in documents::render_change(&changes::tree(r, change)?, templates)?.documents {
            if folder.read(&document.path)?.is_none() {
                steps.push((document.path, Action::Write(document.text)));
            }
        }
        Ok(Plan {
            change: change.id,
            name: name_of(change).into(),
            new_digests: learn(&mut changes::known(r, change.id)?, &steps),
            is_first: false,
            folder,
            steps,
            filler: Vec::new(),
            unticked: Vec::new(),
            notices: Vec::new(),
            before: FolderMemory::default(),
            memory: FolderMemory::default(),
        })
    }

    /// The rendering of one of its files.
    pub fn text_of(&self, file: &str) -> Option<&str> {
        let (_, action) = self.steps.iter().find(|(planned, _)| planned == file)?;
        action.text()
    }

    /// False when only this worktree's memory would gain, so that a read-only store can render.
    pub fn must_be_recorded(&self) -> bool {
        self.is_first
            || !self.new_digests.is_empty()
            || self.before.removed != self.memory.removed
            || self.before.edited != self.memory.edited
    }

    pub fn changes_anything(&self) -> bool {
        self.must_be_recorded() || self.touched().next().is_some()
    }

    /// The files that it writes or removes.
    pub fn touched(&self) -> impl Iterator<Item = &String> {
        let touches = |action: &Action| matches!(action, Action::Write(_) | Action::Remove);
        self.steps
            .iter()
            .filter(move |(_, action)| touches(action))
            .map(|(file, _)| file)
    }

    pub fn carry_out(&self, app: &App) -> Result<()> {
        for notice in &self.notices {
            app.notice(notice);
        }
        self.steps
            .iter()
            .try_for_each(|(file, action)| match action {
                Action::Write(text) => self.folder.write(file, text),
                Action::Remove => self.folder.remove(file),
                Action::Unchanged(_) | Action::Keep => Ok(()),
            })
    }

    pub fn report(&self, outcome: &mut Outcome) {
        for (file, action) in &self.steps {
            let list = match action {
                Action::Unchanged(_) => &mut outcome.unchanged,
                Action::Write(_) => &mut outcome.written,
                Action::Remove => &mut outcome.removed,
                Action::Keep => &mut outcome.kept,
            };
            list.push(self.folder.path(file));
        }
        outcome.changes.push(self.name.clone());
        outcome.unticked.extend(self.unticked.iter().cloned());
        outcome.filler.extend(self.filler.iter().cloned());
    }
}

impl Action {
    /// The rendering that the file holds afterwards.
    pub fn text(&self) -> Option<&str> {
        match self {
            Action::Write(text) | Action::Unchanged(text) => Some(text),
            Action::Remove | Action::Keep => None,
        }
    }
}

fn learn(known: &mut Known, steps: &[(String, Action)]) -> Vec<u64> {
    steps
        .iter()
        .filter_map(|(_, action)| action.text())
        .flat_map(|text| known.learn(text))
        .collect()
}

/// An imported change's metadata is amended only for a spec that was made in td.
fn amended_metadata(r: &Reader, change: &Task, folder: &Folder) -> Result<Option<Document>> {
    if !r
        .store
        .capabilities(change.id)?
        .iter()
        .any(|each| !each.has(Task::DOCUMENTS))
    {
        return Ok(None);
    }
    Ok(folder
        .read(METADATA)?
        .and_then(|old| documents::metadata_with_specs(&old)))
}

/// The files whose removal the hook has yet to stage.
fn removed(
    r: &Reader,
    folder: &Folder,
    before: &FolderMemory,
    steps: &[(String, Action)],
) -> Vec<String> {
    let is_committed = |file: &str| {
        r.app
            .repo
            .as_ref()
            .is_some_and(|repo| repo.text_at("HEAD", &folder.path(file)).is_some())
    };
    let is_planned = |file: &str| steps.iter().any(|(other, _)| other == file);
    let earlier = before
        .removed
        .iter()
        .filter(|file| !is_planned(file) && is_committed(file));
    let now = steps
        .iter()
        .filter(|(_, action)| matches!(action, Action::Remove))
        .map(|(file, _)| file);
    earlier.chain(now).cloned().collect()
}
