//! A task as the text of a pull request.

use schemars::JsonSchema;
use serde::Serialize;

use super::AsText;
use super::text::say;
use crate::api::handoff::context::Context;
use crate::api::specs::render::{block, inline};
use crate::model::entry::{EntryKind, EntryState};
use crate::model::steps::is_pending;
use crate::model::story::words_of;
use crate::model::task::Task;
use crate::model::values::LogType;

fn section(out: &mut String, title: &str, items: impl IntoIterator<Item = String>) {
    let mut seen = std::collections::HashSet::new();
    for (place, item) in items
        .into_iter()
        .filter(|item| seen.insert(words_of(item)))
        .enumerate()
    {
        if place == 0 {
            say!(out, "\n## {title}\n");
        }
        say!(out, "- {}", inline(&item));
    }
}

fn markdown(context: &Context) -> String {
    let Context { task, story, .. } = context;
    let mut out = format!("# {} ({})\n", inline(task.title()), inline(&task.name));
    if !task.text(Task::DESCRIPTION).is_empty() {
        say!(out, "\n{}", block(task.text(Task::DESCRIPTION)).trim_end());
    }
    let plan = story.plan();
    let mut done: Vec<_> = story
        .written_handoffs()
        .flat_map(|(_, handoff)| handoff.done.clone())
        .collect();
    done.extend(
        plan.iter()
            .filter(|step| step.state == EntryState::Done)
            .map(|step| step.text.clone()),
    );
    if done.is_empty() {
        let told = story.0.iter().filter(|entry| match entry.kind() {
            EntryKind::Handoff => !entry.is_automatic() && !entry.text.is_empty(),
            _ => entry.is_logged_progress(),
        });
        done = told.map(|entry| entry.text.clone()).collect();
    }
    section(&mut out, "What was done", done);
    section(
        &mut out,
        "Decisions",
        story.binding().map(|entry| entry.as_decision()),
    );
    section(
        &mut out,
        "Ruled out",
        story
            .0
            .iter()
            .filter(|entry| entry.is_dead_end())
            .map(|entry| entry.dead_end()),
    );
    let runs = story.latest_runs().into_iter().map(|(entry, run)| {
        let stale = context
            .freshness
            .as_ref()
            .is_some_and(|freshness| freshness.is_stale(run));
        let outcome = if run.passed() {
            "Passed".into()
        } else {
            format!("Failed with exit code {}", run.exit_code)
        };
        format!(
            "{outcome}{}: {}",
            if stale {
                " on earlier content (stale)"
            } else {
                ""
            },
            entry.text
        )
    });
    let exceptions = story
        .0
        .iter()
        .filter(|entry| entry.is(LogType::Security))
        .map(|entry| entry.text.clone());
    section(&mut out, "Evidence", runs.chain(exceptions));
    if task.is_unfinished() {
        let pending = plan
            .iter()
            .filter(|step| is_pending(step))
            .map(|step| step.text.clone());
        section(&mut out, "Not done", pending.chain(story.remaining().items));
    }
    section(
        &mut out,
        "Open questions",
        story
            .open_questions()
            .chain(story.open_blockers())
            .map(|entry| entry.text.clone()),
    );
    out
}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    id: String,
    pub markdown: String,
}

impl Description {
    pub fn of(context: &Context) -> Description {
        Description {
            id: context.task.name.clone(),
            markdown: markdown(context),
        }
    }
}

impl AsText for Description {
    fn text(&self) -> String {
        self.markdown.clone()
    }
}
