//! Joining two branches' versions of a document, line by line.

use std::collections::HashMap;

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

/// A `union` of two sides, with one line for each task. Of two, that which changed since the `base` stays,
/// and else that which is ticked.
pub fn one_line_per_task(union: &str, base: &str) -> String {
    let base = Known::from_iter(digest::all(base));
    let worth = |line: &str| {
        (
            !base.has_line(line.trim_end()),
            line.trim_start().starts_with("- [x]"),
        )
    };
    let mut lines: Vec<&str> = Vec::new();
    let mut places = HashMap::new();
    for line in union.split_inclusive('\n') {
        let place = id_of(line).map_or(lines.len(), |id| *places.entry(id).or_insert(lines.len()));
        match lines.get_mut(place) {
            Some(earlier) if worth(line) > worth(earlier) => *earlier = line,
            Some(_) => {}
            None => lines.push(line),
        }
    }
    lines.concat()
}
