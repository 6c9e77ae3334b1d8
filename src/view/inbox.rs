//! What needs a person, by kind.

use super::AsText;
use super::text::{clip, counted, hanging, line, say, when};
use crate::api::reports::inbox::{Counts, Inbox, Item, Kind, Section};

/// A longer question is cut, and the task's page has it whole.
const MOST_BYTES: usize = 600;

impl AsText for Inbox {
    fn text(&self) -> String {
        let sections: String = self
            .0
            .iter()
            .filter(|section| section.total > 0)
            .map(section)
            .collect();
        if sections.is_empty() {
            "Nothing needs you.".into()
        } else {
            sections
        }
    }
}

fn section(Section { kind, items, total }: &Section) -> String {
    let (title, remedy) = match kind {
        Kind::Question => ("QUESTIONS", "td resolve ENTRY ANSWER"),
        Kind::Blocker => ("BLOCKERS", "td resolve ENTRY TEXT, or td unblock ID"),
        Kind::Review => (
            "REVIEWS",
            "td diff ID; then td approve ID, or td reject ID --reason TEXT",
        ),
        Kind::Conflict => ("CONFLICTS", "td conflicts"),
        Kind::Stalled => (
            "STALLED",
            "td resume ID, with --force if its holder is only idle",
        ),
        Kind::NotLanded => ("CLOSED, NOT LANDED", "td diff ID"),
        Kind::Doubt => ("DOUBTS IN HANDOFFS", "td resolve ENTRY ANSWER"),
    };
    let mut out = format!("{title} ({remedy}):\n");
    for item in items {
        say!(out, "  {}", row(item));
    }
    if items.len() < *total {
        say!(out, "  {} of {total}; -n 0 shows all", items.len());
    }
    out
}

fn row(item: &Item) -> String {
    let task = format!("{} {}", line(&item.id), clip(&item.title, 80));
    if let Some(conflict) = &item.conflict {
        return format!("{task}: {}", super::conflicts::gist(conflict));
    }
    let mut source = Vec::new();
    if !item.by.is_empty() {
        source.extend([format!("from {}", line(&item.by)), when(item.since)]);
    }
    source.extend(
        item.owner
            .as_ref()
            .map(|owner| format!("for {}", line(owner))),
    );
    let source = if source.is_empty() {
        String::new()
    } else {
        format!(" ({})", source.join(", "))
    };
    match &item.entry {
        Some(entry) => format!("{entry} on {task}{source}\n    {}", whole_or_cut(item)),
        None if item.text.is_empty() => format!("{task}{source}"),
        None => format!("{task}{source}: {}", line(&item.text)),
    }
}

fn whole_or_cut(item: &Item) -> String {
    if item.text.len() <= MOST_BYTES {
        return hanging(&item.text, 4).into();
    }
    format!(
        "{} (all of it: `td context {}`)",
        clip(&item.text, MOST_BYTES),
        line(&item.id)
    )
}

/// The briefing's line, or nothing for an empty inbox.
pub fn summary(counts: &Counts) -> String {
    let bound = if counts.is_not_landed_sure {
        ""
    } else {
        "up to "
    };
    let parts = [
        (counts.question, counted(counts.question, "question")),
        (counts.blocker, counted(counts.blocker, "blocker")),
        (counts.review, counted(counts.review, "review")),
        (counts.conflict, counted(counts.conflict, "conflict")),
        (counts.stalled, format!("{} stalled", counts.stalled)),
        (
            counts.not_landed,
            format!("{bound}{} not landed", counts.not_landed),
        ),
        (counts.doubt, counted(counts.doubt, "doubt")),
    ];
    let said: Vec<_> = parts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(_, words)| words)
        .collect();
    if said.is_empty() {
        return String::new();
    }
    format!("INBOX (td inbox): {}\n", said.join(", "))
}
