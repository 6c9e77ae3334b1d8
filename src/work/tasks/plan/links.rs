//! What the parents and dependencies of a plan's items refer to.

use std::collections::HashMap;

use anyhow::Result;

use crate::engine::Reader;
use crate::model::error::{Reason, invalid, nearest, not_found, refuse, unless_refused};
use crate::model::ids::TaskId;
use crate::model::plan::{Item, key_of, on_line};
use crate::model::task::Task;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Item(usize),
    /// It is outside the plan.
    Task(TaskId),
}

/// By item.
pub struct Links {
    pub parents: Vec<Option<Target>>,
    pub dependencies: Vec<Vec<Target>>,
}

struct Names<'a> {
    r: &'a Reader<'a>,
    keys: HashMap<&'a str, usize>,
    titles: HashMap<String, Vec<usize>>,
}

impl Names<'_> {
    fn in_plan(&self, typed: &str) -> Result<Option<Target>> {
        let by_title = self.titles.get(&key_of(typed)).map(Vec::as_slice);
        match (self.keys.get(typed), by_title) {
            (Some(at), _) | (None, Some([at])) => Ok(Some(Target::Item(*at))),
            (None, Some(_)) => Err(invalid(
                format!("several tasks are called {typed:?}"),
                "give the one that is meant a key",
            )),
            (None, None) => Ok(None),
        }
    }

    /// By key, by title, or by the whole id or the change's name of a task outside the plan.
    fn target(&self, typed: &str) -> Result<Target> {
        if let Some(target) = self.in_plan(typed)? {
            return Ok(target);
        }
        let no_task = [Reason::NotFound, Reason::AmbiguousId, Reason::InvalidInput];
        let is_named =
            |task: &Task| task.name.eq_ignore_ascii_case(typed) || task.change() == Some(typed);
        let outside = unless_refused(self.r.task(typed), &no_task)?.filter(is_named);
        outside.map(|task| Target::Task(task.id)).ok_or_else(|| {
            let hint = match nearest(typed, self.keys.keys().copied()) {
                Some(key) => format!("did you mean {key}?"),
                None => "give the key or title of a task in the plan, or the id of another".into(),
            };
            not_found(format!("unknown key {typed:?}"), hint)
        })
    }

    /// What the first parts name together, since a title may have commas, and how many they are.
    fn longest_name(&self, parts: &[&str]) -> Result<(Option<Target>, usize)> {
        const MOST_COMMAS: usize = 8;
        let name = |length: usize| {
            parts[..length]
                .join(",")
                .trim_matches([' ', '`', '[', ']'])
                .to_owned()
        };
        for length in (2..=parts.len().min(MOST_COMMAS)).rev() {
            if let Some(target) = self.in_plan(&name(length))? {
                return Ok((Some(target), length));
            }
        }
        let first = name(1);
        Ok((
            (!first.is_empty())
                .then(|| self.target(&first))
                .transpose()?,
            1,
        ))
    }

    /// A text may name several, with commas between them.
    fn targets(&self, texts: &[String]) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for text in texts {
            let mut parts: &[&str] = &Vec::from_iter(text.split(','));
            while !parts.is_empty() {
                let (target, length) = self.longest_name(parts)?;
                targets.extend(target);
                parts = &parts[length..];
            }
        }
        Ok(targets)
    }
}

impl Links {
    pub fn of(r: &Reader, items: &[Item]) -> Result<Links> {
        let mut names = Names {
            r,
            keys: HashMap::new(),
            titles: HashMap::new(),
        };
        for (at, item) in items.iter().enumerate() {
            names.keys.insert(&item.key, at);
            names
                .titles
                .entry(key_of(&item.title))
                .or_default()
                .push(at);
        }
        let mut links = Links {
            parents: Vec::new(),
            dependencies: Vec::new(),
        };
        for item in items {
            let parent = (!item.parent.is_empty()).then(|| names.target(&item.parent));
            links.parents.push(
                parent
                    .transpose()
                    .map_err(on_line(item.line_of("parent")))?,
            );
            links.dependencies.push(
                names
                    .targets(&item.depends_on)
                    .map_err(on_line(item.line_of("depends_on")))?,
            );
        }
        links.refuse_cycle_of_parents(items)?;
        Ok(links)
    }

    pub fn parent_item(&self, at: usize) -> Option<usize> {
        match self.parents[at] {
            Some(Target::Item(parent)) => Some(parent),
            _ => None,
        }
    }

    /// The items above one, its parent first.
    fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent_item(at), |at| self.parent_item(*at))
            .take(self.parents.len())
    }

    fn refuse_cycle_of_parents(&self, items: &[Item]) -> Result<()> {
        for (at, item) in items.iter().enumerate() {
            if let Some(height) = self.above(at).position(|above| above == at) {
                let circle = [at].into_iter().chain(self.above(at).take(height + 1));
                let keys: Vec<_> = circle.map(|at| items[at].key.as_str()).collect();
                let message = format!("the parents make a cycle, {}", keys.join(" -> "));
                return Err(on_line(item.line_of("parent"))(refuse(
                    Reason::Cycle,
                    message,
                    "take one parent out of the plan",
                )));
            }
        }
        Ok(())
    }

    pub fn depth(&self, at: usize) -> usize {
        self.above(at).count()
    }

    pub fn has_children(&self, at: usize) -> bool {
        self.parents.contains(&Some(Target::Item(at)))
    }

    /// The items in their order, but none before its parent.
    pub fn parents_first(&self) -> Vec<usize> {
        let mut is_placed = vec![false; self.parents.len()];
        let mut order = Vec::new();
        for at in 0..self.parents.len() {
            let unplaced: Vec<_> = [at]
                .into_iter()
                .chain(self.above(at))
                .take_while(|at| !is_placed[*at])
                .collect();
            for at in unplaced.into_iter().rev() {
                is_placed[at] = true;
                order.push(at);
            }
        }
        order
    }
}
