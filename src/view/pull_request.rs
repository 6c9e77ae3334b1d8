//! A task as the text of a pull request.

use super::text::say;
use crate::documents::markdown::{block, inline};
use crate::model::event::kind;
use crate::model::steps::{StepStatus, is_pending};
use crate::model::story::words_of;
use crate::work::handoff::context::Context;
use crate::work::workflow::evidence;

fn section(out: &mut String, title: &str, items: impl IntoIterator<Item = String>) {
    let mut seen = std::collections::HashSet::new();
    for (place, item) in items.into_iter().filter(|item| seen.insert(words_of(item))).enumerate() {
        if place == 0 {
            say!(out, "\n## {title}\n");
        }
        say!(out, "- {}", inline(&item));
    }
}

pub fn markdown(context: &Context) -> String {
    let Context { task, story, .. } = context;
    let mut out = format!("# {} ({})\n", inline(task.title()), inline(&task.name));
    if !task.text("description").is_empty() {
        say!(out, "\n{}", block(task.text("description")).trim_end());
    }
    let plan = story.plan();
    let mut done: Vec<_> = story.written_handoffs().flat_map(|handoff| handoff.list("done")).collect();
    done.extend(
        plan.iter().filter(|step| step.state == StepStatus::Done.as_str()).map(|step| step.text.clone()),
    );
    if done.is_empty() {
        let told = story.0.iter().filter(|entry| match entry.kind.as_str() {
            kind::HANDOFF => !entry.detail_flag("automatic") && !entry.text.is_empty(),
            _ => entry.category == "progress" && entry.detail_text("transition").is_empty(),
        });
        done = told.map(|entry| entry.text.clone()).collect();
    }
    section(&mut out, "What was done", done);
    section(&mut out, "Decisions", story.decisions().map(|entry| entry.text.clone()));
    section(
        &mut out,
        "Ruled out",
        story.0.iter().filter(|entry| entry.is_dead_end()).map(|entry| entry.dead_end()),
    );
    let runs = evidence::latest(story).into_iter().map(|run| {
        let stale = context.tree_hash.as_ref().is_some_and(|tree| evidence::is_stale(run, tree));
        let outcome = if run.category == evidence::PASSED {
            "Passed".into()
        } else {
            format!("Failed with exit code {}", run.number("exit_code"))
        };
        format!("{outcome}{}: {}", if stale { " on earlier content (stale)" } else { "" }, run.text)
    });
    let exceptions = story.of_type(crate::model::values::LogType::Security).map(|entry| entry.text.clone());
    section(&mut out, "Evidence", runs.chain(exceptions));
    if task.is_unfinished() {
        let pending = plan.iter().filter(|step| is_pending(step)).map(|step| step.text.clone());
        section(&mut out, "Not done", pending.chain(story.remaining().items));
    }
    section(
        &mut out,
        "Open questions",
        story.open_questions().chain(story.open_blockers()).map(|entry| entry.text.clone()),
    );
    out
}
