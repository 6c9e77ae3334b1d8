//! One item of a list, with the lines that continue it.

use super::flow::flow_list;
use super::lines::{Line, dedent, join, lines, normalize, unfenced, width};
use super::marks::{bullet, fence, is_block_marker};

/// The items of a list given on its own (`--done -`, `--done @file`): one per bullet or line, with
/// continuation lines.
pub fn items(text: &str) -> Vec<String> {
    let text = normalize(text);
    let lines = lines(&text);
    if let Some(list) = flow_list(&join(unfenced(&lines).unwrap_or(&lines))) {
        return list;
    }
    let mut found: Vec<Item> = Vec::new();
    for line in &lines {
        match found.last_mut() {
            Some(item) if item.takes(line) => item.rest.push(*line),
            _ if line.text.is_empty() => {}
            _ => found.push(Item::new(line)),
        }
    }
    found
        .iter()
        .map(Item::text)
        .filter(|text| !text.is_empty())
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Bullet,
    Plain,
    Inline,
}

pub struct Item<'a> {
    pub style: Style,
    pub indent: usize,
    /// How much indentation continuation lines lose.
    pub column: usize,
    pub first: &'a str,
    pub rest: Vec<Line<'a>>,
}

impl<'a> Item<'a> {
    pub fn new(line: &Line<'a>) -> Self {
        let (style, first, column) = match bullet(line.text) {
            Some(first) => {
                let marker = &line.text[..line.text.len() - first.len()];
                (
                    Style::Bullet,
                    first,
                    line.indent + marker.chars().map(width).sum::<usize>(),
                )
            }
            None => (Style::Plain, line.text, usize::MAX),
        };
        Item {
            style,
            indent: line.indent,
            column,
            first,
            rest: Vec::new(),
        }
    }

    pub fn after_blank(&self) -> bool {
        self.rest.last().is_some_and(|line| line.text.is_empty())
    }

    /// Whether `line` continues this item whatever it says.
    pub fn takes(&self, line: &Line) -> bool {
        line.code
            || line.text.is_empty()
            || line.indent > self.indent
            || fence(line.text).is_some()
            || (line.text == "]" && self.first.starts_with('['))
    }

    pub fn is_block(&self) -> bool {
        is_block_marker(self.first) && self.rest.iter().any(|line| !line.text.is_empty())
    }

    fn text(&self) -> String {
        if self.first.is_empty() || self.is_block() {
            return join(&self.rest);
        }
        let text = format!("{}\n{}", self.first, dedent(&self.rest, self.column));
        text.trim_end().to_string()
    }

    /// One item, or several where a flow list or a block scalar holds them.
    pub fn texts(&self) -> Vec<String> {
        let text = self.text();
        match self.style {
            Style::Inline if self.is_block() && text.lines().next().and_then(bullet).is_some() => {
                items(&text)
            }
            Style::Bullet => vec![text],
            _ => flow_list(&text).unwrap_or_else(|| vec![text]),
        }
    }
}
