//! The report as a stand-up digest in Markdown.

use std::collections::HashMap;

use crate::api::reports::report::ReportFacts;
use crate::api::specs::render::inline;
use crate::model::entry::Entry;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::view::text::{minute, say};

const MOST_ROWS: usize = 50;

/// `whole` is the command that lists all of them.
fn section(out: &mut String, title: &str, whole: &str, rows: impl Iterator<Item = String>) {
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        say!(out, "\n## {title}\n");
    }
    for row in rows.iter().take(MOST_ROWS) {
        say!(out, "- {}", inline(row));
    }
    if rows.len() > MOST_ROWS {
        say!(out, "- and {} more: `{whole}`", rows.len() - MOST_ROWS);
    }
}

fn named(task: &Task) -> String {
    format!("{} ({})", task.title(), task.name)
}

pub fn markdown(facts: &ReportFacts) -> String {
    let ReportFacts {
        root,
        project,
        since,
        findings: found,
        diagram,
        ..
    } = facts;
    let names: HashMap<_, _> = diagram
        .tasks
        .iter()
        .map(|task| (task.id, task.name.as_str()))
        .collect();
    let on_task = |entry: &Entry, text: String| {
        format!("{text} ({})", names.get(&entry.task()).unwrap_or(&""))
    };
    let with_status = |status| {
        found
            .work
            .iter()
            .filter(move |task| task.status() == status)
    };

    let mut body = String::new();
    let done = with_status(Status::Closed).map(|task| {
        named(task)
            + if found.not_landed.contains(&task.id) {
                ": not landed yet"
            } else {
                ""
            }
    });
    section(&mut body, "Done", "td list -s closed", done);
    section(
        &mut body,
        "In review",
        "td in-review",
        with_status(Status::InReview).map(named),
    );
    let under_way = with_status(Status::InProgress).map(|task| {
        let holder = task.held_by.as_deref().unwrap_or("handed off");
        let next = found
            .next_steps
            .get(&task.id)
            .map(|step| format!("; next: {step}"));
        format!("{}: {holder}{}", named(task), next.unwrap_or_default())
    });
    section(
        &mut body,
        "In progress",
        "td list -s in_progress",
        under_way,
    );
    let open = found.open.iter().map(|entry| {
        on_task(
            entry,
            format!("{} {}: {}", entry.type_word(), entry.alias, entry.text),
        )
    });
    let blocked = with_status(Status::Blocked).filter(|task| task.blockers == 0);
    section(
        &mut body,
        "Needs a person",
        "td inbox",
        open.chain(blocked.map(|task| format!("blocked: {}", named(task)))),
    );
    let decided = found
        .decisions
        .iter()
        .map(|entry| on_task(entry, entry.as_decision()));
    section(&mut body, "Decided", "td history --since WHEN", decided);
    let ruled_out = found
        .dead_ends
        .iter()
        .map(|entry| on_task(entry, entry.dead_end()));
    section(&mut body, "Ruled out", "td history --since WHEN", ruled_out);
    let given_up = found
        .given_up
        .iter()
        .map(|task| format!("{}: {}", named(task), task.text(Task::WONT_DO)));
    section(&mut body, "Will not be done", "td list -s closed", given_up);
    if body.is_empty() {
        body = "\nNothing was closed, and nothing is under way.\n".into();
    }

    let title = inline(root.as_ref().map_or(project.as_str(), Task::title));
    let since = since
        .map(|since| format!(" since {}", minute(since)))
        .unwrap_or_default();
    format!(
        "# {title}{since}\n{body}\nNot started: {}\n",
        with_status(Status::Open).count()
    )
}
