//! Cutting and filling verbatim text without disturbing its line endings or blank lines.

use crate::model::layout::{Block, Role};

/// Adds a line to the last block, or to a new block of text when that one has another role.
pub(super) fn push_text(blocks: &mut Vec<Block>, line: &str) {
    match blocks.last_mut().filter(|block| block.role == Role::Text) {
        Some(block) => block.text.push_str(line),
        None => blocks.push(Block::new(Role::Text, line)),
    }
}

/// The first line, and all from its line ending on.
pub(super) fn first_line(text: &str) -> (&str, &str) {
    let end = text.find('\n').map_or(text.len(), |at| {
        at - usize::from(text[..at].ends_with('\r'))
    });
    text.split_at(end)
}

/// Text as a task's field holds it: `\n` between lines, and no blank lines around.
pub fn plain(text: &str) -> String {
    let lines: Vec<_> = text
        .trim_end()
        .lines()
        .skip_while(|line| line.trim().is_empty())
        .collect();
    lines.join("\n")
}

/// `original` with `new` in place of what lies between its blank first and last lines.
pub(super) fn refill(original: &str, new: &str, eol: &str) -> String {
    let end = original.trim_end().len();
    let blank = original[..end]
        .split_inclusive('\n')
        .take_while(|line| line.trim().is_empty());
    let start: usize = blank.map(str::len).sum();
    let tail = if end == 0 { eol } else { "" };
    format!(
        "{}{}{tail}{}",
        &original[..start],
        new.replace('\n', eol),
        &original[end..]
    )
}

/// Ends `text` with a blank line, so that a new block can follow.
pub(super) fn leave_gap(text: &mut String, eol: &str) {
    while !(text.is_empty() || text.ends_with("\n\n") || text.ends_with("\n\r\n")) {
        text.push_str(eol);
    }
}
