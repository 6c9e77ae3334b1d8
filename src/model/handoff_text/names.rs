//! The names that people give to the lists of a handoff.

use super::marks::bullet;

#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Done,
    Remaining,
    Decisions,
    Uncertain,
    Blockers,
    DeadEnds,
    /// They are kept with the dead ends.
    Gotchas,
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
    let mut all = NAMES.into_iter().chain([
        (List::Remaining, FUTURE_NAMES),
        (List::DeadEnds, "dead end|tried|ruled out"),
    ]);
    all.find(|(_, names)| names.split('|').any(|known| known == name))
        .map(|(list, _)| list)
}

/// The words that give a title its meaning, tried in this order. `None` is for a title that only seems to have one.
const MEANINGS: [(Option<List>, &str); 9] = [
    (
        None,
        "definition of done|done when|done criteria|resolved|answered|unblocked|files|handoff|hand off|handover|prompt",
    ),
    (
        Some(List::DeadEnds),
        "didn't work|did not work|doesn't work|does not work|hasn't worked|dead end|what failed|failed approach|\
         failed attempt|approaches that failed|tried|ruled out|abandoned|rejected|do not repeat|don't repeat|\
         do not retry|don't retry|not to do",
    ),
    (
        Some(List::Gotchas),
        "gotcha|pitfall|watch out|caveat|warning|trap|footgun|landmine|avoid",
    ),
    (
        Some(List::Uncertain),
        "question|uncertain|uncertainties|uncertainty|unknown|unsure|open decision|pending decision|decisions needed|to decide",
    ),
    (
        Some(List::Remaining),
        "next step|next action|next task|next priorities|up next|next up|what's next|what is next|do next|remaining|\
         what remain|what's left|what is left|work left|left to|todo|to do|future work|further work|pending|\
         outstanding|not done|not yet|not started|unfinished|incomplete|in progress|follow up|followup|action item|\
         open item|open task|open work|upcoming|backlog|still need|to be done|needs doing",
    ),
    (None, "context|note|how|command|reference"),
    (
        Some(List::Blockers),
        "blocker|blocked|blocking|waiting on|waiting for",
    ),
    (Some(List::Decisions), "decision|decided"),
    (
        Some(List::Done),
        "done|completed|finished|accomplished|accomplishment|achievement|shipped|changes made|what changed|we did|i did",
    ),
];
/// These mean that work remains only when nothing else gives the title a meaning.
const WEAKER_FUTURE: &str = "next|resume|pick up|to continue";

/// The words in lower case, each between two spaces. `Next.js` and `TODO.md` stay one word.
fn spaced_words(text: &str) -> String {
    let text = text.to_lowercase().replace('’', "'");
    let words = text.split(|c: char| !(c.is_alphanumeric() || "'.".contains(c)));
    let words = words
        .map(|word| word.trim_matches(['\'', '.']))
        .filter(|word| !word.is_empty());
    format!(" {} ", Vec::from_iter(words).join(" "))
}

fn has_any(words: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| {
        words.contains(&format!(" {phrase} ")) || words.contains(&format!(" {phrase}s "))
    })
}

/// The list that a heading's words speak of, as in "Next steps / Future work". What is in brackets counts last.
pub fn list_meant(title: &str) -> Option<List> {
    const MOST_BYTES: usize = 100;
    let main_part = title.split(['(', '—']).next().unwrap_or(title);
    if title.len() > MOST_BYTES || has_any(&spaced_words(title), "resolved|answered") {
        return None;
    }
    let meaning = |text: &str| {
        let words = spaced_words(text);
        let found = MEANINGS
            .iter()
            .find(|(_, phrases)| has_any(&words, phrases));
        found
            .map(|(list, _)| *list)
            .or(has_any(&words, WEAKER_FUTURE).then_some(Some(List::Remaining)))
    };
    list_named(title).or_else(|| meaning(main_part).or_else(|| meaning(title))?)
}

/// The sentences of a note that speak of what is yet to be done, each with any list that it begins.
pub fn what_remains(note: &str) -> Vec<&str> {
    const CUES: &str = "next|remain|remaining|todo|left to|still|yet to|not yet|need to|needs to|to be done|unfinished";
    let mut found = Vec::new();
    let mut is_in_its_list = false;
    for line in note.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(item) = bullet(line).filter(|_| is_in_its_list) {
            found.push(item);
            continue;
        }
        let before = found.len();
        let sentences = line.split_inclusive(". ").map(str::trim);
        found.extend(sentences.filter(|sentence| has_any(&spaced_words(sentence), CUES)));
        is_in_its_list = found.len() > before && bullet(line).is_none();
    }
    found
}
