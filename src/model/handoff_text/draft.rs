//! Gathering items and prose into a report.

use super::Report;
use super::names::List;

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
    pub lists: [Vec<String>; 5],
    pub nothing_remains: bool,
}

impl Draft {
    pub fn add(&mut self, list: List, items: Vec<String>) {
        self.nothing_remains |= list == List::Remaining && items.is_empty();
        self.lists[list as usize].extend(items.into_iter().filter(|item| !item.trim().is_empty()));
    }

    pub fn finish(mut self) -> Report {
        self.note.retain(|part| !part.trim().is_empty());
        let [
            done,
            mut remaining,
            mut decisions,
            mut uncertain,
            mut blockers,
        ] = self.lists;
        if says_nothing(&remaining) || (self.nothing_remains && remaining.is_empty()) {
            remaining = vec!["none".into()];
        }
        for list in [&mut decisions, &mut uncertain, &mut blockers] {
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
        }
    }
}
