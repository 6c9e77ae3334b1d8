//! Reading a spec, line by line as OpenSpec does: to it a heading in a comment counts, and a fence may be indented.
//!
//! Unlike `openspec::delta` this keeps every byte, and stored digests depend on where it cuts.

use super::requirement_text::requirement_name;
use super::text::{first_line, plain, push_text};
use crate::documents::markdown::{self, Fences, Line};
use crate::documents::openspec::lines::scenario_name;
use crate::documents::spec::scenario_blocks;
use crate::model::layout::{Block, Role};
use crate::model::values::Delta;

/// The name in a `FROM:` or `TO:` line.
pub(super) fn renaming<'a>(line: &'a str, side: &str) -> Option<&'a str> {
    let rest = line
        .trim()
        .trim_start_matches(['-', '*', '+'])
        .trim_start()
        .strip_prefix(side)?
        .trim_start();
    requirement_name(
        rest.strip_prefix('`')
            .map_or(rest, |rest| rest.strip_suffix('`').unwrap_or(rest)),
    )
}

/// What a `## ` heading does to the requirements below it.
pub fn section(heading: &str) -> Option<Delta> {
    let (word, rest) = markdown::heading(heading)?
        .1
        .split_once(char::is_whitespace)?;
    if !rest.trim().eq_ignore_ascii_case("requirements") {
        return None;
    }
    word.to_lowercase().parse().ok()
}

pub fn parse(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut fences = Fences::default();
    let mut delta = None;
    for line in text.split_inclusive('\n') {
        let visible = fences.read(line) == Line::Text;
        let side =
            |side| visible && delta == Some(Delta::Renamed) && renaming(line, side).is_some();
        if visible && matches!(markdown::heading(line), Some((2, title)) if !title.is_empty()) {
            delta = section(line);
            blocks.push(Block::new(Role::Section, line));
        } else if visible && delta != Some(Delta::Renamed) && requirement_name(line).is_some() {
            blocks.push(Block::new(Role::Requirement, line));
        } else if side("FROM:") {
            blocks.push(Block::new(Role::Rename, line));
        } else {
            let lacks_new_name =
                |block: &Block| block.role == Role::Rename && Parts::of(block).name.is_empty();
            let takes_line = |block: &Block| {
                block.role == Role::Requirement
                    || (lacks_new_name(block) && (side("TO:") || line.trim().is_empty()))
            };
            match blocks.last_mut().filter(|block| takes_line(block)) {
                Some(block) => block.text.push_str(line),
                None => push_text(&mut blocks, line),
            }
        }
    }
    for block in blocks.iter_mut().filter(|block| block.role == Role::Rename) {
        if Parts::of(block).name.is_empty() {
            block.role = Role::Text;
        }
    }
    blocks
}

/// A requirement's block. `heading`, `body` and `scenarios` add up to it.
#[derive(Debug, Default)]
pub struct Parts<'a> {
    pub name: &'a str,
    pub renamed_from: &'a str,
    pub heading: &'a str,
    pub body: &'a str,
    pub scenarios: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(block: &'a Block) -> Self {
        let text = block.text.as_str();
        if block.role == Role::Rename {
            let side = |side| {
                text.lines()
                    .find_map(|line| renaming(line, side))
                    .unwrap_or("")
            };
            return Parts {
                name: side("TO:"),
                renamed_from: side("FROM:"),
                heading: text,
                ..Parts::default()
            };
        }
        let (heading, rest) = text.split_at(text.find('\n').map_or(text.len(), |at| at + 1));
        let (body, scenarios) =
            rest.split_at(scenario_starts(rest).first().copied().unwrap_or(rest.len()));
        Parts {
            name: requirement_name(first_line(heading).0).unwrap_or(""),
            renamed_from: "",
            heading,
            body,
            scenarios,
        }
    }

    pub fn description(&self) -> String {
        plain(self.body)
    }

    pub fn acceptance(&self) -> String {
        plain(self.scenarios)
    }
}

fn scenario_starts(text: &str) -> Vec<usize> {
    let mut fences = Fences::default();
    let mut at = 0;
    let mut starts = Vec::new();
    for line in text.split_inclusive('\n') {
        if fences.read(line) == Line::Text && matches!(markdown::heading(line), Some((4, _))) {
            starts.push(at);
        }
        at += line.len();
    }
    starts
}

/// The index of the block that holds the text of a spec's Purpose section.
pub fn purpose(blocks: &[Block]) -> Option<usize> {
    let is_purpose = |block: &Block| {
        block.role == Role::Section
            && markdown::heading(&block.text)
                .is_some_and(|(_, title)| title.eq_ignore_ascii_case("purpose"))
    };
    blocks
        .windows(2)
        .position(|pair| is_purpose(&pair[0]) && pair[1].role == Role::Text)
        .map(|at| at + 1)
}

/// The scenarios of `main`, with each of `given` in place of its namesake or else at the end.
/// Also returns how many of them `given` lacked.
pub fn merge_scenarios(main: &str, given: &str) -> (String, usize) {
    let split = |text: &str| -> Vec<String> {
        let starts = scenario_starts(text);
        let ends = starts.iter().skip(1).copied().chain([text.len()]);
        starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| plain(&text[start..end]))
            .collect()
    };
    let name = |scenario: &str| {
        let title = markdown::heading(first_line(scenario).0).map_or("", |(_, title)| title);
        scenario_name(title).to_owned()
    };
    let mut all = split(main);
    let mut lacking: Vec<_> = (0..all.len()).collect();
    for scenario in split(&scenario_blocks(given, true)) {
        match lacking
            .iter()
            .position(|at| name(&all[*at]) == name(&scenario))
        {
            Some(found) => all[lacking.remove(found)] = scenario,
            None => all.push(scenario),
        }
    }
    (all.join("\n\n"), lacking.len())
}
