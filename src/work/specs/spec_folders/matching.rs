//! Which task a box or a heading is, in a file that has no ids of td's and may have been edited.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Known;
use crate::model::sourced::{self, Part};

pub struct Line<'a> {
    pub part: Part,
    pub number: &'a str,
    /// With its number.
    pub title: &'a str,
    pub is_ticked: bool,
}

/// What a heading is known by when its words change.
pub fn phase_number(title: &str) -> &str {
    let rest = title.strip_prefix("Phase ").unwrap_or("");
    rest.split([':', ' ']).next().unwrap_or("")
}

pub fn title_digest(number: &str, title: &str) -> String {
    let words = match title.strip_prefix("Phase ") {
        Some(rest) if !number.is_empty() => rest,
        _ => title,
    };
    sourced::digest(words.strip_prefix(number).unwrap_or(words).trim())
}

/// For each line, the task with its number and words, or else with its words, or else with its number.
pub fn pair<'k>(lines: &[Line], known: &'k [Known]) -> Vec<Option<&'k Known>> {
    let mut pairs = twins_in_order(lines, known);
    let mut used: HashSet<_> = pairs.iter().flatten().map(|known| known.task.id).collect();
    for (by_number, by_words) in [(true, true), (false, true), (true, false)] {
        let key = |part: Part, number: &str, words: &str| {
            let (number, words) = (
                if by_number { number } else { "" },
                if by_words { words } else { "" },
            );
            format!("{part:?} {number} {words}")
        };
        let mut waiting = HashMap::<_, VecDeque<&Known>>::new();
        for known in known.iter().filter(|known| !used.contains(&known.task.id)) {
            let source = &known.source;
            waiting
                .entry(key(source.part, &source.number, &source.title))
                .or_default()
                .push_back(known);
        }
        for (line, pair) in lines
            .iter()
            .zip(&mut pairs)
            .filter(|(_, pair)| pair.is_none())
        {
            let words = title_digest(line.number, line.title);
            let Some(candidates) = waiting.get_mut(&key(line.part, line.number, &words)) else {
                continue;
            };
            *pair = candidates.pop_front_if(|known| by_words || is_reworded(line, known));
            used.extend(pair.map(|known: &Known| known.task.id));
        }
    }
    pairs
}

/// Boxes with the same words keep their order when they are renumbered, so while none is added or removed, it decides.
fn twins_in_order<'k>(lines: &[Line], known: &'k [Known]) -> Vec<Option<&'k Known>> {
    let mut twins = HashMap::<String, (Vec<usize>, Vec<&Known>)>::new();
    for (at, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.part == Part::Box)
    {
        twins
            .entry(title_digest(line.number, line.title))
            .or_default()
            .0
            .push(at);
    }
    for known in known.iter().filter(|known| known.source.part == Part::Box) {
        twins
            .entry(known.source.title.clone())
            .or_default()
            .1
            .push(known);
    }
    let digits = |number: &str| -> Vec<u64> {
        number
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|part| part.parse().ok())
            .collect()
    };
    let mut pairs = vec![None; lines.len()];
    for (mut places, mut tasks) in twins
        .into_values()
        .filter(|(places, tasks)| places.len() == tasks.len())
    {
        places.sort_by_key(|at| digits(lines[*at].number));
        tasks.sort_by_key(|known| digits(&known.source.number));
        for (at, known) in places.into_iter().zip(tasks) {
            pairs[at] = Some(known);
        }
    }
    pairs
}

/// Tools write a file anew and use its numbers again, so new work must not pass for a task that is over.
fn is_reworded(line: &Line, known: &Known) -> bool {
    let words = |title: &str| -> HashSet<String> {
        let all = title.split(|c: char| !c.is_alphanumeric()).skip(1);
        all.filter(|word| word.len() > 3)
            .map(str::to_lowercase)
            .collect()
    };
    let (old, new) = (words(known.task.title()), words(line.title));
    let shared = old.intersection(&new).count();
    let is_alike = shared > 0 && 2 * shared > old.len().min(new.len());
    let has_ended = !known.task.is_unfinished();
    !line.number.is_empty()
        && (is_alike || !has_ended || (line.is_ticked && !known.task.is_deleted()))
}
