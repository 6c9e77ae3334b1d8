//! Documents that td did not write. Each is kept as verbatim blocks, and only a block whose task changed is redone.

pub mod checklist;
pub mod deltas;
pub mod frame;
mod patch_checklist;
mod patch_deltas;
pub mod source;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::markdown::{self, Fences, Line};
use super::outline::Outline;
use super::tree::{Node, Tree};
use super::{Filler, Kind};

/// A document without td's comments. It is stored in events, so its form can only be added to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub bom: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Block {
    pub role: Role,
    /// Whole lines, with their endings.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Uuid>,
    /// The parent that its place in tasks.md stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A heading of tasks.md.
    Group,
    Box,
    /// A box in code or in a comment. OpenSpec counts it, but an id would show there or end the comment.
    HiddenBox,
    /// A `## ` heading of a spec.
    Section,
    Requirement,
    Rename,
    #[default]
    #[serde(other)]
    Text,
}

impl Block {
    pub fn new(role: Role, text: &str) -> Self {
        Block { role, text: text.into(), ..Block::default() }
    }
}

impl Layout {
    pub fn text(&self) -> String {
        self.blocks.iter().map(|block| block.text.as_str()).collect()
    }

    fn line_ending(&self) -> &'static str {
        let first = self.blocks.iter().find_map(|block| block.text.split_once('\n'));
        if first.is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }
}

/// Adds a line to the last block, or to a new block of text when that one has another role.
fn push_text(blocks: &mut Vec<Block>, line: &str) {
    match blocks.last_mut().filter(|block| block.role == Role::Text) {
        Some(block) => block.text.push_str(line),
        None => blocks.push(Block::new(Role::Text, line)),
    }
}

/// The first line, and all from its line ending on.
fn first_line(text: &str) -> (&str, &str) {
    let end = text.find('\n').map_or(text.len(), |at| at - usize::from(text[..at].ends_with('\r')));
    text.split_at(end)
}

/// Text as a task's field holds it: `\n` between lines, and no blank lines around.
pub fn plain(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
    lines.join("\n")
}

/// `original` with `new` in place of what lies between its blank first and last lines.
fn refill(original: &str, new: &str, eol: &str) -> String {
    let end = original.trim_end().len();
    let blank = original[..end].split_inclusive('\n').take_while(|line| line.trim().is_empty());
    let start: usize = blank.map(str::len).sum();
    let tail = if end == 0 { eol } else { "" };
    format!("{}{}{tail}{}", &original[..start], new.replace('\n', eol), &original[end..])
}

/// Ends `text` with a blank line, so that a new block can follow.
fn leave_gap(text: &mut String, eol: &str) {
    while !(text.is_empty() || text.ends_with("\n\n") || text.ends_with("\n\r\n")) {
        text.push_str(eol);
    }
}

/// The proposal, design or tasks of a change, when that document was imported.
pub(super) fn render(tree: &Tree, outline: &Outline, kind: Kind) -> Option<String> {
    let root = tree.root();
    let layout = root.documents.get(kind.file_name())?;
    let text = match kind {
        Kind::Tasks => patch_checklist::render(tree, layout),
        Kind::Design => with_decisions(prose(layout, &root.design), outline, layout.line_ending()),
        _ => prose(layout, &root.description),
    };
    Some(frame::put(layout, &frame::notice(kind, &root.id), &[], &text))
}

/// `None` once every requirement that it had is gone.
pub(super) fn render_spec(tree: &Tree, capability: &Node, filler: &mut Vec<Filler>) -> Option<String> {
    let layout = capability.documents.get(Kind::Spec.file_name())?;
    let (text, ids) = patch_deltas::render(tree, capability, layout, filler)?;
    Some(frame::put(layout, &frame::notice(Kind::Spec, &capability.id), &ids, &text))
}

fn prose(layout: &Layout, now: &str) -> String {
    let original = layout.text();
    if plain(&original) == now {
        return original;
    }
    refill(&original, &markdown::printable(now), layout.line_ending())
}

/// Adds the logged decisions that the design lacks, at the end of its Decisions section.
fn with_decisions(mut text: String, outline: &Outline, eol: &str) -> String {
    let known = format!("\n{}\n", plain(&text));
    let lacking = outline.decision_items().filter(|item| !known.contains(&format!("\n{item}\n")));
    let items = lacking.collect::<Vec<_>>().join("\n").replace('\n', eol);
    if items.is_empty() {
        return text;
    }
    let (mut fences, mut at, mut inside) = (Fences::default(), 0, false);
    for line in text.split_inclusive('\n') {
        if let (Line::Text, Some((1 | 2, title))) = (fences.read(line), markdown::heading(line)) {
            if inside {
                break;
            }
            inside = title.eq_ignore_ascii_case("decisions");
        }
        at += line.len();
    }
    let rest = text.split_off(at);
    leave_gap(&mut text, eol);
    if !inside {
        text.extend(["## Decisions", eol, eol]);
    }
    text.extend([items.as_str(), eol, if rest.is_empty() { "" } else { eol }, &rest]);
    text
}
