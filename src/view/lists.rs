//! Lists of tasks, and the matches of a search.

use super::AsText;
use super::rows::{self, Terminal};
use super::text::{hanging, line, say};
use crate::api::handoff::context::Glimpse;
use crate::api::tasks::lists::Listed;
use crate::api::tasks::query::{Explained, Terms};
use crate::api::tasks::search::Found;
use crate::model::task::Task;

/// How many rows a list for a reader has, unless more are asked for.
pub const PAGE_ROWS: usize = 50;

/// The last line of a list that is empty or was cut.
pub fn footer(shown: usize, total: usize, things: &str) -> String {
    match total {
        0 => format!("No {things}.\n"),
        _ if shown < total => format!("{shown} of {total} {things}; -n 0 shows all\n"),
        _ => String::new(),
    }
}

/// A row for each item, and the footer. There were `total` before the list was cut.
pub fn table<T>(items: &[T], total: usize, things: &str, row: impl Fn(&T) -> String) -> String {
    items.iter().map(row).collect::<String>() + &footer(items.len(), total, things)
}

/// A list of tasks, built as they come.
pub struct Table {
    terminal: Option<Terminal>,
    /// Each task's description and acceptance criteria go under its row.
    is_long: bool,
    waiting: Vec<(Task, Option<String>)>,
    text: String,
}

impl Table {
    /// So many rows are aligned with each other, so that a long list is not held twice.
    const ALIGNED_ROWS: usize = 1000;

    pub fn new(terminal: Option<Terminal>, is_long: bool) -> Table {
        Table {
            terminal,
            is_long,
            waiting: Vec::new(),
            text: String::new(),
        }
    }

    pub fn add(&mut self, listed: Listed, remark: impl Fn(&Task) -> Option<String>) {
        let task = match listed {
            Listed::Id(id) => return say!(self.text, "{}", line(&id)),
            Listed::Task(task) => task.facts,
        };
        let remark = remark(&task);
        self.waiting.push((task, remark));
        if self.is_long || self.waiting.len() == Table::ALIGNED_ROWS {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.text += &rows::table(&self.waiting, self.terminal);
        if self.is_long
            && let Some((task, _)) = self.waiting.first()
        {
            for field in [Task::DESCRIPTION, Task::ACCEPTANCE] {
                if let Some(text) = task.text_if_set(field) {
                    say!(self.text, "    {}", hanging(text, 4));
                }
            }
        }
        self.waiting.clear();
    }

    pub fn into_text(mut self) -> String {
        self.flush();
        self.text
    }
}

pub fn outline(tasks: &[(usize, Task)], terminal: Option<Terminal>) -> String {
    let with_remarks: Vec<_> = tasks
        .iter()
        .map(|(_, task)| (task.clone(), rows::remark(task)))
        .collect();
    rows::led_table(&with_remarks, |at| "  ".repeat(tasks[at].0), terminal)
}

impl AsText for Glimpse {
    fn text(&self) -> String {
        self.children
            .iter()
            .fold(rows::row(&self.task), |out, child| {
                out + "\n  " + &rows::row(child)
            })
    }
}

pub fn matches(found: &Found, with_scores: bool) -> String {
    let mut out = String::new();
    for hit in &found.hits {
        out.extend(hit.issue.as_ref().map(|task| rows::row(task)));
        out.extend(
            hit.note
                .as_ref()
                .map(|note| format!("{}  {}  note", line(&note.id), line(&note.title))),
        );
        if with_scores {
            out += &format!("  (score {})", hit.score);
        }
        out.push('\n');
        if !hit.is_in_heading() {
            say!(out, "    {}: {}", hit.match_field, line(&hit.snippet));
        }
    }
    out + &matches_footer(found)
}

/// For a search that found nothing.
pub const TRY_RECALL: &str = "search needs every word; `td recall TEXT` ranks by any of them";

pub fn matches_footer(found: &Found) -> String {
    let is_lower_bound = found.has_more && found.total > 0;
    footer(
        found.hits.len(),
        found.total,
        if is_lower_bound {
            "or more matches"
        } else {
            "matches"
        },
    )
}

impl AsText for Explained {
    fn text(&self) -> String {
        format!("{}\nsort:{}", self.filter, self.sort)
    }
}

impl AsText for Terms {
    fn text(&self) -> String {
        format!(
            "Fields: {}\nFunctions: {}",
            self.fields.join(" "),
            self.functions.join(" ")
        )
    }
}
