//! The tasks behind some code, with their reasons.

use super::AsText;
use super::page::section;
use super::text::{clip, hanging, line, say, short};
use crate::api::memory::why::{Link, Reasons, Writer};
use crate::model::entry::{Entry, EntryState};
use crate::model::error::some_of;
use crate::model::task::Task;

/// The other tasks of a file get one line each.
const MOST_IN_FULL: usize = 5;
const DESCRIPTION_BYTES: usize = 400;

fn lines(runs: &[[usize; 2]]) -> String {
    let run = |[first, last]: &[usize; 2]| {
        if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        }
    };
    let is_one = matches!(runs, [[first, last]] if first == last);
    let noun = if is_one { "line" } else { "lines" };
    format!("{noun} {}", some_of(&Vec::from_iter(runs.iter().map(run))))
}

fn commits(shas: &[String]) -> String {
    some_of(&Vec::from_iter(
        shas.iter().map(|sha| short(sha).to_owned()),
    ))
}

fn heading(writer: &Writer) -> String {
    let Writer { task, link, .. } = writer;
    let commits = commits(&writer.commits);
    let how = match link {
        Link::Commit => format!("committed in {commits}"),
        Link::Uncommitted => "not all committed".into(),
        Link::Copy => format!("rebased or picked as {commits}"),
        Link::Squash => format!("its change is in {commits}"),
        Link::Message => format!("named in the message of {commits}"),
    };
    let what = match (&writer.lines[..], writer.certain) {
        ([], _) => how,
        (runs, true) => format!("{}, {how}", lines(runs)),
        (runs, false) => format!("{how}; td cannot tell whether it wrote {}", lines(runs)),
    };
    let deleted = if task.is_deleted() { ", deleted" } else { "" };
    format!(
        "{} [{}{deleted}] {} ({what})",
        line(&task.name),
        task.status(),
        line(task.shown_title())
    )
}

fn reasons(out: &mut String, Writer { task, story, .. }: &Writer) {
    if let Some(description) = task.text_if_set(Task::DESCRIPTION) {
        say!(out, "  {}", clip(description, DESCRIPTION_BYTES));
    }
    let mut lists = String::new();
    let mut list = |title, test: fn(&Entry) -> bool, text: fn(&Entry) -> String| {
        let entries = story.0.iter().filter(|entry| test(entry));
        section(
            &mut lists,
            title,
            entries.map(|entry| hanging(&text(entry), 4).into_owned()),
        );
    };
    list("DECISIONS", Entry::is_binding, |entry| {
        format!("{} ({})", entry.as_decision(), entry.alias)
    });
    list(
        "SUPERSEDED",
        |entry| entry.state == EntryState::Superseded,
        |entry| format!("{} (by {})", entry.text, entry.resolution),
    );
    list("DEAD ENDS", Entry::is_dead_end, Entry::dead_end);
    if lists.is_empty() {
        say!(
            out,
            "  It has no decision, dead end or ruling; `td context {}` has its log.",
            task.name
        );
    }
    for text in lists.lines().filter(|text| !text.is_empty()) {
        say!(out, "  {text}");
    }
}

impl AsText for Reasons {
    fn text(&self) -> String {
        let mut out = String::new();
        let mut in_full = Vec::new();
        let mut has_more = false;
        for writer in &self.tasks {
            say!(out, "{}", heading(writer));
            if in_full.contains(&writer.task.id) {
                continue;
            }
            if in_full.len() < MOST_IN_FULL {
                in_full.push(writer.task.id);
                reasons(&mut out, writer);
            } else {
                has_more = true;
            }
        }
        if has_more {
            say!(
                out,
                "Reasons are shown for the first {MOST_IN_FULL}; `td context ID` or --json has the others'."
            );
        }
        let from = match &self.unknown_commits[..] {
            [] => "not committed".into(),
            shas => format!("from {}", commits(shas)),
        };
        match (&self.path, &self.unknown_lines[..]) {
            (None, _) if self.tasks.is_empty() => {
                say!(
                    out,
                    "No task is known for commit {}.",
                    commits(&self.unknown_commits)
                );
            }
            (Some(path), []) if self.tasks.is_empty() => {
                say!(out, "No task is known: {} is empty.", line(path))
            }
            (Some(path), runs @ [_, ..]) => {
                say!(
                    out,
                    "No task is known for {} of {} ({from}).",
                    lines(runs),
                    line(path)
                );
            }
            _ => {}
        }
        out
    }
}
