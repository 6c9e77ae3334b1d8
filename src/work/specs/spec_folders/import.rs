//! Importing a Spec Kit or Kiro folder, and taking in what has changed in its files since the last import.

mod links;
mod marks;

use std::collections::HashSet;

use anyhow::Result;

use super::{Known, known, matching};
use crate::documents::spec_folders::{Folder, Item, TASKS_FILE};
use crate::engine::{App, Writer};
use crate::model::entry::{Entry, EntryState, Log};
use crate::model::fields::Values;
use crate::model::ids::{self, TaskId};
use crate::model::sourced::{Part, Sourced, digest};
use crate::model::task::Task;
use crate::model::values::{LogType, Priority, TaskType};
use crate::work::specs::importing::{self, Report, Taken};
use crate::work::tasks::{edit, entries};

pub fn run(app: &App, folders: &[Folder], dry_run: bool) -> Result<Vec<Report>> {
    importing::each(app, folders, dry_run, |w, folder, made| {
        Importer::run(w, folder, made)
    })
}

struct Importer<'a> {
    w: &'a Writer<'a>,
    folder: &'a Folder,
    /// How many tasks the command has made, which puts them in order.
    made: &'a mut i64,
    fresh: HashSet<TaskId>,
    report: Report,
}

/// A task, with what will be kept of this import.
struct Placed {
    id: TaskId,
    source: Sourced,
}

impl<'a> Importer<'a> {
    fn run(w: &'a Writer<'a>, folder: &'a Folder, made: &'a mut i64) -> Result<Report> {
        let mut known = known(w, &folder.path)?;
        let is_root =
            |known: &Known| known.source.part == Part::Feature && !known.task.is_deleted();
        // A feature that was deleted in td is imported afresh.
        if !known.iter().any(is_root) {
            for old in known.drain(..) {
                w.remove_item(old.task.id, Task::SOURCED, &folder.path)?;
            }
        }
        let mut importer = Importer {
            w,
            folder,
            made,
            fresh: HashSet::new(),
            report: Report {
                name: folder.path.clone(),
                new: known.is_empty(),
                requirements: folder.requirements,
                passed_over: folder.passed_over.clone(),
                ..Report::default()
            },
        };
        let root = importer.feature(known.iter().find(|known| is_root(known)))?;
        let mut placed = importer.items(root.id, &known)?;
        importer.link(&mut placed)?;
        importer.take_marks(&mut placed)?;
        importer.settle_groups(root.id, &placed)?;
        importer.report.id = w.load(root.id)?.name.clone();
        for Placed { id, source } in placed.into_iter().chain([root]) {
            w.set_item(id, Task::SOURCED, &folder.path, source)?;
        }
        Ok(importer.report)
    }

    fn feature(&mut self, known: Option<&Known>) -> Result<Placed> {
        let folder = self.folder;
        let values = Values::new()
            .with(Task::TITLE, self.fitted(&folder.title)?)
            .with(Task::TYPE, TaskType::Epic)
            .with(Task::DESCRIPTION, &folder.description)
            .with(Task::ACCEPTANCE, &folder.acceptance)
            .with(Task::DESIGN, &folder.design);
        let mut root = self.place(known, "", values)?;
        root.source.part = Part::Feature;
        self.decisions(&mut root)?;
        Ok(root)
    }

    fn decisions(&mut self, root: &mut Placed) -> Result<()> {
        let (w, task) = (self.w, self.w.load(root.id)?);
        let mut before = std::mem::take(&mut root.source.decisions);
        for text in &self.folder.decisions {
            let key = digest(text);
            let entry = match before.remove(&key) {
                Some(entry) => entry,
                None if root.source.decisions.contains_key(&key) => continue,
                None => {
                    self.note(root.id, "decision")?;
                    entries::log(w, &task, text, Log::of(LogType::Decision))?.event
                }
            };
            root.source.decisions.insert(key, entry);
        }
        let standing = w.store.decisions_and_dead_ends(root.id)?;
        let is_gone = |entry: &&Entry| before.values().any(|id| *id == entry.event);
        let gone: Vec<_> = standing
            .iter()
            .filter(is_gone)
            .map(|entry| &entry.text)
            .collect();
        // By their text, since another clone's import may have logged them too.
        for entry in standing.iter().filter(|entry| gone.contains(&&entry.text)) {
            w.mark(entry, EntryState::Superseded, "a later import")?;
            self.note(root.id, "decision")?;
        }
        Ok(())
    }

    fn items(&mut self, root: TaskId, known: &[Known]) -> Result<Vec<Placed>> {
        let items = &self.folder.items;
        let lines: Vec<_> = items.iter().map(line_of).collect();
        let mut placed: Vec<Placed> = Vec::new();
        for ((item, line), known) in items.iter().zip(&lines).zip(matching::pair(&lines, known)) {
            let title = self.fitted(&item.title)?;
            let description = if title == item.title {
                item.description.clone()
            } else {
                format!("{}\n{}", item.title, item.description)
                    .trim_end()
                    .into()
            };
            let values = Values::new()
                .with(Task::TITLE, title)
                .with(
                    Task::TYPE,
                    if item.is_group {
                        TaskType::Epic
                    } else {
                        TaskType::Task
                    },
                )
                .with(Task::PRIORITY, item.priority.unwrap_or(Priority::P2))
                .with(
                    Task::PARENT,
                    item.parent.map_or(root, |parent| placed[parent].id),
                )
                .with(Task::DESCRIPTION, description)
                .with(Task::ACCEPTANCE, &item.acceptance)
                .with(Task::SERVES, &item.serves);
            let mut one = self.place(known, &item.title, values)?;
            self.report.tasks += usize::from(known.is_none() && item.mark.is_some());
            one.source.part = line.part;
            one.source.number = line.number.into();
            one.source.title = matching::title_digest(line.number, line.title);
            self.label(&mut one, &item.labels)?;
            placed.push(one);
        }
        self.mention_missing(known, &placed);
        Ok(placed)
    }

    /// A title within the limit. What is cut from it goes into the description.
    fn fitted(&self, title: &str) -> Result<String> {
        let most = self.w.app.config()?.title_max_length as usize;
        if title.chars().count() <= most {
            return Ok(title.into());
        }
        Ok(title
            .chars()
            .take(most.saturating_sub(1))
            .chain(['…'])
            .collect())
    }

    /// Makes the task, or gives it those of `values` that the last import did not.
    fn place(&mut self, known: Option<&Known>, key: &str, values: Values) -> Result<Placed> {
        let digests = values
            .iter()
            .map(|(slot, value)| (slot.field().to_owned(), digest(&value.to_string())))
            .collect();
        let Some(Known { task, source }) = known else {
            let source = Sourced {
                values: digests,
                ..Sourced::default()
            };
            return Ok(Placed {
                id: self.create(key, values)?,
                source,
            });
        };
        for (slot, value) in values.iter() {
            if source.values.get(slot.field()) == digests.get(slot.field()) || task.is_deleted() {
                continue;
            }
            if slot.is_in(Task::PARENT) {
                edit::move_under(self.w, task, values.get(Task::PARENT))?;
            } else if !self.w.put_or_unset(task.id, &slot, value.clone())? {
                continue;
            }
            self.note(task.id, slot.field())?;
        }
        Ok(Placed {
            id: task.id,
            source: Sourced {
                values: digests,
                ..source.clone()
            },
        })
    }

    fn create(&mut self, key: &str, values: Values) -> Result<TaskId> {
        let name = format!("spec folder {} {key}", self.folder.path);
        let id = importing::unused_id(self.w, &name)?;
        *self.made += 1;
        let alias = ids::Kind::Task.alias(id.0);
        self.w
            .create_as(id, alias, Task::first_values().and(values), *self.made)?;
        self.note(id, "created")?;
        self.fresh.insert(id);
        Ok(id)
    }

    fn label(&mut self, placed: &mut Placed, labels: &[String]) -> Result<()> {
        let before = std::mem::replace(&mut placed.source.labels, labels.into());
        for gone in before.iter().filter(|label| !labels.contains(label)) {
            self.w.remove_item(placed.id, Task::LABELS, gone)?;
        }
        for (label, place) in labels
            .iter()
            .zip(0..)
            .filter(|(label, _)| !before.contains(label))
        {
            self.w.set_item(placed.id, Task::LABELS, label, place)?;
        }
        if before != labels {
            self.note(placed.id, "labels")?;
        }
        Ok(())
    }

    /// A file deletes nothing: it may only be old.
    fn mention_missing(&self, known: &[Known], placed: &[Placed]) {
        let present: HashSet<_> = placed.iter().map(|one| one.id).collect();
        let missing = known.iter().filter(|Known { task, source }| {
            source.part != Part::Feature && task.is_unfinished() && !present.contains(&task.id)
        });
        let names: Vec<_> = missing.map(|known| known.task.name.as_str()).collect();
        if !names.is_empty() {
            self.notice(&format!(
                "it lacks tasks that td keeps; to drop them: td delete {}",
                names.join(" ")
            ));
        }
    }

    fn notice(&self, text: &str) {
        self.w
            .app
            .notice(format!("{}/{TASKS_FILE}: {text}", self.folder.path));
    }

    fn note(&mut self, id: TaskId, what: &str) -> Result<()> {
        if self.report.new || self.fresh.contains(&id) {
            return Ok(());
        }
        let task = self.w.load(id)?;
        if self
            .report
            .taken
            .last()
            .is_none_or(|last| last.id != task.name || last.what != what)
        {
            self.report.taken.push(Taken {
                id: task.name.clone(),
                what: what.into(),
                title: task.title().into(),
            });
        }
        Ok(())
    }
}

fn line_of(item: &Item) -> matching::Line<'_> {
    let (part, number) = match item.mark {
        Some(_) => (Part::Box, item.number.as_str()),
        None => (Part::Heading, matching::phase_number(&item.title)),
    };
    matching::Line {
        part,
        number,
        title: &item.title,
        is_ticked: item.is_ticked(),
    }
}
