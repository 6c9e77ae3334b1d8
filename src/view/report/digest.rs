//! The report as a stand-up digest in Markdown.

use crate::api::reports::report::{Excerpt, Findings, Quote, ReportFacts};
use crate::api::specs::render::inline;
use crate::model::entry::Entry;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::view::text::{minute, say};

const MOST_ROWS: usize = 50;

/// `whole` is the command that lists all of them.
fn section(out: &mut String, title: &str, whole: &str, rows: Excerpt<String>) {
    let shown = &rows.shown[..rows.shown.len().min(MOST_ROWS)];
    if rows.total > 0 {
        say!(out, "\n## {title}\n");
    }
    for row in shown {
        say!(out, "- {}", inline(row));
    }
    if rows.total > shown.len() {
        say!(out, "- and {} more: `{whole}`", rows.total - shown.len());
    }
}

fn rows<T>(items: &Excerpt<T>, row: impl Fn(&T) -> String) -> Excerpt<String> {
    Excerpt {
        shown: items.shown.iter().map(row).collect(),
        total: items.total,
    }
}

fn quotes(quotes: &Excerpt<Quote>, text: fn(&Entry) -> String) -> Excerpt<String> {
    rows(quotes, |quote| {
        format!("{} ({})", text(&quote.entry), quote.task.name)
    })
}

fn named(task: &Task) -> String {
    format!("{} ({})", task.title(), task.name)
}

pub fn markdown(facts: &ReportFacts) -> String {
    let Findings {
        progress, cited, ..
    } = &facts.findings;
    let done = rows(&progress.done, |task| {
        if progress.not_landed.contains(&task.id) {
            format!("{}: not landed yet", named(task))
        } else {
            named(task)
        }
    });
    let under_way = rows(&progress.in_progress, |(task, step)| {
        let holder = task.held_by.as_deref().unwrap_or("handed off");
        let next = step.as_ref().map(|step| format!("; next: {step}"));
        format!("{}: {holder}{}", named(task), next.unwrap_or_default())
    });
    let mut needs = quotes(&cited.open, |entry| {
        format!("{} {}: {}", entry.type_word(), entry.alias, entry.text)
    });
    let blocked = rows(&progress.blocked, |task| {
        format!("blocked: {}", named(task))
    });
    needs.shown.extend(blocked.shown);
    needs.total += blocked.total;
    let given_up = rows(&progress.given_up, |task| {
        format!("{}: {}", named(task), task.text(Task::WONT_DO))
    });
    let in_review = rows(&progress.in_review, named);
    let decided = quotes(&cited.decisions, Entry::as_decision);
    let ruled_out = quotes(&cited.dead_ends, Entry::dead_end);

    let mut body = String::new();
    for (title, whole, rows) in [
        ("Done", "td list -s closed", done),
        ("In review", "td in-review", in_review),
        ("In progress", "td list -s in_progress", under_way),
        ("Needs a person", "td inbox", needs),
        ("Decided", "td history --since WHEN", decided),
        ("Ruled out", "td history --since WHEN", ruled_out),
        ("Will not be done", "td list -s closed", given_up),
    ] {
        section(&mut body, title, whole, rows);
    }
    if body.is_empty() {
        body = "\nNothing was closed, and nothing is under way.\n".into();
    }

    let title = inline(
        facts
            .root
            .as_ref()
            .map_or(facts.project.as_str(), Task::title),
    );
    let since = facts.since.map(|since| format!(" since {}", minute(since)));
    let not_started = progress
        .statuses
        .iter()
        .filter(|status| **status == Status::Open);
    format!(
        "# {title}{}\n{body}\nNot started: {}\n",
        since.unwrap_or_default(),
        not_started.count()
    )
}
