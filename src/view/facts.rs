//! The lists of a context page. The whole page and the budgeted one are both made of these.

use super::checkpoints;
use super::rows::mention;
use super::text::{line, span_ms, when};
use crate::api::handoff::context::Context;
use crate::model::checkpoint::{Lineage, State};
use crate::model::entry::{Entry, Evidence};
use crate::model::steps::is_pending;
use crate::model::task::Task;
use crate::model::values::Status;

/// One item: a text that may be cut, between a label and a remark that may not.
pub struct Fact {
    pub label: String,
    pub text: String,
    pub remark: String,
}

pub struct List {
    pub title: &'static str,
    /// What its items are called when some are left out.
    pub noun: &'static str,
    pub facts: Vec<Fact>,
}

pub fn fact(label: impl Into<String>, text: &str, remark: impl Into<String>) -> Fact {
    Fact {
        label: label.into(),
        text: text.into(),
        remark: remark.into(),
    }
}

pub fn remaining_title(carried_over: bool) -> &'static str {
    if carried_over {
        "REMAINING (carried over from an earlier handoff, perhaps done)"
    } else {
        "REMAINING"
    }
}

/// `2. [next] `, for the step at this place in the plan.
pub fn step(place: usize, step: &Entry, is_next: bool) -> Fact {
    let result = if step.resolution.is_empty() {
        String::new()
    } else {
        format!(" -> {}", step.resolution)
    };
    fact(
        format!(
            "{}. [{}] ",
            place + 1,
            if is_next { "next" } else { step.state.as_str() }
        ),
        &format!("{}{result}", step.text),
        "",
    )
}

pub fn plan(context: &Context, wanted: impl Fn(&Entry) -> bool) -> List {
    let steps = context.story.plan();
    let next = steps.iter().position(|step| is_pending(step));
    let facts = steps
        .iter()
        .enumerate()
        .filter(|(_, each)| wanted(each))
        .map(|(place, each)| step(place, each, Some(place) == next));
    List {
        title: "PLAN",
        noun: "step",
        facts: facts.collect(),
    }
}

pub fn remaining(context: &Context) -> List {
    let mut remaining = context.story.remaining();
    let plan = context.story.plan();
    remaining.items.retain(|item| {
        !plan
            .iter()
            .any(|step| step.text == *item && is_pending(step))
    });
    List {
        title: remaining_title(remaining.carried_over),
        noun: "remaining item",
        facts: remaining
            .items
            .iter()
            .map(|item| fact("", item, ""))
            .collect(),
    }
}

/// Each on one line with the word "blocker" in it, so that `grep -i blocker` prints the facts.
pub fn blockers(context: &Context) -> List {
    let logged = context
        .story
        .open_blockers()
        .map(|entry| fact(format!("blocker {}: ", entry.alias), &line(&entry.text), ""));
    let mut facts: Vec<_> = logged.collect();
    if facts.is_empty() && context.task.status() == Status::Blocked {
        facts.push(fact(
            "blocker: ",
            "its status is blocked, and no reason is open",
            "",
        ));
    }
    facts.extend(
        context
            .waits_for
            .iter()
            .map(|needed| fact("blocker: waits for ", &mention(needed), "")),
    );
    List {
        title: "BLOCKERS",
        noun: "blocker",
        facts,
    }
}

pub fn decisions(context: &Context) -> List {
    let facts = context
        .story
        .binding()
        .map(|entry| fact("", &entry.as_decision(), format!(" ({})", entry.alias)));
    List {
        title: "DECISIONS",
        noun: "decision",
        facts: facts.collect(),
    }
}

pub fn dead_ends(context: &Context) -> List {
    let facts = context
        .story
        .0
        .iter()
        .filter(|entry| entry.is_dead_end())
        .map(|entry| fact("", &entry.dead_end(), ""));
    List {
        title: "DEAD ENDS (do not repeat)",
        noun: "dead end",
        facts: facts.collect(),
    }
}

pub fn inherited(context: &Context) -> List {
    let one = |(task, entry): &(String, Entry)| {
        if entry.is_dead_end() {
            fact(format!("{task} dead end: "), &entry.dead_end(), "")
        } else {
            fact(format!("{task} decision: "), &entry.as_decision(), "")
        }
    };
    List {
        title: "FROM RELATED TASKS",
        noun: "lesson of related tasks",
        facts: context.inherited.iter().map(one).collect(),
    }
}

pub fn questions(context: &Context) -> List {
    let one = |entry: &Entry| {
        let owner = Some(entry.owner())
            .filter(|owner| !owner.is_empty())
            .map(|owner| format!("for {owner}: "));
        fact(
            owner.unwrap_or_default(),
            &entry.text,
            format!(" ({})", entry.alias),
        )
    };
    List {
        title: "OPEN QUESTIONS",
        noun: "question",
        facts: context.story.open_questions().map(one).collect(),
    }
}

/// The checks, the newest run of each command, and the saved work.
pub fn proof(context: &Context) -> List {
    let checks = context
        .task
        .keys(Task::CHECKS)
        .map(|check| fact("required before review or close: ", check, ""));
    let run = |(entry, run): (&Entry, &Evidence)| {
        let fresh = match &context.freshness {
            Some(freshness) if freshness.is_stale(run) => ", STALE",
            Some(_) => ", fresh",
            None if run.passed() && context.task.is_unfinished() => ", may be stale",
            None => "",
        };
        let outcome = if run.passed() {
            "passed: ".into()
        } else {
            format!("FAILED with {}: ", run.exit_code)
        };
        let remark = format!(
            " ({}, {}{fresh}){}",
            when(entry.at),
            span_ms(run.duration_ms),
            failure_end(run)
        );
        fact(outcome, &entry.text, remark)
    };
    let heads = if context.task.is_unfinished() {
        Lineage::of(&context.story).heads()
    } else {
        Vec::new()
    };
    let rival = if heads.len() > 1 {
        "one of two heads (`td conflicts`): "
    } else {
        ""
    };
    let saved = heads
        .iter()
        .filter(|head| heads.len() > 1 || State::of(head).has_work())
        .map(|saved| {
            let gap = if saved.text.is_empty() { "" } else { " " };
            let label = format!(
                "{rival}checkpoint {} of {}, {}{gap}",
                saved.alias,
                checkpoints::files(saved),
                when(saved.at)
            );
            fact(label, &saved.text, "")
        });
    let facts = checks
        .chain(context.story.latest_runs().into_iter().map(run))
        .chain(saved);
    List {
        title: "EVIDENCE AND SAVED WORK",
        noun: "piece of evidence",
        facts: facts.collect(),
    }
}

/// The last lines that a failed run printed, which mostly name what failed.
fn failure_end(run: &Evidence) -> String {
    if run.passed() {
        String::new()
    } else {
        output_end(&run.output, 400)
    }
}

/// A remark with the last `most_bytes` of an output, on one line.
pub fn output_end(output: &str, most_bytes: usize) -> String {
    let lines: Vec<_> = output
        .lines()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .collect();
    if lines.is_empty() {
        return String::new();
    }
    let whole = lines.join(" | ");
    let start = whole.ceil_char_boundary(whole.len().saturating_sub(most_bytes));
    format!(
        "; its output ends: {}{}",
        if start > 0 { "…" } else { "" },
        line(&whole[start..])
    )
}

pub fn ephemeral(context: &Context) -> List {
    let facts = context
        .ephemeral
        .iter()
        .map(|note| fact(format!("{}: ", note.category), &note.text, ""));
    List {
        title: "EPHEMERAL (this session only)",
        noun: "ephemeral note",
        facts: facts.collect(),
    }
}
