//! The briefing, and the answer to "what was I doing?".

use super::facts::remaining_title;
use super::page::section;
use super::rows::{quoted_label, row};
use super::text::{clip, hanging, line, say};
use crate::api::handoff::usage::{Briefed, Briefing, MOST_ROWS, Situation, Unfinished};
use crate::api::workflow::claims::Holder;
use crate::model::entry::Entry;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::values::Status;

/// Some harnesses show the model only this much of what a hook prints.
const MAX_BYTES: usize = 2000;

const COMMANDS: &str = "\
COMMANDS:
  td resume [ID]  claim a task, restore its files, read its state (td context ID only reads)
  td plan add STEP..., td plan done; td run -- COMMAND records a test
  td log TEXT     as you go; --decision --blocker --tried --hypothesis --result
  td handoff ID --done X --remaining Y [--decision Z --uncertain Q]   before you stop
  td close ID, or td review ID   when it is finished
  td create TITLE, td list, td --help; all take --json
";

pub fn session_line(session: &crate::model::session::Session) -> String {
    format!("Session {}{}", session.name, quoted_label(session))
}

/// As much of the live state as fits the limit, then the commands.
pub fn usage(briefing: &Briefing, with_commands: bool) -> String {
    let sizes = [(MOST_ROWS, 160), (4, 120), (3, 100), (2, 90), (1, 80)];
    let commands = if with_commands { COMMANDS } else { "" };
    let mut pages =
        sizes.into_iter().map(|(rows, width)| live_state(briefing, rows, width) + commands).peekable();
    let first_to_fit = std::iter::from_fn(|| pages.next().map(|page| (page, pages.peek().is_none())))
        .find(|(page, last)| *last || page.len() < MAX_BYTES);
    first_to_fit.map(|(page, _)| page).unwrap_or_default()
}

fn live_state(briefing: &Briefing, rows: usize, width: usize) -> String {
    let Situation { session, current, others, unfinished } = &briefing.situation;
    let mut out = clip(&session_line(session), width) + "\n";
    let list = |out: &mut String,
                title: &str,
                items: &mut dyn Iterator<Item = String>,
                total: usize,
                command: &str| {
        match total {
            0 => return,
            _ if total > rows => say!(out, "{title} ({rows} of {total}; {}):", clip(command, 60)),
            _ => say!(out, "{title}:"),
        }
        items.take(rows).for_each(|item| say!(out, "  {}", clip(&item, width)));
    };
    let with_reason = |task: &Task, reason: Option<String>| {
        let reason = reason.map(|reason| format!(" ({})", clip(&reason, width / 2 - 6))).unwrap_or_default();
        format!(
            "{}{reason}",
            clip(&format!("{} [{}] {}", task.name, task.priority(), task.title()), width - reason.len())
        )
    };
    if let Some((task, story)) = current {
        say!(out, "YOUR TASK: {}", clip(&with_reason(task, standing(task, session)), width));
        story.top_step().iter().for_each(|step| say!(out, "NEXT STEP: {}", clip(&step.text, width)));
        let (remaining, more) = (story.remaining(), format!("td context {}", task.name));
        let count = remaining.items.len();
        list(
            &mut out,
            remaining_title(remaining.carried_over),
            &mut remaining.items.into_iter(),
            count,
            &more,
        );
        let blockers = &mut story.open_blockers().map(|entry| format!("{} {}", entry.alias, entry.text));
        list(&mut out, "BLOCKERS", blockers, story.open_blockers().count(), &more);
        if let Some(last) = last_log(story) {
            say!(out, "LAST LOG: {}", clip(&last.text, width));
        }
    }
    let title = if current.is_some() { "ALSO YOURS" } else { "YOUR TASKS (give an id with each command)" };
    list(&mut out, title, &mut others.iter().map(|task| with_reason(task, None)), others.len(), "td current");
    let begun =
        &mut unfinished.tasks.iter().map(|(task, holder)| with_reason(task, Some(whereabouts(task, holder))));
    list(&mut out, unfinished_title(unfinished), begun, unfinished.total, "td current");
    let (in_review, total) = &briefing.in_review;
    list(
        &mut out,
        "AWAITING REVIEW",
        &mut in_review.iter().map(|task| with_reason(task, None)),
        *total,
        "td in-review",
    );
    let (ready, total) = &briefing.ready;
    list(
        &mut out,
        "READY",
        &mut ready.iter().map(|task| with_reason(task, task.offer_reason())),
        *total,
        "td ready",
    );
    if *total == 0 {
        say!(out, "Nothing is ready to start.");
    }
    briefing.notices.iter().for_each(|notice| say!(out, "{}", clip(notice, 160)));
    out
}

/// The newest thing said since the last handoff that is not shown elsewhere.
fn last_log(story: &Story) -> Option<&Entry> {
    story.since_handoff().filter(|entry| entry.transition().is_none() && !entry.is_open()).last()
}

/// Where the caller's current task stands, unless they simply hold it.
fn standing(task: &Task, session: &crate::model::session::Session) -> Option<String> {
    match task.holder() {
        Some(holder) if holder == session.id => {
            task.text_if_set(Task::REJECTION).map(|why| format!("rejected: {why}"))
        }
        Some(_) => Some("now held by another session".into()),
        None => task.offer_reason().or(Some(task.status().to_string())),
    }
}

fn unfinished_title(unfinished: &Unfinished) -> &'static str {
    if unfinished.here { "UNFINISHED IN THIS WORKTREE" } else { "UNFINISHED IN THIS STORE" }
}

fn whereabouts(task: &Task, holder: &Option<Holder>) -> String {
    match holder {
        Some(holder) => holder.describe(),
        None if task.status() == Status::Blocked => "blocked".into(),
        None => "handed off".into(),
    }
}

pub fn current(situation: &Situation, in_review: usize, ready: usize) -> String {
    let Situation { session, current, others, unfinished } = situation;
    let mut out = session_line(session) + "\n";
    match current {
        Some((task, story)) => {
            let standing = standing(task, session).map(|words| format!("  ({})", line(&words)));
            say!(out, "Current: {}{}", row(task), standing.unwrap_or_default());
            story.top_step().iter().for_each(|step| say!(out, "Next step: {}", hanging(&step.text, 4)));
            let remaining = story.remaining();
            section(
                &mut out,
                remaining_title(remaining.carried_over),
                remaining.items.iter().map(|item| hanging(item, 4)),
            );
            section(
                &mut out,
                "BLOCKERS",
                story.open_blockers().map(|entry| format!("blocker {}: {}", entry.alias, line(&entry.text))),
            );
            section(&mut out, "LAST LOG", last_log(story).iter().map(|entry| clip(&entry.text, 300)));
            section(&mut out, "ALSO YOURS", others.iter().map(row));
        }
        None if others.is_empty() => say!(out, "No current task."),
        None => section(&mut out, "YOUR TASKS (give an id with each command)", others.iter().map(row)),
    }
    let begun = unfinished
        .tasks
        .iter()
        .map(|(task, holder)| format!("{}  ({})", row(task), line(&whereabouts(task, holder))));
    section(&mut out, unfinished_title(unfinished), begun);
    if unfinished.total > unfinished.tasks.len() {
        say!(out, "  {} of {}; see `td list -s in_progress`", unfinished.tasks.len(), unfinished.total);
    }
    let id = current.as_ref().map_or("ID", |(task, _)| &task.name);
    say!(
        out,
        "\n{in_review} awaiting review (td in-review), {ready} ready (td ready). More: td context {id}"
    );
    out
}

impl Briefed {
    pub fn text(&self, with_commands: bool) -> String {
        self.facts.as_ref().map(|briefing| usage(briefing, with_commands)).unwrap_or_default()
    }
}
