//! Lessons, and what is recalled: in an answer, and on a page.

use super::AsText;
use super::facts::{Fact, List, fact};
use super::text::{clip, counted, line, say};
use crate::api::handoff::context::Context;
use crate::api::memory::recall::{Indexed, MemoryData, Recalled};
use crate::model::memory::{Memory, MemoryKind};
use crate::model::note::Note;
use crate::model::time::{Time, span};

/// So much of a text is shown in an answer, and so much where nobody asked for it.
pub const ANSWER_BYTES: usize = 500;
const UNASKED_BYTES: usize = 300;
/// An excerpt begins so far before the word that matched.
const LEAD_BYTES: usize = 80;

pub const LESSONS: &str = "LESSONS";
pub const MEMORIES: &str = "FROM OTHER TASKS";

/// `nt-1a2b3c (src/*.rs): Its text`
pub fn lesson(note: &Note) -> String {
    format!("{}{}", lesson_label(note), Memory::of_note(note).text)
}

fn lesson_label(note: &Note) -> String {
    match Vec::from_iter(note.keys(Note::GLOBS)).join(", ") {
        globs if globs.is_empty() => format!("{}: ", note.name),
        globs => format!("{} ({}): ", note.name, clip(&globs, 60)),
    }
}

/// A long one is cut, and says where the rest is.
pub fn lesson_fact(note: &Note) -> Fact {
    let text = Memory::of_note(note).text;
    let rest = (text.len() > ANSWER_BYTES).then(|| format!(" (td note show {})", note.name));
    fact(
        lesson_label(note),
        &clip(&text, ANSWER_BYTES),
        rest.unwrap_or_default(),
    )
}

pub fn lessons(context: &Context) -> List {
    let lessons = &context.lessons;
    let mut facts = Vec::from_iter(lessons.notes.iter().map(lesson_fact));
    if let more @ 1.. = lessons.total - lessons.notes.len() {
        facts.push(fact("", &format!("and {more} more: `td note list`"), ""));
    }
    List {
        title: LESSONS,
        noun: "lesson",
        facts,
    }
}

pub fn memories(context: &Context) -> List {
    let one = |hit| unasked(&MemoryData::of(hit));
    List {
        title: MEMORIES,
        noun: "note of other tasks",
        facts: context.memories.iter().map(one).collect(),
    }
}

/// `td-1a2b3c dead end: Its text (in: Its task's title)`
pub fn unasked(hit: &MemoryData) -> Fact {
    let task = hit.task.as_deref().unwrap_or("");
    let stale = if hit.stale { ", STALE" } else { "" };
    let text = excerpt(hit, UNASKED_BYTES);
    match hit.kind {
        MemoryKind::Task => fact(
            format!("{task} closed{stale}: "),
            &format!("{}: {text}", clip(&hit.title, 100)),
            "",
        ),
        kind => fact(
            format!("{task} {}{stale}: ", named(kind)),
            &text,
            format!(" (in: {})", clip(&hit.title, 60)),
        ),
    }
}

fn named(kind: MemoryKind) -> String {
    kind.as_str().replace('_', " ")
}

/// The text on one line, less a task's title. Of a long one, the part with the weightiest word.
pub fn excerpt(hit: &MemoryData, bytes: usize) -> String {
    let own = hit
        .text
        .strip_prefix(hit.title.trim())
        .filter(|_| hit.kind == MemoryKind::Task);
    let text = Vec::from_iter(own.unwrap_or(&hit.text).split_whitespace()).join(" ");
    let lower = text.to_lowercase();
    // The text may have the word with another ending.
    let root = |word: &String| {
        word.chars()
            .take((word.chars().count().saturating_sub(3)).max(4))
            .collect::<String>()
    };
    let found = hit
        .words
        .iter()
        .find_map(|word| lower.find(word).or_else(|| lower.find(&root(word))));
    match found.filter(|at| text.len() > bytes && at + LEAD_BYTES > bytes) {
        Some(at) => format!(
            "…{}",
            clip(&text[text.floor_char_boundary(at - LEAD_BYTES)..], bytes)
        ),
        None => clip(&text, bytes),
    }
}

fn heading(hit: &MemoryData, now: Time) -> String {
    let age = span(now.seconds_since(hit.at));
    let mut remarks = vec![format!("{} ago", age.split(' ').next().unwrap_or(&age))];
    remarks.extend(hit.replaces.as_ref().map(|old| format!("supersedes {old}")));
    remarks.extend(
        hit.stale
            .then(|| "STALE: its files have changed much since".into()),
    );
    remarks.push(hit.reason.clone());
    let task = hit.task.as_ref().zip(hit.status);
    let task = task.map(|(id, status)| format!("{id} [{status}] {}", clip(&hit.title, 100)));
    let entry = hit
        .entry
        .as_ref()
        .map(|id| format!("{} {id}", named(hit.kind)));
    let names = Vec::from_iter(task.into_iter().chain(entry)).join(": ");
    format!("{names} ({})", remarks.join("; "))
}

impl AsText for Recalled {
    fn text(&self) -> String {
        let mut out = String::new();
        for hit in &self.hits {
            say!(out, "{}", line(&heading(hit, self.now)));
            let text = excerpt(hit, ANSWER_BYTES);
            if !text.is_empty() {
                say!(out, "  {text}");
            }
            for also in &hit.also {
                say!(
                    out,
                    "  {}: {}",
                    named(also.kind),
                    clip(&also.text, UNASKED_BYTES)
                );
            }
            if let (more @ 1.., Some(task)) = (hit.also_total - hit.also.len(), &hit.task) {
                say!(out, "  and {more} more: `td context {task}`");
            }
        }
        out
    }
}

impl AsText for Indexed {
    fn text(&self) -> String {
        match &self.model {
            Some(model) => format!(
                "INDEXED {} with {}",
                counted(self.vectors, "text"),
                line(model)
            ),
            None => "The vectors are deleted, and recall goes by words alone.".into(),
        }
    }
}
