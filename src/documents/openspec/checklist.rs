//! The checkboxes of tasks.md.

use std::collections::HashMap;

use super::lines;
use super::problem::{Level, Problem};

pub struct Checkbox<'a> {
    pub done: bool,
    pub text: &'a str,
}

/// What follows the list marker that `line` begins with.
pub fn after_marker(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == line.len() {
        rest.strip_prefix(['-', '*', '+'])
    } else {
        rest.strip_prefix(['.', ')'])
    }
}

/// What follows the checkbox that `text` begins with.
pub fn after_box(text: &str) -> Option<&str> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let link = rest.starts_with(['(', '[']) && !inside.trim().is_empty();
    (inside.trim().chars().count() <= 1 && !link).then_some(rest)
}

fn checkbox(line: &str) -> Option<Checkbox<'_>> {
    let item = after_marker(line.trim_start())?.trim_start();
    let text = after_box(item)?;
    Some(Checkbox {
        done: item[..item.len() - text.len()].contains(['x', 'X']),
        text: text.trim(),
    })
}

/// Boxes inside fences count, as they do for OpenSpec.
pub fn boxes(text: &str) -> Vec<Checkbox<'_>> {
    lines::read(text)
        .iter()
        .filter_map(|line| checkbox(line.text))
        .collect()
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Checkbox<'a> {
    /// Such as `2.1` or `3.6a`.
    fn number(&self) -> Option<&'a str> {
        let word = self.text.split_whitespace().next()?;
        let digits = word.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        (digits.contains('.') && digits.split('.').all(is_number)).then_some(word)
    }

    fn id(&self) -> Option<String> {
        let (_, id) = self.text.strip_suffix(" -->")?.rsplit_once("<!-- ")?;
        (!id.contains(' ')).then(|| id.into())
    }
}

pub fn problems(text: &str) -> Vec<Problem> {
    let lines = lines::read(text);
    let mut found = Vec::new();
    let mut warn = |line, id, message| {
        found.push(Problem {
            level: Level::Warning,
            path: "tasks.md".into(),
            line: Some(line),
            id,
            message,
        })
    };
    let is_item = |line: &&lines::Line| {
        let item = after_marker(line.text.trim()).filter(|rest| rest.starts_with([' ', '\t']));
        !line.fenced && item.is_some_and(|rest| !rest.chars().all(|c| "-* \t".contains(c)))
    };
    if let Some(item) = lines.iter().find(is_item)
        && boxes(text).is_empty()
    {
        warn(
            item.number,
            None,
            "the list has no checkbox, so it counts as no tasks".into(),
        );
    }
    let mut group = None;
    let mut seen = HashMap::new();
    for line in &lines {
        let title = line.text.trim_start_matches(' ').strip_prefix("##");
        if let Some(title) =
            title.filter(|title| title.chars().next().is_none_or(char::is_whitespace))
        {
            group = title
                .split_whitespace()
                .next()
                .and_then(|word| word.strip_suffix('.'))
                .filter(|word| is_number(word));
        }
        let (Some(group), Some(task)) = (group, checkbox(line.text)) else {
            continue;
        };
        let Some(number) = task.number() else {
            continue;
        };
        if number
            .split('.')
            .next()
            .map(|own| own.trim_start_matches('0'))
            != Some(group.trim_start_matches('0'))
        {
            warn(
                line.number,
                task.id(),
                format!("task {number} is in group {group}"),
            );
        }
        let first = *seen.entry(number).or_insert(line.number);
        if first != line.number {
            warn(
                line.number,
                task.id(),
                format!("the number {number} is on line {first} too"),
            );
        }
    }
    found
}
