//! Capabilities and their requirements.

use std::collections::HashSet;

use anyhow::Result;

use super::{Identity, Importer, pair, title_of};
use crate::documents::digest::Known;
use crate::documents::imported::deltas::{self, Parts};
use crate::documents::imported::plain;
use crate::documents::imported::source::File;
use crate::documents::markdown;
use crate::documents::names::Folders;
use crate::model::fields::Values;
use crate::model::ids::TaskId;
use crate::model::layout::{Block, Role};
use crate::model::task::Task;
use crate::model::values::{Delta, TaskType};
use crate::work::specs::changes;

fn is_item(block: &Block) -> bool {
    matches!(block.role, Role::Requirement | Role::Rename)
}

/// What a block can be told by when it has no id: its name, or else its text.
const KEYS: [fn(&Block) -> Option<String>; 2] = [
    |block| is_item(block).then(|| format!("{:?} {}", block.role, Parts::of(block).name)),
    |block| is_item(block).then(|| Parts::of(block).description()),
];

impl Importer<'_> {
    pub(super) fn capability(&mut self, file: &File) -> Result<TaskId> {
        let folder = file.capability().unwrap_or_default();
        let mut folders = Folders::default();
        let root = self.w.load(self.root)?;
        let identity = self.identify(file.content.owner.as_deref(), false)?;
        for task in self.w.store.capabilities(root.id)? {
            if changes::folder_of(&mut folders, &task) == folder {
                return Ok(task.id);
            }
        }
        let is_rendered = file.content.owner.is_some();
        let title = if is_rendered {
            title_of(&file.content.text).unwrap_or(folder)
        } else {
            folder
        };
        let values = Values::new()
            .with(Task::TITLE, title)
            .with(Task::TYPE, TaskType::Feature)
            .with(Task::PARENT, root.id)
            .with(Task::CAPABILITY, folder);
        let same_owner = self
            .source
            .files
            .iter()
            .filter(|other| other.content.owner == file.content.owner);
        let is_only_copy = same_owner.count() == 1;
        let alias = match identity {
            Identity::Alias(alias) => Some(alias),
            // Its folder was renamed, unless the old one is there too.
            Identity::Task(task) if is_only_copy => {
                self.take(task, Task::CAPABILITY, folder)?;
                return Ok(task);
            }
            _ => None,
        };
        self.create(alias, &format!("capability {folder}"), values)
    }

    pub(super) fn spec(&mut self, file: &File, base: &Known, capability: TaskId) -> Result<()> {
        let mut blocks = deltas::parse(&file.content.text);
        let is_new = self.fresh.contains(&capability);
        if let Some(purpose) = deltas::purpose(&blocks).map(|at| plain(&blocks[at].text))
            && (is_new || !base.has_part("", &purpose))
        {
            self.take(capability, Task::DESCRIPTION, purpose)?;
        }
        let mut aliases = vec![None; blocks.len()];
        let mut seen = HashSet::new();
        for (index, id) in ids_by_block(&blocks, &file.content.ids) {
            match self.identify(Some(id).filter(|id| seen.insert(*id)), false)? {
                Identity::Task(task) => blocks[index].task = Some(task),
                Identity::Alias(alias) => aliases[index] = Some(alias),
                Identity::None => {}
            }
        }
        let before = self.former(capability, file)?;
        let children = self.w.store.children(capability)?;
        for key in KEYS {
            let former = before
                .iter()
                .filter_map(|block| Some((key(block)?, block.task?)));
            pair(&mut blocks, &aliases, key, former);
        }
        let name = |block: &Block| is_item(block).then(|| Parts::of(block).name.to_owned());
        pair(
            &mut blocks,
            &aliases,
            name,
            children
                .iter()
                .map(|task| (task.title().to_owned(), task.id)),
        );

        let mut delta = Delta::Added;
        for (block, alias) in blocks.iter_mut().zip(&aliases) {
            if block.role == Role::Section {
                delta = deltas::section(&block.text).unwrap_or_default();
            } else if is_item(block) {
                block.task = Some(self.requirement(block, base, delta, *alias, capability)?);
            }
        }
        self.mention_missing(file, children.iter().map(|task| task.id), &blocks)?;
        self.keep(capability, file, blocks)
    }

    fn requirement(
        &mut self,
        block: &Block,
        base: &Known,
        delta: Delta,
        alias: Option<&str>,
        capability: TaskId,
    ) -> Result<TaskId> {
        let parts = Parts::of(block);
        let stored = (delta != Delta::Added).then_some(delta);
        let Some(id) = block.task else {
            self.report.requirements += 1;
            let values = Values::new()
                .with(Task::TITLE, parts.name)
                .with(Task::PARENT, capability)
                .with(Task::DESCRIPTION, parts.description())
                .with(Task::ACCEPTANCE, parts.acceptance())
                .with(Task::DELTA, stored)
                .with(Task::RENAMED_FROM, parts.renamed_from)
                .with(Task::NOT_WORK, true);
            return self.create(
                alias,
                &format!("requirement {capability} {delta} {}", parts.name),
                values,
            );
        };
        let task = self.w.load(id)?;
        let is_new = self.fresh.contains(&id);
        if task.is_deleted() {
            return Ok(id);
        }
        if is_new {
            self.report.requirements += 1;
            if task.parent() != Some(capability) {
                self.w.set_item(id, Task::LABELS, "requirement", 0)?;
            }
        }
        if !base.has_part(parts.name, &format!("{delta} {}", parts.renamed_from)) {
            if !is_new && markdown::inline(task.title()) != parts.name {
                self.take(id, Task::TITLE, parts.name)?;
            }
            self.take(id, Task::DELTA, stored)?;
            self.take(id, Task::RENAMED_FROM, parts.renamed_from)?;
        }
        for (field, text) in [
            (Task::DESCRIPTION, parts.description()),
            (Task::ACCEPTANCE, parts.acceptance()),
        ] {
            if block.role == Role::Requirement
                && !base.has_part(parts.name, &format!("{} {text}", field.name()))
            {
                self.take(id, field, text)?;
            }
        }
        Ok(id)
    }
}

/// Matches the ids at the top to the blocks by name. One left over goes to a renamed block in its place.
fn ids_by_block<'a>(blocks: &[Block], ids: &'a [(String, String)]) -> Vec<(usize, &'a str)> {
    let items: Vec<_> = (0..blocks.len())
        .filter(|at| is_item(&blocks[*at]))
        .collect();
    let names: Vec<_> = items
        .iter()
        .map(|at| markdown::comment(Parts::of(&blocks[*at]).name))
        .collect();
    let mut chosen: Vec<Option<usize>> = vec![None; items.len()];
    let mut unused = vec![true; ids.len()];
    for (item, name) in names.iter().enumerate() {
        chosen[item] = (0..ids.len()).find(|at| unused[*at] && ids[*at].1 == name.trim());
        if let Some(at) = chosen[item] {
            unused[at] = false;
        }
    }
    let mut next = 0;
    for choice in &mut chosen {
        if choice.is_none() && unused.get(next) == Some(&true) {
            *choice = Some(next);
            unused[next] = false;
        }
        next = choice.map_or(next, |at| at + 1);
    }
    items
        .into_iter()
        .zip(chosen)
        .filter_map(|(block, id)| Some((block, ids[id?].0.as_str())))
        .collect()
}
