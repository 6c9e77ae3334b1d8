//! What td says on an issue. It has nothing that was captured from a conversation or is ephemeral.

use anyhow::Result;

use crate::documents::markdown::{block, inline};
use crate::engine::Reader;
use crate::model::entry::{Entry, EntryKind};
use crate::model::event::Event;
use crate::model::ids::{SessionId, TaskId};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::LogType;

/// When the task last changed in td. Of its entries, only those that are `shown` count.
pub fn as_of(r: &Reader, task: TaskId, shown: impl Fn(&Entry) -> bool) -> Result<Time> {
    let counts = |event: &Event| {
        let is_imported = event.lamport < 0;
        !is_imported
            && event.session != SessionId::NOBODY
            && event.entry().is_none_or(|entry| shown(&entry))
    };
    let events = r.store.events_of(task)?.into_iter().filter(counts);
    Ok(events.map(|event| event.at).max().unwrap_or_default())
}

fn is_shown(entry: &Entry) -> bool {
    entry.is(LogType::Blocker) || (entry.kind() == EntryKind::Handoff && !entry.is_automatic())
}

pub fn text(r: &Reader, task: &Task) -> Result<(String, Time)> {
    let story = r.story(task.id)?;
    let status = match task.text_if_set(Task::WONT_DO) {
        Some(why) if task.is_given_up() => format!("will not be done: {}", inline(why)),
        _ if task.is_stuck() => "blocked".into(),
        _ => task.status().as_str().replace('_', " "),
    };
    let mut out = format!("**Status in td:** {status} ({})\n", inline(&task.name));
    let mut lists = vec![(
        "Blockers",
        story
            .open_blockers()
            .map(|entry| entry.text.clone())
            .collect(),
    )];
    if let Some((entry, handoff)) = story.written_handoffs().next_back() {
        out += "\n### Latest handoff\n";
        if !entry.text.is_empty() {
            out += &format!("\n{}\n", block(&entry.text).trim_end());
        }
        let remaining = if task.is_unfinished() {
            story.remaining().items
        } else {
            Vec::new()
        };
        let told = [
            ("Done", handoff.done.clone()),
            ("Remaining", remaining),
            ("Decisions", handoff.decisions.clone()),
            ("Uncertain", handoff.uncertain.clone()),
        ];
        lists.splice(..0, told);
    }
    for (title, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        out += &format!("\n**{title}**\n\n");
        out.extend(items.iter().map(|item| format!("- {}\n", inline(item))));
    }
    Ok((out, as_of(r, task.id, is_shown)?))
}
