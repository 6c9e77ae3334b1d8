//! The figures as a table with a bar chart, and as JSON.

use comfy_table::{CellAlignment, Table, presets};
use serde_json::{Value, json};

use super::text::{fit, minute};
use crate::model::figures::Tally;
use crate::model::time::span;
use crate::work::stats::{By, Stats};

const BAR_WIDTH: usize = 8;
const HEADINGS: [&str; 9] = [
    "DONE",
    "",
    "MEDIAN",
    "TASKS",
    "HANDOFF\n/TASK",
    "INTERR.\n/TASK",
    "BLOCKED",
    "REJEC-\nTIONS",
    "DEVIA-\nTIONS",
];

fn tally(tally: &Tally) -> Value {
    json!({
        "tasks": tally.tasks(),
        "completed": tally.completed,
        "median_completion_seconds": tally.median_seconds(),
        "handoffs": tally.handoffs,
        "handoffs_per_task": tally.per_task(tally.handoffs),
        "interruptions": tally.interruptions,
        "interruptions_per_task": tally.per_task(tally.interruptions),
        "blocked_seconds": tally.blocked_seconds(),
        "rejections": tally.rejections,
        "plan_deviations": tally.deviations,
    })
}

pub fn json(stats: &Stats) -> Value {
    let groups = stats.groups.iter().map(|group| {
        let mut row = tally(&group.tally);
        row["key"] = json!(Some(&group.key).filter(|key| !key.is_empty()));
        if stats.by == By::Epic {
            row["title"] = json!(group.title);
        }
        row
    });
    json!({ "by": stats.by, "since": stats.since, "total": tally(&stats.total), "groups": groups.collect::<Value>() })
}

pub fn text(stats: &Stats) -> String {
    let since = stats.since.map(|time| format!(" since {}", minute(time))).unwrap_or_default();
    if stats.groups.is_empty() {
        return format!("No work has been recorded{since}");
    }
    let most = stats.groups.iter().map(|group| group.tally.completed).max().unwrap_or(0).max(1);
    let row = |label: String, tally: &Tally, bar: usize| {
        let rate = |count| tally.per_task(count).map_or("-".into(), |rate| format!("{rate:.2}"));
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
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.add_row(
        [stats.by.as_str().to_uppercase()].into_iter().chain(HEADINGS.map(String::from)).collect::<Vec<_>>(),
    );
    for group in &stats.groups {
        let label = match stats.by {
            By::Epic if group.key.is_empty() => "no epic".into(),
            By::Epic => format!("{}\n{}", fit(&group.key, 40), fit(&group.title, 14)),
            By::Month => group.key.rsplit_once('-').map_or("", |(month, _)| month).into(),
            _ => fit(&group.key, 40),
        };
        table.add_row(row(label, &group.tally, (group.tally.completed * BAR_WIDTH).div_ceil(most)));
    }
    table.add_row(row("all".into(), &stats.total, 0));
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 1));
        if !matches!(place, 0 | 2) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let heading = if since.is_empty() { since } else { format!("Work{since}\n") };
    heading + &table.trim_fmt()
}
