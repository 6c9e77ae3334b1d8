//! Reading the Markdown export: `## ID: title`, a list of fields, the description, and a rule.

use std::io::{BufRead, Read};

use anyhow::Result;

use super::item::{Incoming, Item, alias_for, labels};
use super::json::Limits;
use super::{Sink, malformed, within};
use crate::model::fields::Values;
use crate::model::ids::Kind;
use crate::model::task::Task;
use crate::model::values::{Points, Priority, Status, TaskType};

pub const HEADING: &str = "# Issues Export\n";
pub const RULE: &str = "---";

/// Whether a line of a description would pass for structure, but for any backslashes before it.
pub fn needs_escape(text: &str) -> bool {
    let text = text.trim_start_matches('\\');
    heading(text).is_some() || text.trim_end() == RULE || field(text).is_some()
}

fn field(text: &str) -> Option<(String, &str)> {
    let (name, value) = text.strip_prefix(['-', '*', '+'])?.split_once(':')?;
    let name = name.trim().to_lowercase();
    matches!(
        name.as_str(),
        "status" | "type" | "priority" | "points" | "labels"
    )
    .then(|| (name, value.trim()))
}

/// The id in a heading, and the title.
fn heading(text: &str) -> Option<(Option<&str>, &str)> {
    let text = text
        .strip_prefix("##")?
        .strip_prefix(char::is_whitespace)?
        .trim();
    let is_id = |id: &str| id.contains('-') && !id.contains(char::is_whitespace);
    Some(
        text.split_once(':')
            .filter(|(_, title)| title.starts_with(char::is_whitespace))
            .filter(|(id, _)| is_id(id))
            .map_or((None, text), |(id, title)| (Some(id), title.trim())),
    )
}

pub fn has_headings(beginning: &str) -> bool {
    beginning.lines().any(|text| heading(text).is_some())
}

pub fn is_export(beginning: &str) -> bool {
    beginning.trim_start().starts_with(HEADING.trim_end())
        || (has_headings(beginning) && beginning.lines().any(|text| field(text).is_some()))
}

pub fn read(mut text: impl BufRead, sink: Sink) -> Result<()> {
    let mut section: Option<(usize, Vec<String>)> = None;
    // Whether the heading of the current section has an id.
    let mut has_id = false;
    let mut after_rule = false;
    let mut unread = 0;
    let mut finish = |section: Option<(usize, Vec<String>)>| {
        section.map_or(Ok(()), |(number, lines)| {
            let taken = task(&lines).and_then(|task| sink(task.into()));
            taken.map_err(|error| within(&format!("line {number}"), error))
        })
    };
    let most = Limits::RECORD.bytes;
    let next_line = || {
        let mut line = String::new();
        let count = (&mut text).take(most as u64 + 1).read_line(&mut line);
        count.map(|count| (count > 0).then_some(line)).transpose()
    };
    // A lone carriage return ends a line too.
    let lines = std::iter::from_fn(next_line).flat_map(|text| match text {
        Ok(text) => {
            let text = text
                .strip_suffix('\n')
                .map_or(&*text, |text| text.strip_suffix('\r').unwrap_or(text));
            text.split('\r').map(|part| Ok(part.to_owned())).collect()
        }
        Err(error) => vec![Err(error)],
    });
    // Of the current section.
    let mut bytes = 0;
    for (number, text) in (1..).zip(lines) {
        let text = text.map_err(|error| malformed(format!("line {number}: {error}")))?;
        bytes += text.len() + 1;
        if bytes > most {
            return Err(within(
                &format!("line {number}"),
                Limits::RECORD.too_large(),
            ));
        }
        let is_rule = text.trim_end() == RULE;
        let is_blank = text.trim().is_empty();
        match (heading(&text), &mut section) {
            // The Go td does not escape a heading inside a description.
            (Some((id, _)), _) if id.is_some() || !has_id || after_rule => {
                has_id = id.is_some();
                bytes = 0;
                finish(section.replace((number, vec![text])))?;
            }
            (_, Some((_, lines))) => lines.push(text),
            (_, None) => unread += usize::from(!is_blank && !text.starts_with("# ")),
        }
        after_rule = is_rule || (after_rule && is_blank);
    }
    if section.is_none() && unread > 0 {
        return Err(malformed("has no `## title` heading"));
    }
    finish(section)?;
    if unread > 0 {
        sink(Item::Warning(format!(
            "lines before the first task, not imported: {unread}"
        )))?;
    }
    Ok(())
}

fn task(section: &[String]) -> Result<Incoming> {
    let (id, title) = heading(&section[0]).unwrap_or_default();
    if title.is_empty() {
        return Err(malformed("the heading has no title"));
    }
    let mut fields = Values::new()
        .with(Task::TITLE, title)
        .with(Task::STATUS, Status::Open)
        .with(Task::TYPE, TaskType::Task)
        .with(Task::PRIORITY, Priority::P2)
        .with(Task::POINTS, 0)
        .with_items(Task::LABELS, labels([""; 0]));
    let mut body = trimmed(&section[1..]);
    while let Some((name, text)) = body.first().and_then(|text| field(text)) {
        fields = match name.as_str() {
            "status" => fields.with(Task::STATUS, text.parse::<Status>()?),
            "type" => fields.with(Task::TYPE, text.parse::<TaskType>()?),
            "priority" => fields.with(Task::PRIORITY, text.parse::<Priority>()?),
            "points" => fields.with(Task::POINTS, text.parse::<Points>()?.0),
            _ => fields.with_items(Task::LABELS, labels(text.split(','))),
        };
        body = trimmed(&body[1..]);
    }
    if let Some((_, above)) = body
        .split_last()
        .filter(|(last, _)| last.trim_end() == RULE)
    {
        body = trimmed(above);
    }
    let unescaped = body.iter().map(|text| match text.strip_prefix('\\') {
        Some(bare) if needs_escape(text) => bare,
        _ => text,
    });
    fields.insert(Task::DESCRIPTION, unescaped.collect::<Vec<_>>().join("\n"));
    let alias = id.map_or_else(|| alias_for(Kind::Task, title), String::from);
    Ok(Incoming::new(Kind::Task, alias, None, fields))
}

fn trimmed(lines: &[String]) -> &[String] {
    let has_text = |text: &String| !text.trim().is_empty();
    let end = lines.iter().rposition(has_text).map_or(0, |last| last + 1);
    &lines[lines.iter().position(has_text).unwrap_or(0)..end]
}
