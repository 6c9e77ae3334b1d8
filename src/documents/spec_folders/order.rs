//! What waits for what. The files state little of it, and imply the rest by their order.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::feature::Item;
use super::lines::{self, Line};
use super::pattern::pattern;

/// What the file says of an item's place in the order.
#[derive(Default)]
pub struct Place {
    /// It may run alongside its neighbours of the same kind.
    pub is_parallel: bool,
    pub follows_heading: bool,
    /// The first and the last id of each range that it depends on.
    pub named: Vec<(String, String)>,
}

/// Reads `(depends on T012, T014-T016)` and `_Depends: 1.2, 2_`.
pub fn named_in(text: &str) -> Vec<(String, String)> {
    let spec_kit = pattern!(
        r"(?i)\b(?:depends on|depends|blocked by|after):?\s+((?:T\d+(?:\.\d+)*[a-z]?(?:\s*(?:[,&+–-]|and)\s*)*)+)"
    );
    let kiro = pattern!(r"(?im)^[\W_]*depends(?: on)?[\s:*_]+(\d.*)$");
    let range = pattern!(r"(T?\d+(?:\.\d+)*[a-z]?)(?:\s*[-–]\s*(T?\d+(?:\.\d+)*[a-z]?))?");
    let mut named = Vec::new();
    for list in spec_kit.captures_iter(text).chain(kiro.captures_iter(text)) {
        for ids in range.captures_iter(&list[1]) {
            let last = ids.get(2).map_or(&ids[1], |last| last.as_str());
            named.push((ids[1].into(), last.into()));
        }
    }
    named
}

#[derive(Deserialize)]
struct Graph {
    waves: Vec<Wave>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Wave {
    Numbered { tasks: Vec<String> },
    Bare(Vec<String>),
}

/// The ids in each wave of Kiro's dependency graph. The waves run in order, and a wave's tasks together.
pub fn waves(lines: &[Line]) -> Vec<Vec<String>> {
    let section = lines::sections(lines)
        .find(|section| section.title.to_lowercase().contains("dependency graph"));
    let code = section
        .iter()
        .flat_map(|section| section.body)
        .filter(|line| line.is_code && !line.text.starts_with(['`', '~']));
    let graph = serde_json::from_str::<Graph>(&String::from_iter(code.map(|line| line.text)));
    let ids = |(Wave::Numbered { tasks } | Wave::Bare(tasks))| tasks;
    graph.map_or(Vec::new(), |graph| {
        graph.waves.into_iter().map(ids).collect()
    })
}

/// Gives the items their dependencies. Returns the ids that are named and that no item has.
pub fn link(items: &mut [Item], places: &[Place], waves: &[Vec<String>]) -> Vec<String> {
    let mut numbered = HashMap::new();
    for (at, item) in items.iter().enumerate().rev() {
        numbered.insert(item.number.clone(), at);
    }
    let mut unknown = Vec::new();
    let mut find = |id: &String| {
        let found = numbered.get(id).copied();
        unknown.extend(Some(id.clone()).filter(|id| found.is_none() && !unknown.contains(id)));
        found
    };
    for (at, place) in places.iter().enumerate() {
        for (first, last) in &place.named {
            if let (Some(first), Some(last)) = (find(first), find(last)) {
                let needs = work_within(items, first, last);
                items[at]
                    .stated_needs
                    .extend(needs.into_iter().filter(|needed| *needed != at));
            }
        }
    }
    let waves: Vec<Vec<usize>> = waves
        .iter()
        .map(|wave| wave.iter().filter_map(&mut find).collect())
        .collect();
    let all = 0..items.len();
    let leaves: Vec<_> = all.clone().filter(|at| !items[*at].is_group).collect();
    if waves.iter().any(|wave| !wave.is_empty()) {
        link_waves(items, &waves, &leaves);
        return unknown;
    }
    let phases: Vec<_> = all.filter(|at| items[*at].mark.is_none()).collect();
    link_in_order(items, places, &phases);
    let runs: Vec<_> = leaves
        .chunk_by(|a, b| phase_of(items, *a) == phase_of(items, *b))
        .collect();
    for run in runs {
        link_in_order(items, places, run);
    }
    unknown
}

fn lineage(items: &[Item], at: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(at), |at| items[*at].parent)
}

fn phase_of(items: &[Item], at: usize) -> Option<usize> {
    lineage(items, at).find(|above| items[*above].mark.is_none())
}

/// The work from `first` to the end of `last`. Optional work counts only if it is named itself.
fn work_within(items: &[Item], first: usize, last: usize) -> Vec<usize> {
    let within = (first..items.len())
        .take_while(|at| *at <= last || lineage(items, *at).any(|above| above == last));
    within
        .filter(|at| {
            !items[*at].is_group && (!items[*at].is_optional || [first, last].contains(at))
        })
        .collect()
}

/// Each waits for the step before it, unless it says what it waits for. Parallel neighbours are one step.
fn link_in_order(items: &mut [Item], places: &[Place], run: &[usize]) {
    let is_one_step = |a: &usize, b: &usize| {
        places[*a].is_parallel && places[*b].is_parallel && !places[*b].follows_heading
    };
    // The required items that nothing waits for yet.
    let mut latest: Vec<usize> = Vec::new();
    for step in run.chunk_by(is_one_step) {
        let mut awaited: HashSet<usize> = HashSet::new();
        for &at in step {
            let item = &mut items[at];
            if item.stated_needs.is_empty() {
                item.implied_needs = latest.clone();
            }
            if !item.is_optional {
                awaited.extend(item.stated_needs.iter().chain(&item.implied_needs));
            }
        }
        latest.extend(step.iter().filter(|at| !items[**at].is_optional));
        latest.retain(|at| !awaited.contains(at));
    }
}

fn link_waves(items: &mut [Item], waves: &[Vec<usize>], leaves: &[usize]) {
    let mut before: Vec<usize> = Vec::new();
    for wave in waves {
        for &at in wave {
            items[at].implied_needs = before.clone();
        }
        let required: Vec<_> = wave
            .iter()
            .copied()
            .filter(|at| !items[*at].is_optional)
            .collect();
        if !required.is_empty() {
            before = required;
        }
    }
    // What the graph leaves out, such as a checkpoint, waits for all that stands before it.
    let in_waves: HashSet<_> = waves.iter().flatten().collect();
    let mut earlier = Vec::new();
    for &at in leaves {
        let is_required = !items[at].is_optional;
        if !in_waves.contains(&at) {
            items[at].implied_needs = earlier.clone();
            if is_required {
                earlier.clear();
            }
        }
        earlier.extend(is_required.then_some(at));
    }
}
