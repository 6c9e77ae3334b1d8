//! Events in words.

use serde_json::Value;
use uuid::Uuid;

use super::AsText;
use super::text::{clip, counted, hanging, line, say, short, when};
use crate::api::data::{EventData, Names};
use crate::api::reports::watch::Arrival;
use crate::api::tasks::history::{PastCommand, Undone};
use crate::model::entry::{Entry, Handoff};
use crate::model::event::{EventBody, Set};
use crate::model::footprint::Coded;
use crate::model::task::Task;
use crate::model::time::Time;

pub fn describe(told: &EventData) -> String {
    let EventData {
        event,
        previous,
        names,
        ..
    } = told;
    let words = match event.decode() {
        EventBody::Created(created) => {
            let fields = created
                .fields
                .iter()
                .map(|(field, value)| format!("{}={}", field.field(), names.shown(value)));
            format!(
                "created {}: {}",
                created.record,
                fields.collect::<Vec<_>>().join(", ")
            )
        }
        EventBody::Set(set) => describe_edit(names, &set, previous),
        EventBody::Appended(added) => format!("{}: appended {}", added.slot().field(), added.text),
        EventBody::Marked(mark) => format!("entry {} {}", mark.state, mark.text),
        EventBody::Truncated(cut) => format!("context cut to {} tokens", cut.budget),
        EventBody::Undone(_) => "undid an earlier command".into(),
        EventBody::Imported(row) => format!("{} {}", event.kind, row.action),
        EventBody::Coded(coded) => describe_code(&coded),
        EventBody::Entry(entry) => describe_entry(&entry),
        EventBody::Redacted(_)
        | EventBody::Compacted(_)
        | EventBody::Rendered(_)
        | EventBody::Uncaptured(_)
        | EventBody::Unknown => event.kind.clone(),
    };
    hanging(words.trim_end(), 4).into()
}

fn describe_code(Coded { now, dropped }: &Coded) -> String {
    let mut parts: Vec<_> = now
        .shas()
        .map(|sha| format!("added commit {}", short(sha)))
        .collect();
    parts.extend(
        dropped
            .iter()
            .map(|sha| format!("dropped commit {}", short(sha))),
    );
    parts.push(format!(
        "{} uncommitted",
        counted(now.uncommitted.len(), "file")
    ));
    format!("code: {}", parts.join(", "))
}

fn describe_edit(names: &Names, set: &Set, previous: &Value) -> String {
    let slot = set.slot();
    let field = slot.field();
    let value = names.shown(&set.value);
    match slot.key().map(|key| names.shown(&key.into())) {
        None => format!("{field}: {} -> {value}", names.shown(previous)),
        Some(key) if set.value.is_null() => format!("{field}: removed {key}"),
        Some(key) if set.value == true || slot.is_in(Task::LABELS) => {
            format!("{field}: added {key}")
        }
        Some(key) => format!("{field}: {key} = {value}"),
    }
}

fn describe_entry(entry: &Entry) -> String {
    let kind = entry.kind();
    let label = if entry.type_word().is_empty() {
        kind.as_str()
    } else {
        entry.type_word()
    };
    let lists = entry
        .handoff()
        .into_iter()
        .flat_map(Handoff::lists)
        .filter(|(_, items)| !items.is_empty());
    let lists = lists.map(|(list, items)| format!("\n{list}: {}", items.join("; ")));
    format!(
        "{label} {}: {}{}",
        entry.alias,
        entry.text,
        lists.collect::<String>()
    )
}

/// A heading for each command and subject, and a line for each event. It is built as they come.
#[derive(Default)]
pub struct Trail {
    pub text: String,
    heading: Option<(Uuid, Uuid, Time)>,
}

impl Trail {
    pub fn add(&mut self, told: &EventData) {
        if told.event.edits(Task::PLANNED)
            || told.event.edits(Task::PLAN_MARKS)
            || told.event.edits(Task::SOURCED)
        {
            return;
        }
        let heading = Some((told.event.command, told.event.subject, told.event.at));
        if self.heading != heading {
            say!(
                self.text,
                "{} {} {}",
                when(told.event.at),
                line(&told.author),
                told.subject
            );
        }
        self.heading = heading;
        say!(self.text, "  {}", describe(told));
    }
}

/// `update td-1a2b3c (priority: P2 -> P0)`
fn summary(command: &PastCommand) -> String {
    format!(
        "{} {} ({})",
        command.action_type,
        command.gist.subject,
        clip(&describe(&command.gist), 100)
    )
}

impl AsText for Undone {
    fn text(&self) -> String {
        format!("UNDONE {}", summary(&self.undone))
    }
}

impl AsText for Vec<PastCommand> {
    fn text(&self) -> String {
        if self.is_empty() {
            return "No commands in this session.".into();
        }
        let mut out = String::new();
        for command in self {
            let mark = if command.undone { " [undone]" } else { "" };
            say!(
                out,
                "{} {}{mark}",
                when(command.gist.event.at),
                summary(command)
            );
        }
        out
    }
}

/// One line of `td watch`.
pub fn arrival(arrival: &Arrival) -> String {
    let Arrival {
        cursor,
        type_word,
        event: told,
        ..
    } = arrival;
    let what = clip(&describe(told), 200);
    line(&format!(
        "{cursor} {} {type_word} {} {} {what}",
        told.event.at.to_second(),
        told.subject,
        told.session
    ))
    .into()
}
