//! The boxes and groups of tasks.md.

use std::collections::HashSet;

use anyhow::Result;

use super::baseline::Baseline;
use super::{Identity, Importer, pair};
use crate::documents::imported::checklist::{self, Checklist, Item};
use crate::documents::imported::source::{File, UNTITLED};
use crate::documents::markdown;
use crate::model::fields::Values;
use crate::model::ids::TaskId;
use crate::model::layout::{Block, Role};
use crate::model::task::Task;
use crate::model::values::{Status, TaskType};
use crate::work::specs::{changes, importing};
use crate::work::tasks::edit;

fn item(block: &Block) -> Option<Item<'_>> {
    if block.role == Role::Text {
        None
    } else {
        Item::of(&block.text)
    }
}

fn title(item: &Item) -> String {
    if item.title.is_empty() {
        UNTITLED.into()
    } else {
        markdown::as_typed(item.title)
    }
}

/// Keeps a group from being matched with a box of the same title or number.
fn key(role: Role, text: &str) -> String {
    format!(
        "{} {text}",
        if role == Role::Group { "group" } else { "box" }
    )
}

fn title_key(block: &Block) -> Option<String> {
    item(block).map(|item| key(block.role, &title(&item)))
}

fn number_key(block: &Block) -> Option<String> {
    item(block)
        .filter(|item| !item.number().is_empty())
        .map(|item| key(block.role, item.number()))
}

/// A block's first line as it stood in the file, with its id, which is how renderings know it.
fn line_of(block: &Block, id: Option<&str>) -> String {
    let line = block.text.lines().next().unwrap_or("");
    id.map_or_else(|| line.into(), |id| format!("{line} <!-- {id} -->"))
}

/// The tasks of an earlier import's blocks, each under its key.
fn keyed(
    blocks: &[Block],
    key: fn(&Block) -> Option<String>,
) -> impl Iterator<Item = (String, TaskId)> {
    blocks
        .iter()
        .filter_map(move |block| Some((key(block)?, block.task?)))
}

impl Importer<'_> {
    /// Returns the tasks whose boxes were ticked by hand.
    pub(super) fn checklist(&mut self, file: &File, base: Baseline) -> Result<Vec<TaskId>> {
        let Checklist {
            mut blocks,
            ids,
            parents,
        } = checklist::parse(
            &file.content.text,
            file.content.owner.is_some() || !self.report.new,
        );
        let before = self.former(self.root, file)?;
        let tree = changes::tree(self.w, &self.w.load(self.root)?)?;
        let boxed = || tree.nodes[1..].iter().filter(|node| node.has_box());

        // A block finds its task by its id, or else by its title, or else by its number.
        let aliases = self.match_ids(&mut blocks, &ids)?;
        pair(&mut blocks, &aliases, title_key, keyed(&before, title_key));
        pair(
            &mut blocks,
            &aliases,
            title_key,
            boxed().map(|node| (key(Role::Box, &node.title), node.uuid)),
        );
        if file.content.owner.is_none() {
            pair(
                &mut blocks,
                &aliases,
                number_key,
                keyed(&before, number_key),
            );
        }

        let mut ticked = Vec::new();
        for index in 0..blocks.len() {
            let above = std::iter::successors(parents[index], |at| parents[*at])
                .find_map(|at| blocks[at].task);
            let parent = above.unwrap_or(self.root);
            let block = blocks[index].clone();
            let Some(item) = item(&block) else { continue };
            let line = line_of(&block, ids[index].as_deref());
            let id = match block.task {
                Some(id) => {
                    let old = before.iter().find(|old| old.task == Some(id));
                    self.revise(id, &item, &line, base, old, parent)?;
                    id
                }
                None => self.add(&item, aliases[index], parent)?,
            };
            blocks[index].task = Some(id);
            blocks[index].parent = Some(parent);
            let is_edited_box = block.role != Role::Group && !base.known.has_line(&line);
            if is_edited_box && self.is_new_tick(id, &item)? {
                ticked.push(id);
            }
        }
        self.mention_missing(file, boxed().map(|node| node.uuid), &blocks)?;
        self.keep(self.root, file, blocks)?;
        Ok(ticked)
    }

    /// Gives each block the task that its id names. Returns, by block, the ids that this store has not seen.
    fn match_ids<'b>(
        &self,
        blocks: &mut [Block],
        ids: &'b [Option<String>],
    ) -> Result<Vec<Option<&'b str>>> {
        let mut aliases = vec![None; blocks.len()];
        let mut seen = HashSet::new();
        for (index, block) in blocks.iter_mut().enumerate() {
            let id = ids[index].as_deref();
            let was_rendered = self.known.has_line(&line_of(block, id));
            match self.identify(id.filter(|id| seen.insert(*id)), was_rendered)? {
                Identity::Task(task) => block.task = Some(task),
                Identity::Alias(alias) => aliases[index] = Some(alias),
                Identity::None => {}
            }
        }
        Ok(aliases)
    }

    /// Whether the box is ticked while its task is not closed. Emptying a box reopens nothing, and gets a notice.
    fn is_new_tick(&self, id: TaskId, item: &Item) -> Result<bool> {
        let task = self.w.load(id)?;
        let is_closed = task.status() == Status::Closed;
        if is_closed && !item.is_ticked() {
            let id = &task.name;
            self.w.app.notice(format!(
                "{id} stays closed although its box is empty; to undo that: td reopen {id}"
            ));
        }
        Ok(item.is_ticked() && !is_closed)
    }

    fn add(&mut self, item: &Item, alias: Option<&str>, parent: TaskId) -> Result<TaskId> {
        let is_group = item.mark.is_empty();
        let mut values = Values::new()
            .with(Task::TITLE, title(item))
            .with(
                Task::TYPE,
                if is_group {
                    TaskType::Epic
                } else {
                    TaskType::Task
                },
            )
            .with(Task::PARENT, parent)
            .with(Task::DESCRIPTION, item.details())
            .with(Task::NOT_WORK, is_group || self.source.archived.is_some());
        // A box that is ticked at the first import is just closed. A later tick goes through the rules for closing.
        if item.is_ticked() && self.report.new {
            values = values.and(self.closed());
        }
        self.report.tasks += usize::from(!is_group);
        self.create(
            alias,
            &format!("{} {}", if is_group { "group" } else { "box" }, item.title),
            values,
        )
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
        let with_mark = |mark| {
            base.known
                .has_line(&line.replacen(item.mark, mark, usize::from(!item.mark.is_empty())))
        };
        let same_title = [item.mark, "[ ]", "[x]"].into_iter().any(with_mark)
            || (!base.is_exact && old_item.as_ref().is_some_and(|old| old.title == item.title))
            || markdown::inline(task.title()) == item.title;
        if !same_title {
            self.take(id, Task::TITLE, title(item))?;
        }
        let details = item.details();
        let old_details = old_item.map(|old| old.details()).unwrap_or_default();
        // A description that was written in td is not in this file, so the file has no say in it.
        if details != old_details && task.text(Task::DESCRIPTION) == old_details {
            self.take(id, Task::DESCRIPTION, details)?;
        }
        // A different parent is the file's doing only if td has not moved the task since the last import.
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
            importing::close_ticked(self.w, &task, &self.source.name)?;
            self.note(id, "closed")?;
        }
        Ok(())
    }
}
