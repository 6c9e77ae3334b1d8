//! The boxes and groups of tasks.md.

use std::collections::HashSet;

use anyhow::Result;

use super::baseline::Baseline;
use super::{Identity, Importer, pair};
use crate::documents::imported::checklist::{self, Checklist, Item};
use crate::documents::imported::source::{File, UNTITLED};
use crate::documents::markdown;
use crate::model::error::reword;
use crate::model::fields::Values;
use crate::model::ids::TaskId;
use crate::model::layout::{Block, Role};
use crate::model::task::Task;
use crate::model::values::{Status, TaskType};
use crate::work::specs::changes;
use crate::work::tasks::edit;
use crate::work::workflow::closing;

fn item(block: &Block) -> Option<Item<'_>> {
    Item::of(&block.text).filter(|_| block.role != Role::Text)
}

fn title(item: &Item) -> String {
    if item.title.is_empty() { UNTITLED.into() } else { item.title.into() }
}

fn title_key(block: &Block) -> Option<String> {
    item(block).map(|item| format!("{} {}", block.role == Role::Group, title(&item)))
}

fn number_key(block: &Block) -> Option<String> {
    item(block)
        .filter(|item| !item.number().is_empty())
        .map(|item| format!("{} {}", block.role == Role::Group, item.number()))
}

impl Importer<'_> {
    /// Returns the tasks whose boxes were ticked by hand.
    pub(super) fn checklist(&mut self, file: &File, base: Baseline) -> Result<Vec<TaskId>> {
        let Checklist { mut blocks, ids, parents } =
            checklist::parse(&file.content.text, file.content.owner.is_some() || !self.report.new);
        let before = self.former(self.root, file)?;
        let tree = changes::tree(self.w, &self.w.load(self.root)?)?;
        let boxed = || tree.nodes[1..].iter().filter(|node| node.has_box());
        // Each first line as it stood in the file, which is how renderings know it.
        let line_of = |block: &Block, id: &Option<String>| {
            let line = block.text.lines().next().unwrap_or("");
            id.as_ref().map_or_else(|| line.into(), |id| format!("{line} <!-- {id} -->"))
        };
        let (mut aliases, mut seen) = (vec![None; blocks.len()], HashSet::new());
        for (index, block) in blocks.iter_mut().enumerate() {
            let id = ids[index].as_deref().filter(|id| seen.insert(*id));
            match self.identify(id, self.known.has_line(&line_of(block, &ids[index])))? {
                Identity::Task(task) => block.task = Some(task),
                Identity::Alias(alias) => aliases[index] = Some(alias),
                Identity::None => {}
            }
        }
        let nameless = |key: fn(&Block) -> Option<String>| {
            let aliases = &aliases;
            move |index: usize, block: &Block| key(block).filter(|_| aliases[index].is_none())
        };
        let former = |key: fn(&Block) -> Option<String>| {
            before.iter().filter_map(move |block| Some((key(block)?, block.task?)))
        };
        pair(&mut blocks, nameless(title_key), former(title_key));
        pair(
            &mut blocks,
            nameless(title_key),
            boxed().map(|node| (format!("false {}", node.title), node.uuid)),
        );
        if file.content.owner.is_none() {
            pair(&mut blocks, nameless(number_key), former(number_key));
        }

        let mut ticked = Vec::new();
        for index in 0..blocks.len() {
            let above =
                std::iter::successors(parents[index], |at| parents[*at]).find_map(|at| blocks[at].task);
            let (block, parent) = (blocks[index].clone(), above.unwrap_or(self.root));
            let Some(item) = item(&block) else { continue };
            let line = line_of(&block, &ids[index]);
            let task = match block.task {
                Some(task) => {
                    let old = before.iter().find(|old| old.task == Some(task));
                    self.revise(task, &item, &line, base, old, parent).map(|()| task)?
                }
                None => self.add(&item, aliases[index], parent)?,
            };
            (blocks[index].task, blocks[index].parent) = (Some(task), Some(parent));
            let is_closed = self.w.load(task)?.status() == Status::Closed;
            if block.role != Role::Group && item.is_ticked() != is_closed && !base.known.has_line(&line) {
                if is_closed {
                    let id = self.w.load(task)?.name.clone();
                    self.w.app.notice(format!(
                        "{id} stays closed although its box is empty; to undo that: td reopen {id}"
                    ));
                } else {
                    ticked.push(task);
                }
            }
        }
        self.mention_missing(file, boxed().map(|node| node.uuid), &blocks)?;
        self.keep(self.root, file, blocks).map(|()| ticked)
    }

    fn add(&mut self, item: &Item, alias: Option<&str>, parent: TaskId) -> Result<TaskId> {
        let is_group = item.mark.is_empty();
        let mut values = Values::new()
            .with(Task::TITLE, title(item))
            .with(Task::TYPE, if is_group { TaskType::Epic } else { TaskType::Task })
            .with(Task::PARENT, parent)
            .with(Task::DESCRIPTION, item.details())
            .with(Task::NOT_WORK, is_group || self.source.archived.is_some());
        // The ticks of a new change are its past. Later ones close tasks by the rules.
        if item.is_ticked() && self.report.new {
            values = values.and(self.closed());
        }
        self.report.tasks += usize::from(!is_group);
        self.create(alias, &format!("{} {}", if is_group { "group" } else { "box" }, item.title), values)
    }

    /// Takes the title, the details and the place of an item, where they are not from `base`.
    fn revise(
        &mut self,
        id: TaskId,
        item: &Item,
        line: &str,
        base: Baseline,
        old: Option<&Block>,
        parent: TaskId,
    ) -> Result<()> {
        let task = self.w.load(id)?;
        if task.is_deleted() {
            return Ok(());
        }
        let old_item = old.and_then(self::item);
        let with_mark =
            |mark| base.known.has_line(&line.replacen(item.mark, mark, usize::from(!item.mark.is_empty())));
        let same_title = [item.mark, "[ ]", "[x]"].into_iter().any(with_mark)
            || (!base.is_exact && old_item.as_ref().is_some_and(|old| old.title == item.title))
            || markdown::inline(task.title()) == item.title;
        if !same_title {
            self.take(id, Task::TITLE, title(item))?;
        }
        let (details, old_details) = (item.details(), old_item.map(|old| old.details()).unwrap_or_default());
        // A description that was written in td is not in this file, so the file has no say in it.
        if details != old_details && task.text(Task::DESCRIPTION) == old_details {
            self.take(id, Task::DESCRIPTION, details)?;
        }
        // Only where td has not moved it is it certain that the file did.
        let moved = old.map_or(!same_title, |old| old.parent == task.parent());
        let is_capability = task.is_capability_of(&self.w.load(self.root)?);
        if moved && task.parent() != Some(parent) && !is_capability && !self.fresh.contains(&id) {
            edit::move_under(self.w, &task, Some(parent))?;
            self.note(id, "parent")?;
        }
        Ok(())
    }

    /// Children first, as someone would close them.
    pub(super) fn close(&mut self, ticked: Vec<TaskId>) -> Result<()> {
        for id in ticked.into_iter().rev() {
            let task = self.w.load(id)?;
            if !task.is_unfinished() {
                continue;
            }
            let how = closing::Close { reason: Some("Ticked in tasks.md"), ..Default::default() };
            closing::close(self.w, &task, how).map_err(|error| {
                reword(error, |refusal| {
                    refusal.message = format!(
                        "{}/tasks.md ticks {}, but {refusal}; nothing was imported",
                        self.source.name, task.name
                    );
                    refusal.hint += "; or empty that box";
                })
            })?;
            self.note(id, "closed")?;
        }
        Ok(())
    }
}
