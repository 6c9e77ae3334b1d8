//! The boxes of tasks.md: reading them, and changing their marks in place.

use std::collections::HashMap;

use super::lines::{self, Line};
use super::pattern::pattern;

pub struct Checkbox {
    /// Where its mark is in the file.
    pub at: usize,
    pub mark: char,
    pub is_optional: bool,
    pub number: String,
    /// Such as `P`, `US2` and `P1`.
    pub tags: Vec<String>,
    /// Its number and its words.
    pub title: String,
}

pub fn is_tick(mark: char) -> bool {
    matches!(mark, 'x' | 'X')
}

impl Checkbox {
    pub(super) fn of(line: &Line) -> Option<Checkbox> {
        let item = line.item()?;
        let found = pattern!(r"^\[([^\]])\](\\?\*)?(?:\s+|$)").captures(item)?;
        let mark = found[1].chars().next()?;
        let (number, rest) = split_number(&item[found[0].len()..]);
        // A note may begin with `[P]` or `[1]`.
        if mark.is_alphanumeric() && !is_tick(mark) && number.is_empty() {
            return None;
        }
        let (mut tags, words) = split_tags(rest);
        if mark == 'P' {
            tags.push("P".into());
        }
        let title = Vec::from_iter(number.split_whitespace().chain(words.split_whitespace()));
        Some(Checkbox {
            at: line.at + (line.text.len() - item.len()) + 1,
            mark,
            is_optional: found.get(2).is_some(),
            number: number.into(),
            tags,
            title: if title.is_empty() {
                "Untitled".into()
            } else {
                title.join(" ")
            },
        })
    }
}

fn split_number(text: &str) -> (&str, &str) {
    let number = pattern!(
        r"^(?:\*\*)?((?:T|[A-Z]{2,3}-)?\d+(?:\.\d+)*[a-z]?)([.:]?)(?:\*\*)?[.:]?(?:\s+|$)"
    );
    match number
        .captures(text)
        .and_then(|found| Some((found.get(1)?, found[0].len())))
    {
        Some((number, end)) => (number.as_str(), &text[end..]),
        None => ("", text),
    }
}

fn split_tags(mut text: &str) -> (Vec<String>, &str) {
    let tag = pattern!(r"^(?:\[(P\d?|US\s?\d[\dUS,+&/ –-]*)\]|\((P)\))(?:\s+|\b|$)|^\[(P)\]");
    let mut tags = Vec::new();
    while let Some(found) = tag.captures(text) {
        tags.extend(
            found
                .iter()
                .skip(1)
                .flatten()
                .map(|tag| tag.as_str().to_owned()),
        );
        text = &text[found[0].len()..];
    }
    (tags, text)
}

pub fn all(text: &str) -> Vec<Checkbox> {
    lines::of(text).iter().filter_map(Checkbox::of).collect()
}

/// `x` or `X`: the one that the file uses more, or else the one that its tool writes.
pub fn tick_of(boxes: &[Checkbox]) -> char {
    let count = |mark| boxes.iter().filter(|found| found.mark == mark).count();
    let is_spec_kit = boxes.iter().any(|found| found.number.starts_with('T'));
    match count('X').cmp(&count('x')) {
        std::cmp::Ordering::Greater => 'X',
        std::cmp::Ordering::Equal if is_spec_kit => 'X',
        _ => 'x',
    }
}

/// The text with other marks in some of its boxes, which are given in order.
pub fn with_marks<'a>(text: &str, marks: impl IntoIterator<Item = (&'a Checkbox, char)>) -> String {
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (found, mark) in marks {
        out += &text[copied..found.at];
        out.push(mark);
        copied = found.at + found.mark.len_utf8();
    }
    out + &text[copied..]
}

/// A merge's base and two sides, each with the merged mark in every box that all three have.
/// git takes changes to neighbouring lines for a conflict, and after this no mark is a change.
pub fn agreeing_on_marks(texts: [&str; 3]) -> [String; 3] {
    let keyed = texts.map(|text| {
        let mut repeats = HashMap::<String, usize>::new();
        let with_key = |found: Checkbox| {
            let repeat = repeats.entry(found.title.clone()).or_default();
            *repeat += 1;
            ((found.title.clone(), *repeat), found)
        };
        Vec::from_iter(all(text).into_iter().map(with_key))
    });
    let [base, ours, theirs] = keyed.each_ref().map(|boxes| {
        HashMap::<_, _>::from_iter(boxes.iter().map(|(key, found)| (key, found.mark)))
    });
    let merged = |key| {
        let (base, ours, theirs) = (*base.get(key)?, *ours.get(key)?, *theirs.get(key)?);
        let takes_theirs = ours == base || (theirs != base && is_tick(theirs));
        Some(if takes_theirs { theirs } else { ours })
    };
    [0, 1, 2].map(|side| {
        let marks = keyed[side]
            .iter()
            .filter_map(|(key, found)| Some((found, merged(key)?)));
        with_marks(texts[side], marks)
    })
}
