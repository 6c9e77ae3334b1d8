//! Whether a new idea repeats a recorded dead end, judged by the words that they share.
//!
//! A dead end names a remedy and a problem. Only the remedy counts as a repeat, because another
//! remedy for the same problem is what a successor should try.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

/// Grammar, hedges, and words that any attempt has.
const FILLER: &str = "a an the to of in on at for from by with as and or but so that this it its is are was were be \
    been has have had do does did not no into around before after each every there up out off back i we if may might \
    could should would can maybe perhaps probably suspect try tried trying fix fixes fixed help helps helped work \
    works still again add added adding use using used set setting run running make made switch switching turn \
    turning change changing call calling cause caused causes due because ruled rule only some also \
    не на с в и к попробовать";

/// Directions of change. They say little until the thing changed matches too.
const DIRECTIONS: [&str; 6] = [
    "increase increasing raise raising double doubling longer larger bigger higher more grow extend bump bumping \
     upgrade upgrading",
    "decrease decreasing reduce reducing lower lowering smaller shorter fewer shrink halve halving",
    "remove removing delete deleting drop dropping clear clearing purge purging",
    "disable disabling",
    "enable enabling",
    "revert reverting rollback roll downgrade downgrading older",
];

const SYNONYMS: [&str; 4] = [
    "lock locks mutex",
    "sleep wait delay",
    "lifetime ttl",
    "compress compressing compression gzip",
];

/// What stands between a remedy and its problem: "X did not fix Y".
const REMEDY_FIRST: &str = " did not | didn't | does not | doesn't | do not | had no | has no | made no | gave no \
    | but | still | fails | failed | broke | breaks | only | left | не |没有|未能|无效";

/// What stands between a problem and its remedy or suspect: "Y is not caused by X".
const PROBLEM_FIRST: &str = " not caused by | not due to | not because | persists after | persists with | even with \
    | even after | despite ";

/// The share of a remedy's weight that a text must repeat.
const THRESHOLD: f32 = 0.55;
const THRESHOLD_AFAR: f32 = 0.75;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Word(String),
    Direction(usize),
    Number(String),
}

impl Term {
    fn weight(&self) -> f32 {
        match self {
            Term::Word(_) => 1.0,
            Term::Direction(_) => 0.5,
            Term::Number(_) => 0.2,
        }
    }
}

/// The index of the dead end that `text` most resembles, if any does. The last of equals wins.
pub fn most_like<'a>(text: &str, dead_ends: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    closest(text, dead_ends, |overlap| overlap.share >= THRESHOLD)
}

/// As `most_like`, for the dead ends of unrelated work. There are many, and a remedy that failed for one problem
/// may suit another. So most of the remedy must be repeated, and it must be a particular one or the problem the same.
pub fn repeated<'a>(text: &str, dead_ends: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    closest(text, dead_ends, |overlap| {
        let is_particular = overlap.remedy_words >= 2 || overlap.has_problem;
        overlap.share >= THRESHOLD_AFAR && is_particular
    })
}

/// What an idea shares with a dead end.
#[derive(Default)]
struct Overlap {
    share: f32,
    remedy_words: usize,
    has_problem: bool,
}

fn closest<'a>(
    text: &str,
    dead_ends: impl IntoIterator<Item = &'a str>,
    is_enough: fn(&Overlap) -> bool,
) -> Option<usize> {
    let idea = terms(&text.to_lowercase());
    let overlaps = dead_ends
        .into_iter()
        .map(|dead_end| overlap(&idea, dead_end));
    overlaps
        .enumerate()
        .filter(|(_, overlap)| is_enough(overlap))
        .max_by(|a, b| a.1.share.total_cmp(&b.1.share))
        .map(|(index, _)| index)
}

fn overlap(idea: &BTreeSet<Term>, dead_end: &str) -> Overlap {
    let dead_end = dead_end.to_lowercase().replace('’', "'");
    let (remedy, problem) = remedy_and_problem(&dead_end);
    let mut remedy = terms(remedy);
    let mut problem = terms(problem);
    if remedy.is_empty() {
        remedy = std::mem::take(&mut problem);
    }
    let is_word = |term: &&Term| matches!(term, Term::Word(_));
    let remedy_words = remedy.intersection(idea).filter(is_word).count();
    if remedy_words == 0 {
        return Overlap::default();
    }
    let shared: f32 = remedy.intersection(idea).map(Term::weight).sum();
    // A short idea can repeat a long account, and sharing the problem settles a close call.
    let whole = remedy
        .iter()
        .map(Term::weight)
        .sum::<f32>()
        .min(idea.iter().map(Term::weight).sum::<f32>().max(3.0));
    let has_problem = !problem.is_disjoint(idea);
    Overlap {
        share: shared / whole + if has_problem { 0.1 } else { 0.0 },
        remedy_words,
        has_problem,
    }
}

/// Without a known phrase between them, all of the text is taken as the remedy.
fn remedy_and_problem(text: &str) -> (&str, &str) {
    if let Some((problem, remedy)) = PROBLEM_FIRST
        .split('|')
        .find_map(|phrase| text.split_once(phrase))
    {
        return (remedy, problem);
    }
    let phrases = REMEDY_FIRST
        .split('|')
        .chain([", ", ": ", "; ", " as the cause "]);
    let mut cuts: Vec<usize> = phrases.filter_map(|phrase| text.find(phrase)).collect();
    cuts.sort_unstable();
    // An opening such as "Tried:" is not yet the remedy.
    text.split_at(
        cuts.into_iter()
            .find(|&cut| !terms(&text[..cut]).is_empty())
            .unwrap_or(text.len()),
    )
}

/// The terms of lower-case text. An identifier is one term; Chinese and Japanese give pairs of characters.
fn terms(text: &str) -> BTreeSet<Term> {
    let unspaced = |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}');
    let words = text.split(|c: char| unspaced(c) || !(c.is_alphanumeric() || c == '_'));
    let mut terms: BTreeSet<Term> = words.filter_map(term).collect();
    for run in text.split(|c| !unspaced(c)) {
        let run: Vec<char> = run.chars().collect();
        terms.extend(run.windows(2).map(|pair| Term::Word(pair.iter().collect())));
    }
    terms
}

fn term(word: &str) -> Option<Term> {
    let listed = |list: &str| list.contains(word) && list.split(' ').any(|listed| listed == word);
    if word.chars().count() < 2 || listed(FILLER) {
        return None;
    }
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(Term::Number(word.into()));
    }
    if let Some(direction) = DIRECTIONS.into_iter().position(listed) {
        return Some(Term::Direction(direction));
    }
    let word = SYNONYMS
        .into_iter()
        .find(|group| listed(group))
        .and_then(|group| group.split(' ').next())
        .unwrap_or(word);
    let language = if word.is_ascii() {
        Algorithm::English
    } else {
        Algorithm::Russian
    };
    Some(Term::Word(
        Stemmer::create(language).stem(word).into_owned(),
    ))
}

#[cfg(test)]
mod tests {
    use super::{most_like, repeated};

    /// How many of the 40 pairs with this half and label raise a warning.
    fn warnings(half: &str, label: &str) -> usize {
        let rows = include_str!("../../tests/data/dead_ends.tsv")
            .lines()
            .map(|row| row.split('\t').collect::<Vec<_>>());
        let rows: Vec<_> = rows
            .filter(|row| row[0] == half && row[1] == label)
            .collect();
        assert_eq!(rows.len(), 40);
        rows.iter()
            .filter(|row| most_like(row[3], [row[2]]).is_some())
            .count()
    }

    #[test]
    fn the_documented_rates_hold() {
        let rates = ["tuning", "held-out"]
            .map(|half| (warnings(half, "similar"), warnings(half, "different")));
        assert_eq!(rates, [(40, 1), (38, 1)]);
    }

    /// Each idea is put to the dead ends of all 160 pairs at once, as if each were on an unrelated task.
    #[test]
    fn the_documented_rates_hold_across_a_project() {
        let rows = include_str!("../../tests/data/dead_ends.tsv").lines();
        let rows = Vec::from_iter(rows.map(|row| row.split('\t').collect::<Vec<_>>()));
        let warning = |idea| repeated(idea, rows.iter().map(|row| row[2])).map(|at| rows[at][2]);
        let rates = ["tuning", "held-out"].map(|half| {
            let labelled = |label| rows.iter().filter(move |row| row[..2] == [half, label]);
            let found = labelled("similar").filter(|row| warning(row[3]) == Some(row[2]));
            let false_alarms = labelled("different").filter(|row| warning(row[3]).is_some());
            (found.count(), false_alarms.count())
        });
        assert_eq!(rates, [(29, 0), (27, 0)]);
        let missed = Vec::from_iter(
            rows.iter()
                .map(|row| row[2])
                .filter(|text| warning(text).is_none()),
        );
        assert_eq!(missed, [""; 0]);
    }

    #[test]
    fn the_closest_dead_end_is_named() {
        let dead_ends = [
            "",
            "a cache did not fix slow logins",
            "doubling the cache lifetime did not fix slow logins",
            "没有",
        ];
        assert_eq!(
            most_like("a longer cache lifetime may fix the slow login", dead_ends),
            Some(2)
        );
        assert_eq!(
            most_like("an index may fix the slow login", dead_ends),
            None
        );
        assert_eq!(most_like("", dead_ends), None);
    }
}
