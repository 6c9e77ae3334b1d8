//! Gathering items and prose into a report.

use super::names::List;
use super::{Report, boxes};

/// Ways to say that a list is empty.
const NOTHING: &str = "none|n/a|nothing|null|nil|none currently|currently none|none yet|none so far|none known|\
    none at this time|none at the moment|none for now|nothing left|no blockers|no open questions";

fn says_nothing(list: &[String]) -> bool {
    let [only] = list else { return false };
    let only = only.trim_matches(|c| " .()*_\"'".contains(c));
    NOTHING
        .split('|')
        .any(|phrase| phrase.eq_ignore_ascii_case(only))
}

/// A report being filled.
#[derive(Default)]
pub struct Draft {
    pub note: Vec<String>,
    lists: [Vec<String>; 6],
    /// Unticked items from under other headings. They come after those that were given as next.
    also_remaining: Vec<String>,
    nothing_remains: bool,
}

impl Draft {
    pub fn add(&mut self, list: List, items: Vec<String>) {
        self.nothing_remains |= list == List::Remaining && items.is_empty();
        for item in items.into_iter().filter(|item| !item.trim().is_empty()) {
            self.put(list, "", &item);
        }
    }

    /// Adds an item where its box says, or else to `list`. `group` is the title of the subheading above it.
    pub fn put(&mut self, list: List, group: &str, item: &str) {
        for (is_done, text) in boxes::split(item) {
            let text = if group.is_empty() {
                text
            } else {
                format!("{group}: {text}")
            };
            match (is_done, list) {
                (Some(true), List::Remaining | List::Blockers | List::Uncertain) => {
                    self.lists[List::Done as usize].push(text)
                }
                (Some(false), List::Done) => self.also_remaining.push(text),
                (_, List::Gotchas) if says_nothing(std::slice::from_ref(&text)) => {}
                (_, List::Gotchas) => {
                    self.lists[List::DeadEnds as usize].push(format!("Gotcha: {text}"))
                }
                _ => self.lists[list as usize].push(text),
            }
        }
    }

    pub fn has_items(&self) -> bool {
        self.nothing_remains
            || self
                .lists
                .iter()
                .chain([&self.also_remaining])
                .any(|list| !list.is_empty())
    }

    pub fn finish(mut self) -> Report {
        self.note.retain(|part| !part.trim().is_empty());
        let [
            done,
            mut remaining,
            mut decisions,
            mut uncertain,
            mut blockers,
            mut dead_ends,
        ] = self.lists;
        if says_nothing(&remaining) {
            remaining.clear();
            self.nothing_remains = true;
        }
        remaining.extend(self.also_remaining);
        if self.nothing_remains && remaining.is_empty() {
            remaining.push("none".into());
        }
        for list in [
            &mut decisions,
            &mut uncertain,
            &mut blockers,
            &mut dead_ends,
        ] {
            if says_nothing(list) {
                list.clear();
            }
        }
        Report {
            note: self.note.join("\n\n"),
            done,
            remaining,
            decisions,
            uncertain,
            blockers,
            dead_ends,
        }
    }
}
