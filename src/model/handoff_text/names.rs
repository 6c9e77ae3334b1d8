//! The names that people give to the lists of a handoff.

#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Done,
    Remaining,
    Decisions,
    Uncertain,
    Blockers,
}

/// Heading names in lower case, less a final "s".
const NAMES: [(List, &str); 5] = [
    (
        List::Done,
        "done|completed|finished|accomplished|work done|completed work|what was done|what's done",
    ),
    (
        List::Remaining,
        "remaining|remain|remaining work|remaining task|work remaining|what remain|what's left",
    ),
    (
        List::Decisions,
        "decision|decided|decisions made|key decision|design decision",
    ),
    (
        List::Uncertain,
        "uncertain|uncertainty|uncertaintie|unsure|unknown|question|open question",
    ),
    (
        List::Blockers,
        "blocker|blocked|blocked on|blocked by|open blocker|waiting on",
    ),
];
const FUTURE_NAMES: &str =
    "todo|to do|still to do|left to do|next|next step|pending|outstanding|not done";

pub fn list_named(name: &str) -> Option<List> {
    // Emphasis and emoji are decoration, but "Done?" and "Done." are sentences.
    let name =
        name.trim_matches(|c: char| "*_ \t".contains(c) || !(c.is_ascii() || c.is_alphanumeric()));
    let name = name
        .to_ascii_lowercase()
        .replace(['_', '-'], " ")
        .replace('’', "'");
    let name = name
        .strip_suffix(" items")
        .or(name.strip_suffix('s'))
        .unwrap_or(&name);
    let mut all = NAMES.into_iter().chain([(List::Remaining, FUTURE_NAMES)]);
    all.find(|(_, names)| names.split('|').any(|known| known == name))
        .map(|(list, _)| list)
}
