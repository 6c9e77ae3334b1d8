//! Tasks as one line each.

use comfy_table::{Cell, Color, ColumnConstraint, ContentArrangement, Row, Table, presets};
use unicode_width::UnicodeWidthStr;

use super::columns::fit;
use super::text::line;
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::values::{Priority, Status};

/// `td-1a2b3c  [P2]  Title  task  [open]`
pub fn row(task: &Task) -> String {
    let name = line(&task.name);
    let priority = task.priority();
    let task_type = task.task_type();
    let status = task.status();
    format!(
        "{name}  [{priority}]  {}  {task_type}  [{status}]",
        line(task.shown_title())
    )
}

/// `td-1a2b3c Title [open]`, for a task that another's page mentions.
pub fn mention(task: &Task) -> String {
    let status = if task.is_deleted() {
        "deleted"
    } else if task.is_given_up() {
        "won't do"
    } else {
        task.status().as_str()
    };
    format!(
        "{} {} [{status}]",
        line(&task.name),
        line(task.shown_title())
    )
}

/// ` "Parser rewrite"`, to follow a session's name; nothing when it has no label.
pub fn quoted_label(session: &Session) -> String {
    match session.text(Session::NAME) {
        "" => String::new(),
        label => format!(" \"{}\"", line(label)),
    }
}

/// What a row's status does not tell.
pub fn remark(task: &Task) -> Option<String> {
    let mut remarks = Vec::new();
    if task.is_given_up() {
        remarks.push(format!("won't do: {}", task.text(Task::WONT_DO)));
    }
    if task.blockers > 0 {
        remarks.push(super::text::counted(task.blockers as usize, "blocker"));
    }
    remarks.extend(
        task.held_by
            .as_ref()
            .map(|holder| format!("held by {holder}")),
    );
    if task.waiting && task.is_unfinished() {
        remarks.push("waits for a dependency".into());
    }
    if task.holder().is_none() {
        remarks.extend(task.offer_reason());
    }
    for (field, word) in [
        (Task::ASSIGNED_TO, "reserved for"),
        (Task::DUE_DATE, "due"),
        (Task::DEFER_UNTIL, "deferred until"),
    ] {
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

/// On a terminal too narrow to leave a title this much, the type is not shown.
const TITLE_COLUMNS: usize = 32;

/// Rows for a pipe. On a terminal they are aligned, and cut to fit it.
pub fn table(tasks: &[(Task, Option<String>)], terminal: Option<Terminal>) -> String {
    led_table(tasks, |_| String::new(), terminal)
}

/// As `table`, with what `lead` gives for each row's place before it.
pub fn led_table(
    tasks: &[(Task, Option<String>)],
    lead: impl Fn(usize) -> String,
    terminal: Option<Terminal>,
) -> String {
    let remark = |remark: &Option<String>, room: usize| {
        remark
            .as_ref()
            .map(|text| format!("  ({})", fit(text, room)))
            .unwrap_or_default()
    };
    let Some(Terminal { width, colour }) = terminal else {
        let rows = tasks.iter().enumerate();
        return rows
            .map(|(at, (task, note))| format!("{}{}{}\n", lead(at), row(task), remark(note, 120)))
            .collect();
    };
    let fixed = |(at, (task, _)): (usize, &(Task, _))| {
        let name = format!(
            "{}{}",
            fit(&lead(at), usize::from(width) / 4),
            line(&task.name)
        );
        [
            name,
            task.priority().to_string(),
            task.task_type().to_string(),
            task.status().to_string(),
        ]
    };
    let fixed: Vec<_> = tasks.iter().enumerate().map(fixed).collect();
    let widths = [0, 1, 2, 3].map(|at| {
        fixed
            .iter()
            .map(|cells| cells[at].width() + 2)
            .max()
            .unwrap_or(0)
    });
    let has_type = widths.iter().sum::<usize>() + TITLE_COLUMNS <= width.into();
    let room = usize::from(width)
        .saturating_sub(widths.iter().sum::<usize>() - if has_type { 0 } else { widths[2] });
    let rows =
        tasks
            .iter()
            .zip(fixed)
            .map(|((task, note), [name, priority, task_type, status])| {
                let spare = room
                    .saturating_sub(line(task.shown_title()).width())
                    .max(room / 2)
                    .saturating_sub(4);
                let remark = if spare < 8 {
                    String::new()
                } else {
                    remark(note, spare)
                };
                let title = fit(task.shown_title(), room.saturating_sub(remark.width())) + &remark;
                let urgent = (task.priority() <= Priority::P1).then_some(Color::Red);
                let tint = |text, tint: Option<Color>| match tint {
                    Some(tint) if colour => Cell::new(text).fg(tint),
                    _ => Cell::new(text),
                };
                let mut cells = vec![tint(name, Some(Color::Cyan)), tint(priority, urgent)];
                cells.extend(has_type.then(|| Cell::new(task_type)));
                cells.extend([tint(status, status_colour(task)), Cell::new(title)]);
                cells
            });
    aligned(rows, width)
}

fn status_colour(task: &Task) -> Option<Color> {
    match task.status() {
        _ if task.is_blocked() => Some(Color::Red),
        Status::InProgress => Some(Color::Yellow),
        Status::InReview => Some(Color::Magenta),
        Status::Closed => Some(Color::Green),
        Status::Open | Status::Blocked => None,
    }
}

/// Rows of one line each, in columns. Where they do not fit, the widest are cut, but never the first.
pub fn aligned(rows: impl Iterator<Item = impl Into<Row>>, width: u16) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(width);
    table.set_truncation_indicator("…");
    for mut row in rows.map(Into::<Row>::into) {
        row.max_height(1);
        table.add_row(row);
    }
    let last = table.column_count().saturating_sub(1);
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, if place < last { 2 } else { 0 }));
        if place == 0 {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    if table.is_empty() {
        String::new()
    } else {
        table.trim_fmt() + "\n"
    }
}
