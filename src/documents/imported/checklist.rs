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
        let lead = &line[..line.len() - boxed.len()];
        let mark = &boxed[..boxed.len() - after.len()];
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
        let common = text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(indent)
            .min()
            .unwrap_or(0);
        text.lines()
            .map(|line| &line[common.min(indent(line))..])
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// `1.`, `1.2`, `3.6a`; but not the `3` of "3 retries".
fn is_number(word: &str) -> bool {
    let digits = word
        .strip_suffix(|c: char| c.is_ascii_lowercase())
        .unwrap_or(word);
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.contains('.')
        && digits.bytes().all(|b| b.is_ascii_digit() || b == b'.')
}

fn indentation(line: &str) -> usize {
    line.chars()
        .take_while(|c| c.is_whitespace())
        .map(|c| if c == '\t' { 4 } else { 1 })
        .sum()
}

#[derive(Debug, Default)]
pub struct Checklist {
    pub blocks: Vec<Block>,
    /// For each block, the id that its line ended in.
    pub ids: Vec<Option<String>>,
    /// For each block, the box or group that it is under.
    pub parents: Vec<Option<usize>>,
}

/// The line without the id at its end, and that id. `None` when what is left would be no box or group.
fn take_id(line: &str) -> Option<(String, String)> {
    let (before, comment) = line.rsplit_once(" <!-- ")?;
    let (id, after) = comment.split_once(" -->")?;
    let bare = format!("{before}{after}");
    (frame::is_likely_id(id) && Item::of(&bare).is_some()).then(|| (bare, id.into()))
}

/// How deep a heading or a box stands. Each is under the last one of a lower rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Heading { level: usize },
    Box { indent: usize },
}

/// What a Markdown parser sees in the text, by byte offset.
#[derive(Default)]
struct Survey {
    /// Where headings begin.
    headings: HashSet<usize>,
    /// Code and raw HTML, in order.
    hidden: Vec<Range<usize>>,
}

impl Survey {
    fn of(text: &str) -> Survey {
        let mut survey = Survey::default();
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => drop(survey.headings.insert(range.start)),
                Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => survey.hidden.push(range),
                _ => {}
            }
        }
        survey
    }

    fn is_hidden(&self, offset: usize) -> bool {
        let next = self.hidden.partition_point(|range| range.end <= offset);
        self.hidden
            .get(next)
            .is_some_and(|range| range.contains(&offset))
    }

    /// What `line` is, if it is a group or a box. `start` is the offset of its first visible character.
    fn classify(&self, line: &str, start: usize) -> Option<(Role, Rank)> {
        let item = Item::of(line)?;
        if item.mark.is_empty() {
            let level = item.lead.len();
            let is_group = level > 1 && self.headings.contains(&start);
            return is_group.then_some((Role::Group, Rank::Heading { level }));
        }
        let role = if self.is_hidden(start) {
            Role::HiddenBox
        } else {
            Role::Box
        };
        Some((
            role,
            Rank::Box {
                indent: indentation(line),
            },
        ))
    }
}

/// Whether `line` is indented below a box, and so one of its details.
fn continues(block: &Block, line: &str) -> bool {
    matches!(block.role, Role::Box | Role::HiddenBox)
        && indentation(line) > indentation(&block.text)
}

/// `generated` says whether td's ids are to be expected.
pub fn parse(text: &str, generated: bool) -> Checklist {
    let survey = Survey::of(text);
    let mut list = Checklist::default();
    // The groups and boxes that the next one may be under, outermost first, each with the index of its block.
    let mut open: Vec<(Rank, usize)> = Vec::new();
    let mut at = 0;
    // Blank lines wait here, as the next line decides which block they belong to.
    let mut gap = String::new();
    for line in text.split_inclusive('\n') {
        let start = at + line.len() - line.trim_start().len();
        at += line.len();
        if line.trim().is_empty() {
            gap.push_str(line);
            continue;
        }
        let found = survey.classify(line, start);
        if found.is_none()
            && let Some(block) = list.blocks.last_mut()
            && continues(block, line)
        {
            block.text.extend([std::mem::take(&mut gap).as_str(), line]);
            continue;
        }
        list.push_text(&std::mem::take(&mut gap));
        let Some((role, rank)) = found else {
            // A nested box under a plain bullet is not part of the box before that bullet.
            open.retain(|(above, _)| {
                *above
                    < Rank::Box {
                        indent: indentation(line),
                    }
            });
            list.push_text(line);
            continue;
        };
        open.truncate(open.partition_point(|(above, _)| *above < rank));
        let may_have_id = generated && role != Role::HiddenBox;
        let (line, id) = match take_id(line) {
            Some((bare, id)) if may_have_id => (bare, Some(id)),
            _ => (line.into(), None),
        };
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
                let heads_loose_tasks = generated && item.title == "Tasks";
                let is_idle = item.number().is_empty() && !used.contains(&index);
                if heads_loose_tasks || is_idle {
                    block.role = Role::Text;
                }
            }
            if block.role != Role::Text {
                used.extend(self.parents[index]);
            }
        }
    }
}
