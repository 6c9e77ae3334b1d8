//! What a command did to a task, as a sentence whose subject is the session that ran it.

use super::history;
use super::text::{counted, short};
use crate::api::data::{EventData, Names};
use crate::model::entry::{Entry, EntryBody, EntryState};
use crate::model::event::{EventBody, Marked, Set};
use crate::model::task::Task;
use crate::model::values::LogType;

pub fn sentence(task: &Task, gist: &EventData) -> String {
    match gist.event.decode() {
        EventBody::Created(_) => format!("Created {}", task.shown_title()),
        EventBody::Marked(mark) => marked(&mark),
        EventBody::Entry(entry) => written(&entry),
        EventBody::Set(set) => edited(&set, &gist.names),
        EventBody::Appended(added) => {
            format!("Added to the {}: {}", added.slot().field(), added.text)
        }
        EventBody::Coded(coded) => match coded.now.shas().last() {
            Some(sha) => format!("Committed {}", short(sha)),
            None => format!(
                "Left {} uncommitted",
                counted(coded.now.uncommitted.len(), "file")
            ),
        },
        EventBody::Undone(_) => "Undid an earlier command".into(),
        _ => history::describe(gist),
    }
}

fn with_text(deed: &str, text: &str) -> String {
    if text.is_empty() {
        deed.into()
    } else {
        format!("{deed}: {text}")
    }
}

fn marked(mark: &Marked) -> String {
    match mark.state {
        EntryState::Resolved => with_text("Settled an open point", &mark.text),
        EntryState::Done => with_text("Finished a step", &mark.text),
        EntryState::Retracted => "Took an entry back".into(),
        ref state => with_text(&format!("Marked an entry {state}"), &mark.text),
    }
}

fn written(entry: &Entry) -> String {
    let deed = match (&entry.body, entry.log_type()) {
        _ if entry.transition().is_some() => return entry.text.clone(),
        (EntryBody::Handoff(handoff), _) => {
            return match handoff.remaining.first() {
                Some(next) => format!("Handed off; next: {next}"),
                None => with_text("Handed off", &entry.text),
            };
        }
        (EntryBody::Evidence(run), _) => {
            return format!(
                "Ran {}, which {}",
                entry.text,
                if run.passed() { "passed" } else { "failed" }
            );
        }
        (EntryBody::Comment, _) => "Commented",
        (EntryBody::Step(_), _) => "Planned",
        (EntryBody::Checkpoint(_), _) => "Saved a checkpoint",
        (EntryBody::Review(_), _) => "Reviewed it",
        (_, Some(LogType::Question)) => "Asked",
        (_, Some(LogType::Decision)) => "Decided",
        (_, Some(LogType::Blocker)) => "Is blocked",
        (_, Some(LogType::Tried)) => "Tried",
        (_, Some(LogType::Excluded)) => "Ruled out",
        (_, Some(LogType::Hypothesis)) => "Suspects",
        (_, Some(LogType::Finding | LogType::Result)) => "Found",
        (_, Some(LogType::Error)) => "Met an error",
        _ => "Logged",
    };
    with_text(deed, &entry.text)
}

fn edited(set: &Set, names: &Names) -> String {
    let slot = set.slot();
    let field = slot.field().replace('_', " ");
    let key = slot.key().map(|key| names.shown(&key.into()));
    match (key, set.value.is_null()) {
        (_, false) if slot.is_in(Task::DELETED_AT) => "Deleted it".into(),
        (_, true) if slot.is_in(Task::DELETED_AT) => "Restored it".into(),
        _ if slot.is_in(Task::PLANNED) || slot.is_in(Task::PLAN_MARKS) => {
            "Applied its plan again".into()
        }
        _ if slot.is_in(Task::ISSUE) => "Followed its issue on GitHub".into(),
        _ if slot.is_in(Task::SOURCED) => "Matched it with its folder".into(),
        (Some(key), false) if slot.is_in(Task::DEPENDS) => format!("Made it wait for {key}"),
        (Some(key), true) if slot.is_in(Task::DEPENDS) => format!("Freed it from {key}"),
        (Some(key), false) => format!("Added {key} to its {field}"),
        (Some(key), true) => format!("Removed {key} from its {field}"),
        (None, false) if slot.is_in(Task::ASSIGNED_TO) => {
            format!("Assigned it to {}", names.shown(&set.value))
        }
        (None, false) => format!("Set its {field} to {}", names.shown(&set.value)),
        (None, true) => format!("Cleared its {field}"),
    }
}
