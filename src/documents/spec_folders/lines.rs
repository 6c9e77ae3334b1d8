//! The lines of a Markdown file, however it was saved.

use super::pattern::pattern;
use crate::documents::markdown::{self, Fences};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Where `text` begins in the file.
    pub at: usize,
    /// In columns.
    pub indent: usize,
    /// Without the white space around it.
    pub text: &'a str,
    pub is_code: bool,
}

impl<'a> Line<'a> {
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        markdown::heading(self.text).filter(|_| !self.is_code && self.indent < 4)
    }

    /// What follows a list's bullet or number.
    pub fn item(&self) -> Option<&'a str> {
        let marker = pattern!(r"^(?:[-*+]|\d{1,9}[.)])\s+").find(self.text);
        Some(&self.text[marker.filter(|_| !self.is_code)?.end()..])
    }

    /// Its text, whether or not it is a list's item.
    pub fn words(&self) -> &'a str {
        self.item().unwrap_or(self.text)
    }

    pub fn is_rule(&self) -> bool {
        !self.is_code && pattern!(r"^(?:-{3,}|\*{3,}|_{3,})$").is_match(self.text)
    }
}

/// Leaves out comments, in which templates keep their guidance and sample tasks.
pub fn of(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut fences = Fences::default();
    let mut is_in_comment = false;
    let mut end = 0;
    for whole in text.split_inclusive('\n') {
        end += whole.len();
        let unmarked = whole.trim_start_matches('\u{feff}');
        let rest = unmarked.trim_start();
        let is_code = !is_in_comment && fences.read(rest) != markdown::Line::Text;
        let opens_comment = !is_code && rest.starts_with("<!--");
        if is_in_comment || opens_comment {
            is_in_comment = !rest.contains("-->");
            continue;
        }
        let widen = |columns: usize, c| match c {
            '\t' => columns + 4 - columns % 4,
            _ => columns + 1,
        };
        lines.push(Line {
            at: end - rest.len(),
            indent: unmarked[..unmarked.len() - rest.len()]
                .chars()
                .fold(0, widen),
            text: rest.trim_end(),
            is_code,
        });
    }
    lines
}

pub struct Section<'a, 'b> {
    pub level: usize,
    pub title: &'a str,
    /// With its subsections.
    pub body: &'b [Line<'a>],
}

/// One for each heading.
pub fn sections<'a, 'b>(lines: &'b [Line<'a>]) -> impl Iterator<Item = Section<'a, 'b>> {
    lines.iter().enumerate().filter_map(|(place, line)| {
        let (level, title) = line.heading()?;
        let after = &lines[place + 1..];
        let ends_it = |line: &Line| line.heading().is_some_and(|(next, _)| next <= level);
        let body = &after[..after.iter().position(ends_it).unwrap_or(after.len())];
        Some(Section { level, title, body })
    })
}

/// The lines as one text, with the same bullets and indents whichever the file used.
pub fn joined(lines: &[Line]) -> String {
    let mut out = String::new();
    let mut levels: Vec<usize> = Vec::new();
    // The column of the open fence, and the depth that it is written at.
    let mut fence = None;
    for line in lines.iter().filter(|line| !line.is_rule()) {
        if line.text.is_empty() {
            if line.is_code || !out.ends_with("\n\n") {
                out.push('\n');
            }
            continue;
        }
        fence = fence.filter(|_| line.is_code);
        let indent = if let Some((column, depth)) = fence {
            depth + line.indent.saturating_sub(column)
        } else {
            levels.retain(|above| *above < line.indent);
            let depth = 2 * levels.len();
            levels.push(line.indent);
            fence = line.is_code.then_some((line.indent, depth));
            depth
        };
        out += &" ".repeat(indent);
        match line.item() {
            Some(words) if line.text.starts_with(['-', '*', '+']) => out += &format!("- {words}"),
            _ => out += line.text,
        }
        out.push('\n');
    }
    out.trim().into()
}

/// Each item of the outermost list on one line, with the lines that continue it.
pub fn list_items(lines: &[Line]) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut open = None;
    for line in lines.iter().filter(|line| !line.text.is_empty()) {
        if open.is_some_and(|indent| line.indent > indent) {
            items
                .last_mut()
                .into_iter()
                .for_each(|last| *last += &format!(" {}", line.words()));
        } else {
            open = line.item().map(|_| line.indent);
            items.extend(line.item().map(String::from));
        }
    }
    items
}
