//! A text as lines, each with its indentation and whether it is code.

use super::marks::{bullet, fence, heading};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    raw: &'a str,
    /// The line without space at either end.
    pub text: &'a str,
    pub indent: usize,
    /// Inside a code fence, or its closing line.
    pub code: bool,
}

pub fn normalize(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\n') {
        text.replace("\r\n", "\n")
    } else {
        text.replace('\r', "\n")
    }
}

pub fn width(c: char) -> usize {
    if c == '\t' { 4 } else { 1 }
}

/// The lines of `text`, without blank ones at either end.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = (text
        .trim_end()
        .lines()
        .skip_while(|raw| raw.trim().is_empty()))
    .map(|raw| {
        let indent = raw
            .chars()
            .take_while(|c| c.is_whitespace())
            .map(width)
            .sum();
        Line {
            raw,
            text: raw.trim(),
            indent,
            code: false,
        }
    })
    .collect();
    mark_code(&mut lines);
    lines
}

/// A fence that never closes is plain text, so that it cannot swallow the lists after it.
fn mark_code(lines: &mut [Line]) {
    let mut longest_closer = vec![[0; 2]; lines.len() + 1];
    for (at, line) in lines.iter().enumerate().rev() {
        longest_closer[at] = longest_closer[at + 1];
        if let Some((kind, length, "")) = fence(line.text) {
            longest_closer[at][kind] = length.max(longest_closer[at][kind]);
        }
    }
    let mut open = None;
    for (at, line) in lines.iter_mut().enumerate() {
        line.code = open.is_some();
        if let Some((kind, length, _)) = open {
            if fence(line.text)
                .is_some_and(|(k, l, language)| k == kind && l >= length && language.is_empty())
            {
                open = None;
            }
        } else {
            let text = bullet(line.text)
                .or(heading(line.text).map(|h| h.inline))
                .unwrap_or(line.text);
            open = fence(text).filter(|&(kind, length, _)| longest_closer[at + 1][kind] >= length);
        }
    }
}

/// What is inside a fence that wraps the whole input.
pub fn unfenced<'a, 'b>(lines: &'b [Line<'a>]) -> Option<&'b [Line<'a>]> {
    let [first, inner @ .., last] = lines else {
        return None;
    };
    let (kind, length, language) = fence(first.text)?;
    let same = |line: &Line<'a>| {
        fence(line.text)
            .filter(|&(k, l, _)| k == kind && l >= length)
            .map(|f| f.2)
    };
    // A bare fence at the margin ends the wrapper early, unless it closes a block opened inside.
    let mut nested = false;
    for language in inner
        .iter()
        .filter(|line| line.indent <= first.indent)
        .filter_map(same)
    {
        if language.is_empty() && !nested {
            return None;
        }
        nested = !language.is_empty();
    }
    let wrapper = ["", "yaml", "yml", "json", "markdown", "md", "text", "txt"];
    (same(last) == Some("") && wrapper.iter().any(|w| w.eq_ignore_ascii_case(language)))
        .then_some(inner)
}

fn margin(lines: &[Line]) -> usize {
    lines
        .iter()
        .filter(|line| !line.text.is_empty())
        .map(|line| line.indent)
        .min()
        .unwrap_or(0)
}

/// The lines as typed, less their common indentation or `limit` columns, whichever is smaller.
pub fn dedent(lines: &[Line], limit: usize) -> String {
    let columns = margin(lines).min(limit);
    let mut text = String::new();
    for line in lines {
        let mut seen = 0;
        text.push_str(line.raw.trim_start_matches(|c: char| {
            seen += width(c);
            c.is_whitespace() && seen <= columns
        }));
        text.push('\n');
    }
    text
}

pub fn join(lines: &[Line]) -> String {
    let start = lines.iter().take_while(|line| line.text.is_empty()).count();
    dedent(&lines[start..], usize::MAX).trim_end().to_string()
}
