//! The rules of `openspec validate --strict`, and what would stop an archive although it passes them.

use std::collections::HashSet;

use super::delta::{Delta, Mention};
use super::files::{METADATA, Texts, capability_of, declares, deltas, is_hidden};
use super::problem::{Level, Problem};
use super::{checklist, lines, merge};

/// The worst come first.
pub fn problems(change: &str, files: &Texts, main_specs: &Texts) -> Vec<Problem> {
    let deltas = deltas(files);
    let mut found = layout(files, &deltas);
    for delta in &deltas {
        let main = main_specs.get(&delta.capability).map(String::as_str);
        let own = of_delta(delta, main);
        if own.iter().all(|problem| problem.level != Level::Error) {
            found.extend(merge::merge(change, files, delta, main).err());
        }
        found.extend(own);
    }
    found.extend(
        files
            .get("tasks.md")
            .into_iter()
            .flat_map(|text| checklist::problems(text)),
    );
    found.sort_by_key(|problem| problem.level);
    found
}

pub fn is_valid(problems: &[Problem]) -> bool {
    problems.iter().all(|problem| problem.level == Level::Merge)
}

/// A change with no spec at all is invalid, yet can be archived.
pub fn stops_archive(problem: &Problem) -> bool {
    problem.level != Level::Warning && problem.message != NO_DELTA
}

const NO_DELTA: &str = "the change has no requirement: add one, or set `skip_specs: true`";

fn layout(files: &Texts, deltas: &[Delta]) -> Vec<Problem> {
    let error = |path: &str, message: &str| Problem {
        level: Level::Error,
        path: path.into(),
        line: None,
        id: None,
        message: message.into(),
    };
    let below: Vec<_> = files
        .iter()
        .filter(|(path, _)| path.starts_with("specs/") && !is_hidden(path))
        .collect();
    let mut found = Vec::new();
    for (path, text) in below
        .iter()
        .filter(|(path, _)| capability_of(path).is_none())
    {
        if *path == "specs/spec.md"
            || (path.ends_with(".md") && Delta::parse("", text).has_sections)
        {
            found.push(error(
                path,
                "a delta is read only from specs/CAPABILITY/spec.md",
            ));
        }
    }
    if declares(files, "skip_specs") {
        if !below.is_empty() {
            found.push(error(METADATA, "`skip_specs` is set, but specs/ has files"));
        }
    } else if found.is_empty() && deltas.iter().all(|delta| delta.count() == 0) {
        found.push(error("specs", NO_DELTA));
    }
    found
}

fn of_delta(delta: &Delta, main: Option<&str>) -> Vec<Problem> {
    let mut found = Vec::new();
    if delta.count() == 0 {
        let message =
            "no requirement is under `## ADDED Requirements`, or MODIFIED, REMOVED or RENAMED";
        found.push(delta.problem(Level::Error, "", None, message.into()));
    }
    let mut report = |level, name: &str, line, fault: &str| {
        found.push(delta.problem(level, name, Some(line), format!("\"{name}\" {fault}")))
    };
    for each in &delta.unpaired {
        report(
            Level::Error,
            &each.name,
            each.line,
            "needs a FROM line and then a TO line",
        );
    }
    for each in &delta.strays {
        report(
            Level::Warning,
            &each.name,
            each.line,
            "is outside the delta sections, so it is ignored",
        );
    }
    let blocks = || delta.added.iter().chain(&delta.modified);
    for block in blocks() {
        let statement = block.statement();
        if statement.is_empty() {
            report(Level::Error, &block.name, block.line, "has no text");
        } else if !lines::has_keyword(&statement) {
            report(
                Level::Warning,
                &block.name,
                block.line,
                "has no SHALL or MUST in its text",
            );
        }
        if !lines::has_scenario(&lines::read(&block.text)) {
            report(Level::Error, &block.name, block.line, "has no scenario");
        }
    }
    let mut seen = HashSet::new();
    let removed = delta.removed.iter().map(|each| (&each.name, each.line));
    for (name, line) in blocks()
        .map(|block| (&block.name, block.line))
        .chain(removed)
    {
        if !seen.insert(name) {
            report(
                Level::Error,
                name,
                line,
                "is added, modified or removed more than once",
            );
        }
    }
    for (each, fault) in rename_faults(delta) {
        report(Level::Error, &each.name, each.line, fault);
    }
    found.extend(lost_scenarios(delta, main));
    found
}

/// Each old or new name that clashes with something else in the delta, and how.
fn rename_faults(delta: &Delta) -> Vec<(&Mention, &'static str)> {
    let mut faults = Vec::new();
    let mut old_names = HashSet::new();
    let mut new_names = HashSet::new();
    for (from, to) in &delta.renamed {
        if !old_names.insert(&from.name) {
            faults.push((from, "is renamed twice"));
        }
        if !new_names.insert(&to.name) {
            faults.push((to, "is the new name of two requirements"));
        }
        if delta.modified.iter().any(|block| block.name == from.name) {
            faults.push((from, "is renamed, so modify it under its new name"));
        }
        if delta.added.iter().any(|block| block.name == to.name) {
            faults.push((to, "is both added and a new name"));
        }
        if delta
            .removed
            .iter()
            .any(|each| lines::alike(&each.name, &from.name))
        {
            faults.push((from, "is both renamed and removed"));
        }
    }
    faults
}

/// A problem for each modified requirement that drops a scenario of the main spec.
fn lost_scenarios(delta: &Delta, main: Option<&str>) -> Vec<Problem> {
    let current = main.map(merge::requirements).unwrap_or_default();
    let mut found = Vec::new();
    for block in &delta.modified {
        let former = delta
            .renamed
            .iter()
            .filter(|(_, to)| to.name == block.name)
            .map(|(from, _)| &from.name);
        let mut names = std::iter::once(&block.name).chain(former);
        if let Some(old) = names.find_map(|name| current.iter().find(|old| old.name == *name)) {
            found.extend(delta.loss(Level::Error, block, old));
        }
    }
    found
}
