//! The report: one HTML page that needs nothing else. Only the template writes markup, and it escapes every value.

pub mod digest;
pub(super) mod graph;
mod timeline;

use anyhow::Result;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::columns::fit;
use super::rows;
use super::text::{line, minute, safe, span_ms};
use crate::api::reports::report::{Excerpt, Findings, Progress, Quote, ReportFacts};
use crate::model::entry::Entry;
use crate::model::task::Task;
use crate::model::time::span;
use crate::model::values::Status;

const MOST_EPICS: usize = 25;

pub fn page(facts: &ReportFacts) -> Result<String> {
    let ReportFacts {
        root,
        project,
        now,
        since,
        findings: found,
    } = facts;
    let root = root.as_ref();
    let Findings {
        progress, cited, ..
    } = found;
    let tally = &found.tally;
    let rate = |count| {
        tally
            .per_task(count)
            .map_or("–".into(), |rate| rate.to_string())
    };

    let variables = json!({ "title": line(root.map_or(project.as_str(), Task::title)),
        "root": root.map(|task| json!({
            "id": line(&task.name),
            "status": task.status(),
            "description": safe(task.text(Task::DESCRIPTION)),
        })),
        "made": minute(*now),
        "since": since.map(minute),
        "zone": now.utc().with_timezone(&chrono::Local).format("UTC%:z").to_string(),
        "shares": shares(&progress.statuses),
        "epics": epic_rows(progress, root),
        "completed": tally.completed,
        "figures": [
            [tally.median_seconds().map_or("–".into(), span), "median time to completion"],
            [rate(tally.handoffs), "handoffs per task"],
            [rate(tally.interruptions), "interruptions per task"],
            [span(tally.blocked_seconds()), "time blocked"],
            [tally.rejections, "rejections"],
            [tally.deviations, "plan deviations"],
        ],
        "tasks": task_rows(&progress.pressing),
        "timeline": timeline::draw(&found.timeline),
        "graph": graph::draw(&found.diagram, found.dependencies),
        "open": entry_rows(&cited.open, |entry| entry.type_word().into()),
        "decisions": entry_rows(&cited.decisions, |entry| if entry.is_ruling() { "ruling" } else { "" }.into()),
        "dead_ends": entry_rows(&cited.dead_ends, |_| String::new()),
        "evidence": entry_rows(&cited.evidence, outcome),
    });
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    let template = include_str!("../../../templates/report.html");
    let variables = minijinja::Value::from(minijinja::value::Serde(&variables));
    Ok(environment.render_str(template, variables)? + "\n")
}

/// The newest first.
fn entry_rows(quotes: &Excerpt<Quote>, tag: fn(&Entry) -> String) -> Value {
    let rows = quotes.shown.iter().rev().map(|quote| {
        let Quote { entry, task, .. } = quote;
        json!({
            "text": safe(&entry.text),
            "outcome": safe(&entry.resolution),
            "type": entry.type_word(),
            "tag": tag(entry),
            "stale": quote.is_stale,
            "task": line(&task.name),
            "title": fit(task.title(), 60),
            "agent": line(&quote.agent),
            "at": minute(entry.at),
        })
    });
    json!({ "total": quotes.total, "rows": rows.collect::<Value>() })
}

fn outcome(entry: &Entry) -> String {
    match entry.evidence() {
        Some(run) if run.passed() => format!("passed in {}", span_ms(run.duration_ms)),
        Some(run) => format!("exit {} in {}", run.exit_code, span_ms(run.duration_ms)),
        None => String::new(),
    }
}

fn task_rows(work: &Excerpt<Task>) -> Value {
    let tasks = work.shown.iter().map(|task| {
        json!({
            "id": line(&task.name),
            "title": line(task.title()),
            "status": task.status(),
            "priority": task.priority(),
            "remark": line(&rows::remark(task).unwrap_or_default()),
        })
    });
    json!({ "total": work.total, "rows": tasks.collect::<Value>() })
}

fn epic_rows(progress: &Progress, root: Option<&Task>) -> Value {
    let mut epics: Vec<_> = progress
        .epics
        .iter()
        .filter(|(epic, _)| Some(epic.id) != root.map(|root| root.id))
        .collect();
    epics.sort_by_key(|(epic, _)| (!epic.is_unfinished(), epic.priority()));
    let rows = epics.iter().take(MOST_EPICS).map(|(epic, work)| {
        json!({
            "id": line(&epic.name),
            "title": line(epic.title()),
            "shares": shares(work),
            "closed": work.iter().filter(|status| **status == Status::Closed).count(),
            "total": work.len(),
        })
    });
    json!({ "total": epics.len(), "rows": rows.collect::<Value>() })
}

/// The parts of a progress bar.
fn shares(work: &[Status]) -> Value {
    let order = [
        Status::Closed,
        Status::InReview,
        Status::InProgress,
        Status::Blocked,
        Status::Open,
    ];
    let share = |status| json!({ "status": status, "count": work.iter().filter(|its| **its == status).count() });
    order.into_iter().map(share).collect()
}
