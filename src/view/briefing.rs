//! The briefing, and the answer to "what was I doing?".

use super::facts::remaining_title;
use super::page::section;
use super::rows::{quoted_label, row};
use super::text::{clip, hanging, line, say};
use super::{inbox, memory};
use crate::api::handoff::usage::{Briefed, Briefing, MOST_ROWS, Situation, Unfinished};
use crate::api::workflow::claims::Holder;
use crate::model::entry::Entry;
use crate::model::session::Session;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::values::Status;

/// Some harnesses show the model only this much of what a hook prints.
const MAX_BYTES: usize = 2000;

const COMMANDS: &str = "\
COMMANDS:
  td resume [ID]  claim a task, restore its files, read its state (td context ID only reads)
  td plan add STEP..., td plan done; td run -- COMMAND records a test
  td log TEXT     as you go; --decision --blocker --tried --hypothesis --result --lesson
  td handoff ID --done X --remaining Y [--decision Z --uncertain Q]   before you stop
  td close ID, or td review ID   when it is finished
  td recall QUESTION, td why FILE:LINE, td create TITLE, td list, td --help; all take --json
";

pub fn session_line(session: &Session) -> String {
    format!("Session {}{}", session.name, quoted_label(session))
}

/// As much of the live state as fits the limit, then the commands.
pub fn usage(briefing: &Briefing, with_commands: bool) -> String {
    let commands = if with_commands { COMMANDS } else { "" };
    let mut page = String::new();
    for (rows, width) in [(MOST_ROWS, 160), (4, 120), (3, 100), (2, 90), (1, 80)] {
        page = live_state(briefing, Size { rows, width }) + commands;
        if page.len() < MAX_BYTES {
            break;
        }
    }
    page
}

/// How many items of each list are shown, and how many bytes of each.
#[derive(Clone, Copy)]
struct Size {
    rows: usize,
    width: usize,
}

impl Size {
    /// `command` is what shows the whole list.
    fn list(
        self,
        title: &str,
        items: impl Iterator<Item = String>,
        total: usize,
        command: &str,
    ) -> String {
        let Size { rows, width } = self;
        let mut out = match total {
            0 => return String::new(),
            _ if total > rows => format!("{title} ({rows} of {total}; {}):\n", clip(command, 60)),
            _ => format!("{title}:\n"),
        };
        for item in items.take(rows) {
            say!(out, "  {}", clip(&item, width));
        }
        out
    }

    fn task(self, task: &Task, reason: Option<String>) -> String {
        let reason = reason
            .map(|reason| format!(" ({})", clip(&reason, self.width / 2 - 6)))
            .unwrap_or_default();
        let named = format!("{} [{}] {}", task.name, task.priority(), task.shown_title());
        clip(&named, self.width - reason.len()) + &reason
    }
}

fn live_state(briefing: &Briefing, size: Size) -> String {
    let Situation {
        session,
        current,
        others,
        unfinished,
    } = &briefing.situation;
    let mut out = clip(&session_line(session), size.width) + "\n";
    if let Some((task, story)) = current {
        out += &current_task(task, story, session, size);
    }
    let title = if current.is_some() {
        "ALSO YOURS"
    } else {
        "YOUR TASKS (give an id with each command)"
    };
    let rows = others.iter().map(|task| size.task(task, None));
    out += &size.list(title, rows, others.len(), "td current");
    let rows = unfinished
        .tasks
        .iter()
        .map(|(task, holder)| size.task(task, Some(whereabouts(task, holder))));
    out += &size.list(
        unfinished_title(unfinished),
        rows,
        unfinished.total,
        "td current",
    );
    let (in_review, total) = &briefing.in_review;
    let rows = in_review.iter().map(|task| size.task(task, None));
    out += &size.list("AWAITING REVIEW", rows, *total, "td in-review");
    let (ready, total) = &briefing.ready;
    let rows = ready
        .iter()
        .map(|task| size.task(task, task.offer_reason()));
    out += &size.list("READY", rows, *total, "td ready");
    if *total == 0 {
        say!(out, "Nothing is ready to start.");
    }
    out += &inbox::summary(&briefing.inbox);
    let lessons = &briefing.lessons;
    let rows = lessons.notes.iter().map(memory::lesson);
    out += &size.list(memory::LESSONS, rows, lessons.total, "td note list");
    for notice in &briefing.notices {
        say!(out, "{}", clip(notice, 160));
    }
    out
}

fn current_task(task: &Task, story: &Story, session: &Session, size: Size) -> String {
    let mut out = format!(
        "YOUR TASK: {}\n",
        clip(&size.task(task, standing(task, session)), size.width)
    );
    if let Some(step) = story.top_step() {
        say!(out, "NEXT STEP: {}", clip(&step.text, size.width));
    }
    let more = format!("td context {}", task.name);
    let remaining = story.remaining();
    let count = remaining.items.len();
    out += &size.list(
        remaining_title(remaining.carried_over),
        remaining.items.into_iter(),
        count,
        &more,
    );
    let blockers = story
        .open_blockers()
        .map(|entry| format!("{} {}", entry.alias, entry.text));
    out += &size.list("BLOCKERS", blockers, story.open_blockers().count(), &more);
    if let Some(last) = last_log(story) {
        say!(out, "LAST LOG: {}", clip(&last.text, size.width));
    }
    out
}

/// The newest thing said since the last handoff that is not shown elsewhere.
fn last_log(story: &Story) -> Option<&Entry> {
    story
        .since_handoff()
        .filter(|entry| entry.transition().is_none() && !entry.is_open())
        .last()
}

/// Where the caller's current task stands, unless they simply hold it.
fn standing(task: &Task, session: &Session) -> Option<String> {
    match task.holder() {
        Some(holder) if holder == session.id && task.is_loose() => Some("no task yet".into()),
        Some(holder) if holder == session.id => task
            .text_if_set(Task::REJECTION)
            .map(|why| format!("rejected: {why}")),
        Some(_) => Some("now held by another session".into()),
        None => task.offer_reason().or(Some(task.status().to_string())),
    }
}

fn unfinished_title(unfinished: &Unfinished) -> &'static str {
    if unfinished.here {
        "UNFINISHED IN THIS WORKTREE"
    } else {
        "UNFINISHED IN THIS STORE"
    }
}

fn whereabouts(task: &Task, holder: &Option<Holder>) -> String {
    if task.is_loose() && holder.as_ref().is_none_or(|holder| holder.gone) {
        return format!("no task; td resume {}", task.name);
    }
    match holder {
        Some(holder) if task.is_loose() => format!("no task; {}", holder.describe()),
        Some(holder) => holder.describe(),
        None if task.status() == Status::Blocked => "blocked".into(),
        None => "handed off".into(),
    }
}

pub fn current(situation: &Situation, in_review: usize, ready: usize) -> String {
    let Situation {
        session,
        current,
        others,
        unfinished,
    } = situation;
    let mut out = session_line(session) + "\n";
    match current {
        Some((task, story)) => {
            let standing = standing(task, session).map(|words| format!("  ({})", line(&words)));
            say!(
                out,
                "Current: {}{}",
                row(task),
                standing.unwrap_or_default()
            );
            if let Some(step) = story.top_step() {
                say!(out, "Next step: {}", hanging(&step.text, 4));
            }
            let remaining = story.remaining();
            section(
                &mut out,
                remaining_title(remaining.carried_over),
                remaining.items.iter().map(|item| hanging(item, 4)),
            );
            section(
                &mut out,
                "BLOCKERS",
                story
                    .open_blockers()
                    .map(|entry| format!("blocker {}: {}", entry.alias, line(&entry.text))),
            );
            section(
                &mut out,
                "LAST LOG",
                last_log(story).iter().map(|entry| clip(&entry.text, 300)),
            );
            section(&mut out, "ALSO YOURS", others.iter().map(row));
        }
        None if others.is_empty() => say!(out, "No current task."),
        None => section(
            &mut out,
            "YOUR TASKS (give an id with each command)",
            others.iter().map(row),
        ),
    }
    let begun = unfinished
        .tasks
        .iter()
        .map(|(task, holder)| format!("{}  ({})", row(task), line(&whereabouts(task, holder))));
    section(&mut out, unfinished_title(unfinished), begun);
    if unfinished.total > unfinished.tasks.len() {
        say!(
            out,
            "  {} of {}; see `td list -s in_progress`",
            unfinished.tasks.len(),
            unfinished.total
        );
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
        self.facts
            .as_ref()
            .map(|briefing| usage(briefing, with_commands))
            .unwrap_or_default()
    }
}
