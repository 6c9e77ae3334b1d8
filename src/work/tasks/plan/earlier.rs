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
    let mut passed_over = None;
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
        } else if !file.is_empty() && file == common.file {
            passed_over = pairing.first_unfinished().or(passed_over);
        }
    }
    if let Some(id) = passed_over.filter(|_| fitting.is_empty()) {
        r.app.notice(format!(
            "this is a new plan, as it keeps none of the top tasks or keys that this file had, such as {id}; \
             to update those, run `td undo` and keep a title"
        ));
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
    /// By item, each with the sign by which it was found.
    paired: Vec<Option<(Task, Sign)>>,
    unpaired: Vec<Task>,
}

/// What shows that an item stands for a task. The surest come first.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Key,
    /// Under the same parent, as are the next two.
    Title,
    /// The title that it had when the plan was last applied, case and punctuation aside.
    EarlierTitle,
    Rewording,
    TitleElsewhere,
}

impl Sign {
    const ALL: [Sign; 5] = [
        Sign::Key,
        Sign::Title,
        Sign::EarlierTitle,
        Sign::Rewording,
        Sign::TitleElsewhere,
    ];

    /// Finished work is not moved or retitled on a guess.
    fn shows(self, task: &Task, item: &Item, is_in_place: bool) -> bool {
        match self {
            Sign::Key => item.has_own_key && has_key(task, &item.key),
            Sign::Title => is_in_place && has_title(task, item),
            Sign::EarlierTitle => is_in_place && has_key(task, &key_of(&item.title)),
            Sign::Rewording => {
                is_in_place && !item.has_own_key && task.is_unfinished() && is_reworded(task, item)
            }
            Sign::TitleElsewhere => task.is_unfinished() && has_title(task, item),
        }
    }
}

fn has_title(task: &Task, item: &Item) -> bool {
    task.title() == item.title.trim()
}

fn has_key(task: &Task, key: &str) -> bool {
    task.get(Task::PLANNED)
        .is_some_and(|planned| planned.key == digest("key", key))
}

/// Words were added or taken out, or a slip was mended.
fn is_reworded(task: &Task, item: &Item) -> bool {
    let [old, new] = [task.title(), &item.title].map(key_of);
    let has_words_of = |longer: &str, shorter: &str| {
        shorter
            .split('-')
            .all(|word| longer.split('-').any(|its| its == word))
    };
    let digits = |title: &str| String::from_iter(title.chars().filter(char::is_ascii_digit));
    let is_slip = strsim::damerau_levenshtein(&old, &new) <= (old.len() / 5).min(2)
        && digits(&old) == digits(&new);
    has_words_of(&old, &new) || has_words_of(&new, &old) || is_slip
}

impl Pairing {
    fn of(items: &[Item], links: &Links, members: Vec<Task>) -> Pairing {
        let ids: Vec<_> = members.iter().map(|task| task.id).collect();
        let mut pairing = Pairing {
            paired: vec![None; items.len()],
            unpaired: members,
        };
        // A parent that is found puts its children in their place, so the surer signs are then tried again.
        while Sign::ALL
            .into_iter()
            .any(|sign| pairing.pair_by(sign, items, links, &ids))
        {}
        pairing
    }

    /// Says whether it found any.
    fn pair_by(&mut self, sign: Sign, items: &[Item], links: &Links, members: &[TaskId]) -> bool {
        let before = self.unpaired.len();
        for at in links.parents_first() {
            if self.paired[at].is_some() {
                continue;
            }
            let parent = links
                .parent_item(at)
                .map(|parent| self.paired[parent].as_ref().map(|(task, _)| task.id));
            let is_in_place = |task: &Task| match parent {
                Some(parent) => parent.is_some() && task.parent() == parent,
                None => task
                    .parent()
                    .is_none_or(|parent| !members.contains(&parent)),
            };
            let found = self
                .unpaired
                .iter()
                .position(|task| sign.shows(task, &items[at], is_in_place(task)));
            self.paired[at] = found.map(|place| (self.unpaired.remove(place), sign));
            if sign == Sign::Rewording && found.is_some() && links.has_children(at) {
                break;
            }
        }
        self.unpaired.len() < before
    }

    /// `None` for another plan. Otherwise, whether it is from the same file, and how many titles it keeps.
    fn fit(&self, items: &[Item], file: &str, earlier_file: &str) -> Option<(bool, usize)> {
        let pairs = self
            .paired
            .iter()
            .zip(items)
            .filter_map(|(pair, item)| Some((pair.as_ref()?, item)));
        // Titles such as "Write tests" are in every plan, and tell nothing unless their place does.
        let telling: Vec<_> = pairs
            .filter(|((_, sign), _)| *sign != Sign::TitleElsewhere)
            .collect();
        let same_titles = telling
            .iter()
            .filter(|((task, _), item)| has_title(task, item))
            .count();
        // Nor does a key that is only a number.
        let is_convincing = |((task, sign), item): &&(&(Task, Sign), &Item)| {
            let is_named = task.is_unfinished() && item.key.parse::<f64>().is_err();
            *sign != Sign::Key || is_named || has_title(task, item) || is_reworded(task, item)
        };
        let convincing = telling.iter().filter(is_convincing).count();
        let sizes = [
            items.len(),
            self.paired.iter().flatten().count() + self.unpaired.len(),
        ];
        let (smaller, larger) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
        let is_same_file = !file.is_empty() && file == earlier_file;
        let is_same_plan = if is_same_file {
            convincing > 0
        } else if file.is_empty() || earlier_file.is_empty() {
            telling.len() * 2 > smaller && same_titles * 2 >= smaller
        } else {
            same_titles * 2 > larger
        };
        is_same_plan.then_some((is_same_file, same_titles))
    }

    fn first_unfinished(&self) -> Option<String> {
        let mut tasks = self
            .unpaired
            .iter()
            .chain(self.paired.iter().flatten().map(|(task, _)| task));
        tasks
            .find(|task| task.is_unfinished())
            .map(|task| task.name.clone())
    }

    fn into_earlier(self, common: Planned) -> Earlier {
        let left_out = self.unpaired.into_iter().filter(Task::is_unfinished);
        Earlier {
            common,
            tasks: self
                .paired
                .into_iter()
                .map(|pair| pair.map(|(task, _)| task))
                .collect(),
            left_out: left_out.map(|task| task.name.clone()).collect(),
        }
    }
}
