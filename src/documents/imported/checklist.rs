//! Reading tasks.md. What counts as a box is OpenSpec's rule; what is a heading, or hidden, is Markdown's.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::frame;
use super::text::{first_line, plain, push_text};
use crate::documents::markdown;
use crate::documents::openspec::checklist::{after_box, after_marker};
use crate::model::layout::{Block, Role};

/// The first line of a box or a group, in pieces that add up to it.
#[derive(Debug, Default)]
pub struct Item<'a> {
    /// The indentation and list marker, or the `#` signs.
    pub lead: &'a str,
    /// With its brackets; empty for a group.
    pub mark: &'a str,
    /// With the space around it.
    pub numbering: &'a str,
    pub title: &'a str,
    /// Trailing space, the line ending and the further lines.
    pub rest: &'a str,
}

impl<'a> Item<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let line = first_line(text).0.trim_end();
        let (boxed, after) = match markdown::heading(line) {
            Some((level, _)) => (&line[level..], &line[level..]),
            None => {
                let boxed = after_marker(line.trim_start())?.trim_start();
                (boxed, after_box(boxed)?)
            }
        };
        let (lead, mark) = (&line[..line.len() - boxed.len()], &boxed[..boxed.len() - after.len()]);
        let words = after.trim_start();
        let title = match words.split_once(char::is_whitespace) {
            Some((word, title)) if is_number(word) => title.trim_start(),
            _ => words,
        };
        Some(Item {
            lead,
            mark,
            numbering: &after[..after.len() - title.len()],
            title,
            rest: &text[line.len()..],
        })
    }

    pub fn is_ticked(&self) -> bool {
        self.mark.contains(['x', 'X'])
    }

    pub fn number(&self) -> &'a str {
        self.numbering.trim().trim_end_matches('.')
    }

    /// The lines below the first, less their common indentation.
    pub fn details(&self) -> String {
        let text = plain(self.rest);
        let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let common = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
        text.lines().map(|line| &line[common.min(indent(line))..]).collect::<Vec<_>>().join("\n")
    }
}

/// `1.`, `1.2`, `3.6a`; but not the `3` of "3 retries".
fn is_number(word: &str) -> bool {
    let digits = word.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(word);
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.contains('.')
        && digits.bytes().all(|b| b.is_ascii_digit() || b == b'.')
}

fn indentation(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

#[derive(Debug, Default)]
pub struct Checklist {
    pub blocks: Vec<Block>,
    /// For each block, the id that its line ended in.
    pub ids: Vec<Option<String>>,
    /// For each block, the box or group that it is under.
    pub parents: Vec<Option<usize>>,
}

/// The line without the id at its end, and that id.
fn take_id(line: &str) -> (String, Option<String>) {
    let id_in = |(at, opener): (usize, &str)| {
        let (id, after) = line[at + opener.len()..].split_once(" -->")?;
        let ours = id.starts_with("td-") || id.contains(|c: char| c.is_ascii_digit());
        (frame::is_id(id) && ours).then(|| (format!("{}{after}", &line[..at]), Some(id.into())))
    };
    line.rmatch_indices(" <!-- ").next().and_then(id_in).unwrap_or_else(|| (line.into(), None))
}

/// Where headings begin, and the ranges of code and raw HTML, in order.
fn survey(text: &str) -> (HashSet<usize>, Vec<Range<usize>>) {
    let (mut headings, mut hidden) = (HashSet::new(), Vec::new());
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) => drop(headings.insert(range.start)),
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => hidden.push(range),
            _ => {}
        }
    }
    (headings, hidden)
}

/// `generated` says whether td's ids are to be expected.
pub fn parse(text: &str, generated: bool) -> Checklist {
    let (headings, hidden) = survey(text);
    let mut list = Checklist::default();
    // Headings rank by level, and boxes below them by indentation.
    let mut open: Vec<((bool, usize), usize)> = Vec::new();
    let (mut at, mut gap) = (0, String::new());
    for line in text.split_inclusive('\n') {
        let start = at + line.len() - line.trim_start().len();
        at += line.len();
        if line.trim().is_empty() {
            gap.push_str(line);
            continue;
        }
        let is_hidden = hidden
            .get(hidden.partition_point(|range| range.end <= start))
            .is_some_and(|range| range.contains(&start));
        let found = Item::of(line).and_then(|item| match item.mark {
            "" => (headings.contains(&start) && item.lead.len() > 1)
                .then_some((Role::Group, (false, item.lead.len()))),
            _ => Some((if is_hidden { Role::HiddenBox } else { Role::Box }, (true, indentation(line)))),
        });
        let continued = |block: &&mut Block| {
            found.is_none()
                && matches!(block.role, Role::Box | Role::HiddenBox)
                && indentation(line) > indentation(&block.text)
        };
        if let Some(block) = list.blocks.last_mut().filter(continued) {
            block.text.extend([std::mem::take(&mut gap).as_str(), line]);
            continue;
        }
        list.push_text(&std::mem::take(&mut gap));
        let Some((role, rank)) = found else {
            // A nested box under a plain bullet is not part of the box before that bullet.
            open.retain(|((is_box, indent), _)| !is_box || *indent < indentation(line));
            list.push_text(line);
            continue;
        };
        open.truncate(open.partition_point(|(above, _)| *above < rank));
        let (line, id) = Some(take_id(line))
            .filter(|(bare, _)| generated && role != Role::HiddenBox && Item::of(bare).is_some())
            .unwrap_or_else(|| (line.into(), None));
        list.parents.push(open.last().map(|(_, index)| *index));
        open.push((rank, list.blocks.len()));
        list.blocks.push(Block::new(role, &line));
        list.ids.push(id);
    }
    list.push_text(&gap);
    list.drop_idle_groups(generated);
    list
}

impl Checklist {
    fn push_text(&mut self, text: &str) {
        if !text.is_empty() {
            push_text(&mut self.blocks, text);
            self.ids.resize(self.blocks.len(), None);
            self.parents.resize(self.blocks.len(), None);
        }
    }

    /// A heading is only text when it has no number and no box, or is the one that td puts over loose tasks.
    fn drop_idle_groups(&mut self, generated: bool) {
        let mut used = HashSet::new();
        for index in (0..self.blocks.len()).rev() {
            let block = &mut self.blocks[index];
            if block.role == Role::Group && self.ids[index].is_none() {
                let item = Item::of(&block.text).unwrap_or_default();
                if (generated && item.title == "Tasks")
                    || (item.number().is_empty() && !used.contains(&index))
                {
                    block.role = Role::Text;
                }
            }
            used.extend(self.parents[index].filter(|_| block.role != Role::Text));
        }
    }
}
