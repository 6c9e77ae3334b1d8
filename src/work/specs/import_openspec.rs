//! Importing OpenSpec changes, and taking in what was edited by hand in their documents.
//!
//! Only text that differs from the rendering that the file began as counts as an edit. So importing an old file
//! undoes nothing that was done in td since.

mod baseline;
mod checklist;
mod specs;

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;
use baseline::{Baselines, Origins};

use super::changes;
use super::importing::{self, Report, Taken};
use crate::documents::digest::Known;
use crate::documents::imported::plain;
use crate::documents::imported::source::{Change, File};
use crate::documents::{Kind, archive_path, change_path, split_key};
use crate::engine::{App, Writer};
use crate::model::fields::{Field, Fits, Values};
use crate::model::ids::{self, TaskId};
use crate::model::layout::{Block, Layout, Role};
use crate::model::rendered::{self, Rendered};
use crate::model::task::Task;
use crate::model::values::{Status, TaskType};

pub fn run(app: &App, changes: &[Change], dry_run: bool) -> Result<Vec<Report>> {
    let origins = match app.store()? {
        Some(_) => app.read(|r| Origins::of(r, changes))?,
        None => Origins::default(),
    };
    importing::each(app, changes, dry_run, |w, change, made| {
        Importer::run(w, change, &origins, made)
    })
}

struct Importer<'a> {
    w: &'a Writer<'a>,
    source: &'a Change,
    root: TaskId,
    /// What was rendered or imported before this command.
    known: Known,
    /// False for a copy of another change's folder.
    trusts_ids: bool,
    /// The tasks that this command made.
    fresh: HashSet<TaskId>,
    /// How many tasks it made in all changes, which puts them in order.
    made: &'a mut i64,
    report: Report,
}

impl<'a> Importer<'a> {
    fn run(
        w: &'a Writer<'a>,
        source: &'a Change,
        origins: &'a Origins,
        made: &'a mut i64,
    ) -> Result<Report> {
        let mut importer = Importer {
            w,
            source,
            root: TaskId::default(),
            known: Known::default(),
            trusts_ids: true,
            fresh: HashSet::new(),
            made,
            report: Report::default(),
        };
        importer.find_root()?;
        let root = importer.root;
        importer.known = changes::known(w, root)?;
        let baselines = Baselines::of(w, root, source, origins)?;
        let edited: Vec<_> = source
            .files
            .iter()
            .filter(|file| !baselines.of_file(file).known.has_file(&file.text))
            .collect();
        let of_kind = |kind| edited.iter().copied().filter(move |file| file.kind == kind);
        for (kind, field) in [
            (Kind::Proposal, Task::DESCRIPTION),
            (Kind::Design, Task::DESIGN),
        ] {
            for file in of_kind(kind) {
                importer.take(root, field, plain(&file.content.text))?;
                importer.keep(root, file, vec![Block::new(Role::Text, &file.content.text)])?;
            }
        }
        // In td's own documents the capabilities are the groups of tasks.md, whose nesting gives the parents.
        let capabilities = of_kind(Kind::Spec)
            .map(|file| importer.capability(file))
            .collect::<Result<Vec<_>>>()?;
        let ticked = match of_kind(Kind::Tasks).next() {
            Some(file) => importer.checklist(file, baselines.of_file(file))?,
            None => Vec::new(),
        };
        for (file, capability) in of_kind(Kind::Spec).zip(capabilities) {
            importer.spec(file, baselines.of_file(file).known, capability)?;
        }
        importer.close(ticked)?;
        let digests: Vec<_> = edited
            .iter()
            .flat_map(|file| importer.known.learn(&file.text))
            .collect();
        if !digests.is_empty() {
            w.append(rendered::subject(root), Rendered::new(root, &digests))?;
        }
        baselines.settle()?;
        Ok(Report {
            name: source.name.clone(),
            id: w.load(root)?.name.clone(),
            ..importer.report
        })
    }

    /// The change is the task that its documents name, or else its namesake in the same place, or else a new one.
    fn find_root(&mut self) -> Result<()> {
        let mut own = self
            .source
            .files
            .iter()
            .filter(|file| file.kind != Kind::Spec);
        let mut alias = own.find_map(|file| file.content.owner.as_deref());
        if let Some(id) = alias
            && let Some(task) = self.named(id)?
        {
            let has_moved = |old: &str| {
                split_key(old).1 == split_key(&self.source.name).1
                    && self.source.archived.is_none()
                    && !self.w.app.root().join(change_path(old)).exists()
                    && self
                        .w
                        .app
                        .root()
                        .join(change_path(&self.source.name))
                        .exists()
            };
            if task
                .change()
                .is_some_and(|old| old == self.source.name || has_moved(old))
                && !task.is_deleted()
            {
                self.w.set(task.id, Task::CHANGE, &self.source.name)?;
                self.root = task.id;
                return Ok(());
            }
            // The folder is a copy of another change's, or of a deleted one's.
            alias = None;
            self.trusts_ids = false;
        }
        let place = self
            .source
            .archived
            .as_ref()
            .map(|folder| archive_path(&self.source.name, folder));
        for other in self.w.store.changes_named(&self.source.name)? {
            if changes::archived(self.w, &other)? == place {
                self.root = other.id;
                return Ok(());
            }
        }
        self.create_root(alias)
    }

    fn create_root(&mut self, alias: Option<&str>) -> Result<()> {
        let source = self.source;
        let (package, name) = split_key(&source.name);
        self.report.new = true;
        let proposal = source.files.iter().find(|file| file.kind == Kind::Proposal);
        let title = proposal
            .and_then(|file| title_of(&file.content.text))
            .map(|title| title.trim_start_matches("Change: "));
        let mut values = Values::new()
            .with(
                Task::TITLE,
                title.filter(|title| *title != "Proposal").unwrap_or(name),
            )
            .with(Task::TYPE, TaskType::Feature)
            .with(Task::CHANGE, &source.name)
            .with(Task::ARCHIVED, source.archived.as_deref())
            .with(Task::IMPORTED, true);
        if source.archived.is_some() {
            values = values.and(self.closed());
        }
        self.root = self.create(
            alias,
            &format!(
                "change {package}{}",
                source.archived.as_deref().unwrap_or(name)
            ),
            values,
        )?;
        Ok(())
    }

    fn closed(&self) -> Values {
        Values::new()
            .with(Task::STATUS, Status::Closed)
            .with(Task::CLOSED_AT, self.w.now.time)
    }

    /// The task with exactly this id, deleted or not.
    fn named(&self, id: &str) -> Result<Option<Task>> {
        let store = self.w.store;
        let mut tasks = store.tasks(
            store
                .records_named(ids::Kind::Task, id)?
                .into_iter()
                .map(TaskId),
        )?;
        for at in 0..tasks.len() {
            if self.is_inside(&tasks[at])? {
                return Ok(Some(tasks.swap_remove(at)));
            }
        }
        Ok(tasks.pop())
    }

    fn is_inside(&self, task: &Task) -> Result<bool> {
        Ok(self
            .w
            .store
            .ancestors(task)?
            .iter()
            .any(|above| above.id == self.root))
    }

    /// What an id in a file stands for. One that was copied from another tree stands for nothing.
    fn identify<'b>(&self, id: Option<&'b str>, was_rendered: bool) -> Result<Identity<'b>> {
        if !self.trusts_ids {
            return Ok(Identity::None);
        }
        let Some(id) = id else {
            return Ok(Identity::None);
        };
        Ok(match self.named(id)? {
            Some(task) if was_rendered || self.is_inside(&task)? => Identity::Task(task.id),
            Some(_) => Identity::None,
            None => Identity::Alias(id),
        })
    }

    /// Makes a stand-in for the task with `alias`, or else a task whose UUID follows from the change and `key`.
    fn create(&mut self, alias: Option<&str>, key: &str, values: Values) -> Result<TaskId> {
        let name = alias.map_or_else(
            || format!("openspec {} {key}", self.root),
            |alias| format!("stand-in {alias}"),
        );
        let id = importing::unused_id(self.w, &name)?;
        let values = Task::first_values()
            .with(Task::STAND_IN, alias.is_some())
            .and(values);
        *self.made += 1;
        self.w.create_as(
            id,
            alias.map_or_else(|| ids::Kind::Task.alias(id.0), String::from),
            values,
            *self.made,
        )?;
        self.fresh.insert(id);
        self.note(id, "created")?;
        Ok(id)
    }

    fn note(&mut self, task: TaskId, what: &'static str) -> Result<()> {
        if !self.report.new {
            let task = self.w.load(task)?;
            self.report.taken.push(Taken {
                id: task.name.clone(),
                what: what.into(),
                title: task.title().into(),
            });
        }
        Ok(())
    }

    fn take<T>(
        &mut self,
        task: TaskId,
        field: Field<TaskId, T>,
        value: impl Fits<T>,
    ) -> Result<()> {
        if self.w.set(task, field, value)? && !self.fresh.contains(&task) {
            self.note(task, field.name())?;
        }
        Ok(())
    }

    fn keep(&self, owner: TaskId, file: &File, blocks: Vec<Block>) -> Result<()> {
        let layout = Layout {
            bom: file.content.bom,
            blocks,
        };
        self.w
            .set_item(owner, Task::DOCUMENTS, file.kind.file_name(), layout)
            .map(drop)
    }

    /// The blocks of a document as it was last imported.
    fn former(&self, owner: TaskId, file: &File) -> Result<Vec<Block>> {
        Ok(changes::layouts(&self.w.load(owner)?)
            .remove(file.kind.file_name())
            .unwrap_or_default()
            .blocks)
    }

    /// Says which of `before` an edited file no longer has. A file deletes nothing: it may only be old.
    fn mention_missing(
        &self,
        file: &File,
        before: impl Iterator<Item = TaskId>,
        now: &[Block],
    ) -> Result<()> {
        let now: HashSet<_> = now.iter().filter_map(|block| block.task).collect();
        let missing = self.w.store.tasks(before.filter(|id| !now.contains(id)))?;
        let names: Vec<_> = missing
            .iter()
            .filter(|task| !task.is_deleted())
            .map(|task| task.name.as_str())
            .collect();
        if !names.is_empty() {
            self.w.app.notice(format!(
                "{}/{} lacks tasks that td keeps and will render; to drop them: td delete {}",
                self.source.name,
                file.path,
                names.join(" ")
            ));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Identity<'a> {
    Task(TaskId),
    /// An id that this store has not seen.
    Alias(&'a str),
    None,
}

/// Gives each block without a task the first unused candidate that has its key. A block with an alias is
/// left out, as it will get a task of that id.
fn pair(
    blocks: &mut [Block],
    aliases: &[Option<&str>],
    key_of: impl Fn(&Block) -> Option<String>,
    candidates: impl Iterator<Item = (String, TaskId)>,
) {
    let mut used: HashSet<_> = blocks.iter().filter_map(|block| block.task).collect();
    let mut waiting = HashMap::<_, VecDeque<_>>::new();
    for (key, task) in candidates.filter(|(key, task)| !key.is_empty() && used.insert(*task)) {
        waiting.entry(key).or_default().push_back(task);
    }
    for (block, alias) in blocks.iter_mut().zip(aliases) {
        if block.task.is_none() && alias.is_none() {
            block.task = key_of(block).and_then(|key| waiting.get_mut(&key)?.pop_front());
        }
    }
}

/// The `# ` heading above the first section.
fn title_of(text: &str) -> Option<&str> {
    let mut top = text.lines().take_while(|line| !line.starts_with("##"));
    top.find_map(|line| line.strip_prefix("# "))
        .map(str::trim)
        .filter(|title| !title.is_empty())
}
