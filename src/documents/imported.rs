//! Documents that td did not write. Each is kept as verbatim blocks, and only a block whose task changed is redone.

pub mod checklist;
pub mod deltas;
pub mod frame;
mod patch_checklist;
mod patch_deltas;
pub mod source;
#[cfg(test)]
mod tests;

use super::markdown::{self, Fences, Line};
use super::outline::Outline;
use super::tree::{Node, Tree};
use super::{Filler, Kind};
use crate::model::layout::{Block, Layout, Role};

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
