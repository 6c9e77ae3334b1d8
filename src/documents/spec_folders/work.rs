//! The phases and tasks of tasks.md.

use super::boxes::Checkbox;
use super::feature::Item;
use super::lines::{self, Line};
use super::order::{self, Place};
use super::pattern::pattern;
use super::requirements::{self, Requirements, stories_named};
use crate::model::values::Priority;

/// A heading or a box, with the lines that belong to it.
struct Entry<'a> {
    heading: &'a str,
    checkbox: Option<Checkbox>,
    indent: usize,
    parent: Option<usize>,
    /// It is the first box under a heading.
    follows_heading: bool,
    lines: Vec<Line<'a>>,
}

/// The items, and the ids that they depend on in vain.
pub fn read(text: &str, requirements: &Requirements) -> (Vec<Item>, Vec<String>) {
    let lines = lines::of(text);
    let entries = entries(&lines);
    let mut items: Vec<Item> = Vec::new();
    let mut places: Vec<Place> = Vec::new();
    let mut stories: Vec<Vec<u32>> = Vec::new();
    for entry in &entries {
        let inherited = entry.parent.map_or(&[][..], |parent| &stories[parent]);
        let (mut item, place, own) = describe(entry, inherited, requirements);
        item.is_optional |= entry.parent.is_some_and(|parent| items[parent].is_optional);
        if let Some(parent) = entry.parent {
            item.priority = item.priority.or(items[parent].priority);
            items[parent].is_group |= !item.is_optional || items[parent].is_optional;
        }
        items.push(item);
        places.push(place);
        stories.push(own);
    }
    let unknown = order::link(&mut items, &places, &order::waves(&lines));
    (items, unknown)
}

/// The sections that have no box, such as notes and strategy.
pub fn remarks(text: &str) -> String {
    let lines = lines::of(text);
    let has_no_box =
        |section: &lines::Section| section.body.iter().all(|line| Checkbox::of(line).is_none());
    let sections =
        lines::sections(&lines).filter(|section| section.level == 2 && has_no_box(section));
    sections
        .map(|section| {
            format!(
                "\n\n## {}\n\n{}",
                section.title,
                lines::joined(section.body)
            )
        })
        .collect()
}

fn entries<'a>(lines: &[Line<'a>]) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry> = Vec::new();
    // The level and the place of the heading that groups what follows.
    let mut group: Option<(usize, usize)> = None;
    let mut open_boxes: Vec<usize> = Vec::new();
    let mut follows_heading = false;
    let drop_empty_group =
        |entries: &mut Vec<Entry>| drop(entries.pop_if(|last| last.checkbox.is_none()));
    for line in lines {
        let mut entry = Entry {
            heading: "",
            checkbox: Checkbox::of(line),
            indent: line.indent,
            parent: None,
            follows_heading,
            lines: Vec::new(),
        };
        if let Some((level, title)) = line.heading() {
            open_boxes.clear();
            follows_heading = true;
            if group.is_some_and(|(above, _)| above < level) && !is_phase(title) {
                continue;
            }
            drop_empty_group(&mut entries);
            let is_group = is_phase(title)
                || (level > 1 && !pattern!(r"(?i)^(?:implementation )?tasks$").is_match(title));
            group = is_group.then_some((level, entries.len()));
            entry.heading = title;
            entries.extend(is_group.then_some(entry));
        } else if let Some(found) = &entry.checkbox {
            open_boxes.retain(|above| holds(&entries[*above], line.indent, &found.number));
            entry.parent = open_boxes.last().copied().or(group.map(|(_, place)| place));
            open_boxes.push(entries.len());
            entries.push(entry);
            follows_heading = false;
        } else {
            let above = open_boxes
                .iter()
                .rev()
                .find(|above| line.text.is_empty() || entries[**above].indent < line.indent);
            // A line that is not indented still belongs to the box that it directly follows.
            let adjoining = open_boxes.last().filter(|last| {
                entries[**last]
                    .lines
                    .last()
                    .is_none_or(|before| !before.text.is_empty())
            });
            let owner = above
                .or(adjoining)
                .copied()
                .or(group.map(|(_, place)| place));
            if let Some(owner) = owner {
                entries[owner].lines.push(*line);
            }
        }
    }
    drop_empty_group(&mut entries);
    entries
}

fn is_phase(title: &str) -> bool {
    pattern!(r"(?i)^\W*phase\s+\w").is_match(title)
}

/// A box is under one that is indented less, or whose number its own continues.
fn holds(above: &Entry, indent: usize, number: &str) -> bool {
    let continues = |above: &Checkbox| {
        !above.number.is_empty()
            && number
                .strip_prefix(&above.number)
                .is_some_and(|rest| rest.starts_with('.'))
    };
    above.indent < indent || above.checkbox.as_ref().is_some_and(continues)
}

/// Also gives the stories that it is for.
fn describe(
    entry: &Entry,
    inherited: &[u32],
    requirements: &Requirements,
) -> (Item, Place, Vec<u32>) {
    let mut item = Item {
        parent: entry.parent,
        description: lines::joined(&entry.lines),
        ..Item::default()
    };
    let Some(found) = &entry.checkbox else {
        let is_story = pattern!(r"(?i)user stor(?:y|ies)\s*\d|^\W*(?:phase\s+\S+\W+)?US\d")
            .is_match(entry.heading);
        let stories = if is_story {
            stories_named(entry.heading)
        } else {
            Vec::new()
        };
        item.title = entry.heading.into();
        item.is_group = true;
        item.serves = requirements.served_by(&stories, "");
        item.acceptance = scenarios(requirements, &stories);
        let stated = pattern!(r"Priority:\s*P(\d)").captures(entry.heading);
        item.priority = priority_of(requirements, &stories)
            .or(stated.and_then(|found| requirements::priority(&found[1])));
        let place = Place {
            is_parallel: is_story,
            ..Place::default()
        };
        return (item, place, stories);
    };
    let text = format!("{}\n{}", found.title, item.description);
    let mut stories = stories_named(&found.tags.join(" "));
    if stories.is_empty() {
        stories = inherited.into();
    }
    let (cited, criteria) = requirements.cited_in(&text);
    item.serves = if cited.is_empty() {
        let scenarios = if stories.len() == 1 {
            scenarios(requirements, &stories)
        } else {
            String::new()
        };
        let parts = [
            requirements.served_by(&stories, ""),
            scenarios,
            requirements.served_by(&[], &text),
        ];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
    } else {
        requirements.served_by(&cited, &text)
    };
    item.acceptance = criteria;
    item.mark = Some(found.mark);
    item.number = found.number.clone();
    item.title = found.title.clone();
    item.is_optional = found.is_optional;
    let is_parallel = found.tags.iter().any(|tag| tag == "P") || found.title.ends_with("(P)");
    item.labels = stories.iter().map(|number| format!("US{number}")).collect();
    item.labels.extend(is_parallel.then(|| "parallel".into()));
    item.labels
        .extend(found.is_optional.then(|| "optional".into()));
    let tagged = found
        .tags
        .iter()
        .find_map(|tag| requirements::priority(tag.strip_prefix('P')?));
    item.priority = tagged
        .or(found.is_optional.then_some(Priority::P3))
        .or(priority_of(requirements, &stories));
    let place = Place {
        is_parallel,
        follows_heading: entry.follows_heading,
        named: order::named_in(&text),
    };
    (item, place, stories)
}

fn scenarios(requirements: &Requirements, stories: &[u32]) -> String {
    let lists = stories
        .iter()
        .filter_map(|number| requirements.story(*number))
        .map(|story| story.listed_criteria());
    Vec::from_iter(lists).join("\n").trim().into()
}

fn priority_of(requirements: &Requirements, stories: &[u32]) -> Option<Priority> {
    stories
        .iter()
        .filter_map(|number| requirements.story(*number)?.priority())
        .min()
}
