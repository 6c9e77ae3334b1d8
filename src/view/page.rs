//! The context page: a task's live state first, then how it came to be.

use std::collections::HashSet;

use termimad::MadSkin;

use super::facts::{self, Fact};
use super::rows::{mention, quoted_label, row};
use super::text::{counted, hanging, line, safe, say, short, when};
use crate::model::entry::{Entry, UNCERTAIN};
use crate::model::event::kind;
use crate::model::story::{Stint, words_of};
use crate::model::time::{Now, span};
use crate::model::values::LogType;
use crate::work::handoff::context::Context;

#[derive(Default)]
pub struct Options {
    /// Adds times and ids, and lists every entry in the history.
    pub long: bool,
    pub markdown: Option<MadSkin>,
}

pub fn page(context: &Context, now: &Now, options: &Options) -> String {
    let mut out = heading(context, now, options);
    let task = &context.task;
    for (title, field) in
        [("DESCRIPTION", "description"), ("ACCEPTANCE CRITERIA", "acceptance"), ("DESIGN", "design")]
    {
        match (task.text(field), &options.markdown) {
            ("", _) => {}
            (text, None) => say!(out, "\n{title}:\n  {}", hanging(text, 2)),
            (text, Some(skin)) => {
                say!(
                    out,
                    "\n{title}:\n  {}",
                    skin.text(&safe(text), None).to_string().trim_end().replace('\n', "\n  ")
                );
            }
        }
    }
    let lists = [
        facts::plan(context, |_| true),
        facts::remaining(context),
        facts::blockers(context),
        facts::decisions(context),
        facts::dead_ends(context),
        facts::questions(context),
        facts::inherited(context),
        facts::proof(context),
        facts::ephemeral(context),
    ];
    for list in lists {
        if list.noun == "blocker" && list.facts.is_empty() {
            say!(out, "\nBlockers: none");
        }
        let shown =
            |fact: &Fact| format!("{}{}{}", line(&fact.label), hanging(&fact.text, 4), line(&fact.remark));
        section(&mut out, list.title, list.facts.iter().map(shown));
    }
    section(&mut out, "CHILDREN", context.children.iter().map(row));
    history(&mut out, context, options);
    section(
        &mut out,
        "FILES",
        task.items("files")
            .map(|(path, link)| format!("{} ({})", line(path), line(link["role"].as_str().unwrap_or("")))),
    );
    section(
        &mut out,
        "DOCUMENTS (generated; do not edit)",
        context.placement.documents.iter().map(|path| line(path)),
    );
    out
}

/// A titled list, or nothing when it has no items.
pub fn section(out: &mut String, title: &str, items: impl Iterator<Item = impl std::fmt::Display>) {
    for (place, item) in items.enumerate() {
        if place == 0 {
            say!(out, "\n{title}:");
        }
        say!(out, "  - {item}");
    }
}

/// The task, and who has it.
pub fn standing(context: &Context, now: &Now) -> String {
    let task = &context.task;
    let mut out = format!("{} [{}] {}\n", line(&task.name), task.priority(), line(task.title()));
    let state = match (&context.holder, context.story.handoffs().next_back()) {
        (Some(holder), _) => format!(", held by {}", line(&holder.describe())),
        (None, Some(handoff)) if task.is_handed_off() => {
            format!(", handed off {} ago and free to start", span(now.time.seconds_since(handoff.at)))
        }
        _ => String::new(),
    };
    say!(out, "Status: {}{state}. Type: {}", task.status(), task.task_type());
    if !task.text("rejection").is_empty() {
        say!(out, "Rejected: {}", line(task.text("rejection")));
    }
    out
}

fn heading(context: &Context, now: &Now, options: &Options) -> String {
    let (task, mut out) = (&context.task, standing(context, now));
    let points = Some(task.number("points")).filter(|points| *points != 0).map(|points| points.to_string());
    let facts = [
        ("Deleted", task.time("deleted_at").map(when).unwrap_or_default()),
        ("Labels", task.labels().join(", ")),
        ("Points", points.unwrap_or_default()),
        ("Sprint", task.text("sprint").into()),
        ("Due", task.text("due_date").into()),
        ("Deferred until", task.text("defer_until").into()),
        ("Change", task.change().unwrap_or("").into()),
        ("Delta", task.text("delta").into()),
        ("Renamed from", task.text("renamed_from").into()),
    ];
    for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        say!(out, "{name}: {}", line(value));
    }
    for (height, above) in context.ancestors.iter().enumerate() {
        say!(out, "{}: {}", if height == 0 { "Parent" } else { "Within" }, mention(above));
    }
    for waiter in &context.dependents {
        say!(out, "Needed by: {}", mention(waiter));
    }
    if options.long {
        say!(
            out,
            "Created: {}. Updated: {}. Version: {}",
            when(task.created_at),
            when(task.updated_at),
            task.version
        );
        for (key, value) in task.items("metadata") {
            say!(
                out,
                "meta.{}: {}",
                line(key),
                line(&value.as_str().map_or_else(|| value.to_string(), String::from))
            );
        }
    }
    out
}

fn history(out: &mut String, context: &Context, options: &Options) {
    let story = &context.story;
    if story.0.is_empty() {
        return say!(out, "\nNo handoff was left, and nothing is logged yet.");
    }
    let unreported = story.since_handoff().any(|entry| entry.detail_text("transition").is_empty());
    match story.handoffs().next() {
        None => say!(out, "\nHISTORY (no handoff was left; this is from the log):"),
        Some(_) if unreported && context.task.is_unfinished() => {
            say!(out, "\nHISTORY (no handoff was left for the latest work):")
        }
        Some(_) => say!(out, "\nHISTORY:"),
    }
    // What remains is at the top of the page, and what got done is shown as done.
    let done = story.handoffs().flat_map(|handoff| handoff.list("done"));
    let told: HashSet<_> = done.chain(story.remaining().items).map(|item| words_of(&item)).collect();
    for stint in story.stints() {
        say!(out, "{}", session_line(context, &stint));
        for entry in &stint.entries {
            let stamp = if options.long {
                format!("{} {} ", when(entry.at), line(&entry.alias))
            } else {
                String::new()
            };
            if entry.kind == kind::HANDOFF {
                say!(out, "  - {stamp}{}", handoff_line(entry));
                handoff_items(out, context, entry, &told, options);
            } else if let Some(label) = label(entry, options.long) {
                say!(out, "  - {stamp}{label}{}{}", hanging(&entry.text, 4), resolution(entry));
            }
        }
    }
}

pub fn session_line(context: &Context, stint: &Stint) -> String {
    let session = &context.sessions[&stint.session];
    format!(
        "Session {}{}, started {}, worked {}",
        line(&session.name),
        quoted_label(session),
        when(stint.started_at),
        span(stint.seconds)
    )
}

/// How an entry is introduced in the history; `None` when the page has shown it already.
pub fn label(entry: &Entry, long: bool) -> Option<String> {
    let is_listed = matches!(entry.kind.as_str(), kind::STEP | kind::EVIDENCE);
    let shown_above = is_listed
        || entry.is_open()
        || entry.is_dead_end()
        || (entry.is(LogType::Decision) && entry.state.is_empty());
    let routine = entry.detail_text("transition") == "start" && entry.text == "Started work";
    Some(match entry.category.as_str() {
        _ if !long && (shown_above || routine) => return None,
        // The verdict is in the log entry that goes with it.
        _ if entry.kind == kind::REVIEW && !long => return None,
        _ if entry.kind == kind::COMMENT => "comment: ".into(),
        _ if entry.kind == kind::STEP => "step: ".into(),
        "decision" if !entry.state.is_empty() => "superseded: ".into(),
        "question" if !entry.is_open() => "answered: ".into(),
        "progress" => String::new(),
        // Only what is open may answer `grep -i blocker`.
        "blocker" if !entry.is_open() => "resolved: ".into(),
        UNCERTAIN if !entry.is_open() => "settled: ".into(),
        other => format!("{}: ", line(other)),
    })
}

pub fn resolution(entry: &Entry) -> String {
    if entry.resolution.is_empty() { String::new() } else { format!(" -> {}", hanging(&entry.resolution, 6)) }
}

pub fn handoff_line(entry: &Entry) -> String {
    let number = |key| entry.detail.get(key).and_then(|value| value.as_i64()).filter(|number| *number > 0);
    let mut text = format!(
        "{}handoff {}",
        if entry.detail_flag("automatic") { "automatic " } else { "" },
        when(entry.at)
    );
    text.extend(number("duration_seconds").map(|seconds| format!(" after {}", span(seconds))));
    let place = format!("{} {}", entry.detail_text("branch"), short(entry.detail_text("commit")));
    if !place.trim().is_empty() {
        text += &format!(" on {}", line(place.trim()));
    }
    if let Some(count) = number("dirty_count").map(|count| count as usize) {
        let named: Vec<_> = entry.list("dirty_files").into_iter().take(5).collect();
        let more = if count > named.len() { ", …" } else { "" };
        let names =
            if named.is_empty() { String::new() } else { format!(" ({}{more})", line(&named.join(", "))) };
        text += &format!(", {}{names}", counted(count, "dirty file"));
    }
    text
}

fn handoff_items(
    out: &mut String,
    context: &Context,
    handoff: &Entry,
    told: &HashSet<String>,
    options: &Options,
) {
    let mut item = |label: &str, text: &str| say!(out, "    {label}{}", hanging(text, 6));
    if !handoff.text.is_empty() {
        item("note: ", &handoff.text);
    }
    handoff.list("done").iter().for_each(|text| item("done: ", text));
    for text in
        handoff.list("remaining").iter().filter(|text| options.long || !told.contains(&words_of(text)))
    {
        item("was left: ", text);
    }
    if handoff.detail_flag("nothing_remains") {
        item("", "nothing remains");
    }
    for part in context.story.parts_of(handoff) {
        if let Some(label) = label(part, options.long) {
            item(&label, &format!("{}{}", part.text, resolution(part)));
        }
    }
}
