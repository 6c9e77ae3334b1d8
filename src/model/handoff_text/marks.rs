//! What one line begins with: a fence, a bullet, a rule or a heading.

use super::names::{List, list_named};

/// A fence's kind (0 for backticks, 1 for tildes), length and language.
pub fn fence(text: &str) -> Option<(usize, usize, &str)> {
    ['`', '~'].into_iter().enumerate().find_map(|(kind, mark)| {
        let language = text.trim_start_matches(mark);
        let length = text.len() - language.len();
        (length >= 3 && !language.contains(mark)).then_some((kind, length, language.trim()))
    })
}

/// The text after a bullet or list number.
pub fn bullet(text: &str) -> Option<&str> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match text.len() - after_digits.len() {
        0 => text.strip_prefix(['-', '*', '+', '•', '◦', '–'])?,
        // A longer number is a year or a count. So is one with nothing after it.
        1..=3 => after_digits
            .strip_prefix(['.', ')'])
            .filter(|rest| !rest.is_empty())?,
        _ => return None,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace) || text.starts_with('•'))
        .then(|| rest.trim_start())
}

/// The level and title of a Markdown heading.
pub fn hashes(text: &str) -> Option<(usize, &str)> {
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    (level > 0 && title.starts_with(' ')).then(|| (level, title.trim_start()))
}

pub fn is_rule(text: &str) -> bool {
    text.len() >= 3
        && ['-', '=', '*', '_']
            .iter()
            .any(|&mark| text.chars().all(|c| c == mark))
}

pub fn is_block_marker(text: &str) -> bool {
    matches!(text, "|" | "|-" | "|+" | ">" | ">-" | ">+")
}

pub struct Heading<'a> {
    pub list: List,
    /// The text after the colon.
    pub inline: &'a str,
    /// Has a colon, hashes or emphasis; a bare word may be prose.
    pub marked: bool,
}

pub fn heading(text: &str) -> Option<Heading<'_>> {
    if bullet(text).is_some() {
        return None;
    }
    let title = hashes(text).map_or(text, |(_, title)| title);
    let Some((name, mut inline)) = title.split_once(':') else {
        let list = list_named(title.trim_end_matches('#'))?;
        return Some(Heading {
            list,
            inline: "",
            marked: text.starts_with(['#', '*', '_']),
        });
    };
    // `todo::run` and `next://host` are not headings.
    if inline.starts_with([':', '/']) {
        return None;
    }
    let emphasis = &name[..name.len() - name.trim_start_matches(['*', '_']).len()];
    if !name.ends_with(emphasis) {
        inline = inline
            .strip_prefix(emphasis)
            .or(inline.strip_suffix(emphasis))
            .unwrap_or(inline);
    }
    Some(Heading {
        list: list_named(name)?,
        inline: inline.trim(),
        marked: true,
    })
}
