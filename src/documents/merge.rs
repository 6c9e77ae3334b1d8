//! Joining two branches' versions of a document, line by line.

use std::collections::{HashMap, HashSet};

use super::digest::{self, Known};

/// Of two renderings that differ only in their ticks, `sure` with those ticks of `closed` that the other side
/// has made since the `base`. That side had the code.
pub fn with_their_ticks(sure: &str, closed: &str, base: &str, theirs: &str) -> String {
    if sure.lines().count() != closed.lines().count() {
        return sure.into();
    }
    let [base, theirs] = [base, theirs].map(|text| Known::from_iter(digest::all(text)));
    let is_theirs = |line: &str| {
        let line = line.trim_end_matches(['\r', '\n']);
        theirs.has_line(line) && !base.has_line(line)
    };
    let pairs = sure.split_inclusive('\n').zip(closed.split_inclusive('\n'));
    pairs
        .map(|(unticked, ticked)| if is_theirs(ticked) { ticked } else { unticked })
        .collect()
}

/// The id in the comment that ends a task's line or a group's.
fn id_of(line: &str) -> Option<&str> {
    let (_, comment) = line.trim_end().strip_suffix(" -->")?.rsplit_once("<!-- ")?;
    Some(comment).filter(|id| !id.contains(' '))
}

const TICKED: &str = "- [x] ";
const EMPTY: &str = "- [ ] ";

/// What a line says, whatever its number and its tick.
fn wording(line: &str) -> u64 {
    digest::line(&line.trim_end().replacen(TICKED, EMPTY, 1))
}

/// A `union` of two sides, with one line for each task: in the wording that is not the `base`'s, and ticked if
/// either side ticks it. Only a task that both sides reworded keeps two.
pub fn one_line_per_task(union: &str, base: &str) -> String {
    let old_wordings: HashSet<_> = base.lines().map(wording).collect();
    let is_old = |line: &str| old_wordings.contains(&wording(line));
    let mut lines: Vec<String> = Vec::new();
    let mut places = HashMap::new();
    for line in union.split_inclusive('\n') {
        let place = id_of(line).map_or(lines.len(), |id| *places.entry(id).or_insert(lines.len()));
        let can_be_joined = |earlier: &&mut String| {
            is_old(earlier) || is_old(line) || wording(earlier) == wording(line)
        };
        let Some(earlier) = lines.get_mut(place).filter(can_be_joined) else {
            lines.push(line.into());
            continue;
        };
        let is_ticked = [earlier.as_str(), line]
            .iter()
            .any(|side| side.trim_start().starts_with(TICKED));
        if is_old(earlier) {
            *earlier = line.into();
        }
        if is_ticked {
            *earlier = earlier.replacen(EMPTY, TICKED, 1);
        }
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::one_line_per_task;

    #[test]
    fn a_tick_and_a_rewording_join_and_two_rewordings_both_stay() {
        let line = |text: &str| format!("- {text} <!-- td-1 -->\n");
        let merged =
            |ours, theirs| one_line_per_task(&(line(ours) + &line(theirs)), &line("[ ] 1.1 Old"));
        assert_eq!(merged("[x] 1.1 Old", "[ ] 1.2 Old"), line("[x] 1.2 Old"));
        assert_eq!(merged("[ ] 1.1 New", "[x] 1.1 Old"), line("[x] 1.1 New"));
        assert_eq!(
            merged("[ ] 1.1 Ours", "[ ] 1.1 Theirs"),
            line("[ ] 1.1 Ours") + &line("[ ] 1.1 Theirs")
        );
    }
}
