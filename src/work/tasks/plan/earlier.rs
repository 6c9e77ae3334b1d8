//! Finding the tasks that an earlier version of a plan made.
//!
//! Keys are local to a plan, and names such as `plan.md` or `1` are used again and again. So a plan is known by its
//! file and its titles together.

use std::collections::BTreeSet;

use anyhow::Result;

use super::links::Links;
use crate::documents::digest;
use crate::engine::Reader;
use crate::model::error::{Reason, refuse, some_of};
use crate::model::ids::TaskId;
use crate::model::plan::{Item, Planned, key_of};
use crate::model::task::Task;

/// Of two titles under one parent, one is a rewording of the other from this likeness on.
const REWORDED: f64 = 0.6;

pub struct Earlier {
    /// What its first task keeps of it.
    pub common: Planned,
    /// By item.
    pub tasks: Vec<Option<Task>>,
    /// The ids of its tasks that no item stands for now.
    pub left_out: Vec<String>,
}

/// `kind` keeps a key and a file of one name apart.
pub fn digest(kind: &str, text: &str) -> String {
    format!("{:016x}", digest::whole(&format!("{kind} {text}")))
}

/// `file` is a digest, or empty.
pub fn find(
    r: &Reader,
    items: &[Item],
    links: &Links,
    file: &str,
    under: Option<TaskId>,
) -> Result<Option<Earlier>> {
    let keys = items.iter().flat_map(|item| {
        [
            digest("key", &item.key),
            digest("key", &key_of(&item.title)),
        ]
    });
    let mut plans = BTreeSet::new();
    for mark in keys.chain([file.to_owned()]).collect::<BTreeSet<_>>() {
        let tasks = r.store.tasks(r.store.planned_with(&mark)?)?;
        plans.extend(
            tasks
                .iter()
                .filter_map(|task| task.get(Task::PLANNED))
                .map(|planned| planned.plan),
        );
    }
    let mut fitting = Vec::new();
    for plan in plans {
        let mut members = r.store.tasks(r.store.planned_with(&plan.to_string())?)?;
        members.sort_by_key(|task| (task.is_deleted(), task.created_at));
        let Some(common) = members
            .first()
            .filter(|first| !first.is_deleted())
            .and_then(|first| first.get(Task::PLANNED))
        else {
            continue;
        };
        // One plan under two parents is a template.
        if under
            .zip(common.under)
            .is_some_and(|(now, then)| now != then)
        {
            continue;
        }
        let pairing = Pairing::of(items, links, members);
        if let Some(fit) = pairing.fit(items, file, &common.file) {
            fitting.push(((fit, common.under == under), pairing.into_earlier(common)));
        }
    }
    fitting.sort_by_key(|(fit, _)| *fit);
    if let [.., (next_best, one), (best, other)] = &fitting[..]
        && next_best == best
        && one.common.under != other.common.under
    {
        let parents: Vec<_> = [one, other]
            .iter()
            .flat_map(|plan| plan.common.under)
            .map(|id| r.name(id))
            .collect();
        let message = format!("was applied under several tasks: {}", some_of(&parents));
        return Err(refuse(
            Reason::AmbiguousTask,
            message,
            "say which to update with --parent",
        ));
    }
    Ok(fitting.pop().map(|(_, earlier)| earlier))
}

struct Pairing {
    /// By item.
    paired: Vec<Option<Task>>,
    unpaired: Vec<Task>,
}

fn has_title(task: &Task, item: &Item) -> bool {
    task.title() == item.title.trim() || has_key(task, &key_of(&item.title))
}

fn has_key(task: &Task, key: &str) -> bool {
    task.get(Task::PLANNED)
        .is_some_and(|planned| planned.key == digest("key", key))
}

fn is_reworded(task: &Task, item: &Item) -> bool {
    let [old, new] = [task.title(), &item.title].map(key_of);
    old.contains(&new) || new.contains(&old) || strsim::sorensen_dice(&old, &new) >= REWORDED
}

impl Pairing {
    /// The surest signs are tried first: a key, then a title in its place, a title, and a rewording.
    fn of(items: &[Item], links: &Links, members: Vec<Task>) -> Pairing {
        let mut pairing = Pairing {
            paired: vec![None; items.len()],
            unpaired: members,
        };
        let signs: [fn(&Task, &Item, bool) -> bool; 4] = [
            |task, item, _| item.has_own_key && has_key(task, &item.key),
            |task, item, is_in_place| is_in_place && has_title(task, item),
            |task, item, _| has_title(task, item),
            |task, item, is_in_place| {
                is_in_place && !item.has_own_key && task.is_unfinished() && is_reworded(task, item)
            },
        ];
        let members: Vec<_> = pairing.unpaired.iter().map(|task| task.id).collect();
        let order = links.parents_first();
        for sign in signs {
            for at in order.iter().copied() {
                if pairing.paired[at].is_some() {
                    continue;
                }
                let parent = links
                    .parent_item(at)
                    .map(|parent| pairing.paired[parent].as_ref().map(|task| task.id));
                let is_in_place = |task: &Task| match parent {
                    Some(parent) => parent.is_some() && task.parent() == parent,
                    None => task
                        .parent()
                        .is_none_or(|parent| !members.contains(&parent)),
                };
                let found = pairing
                    .unpaired
                    .iter()
                    .position(|task| sign(task, &items[at], is_in_place(task)));
                pairing.paired[at] = found.map(|place| pairing.unpaired.remove(place));
            }
        }
        pairing
    }

    /// `None` for another plan. Otherwise, whether it is from the same file, and how many titles it keeps.
    fn fit(&self, items: &[Item], file: &str, earlier_file: &str) -> Option<(bool, usize)> {
        let pairs = || {
            self.paired
                .iter()
                .zip(items)
                .filter_map(|(task, item)| Some((task.as_ref()?, item)))
        };
        let paired = pairs().count();
        let same_titles = pairs()
            .filter(|(task, item)| task.title() == item.title.trim())
            .count();
        let sizes = [items.len(), paired + self.unpaired.len()];
        let (smaller, larger) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
        let is_same_file = !file.is_empty() && file == earlier_file;
        let is_same_plan = if is_same_file {
            same_titles > 0 || pairs().any(|(task, _)| task.is_unfinished())
        } else if file.is_empty() || earlier_file.is_empty() {
            paired * 2 > smaller && same_titles * 2 >= smaller
        } else {
            same_titles * 2 > larger
        };
        is_same_plan.then_some((is_same_file, same_titles))
    }

    fn into_earlier(self, common: Planned) -> Earlier {
        let left_out = self.unpaired.into_iter().filter(Task::is_unfinished);
        Earlier {
            common,
            tasks: self.paired,
            left_out: left_out.map(|task| task.name.clone()).collect(),
        }
    }
}
