//! What td says on an issue. It has nothing that was captured from a conversation or is ephemeral.

use anyhow::Result;

use crate::documents::markdown::{block, inline};
use crate::engine::Reader;
use crate::model::entry::{Entry, EntryBody};
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::time::Time;

/// The time of the last handoff or change of status.
pub fn as_of(story: &Story) -> Time {
    let moves_it = |entry: &&Entry| match &entry.body {
        EntryBody::Log(log) => log.transition.is_some(),
        EntryBody::Handoff(_) => !entry.is_automatic(),
        _ => false,
    };
    story
        .0
        .iter()
        .filter(moves_it)
        .map(|entry| entry.at)
        .max()
        .unwrap_or_default()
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
    Ok((out, as_of(&story)))
}
