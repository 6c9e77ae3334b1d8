//! The stories and requirements of spec.md, requirements.md and bugfix.md, and what a task cites of them.

use std::collections::BTreeMap;

use super::lines::{self, Line, Section};
use super::pattern::pattern;
use crate::model::values::Priority;

/// Spec Kit's user story, or Kiro's requirement.
#[derive(Default)]
pub struct Story {
    heading: String,
    summary: String,
    /// Each with its number.
    criteria: Vec<(u32, String)>,
}

impl Story {
    fn of(section: &Section) -> Story {
        let is_label = |line: &Line| {
            pattern!(r"(?i)^\W*acceptance (?:scenarios|criteria)").is_match(line.text)
        };
        let label = section.body.iter().position(is_label);
        let first_item = || section.body.iter().position(|line| line.item().is_some());
        let start = label.or_else(first_item).unwrap_or(section.body.len());
        let (prose, list) = section.body.split_at(start);
        let paragraph = prose
            .split(|line| line.text.is_empty())
            .find(|lines| !lines.is_empty());
        let summary: Vec<_> = paragraph.into_iter().flatten().map(Line::words).collect();
        Story {
            heading: section.title.into(),
            summary: pattern!(r"(?i)^\W*user story[*:_]+\s*")
                .replace(&summary.join(" "), "")
                .into(),
            criteria: (1..).zip(lines::list_items(list)).collect(),
        }
    }

    fn described(&self) -> String {
        format!("{}\n{}", self.heading, self.summary).trim().into()
    }

    pub fn listed_criteria(&self) -> String {
        let lines = self
            .criteria
            .iter()
            .map(|(number, text)| format!("{number}. {text}"));
        Vec::from_iter(lines).join("\n")
    }

    pub fn priority(&self) -> Option<Priority> {
        priority(&pattern!(r"\bP\d\b").find(&self.heading)?.as_str()[1..])
    }
}

/// Spec Kit's highest is P1, and it has no lowest.
pub fn priority(digit: &str) -> Option<Priority> {
    Some(match digit.parse::<u8>().ok()? {
        0 => Priority::P0,
        1 => Priority::P1,
        2 => Priority::P2,
        _ => Priority::P3,
    })
}

#[derive(Default)]
pub struct Requirements {
    stories: BTreeMap<u32, Story>,
    /// Such as `FR-001` and `SC-002`, each with its text.
    statements: BTreeMap<String, String>,
}

impl Requirements {
    pub fn read(text: &str) -> Requirements {
        let lines = lines::of(text);
        let mut found = Requirements::default();
        for section in lines::sections(&lines) {
            let numbered =
                pattern!(r"(?i)^\W*(?:user story|requirement)\s*(\d+)\b").captures(section.title);
            if let Some(number) = numbered.and_then(|found| found[1].parse().ok()) {
                found
                    .stories
                    .entry(number)
                    .or_insert_with(|| Story::of(&section));
            }
        }
        if found.stories.is_empty() {
            found.read_behaviours(&lines);
        }
        for item in lines::list_items(&lines) {
            if let Some(parts) =
                pattern!(r"^\W*([A-Z]{2,3}-\d+[a-z]?)\b[*:]*\s*(.*)").captures(&item)
            {
                found
                    .statements
                    .entry(parts[1].into())
                    .or_insert(parts[2].into());
            }
        }
        found
    }

    /// A bugfix.md has lines that begin with their whole number, under headings that have none.
    fn read_behaviours(&mut self, lines: &[Line]) {
        let mut heading = "";
        for line in lines.iter().filter(|line| !line.is_code) {
            heading = line.heading().map_or(heading, |(_, title)| title);
            if let Some(parts) = pattern!(r"^(\d+)\.(\d+)\.?\s+(.*)").captures(line.words())
                && let (Ok(story), Ok(number)) = (parts[1].parse(), parts[2].parse())
            {
                let story = self.stories.entry(story).or_default();
                story.heading = heading.into();
                story.criteria.push((number, parts[3].into()));
            }
        }
    }

    pub fn count(&self) -> usize {
        self.stories.len() + self.statements.keys().filter(|id| !is_outcome(id)).count()
    }

    pub fn story(&self, number: u32) -> Option<&Story> {
        self.stories.get(&number)
    }

    pub fn success_criteria(&self) -> String {
        let outcomes = self.statements.iter().filter(|(id, _)| is_outcome(id));
        Vec::from_iter(outcomes.map(|(id, text)| format!("- {id}: {text}"))).join("\n")
    }

    /// What a task of these stories serves, with the requirements that its `text` names.
    pub fn served_by(&self, stories: &[u32], text: &str) -> String {
        let mut parts = Vec::new();
        for story in stories.iter().filter_map(|number| self.story(*number)) {
            parts.push(story.described());
        }
        for id in pattern!(r"\b[A-Z]{2,3}-\d+[a-z]?\b")
            .find_iter(text)
            .map(|id| id.as_str())
        {
            let stated = self.statements.get(id).map(|text| format!("{id}: {text}"));
            parts.extend(stated.filter(|part| !parts.contains(part)));
        }
        parts.join("\n")
    }

    /// The numbers and the criteria that `text` cites: `_Requirements: 1.1, 2.1-2.3, 4_`, or `US1/AC2`.
    pub fn cited_in(&self, text: &str) -> (Vec<u32>, String) {
        let number = |found: Option<regex_lite::Match>| found?.as_str().parse::<u32>().ok();
        let mut ranges = Vec::new();
        for list in pattern!(r"(?im)^[\W_]*(?:validates:?\W*)?requirements?[\s:*_]+(\d.*)$")
            .captures_iter(text)
        {
            for cited in pattern!(r"(\d+)(?:\.(\d+))?(?:\s*[-–]\s*(\d+)(?:\.(\d+))?)?")
                .captures_iter(&list[1])
            {
                let [story, first, to_story, to] =
                    [1, 2, 3, 4].map(|group| number(cited.get(group)));
                let Some(story) = story else { continue };
                let last = match (first, to_story, to) {
                    (_, Some(to_story), Some(to)) => (to_story, to),
                    (Some(_), Some(to), None) => (story, to),
                    (None, Some(to_story), None) => (to_story, u32::MAX),
                    (first, None, _) => (story, first.unwrap_or(u32::MAX)),
                };
                ranges.push((story, first.unwrap_or(0))..=last);
            }
        }
        for cited in pattern!(r"\bUS(\d+)/AC(\d+)\b").captures_iter(text) {
            let place = number(cited.get(1)).zip(number(cited.get(2)));
            ranges.extend(place.map(|place| place..=place));
        }
        let (mut stories, mut criteria) = (Vec::new(), Vec::new());
        for (story, Story { criteria: all, .. }) in &self.stories {
            for (number, text) in all {
                if ranges
                    .iter()
                    .any(|range| range.contains(&(*story, *number)))
                {
                    stories.push(*story);
                    criteria.push(format!("- {story}.{number} {text}"));
                }
            }
        }
        stories.dedup();
        (stories, criteria.join("\n"))
    }
}

fn is_outcome(id: &str) -> bool {
    id.starts_with("SC-")
}

/// The numbers in `US1, US2`, `US1-US5` or `User Story 2 + 3`.
pub fn stories_named(text: &str) -> Vec<u32> {
    let list = pattern!(
        r"(?:(?i:user stor(?:y|ies))|\bUS)\s?\d{1,2}\b(?:\s*(?:[,+&/–-]|and)\s*(?:US)?\d{1,2}\b)*"
    );
    let mut numbers = Vec::new();
    for list in list.find_iter(text) {
        for range in pattern!(r"(\d+)(?:[-–](?:US)?(\d+))?").captures_iter(list.as_str()) {
            let ends = range
                .iter()
                .skip(1)
                .flatten()
                .filter_map(|end| end.as_str().parse::<u32>().ok());
            let ends = Vec::from_iter(ends);
            numbers.extend(ends[0]..=ends[ends.len() - 1]);
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
