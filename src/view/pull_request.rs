//! A task, with all that is under it, as the text of a pull request.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::AsText;
use super::text::say;
use crate::api::handoff::context::Context;
use crate::api::specs::render::{block, inline};
use crate::model::entry::{Entry, EntryKind, EntryState};
use crate::model::steps::is_pending;
use crate::model::story::words_of;
use crate::model::task::Task;
use crate::model::values::{LogType, Status};

/// What a section says of one task.
type Items = fn(&Context) -> Vec<String>;

const SECTIONS: [(&str, Items); 6] = [
    ("What was done", done),
    ("Decisions", decisions),
    ("Ruled out", dead_ends),
    ("Evidence", evidence),
    ("Not done", not_done),
    ("Open questions", open_questions),
];

fn done(Context { story, .. }: &Context) -> Vec<String> {
    let mut done: Vec<_> = story
        .written_handoffs()
        .flat_map(|(_, handoff)| handoff.done.clone())
        .collect();
    let steps = story
        .plan()
        .into_iter()
        .filter(|step| step.state == EntryState::Done);
    done.extend(steps.map(|step| step.text.clone()));
    if !done.is_empty() {
        return done;
    }
    let told = story.0.iter().filter(|entry| match entry.kind() {
        EntryKind::Handoff => !entry.is_automatic() && !entry.text.is_empty(),
        _ => entry.is_logged_progress(),
    });
    told.map(|entry| entry.text.clone()).collect()
}

fn decisions(Context { story, .. }: &Context) -> Vec<String> {
    story.binding().map(Entry::as_decision).collect()
}

fn dead_ends(Context { story, .. }: &Context) -> Vec<String> {
    story
        .0
        .iter()
        .filter(|entry| entry.is_dead_end())
        .map(Entry::dead_end)
        .collect()
}

fn evidence(
    Context {
        story, freshness, ..
    }: &Context,
) -> Vec<String> {
    let runs = story.latest_runs().into_iter().map(|(entry, run)| {
        let outcome = if run.passed() {
            "Passed".into()
        } else {
            format!("Failed with exit code {}", run.exit_code)
        };
        let is_stale = freshness
            .as_ref()
            .is_some_and(|freshness| freshness.is_stale(run));
        let caveat = if is_stale {
            " on earlier content (stale)"
        } else {
            ""
        };
        format!("{outcome}{caveat}: {}", entry.text)
    });
    let exceptions = story.0.iter().filter(|entry| entry.is(LogType::Security));
    runs.chain(exceptions.map(|entry| entry.text.clone()))
        .collect()
}

fn not_done(Context { task, story, .. }: &Context) -> Vec<String> {
    if !task.is_unfinished() {
        return Vec::new();
    }
    let pending = story.plan().into_iter().filter(|step| is_pending(step));
    pending
        .map(|step| step.text.clone())
        .chain(story.remaining().items)
        .collect()
}

fn open_questions(Context { story, .. }: &Context) -> Vec<String> {
    story
        .open_questions()
        .chain(story.open_blockers())
        .map(|entry| entry.text.clone())
        .collect()
}

/// A task that only groups others has no box.
fn checklist_row(
    Context {
        task, ancestors, ..
    }: &Context,
    tree: &[Context],
) -> String {
    let root = &tree[0];
    let indent = "  ".repeat(ancestors.len().saturating_sub(root.ancestors.len() + 1));
    let named = format!("{} ({})", inline(task.title()), inline(&task.name));
    match task.status() {
        _ if task.is_given_up() => format!(
            "{indent}- Not done: {named}: {}",
            inline(task.text(Task::WONT_DO))
        ),
        _ if tree
            .iter()
            .any(|other| other.task.parent() == Some(task.id)) =>
        {
            format!("{indent}- {named}")
        }
        Status::Closed => format!("{indent}- [x] {named}"),
        status => format!(
            "{indent}- [ ] {named}, {}",
            status.as_str().replace('_', " ")
        ),
    }
}

/// `tree` has the root first. What comes from a task under it names that task.
fn markdown(tree: &[Context]) -> String {
    let [root, below @ ..] = tree else {
        return String::new();
    };
    let mut out = format!(
        "# {} ({})\n",
        inline(root.task.title()),
        inline(&root.task.name)
    );
    if let Some(description) = root.task.text_if_set(Task::DESCRIPTION) {
        say!(out, "\n{}", block(description).trim_end());
    }
    if !below.is_empty() {
        say!(out, "\n## Tasks\n");
    }
    for context in below {
        say!(out, "{}", checklist_row(context, tree));
    }
    for (title, items) in SECTIONS {
        let mut seen = HashSet::new();
        for context in tree {
            let is_root = context.task.id == root.task.id;
            let source = if is_root {
                String::new()
            } else {
                format!(" ({})", inline(&context.task.name))
            };
            for item in items(context) {
                if seen.is_empty() {
                    say!(out, "\n## {title}\n");
                }
                if seen.insert(words_of(&item)) {
                    say!(out, "- {}{source}", inline(&item));
                }
            }
        }
    }
    out
}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    id: String,
    pub markdown: String,
}

impl Description {
    pub fn of(tree: &[Context]) -> Description {
        Description {
            id: tree[0].task.name.clone(),
            markdown: markdown(tree),
        }
    }
}

impl AsText for Description {
    fn text(&self) -> String {
        self.markdown.clone()
    }
}
