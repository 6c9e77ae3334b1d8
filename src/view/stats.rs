//! The figures as a table with a bar chart.

use comfy_table::{CellAlignment, Table, presets};
use unicode_width::UnicodeWidthStr;

use super::columns::fit;
use super::text::{line, minute, say};
use crate::api::reports::stats::{By, Spending, Stats};
use crate::model::figures::Tally;
use crate::model::time::span;

const BAR_WIDTH: usize = 8;
const HEADINGS: [&str; 9] = [
    "DONE",
    "",
    "MEDIAN",
    "TASKS",
    "HANDOFF\n/TASK",
    "INTERR.\n/TASK",
    "BLOCKED",
    "REJECTS",
    "OFF\nPLAN",
];
/// What those columns usually take.
const FIGURES_WIDTH: usize = 65;

pub fn text(stats: &Stats, width: Option<usize>) -> String {
    figures(stats, width) + &stats.tokens.as_ref().map(tokens).unwrap_or_default()
}

fn tokens(spending: &Spending) -> String {
    const SHOWN: usize = 5;
    let Spending {
        total,
        by_task,
        by_session,
    } = spending;
    let mut out = format!("\n\nTokens: {} in, {} out\n", total.input, total.output);
    for (what, shares) in [("tasks", by_task), ("sessions", by_session)] {
        for share in shares.iter().take(SHOWN) {
            say!(
                out,
                "  {}  {} in, {} out",
                line(&share.id),
                share.tokens.input,
                share.tokens.output
            );
        }
        if shares.len() > SHOWN {
            say!(
                out,
                "  and {} more {what}; --json has all",
                shares.len() - SHOWN
            );
        }
    }
    out
}

/// Where `width` cannot hold the table, its columns go into several.
fn figures(stats: &Stats, width: Option<usize>) -> String {
    let since = stats
        .since
        .map(|time| format!(" since {}", minute(time)))
        .unwrap_or_default();
    if stats.groups.is_empty() {
        let what = if stats.tokens.is_some() {
            "work on a task"
        } else {
            "work"
        };
        return format!("No {what} has been recorded{since}");
    }
    let most = stats
        .groups
        .iter()
        .map(|group| group.tally.completed)
        .max()
        .unwrap_or(0)
        .max(1);
    let row = |label: String, tally: &Tally, bar: usize| {
        let rate = |count| {
            tally
                .per_task(count)
                .map_or("-".into(), |rate| format!("{rate:.2}"))
        };
        [
            label,
            tally.completed.to_string(),
            "█".repeat(bar),
            tally.median_seconds().map_or("-".into(), span),
            tally.tasks().to_string(),
            rate(tally.handoffs),
            rate(tally.interruptions),
            span(tally.blocked_seconds()),
            tally.rejections.to_string(),
            tally.deviations.to_string(),
        ]
    };
    let room = width.map_or(40, |width| {
        width.saturating_sub(FIGURES_WIDTH).clamp(12, 40)
    });
    let headings =
        std::iter::once(stats.by.as_str().to_uppercase()).chain(HEADINGS.map(String::from));
    let mut rows = vec![headings.collect::<Vec<_>>()];
    for group in &stats.groups {
        let label = match stats.by {
            By::Epic if group.key.is_empty() => "no epic".into(),
            By::Epic => format!("{}\n{}", fit(&group.key, room), fit(&group.title, room)),
            By::Month => group
                .key
                .rsplit_once('-')
                .map_or("", |(month, _)| month)
                .into(),
            _ => fit(&group.key, room),
        };
        rows.push(
            row(
                label,
                &group.tally,
                (group.tally.completed * BAR_WIDTH).div_ceil(most),
            )
            .into(),
        );
    }
    rows.push(row("all".into(), &stats.total, 0).into());
    let mut tables = Vec::new();
    let mut rest = &Vec::from_iter(1..=HEADINGS.len())[..];
    while !rest.is_empty() {
        let fits = |count: &usize| {
            table(&rows, &rest[..*count])
                .lines()
                .all(|line| width.is_none_or(|width| line.width() <= width))
        };
        let count = (1..=rest.len()).rfind(fits).unwrap_or(1);
        tables.push(table(&rows, &rest[..count]));
        rest = &rest[count..];
    }
    let heading = if since.is_empty() {
        since
    } else {
        format!("Work{since}\n")
    };
    heading + &tables.join("\n\n")
}

/// The labels and these other columns.
fn table(rows: &[Vec<String>], columns: &[usize]) -> String {
    let mut table = Table::new();
    let columns = [&[0], columns].concat();
    table.load_style(presets::NOTHING);
    table.add_rows(
        rows.iter()
            .map(|row| Vec::from_iter(columns.iter().map(|place| &row[*place]))),
    );
    for (place, column) in columns.iter().zip(table.column_iter_mut()) {
        column.set_padding((0, 1));
        if !matches!(place, 0 | 2) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
