//! Tasks as one line each.

use comfy_table::{Cell, Color, ContentArrangement, Row, Table, presets};

use super::text::{line, say};
use crate::model::task::Task;
use crate::model::values::{Priority, Status};

/// `td-1a2b3c  [P2]  Title  task  [open]`
pub fn row(task: &Task) -> String {
    let (name, priority, task_type, status) =
        (line(&task.name), task.priority(), task.task_type(), task.status());
    format!("{name}  [{priority}]  {}  {task_type}  [{status}]", line(task.title()))
}

/// `td-1a2b3c Title [open]`, for a task that another's page mentions.
pub fn mention(task: &Task) -> String {
    let status = if task.is_deleted() { "deleted" } else { task.status().as_str() };
    format!("{} {} [{status}]", line(&task.name), line(task.title()))
}

/// What a row's status does not tell.
pub fn remark(task: &Task) -> Option<String> {
    let mut remarks = Vec::new();
    if task.blockers > 0 {
        remarks.push(super::text::counted(task.blockers as usize, "blocker"));
    }
    if task.waiting && task.is_unfinished() {
        remarks.push("waits for a dependency".into());
    }
    remarks.extend(crate::work::listing::offer_reason(task).filter(|_| task.holder().is_none()));
    for (field, word) in [("due_date", "due"), ("defer_until", "deferred until")] {
        if !task.text(field).is_empty() && task.is_unfinished() {
            remarks.push(format!("{word} {}", task.text(field)));
        }
    }
    (!remarks.is_empty()).then(|| remarks.join("; "))
}

#[derive(Clone, Copy)]
pub struct Terminal {
    pub width: u16,
    pub colour: bool,
}

/// Rows for a pipe. On a terminal they are aligned, and cut to fit it.
pub fn table(tasks: &[(Task, Option<String>)], terminal: Option<Terminal>) -> String {
    let remark = |remark: &Option<String>| {
        remark.as_ref().map(|text| format!("  ({})", super::text::clip(text, 120))).unwrap_or_default()
    };
    let Some(Terminal { width, colour }) = terminal else {
        return tasks.iter().fold(String::new(), |mut out, (task, note)| {
            say!(out, "{}{}", row(task), remark(note));
            out
        });
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    table.set_truncation_indicator("…");
    for (task, note) in tasks {
        let title = format!("{}{}", line(task.title()), remark(note));
        let cells = [
            line(&task.name).into(),
            task.priority().to_string(),
            task.task_type().to_string(),
            task.status().to_string(),
            title,
        ];
        let urgent = (task.priority() <= Priority::P1).then_some(Color::Red);
        let status = match task.status() {
            _ if task.is_blocked() => Some(Color::Red),
            Status::InProgress => Some(Color::Yellow),
            Status::InReview => Some(Color::Magenta),
            Status::Closed => Some(Color::Green),
            Status::Open | Status::Blocked => None,
        };
        let tints = [Some(Color::Cyan), urgent, None, status, None].map(|tint| tint.filter(|_| colour));
        let mut row = Row::from(
            cells.into_iter().zip(tints).map(|(text, tint)| tint.into_iter().fold(Cell::new(text), Cell::fg)),
        );
        row.max_height(1);
        table.add_row(row);
    }
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, if place < 4 { 2 } else { 0 }));
        if place < 4 {
            column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
        }
    }
    if tasks.is_empty() { String::new() } else { table.trim_fmt() + "\n" }
}
