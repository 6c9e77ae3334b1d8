//! An export as a file. `formats` reads each of these back.

use std::io::Write;

use anyhow::Result;

use super::text::{json_text, line, say};
use crate::api::admin::export::{Format, HEADING, Item, RULE, needs_escape};
use crate::model::task::Task;

/// Writes an export's items as they come.
pub struct Exporter<'a> {
    format: Format,
    out: &'a mut dyn Write,
    is_empty: bool,
}

impl<'a> Exporter<'a> {
    pub fn new(format: Format, out: &'a mut dyn Write) -> Exporter<'a> {
        Exporter {
            format,
            out,
            is_empty: true,
        }
    }

    pub fn add(&mut self, item: Item) -> Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        match item {
            Item::Event(event) => writeln!(self.out, "{}", json_text(&event)?)?,
            Item::Blob(blob) => writeln!(self.out, "{}", json_text(&blob)?)?,
            Item::Task(task) => write!(
                self.out,
                "{}{}",
                if is_first { HEADING } else { "" },
                section(&task)
            )?,
            Item::Whole(task) => write!(
                self.out,
                "{}\n{}",
                if is_first { "[" } else { "," },
                json_text(&task)?
            )?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let ending = match self.format {
            Format::Json if self.is_empty => "[]\n",
            Format::Json => "\n]\n",
            Format::Markdown if self.is_empty => HEADING,
            Format::Markdown | Format::Events => "",
        };
        Ok(self.out.write_all(ending.as_bytes())?)
    }
}

fn section(task: &Task) -> String {
    let mut out = format!("\n## {}: {}\n\n", line(&task.name), line(task.title()));
    say!(
        out,
        "- Status: {}\n- Type: {}\n- Priority: {}",
        task.status(),
        task.task_type(),
        task.priority()
    );
    if task.number(Task::POINTS) > 0 {
        say!(out, "- Points: {}", task.number(Task::POINTS));
    }
    if !task.labels().is_empty() {
        say!(out, "- Labels: {}", line(&task.labels().join(", ")));
    }
    if !task.text(Task::DESCRIPTION).is_empty() {
        out.push('\n');
        for text in task
            .text(Task::DESCRIPTION)
            .lines()
            .flat_map(|text| text.split('\r'))
        {
            say!(out, "{}{text}", if needs_escape(text) { "\\" } else { "" });
        }
    }
    out + "\n" + RULE + "\n"
}
