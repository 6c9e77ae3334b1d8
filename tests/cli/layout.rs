//! The rules of the source's layout, which `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex_lite::Regex;

use crate::manual::ROOT;

const FRONT_ENDS: &[&str] = &["cli", "mcp", "serve", "monitor", "runner", "agents"];
/// Single files that know nothing of tasks.
const PLUMBING: &[&str] = &["child", "drafts", "input", "meter", "os", "relay"];

/// Each may use only those after it.
const ORDER: &[&str] = &[
    "main",
    "cli",
    "mcp",
    "serve",
    "monitor",
    "runner",
    "agents",
    "view",
    "api",
    "work/reports",
    "work/runs",
    "work/github",
    "work/admin",
    "work/handoff",
    "work/memory",
    "work/sync",
    "work/specs",
    "work/workflow",
    "work/code",
    "work/checkpoints",
    "work/sessions",
    "work/tasks",
    "work",
    "engine",
    "formats",
    "documents",
    "transport",
    "store",
    "repo",
    "query",
    "search",
    "child",
    "drafts",
    "input",
    "meter",
    "os",
    "relay",
    "model",
];

struct Source {
    /// From `src`.
    path: String,
    /// Without its unit tests and comments.
    code: String,
}

fn sources() -> Vec<Source> {
    let root = format!("{ROOT}/src/");
    let tests_or_comment = Regex::new(r"(?m)^#\[cfg\(test\)\]\nmod \w+ \{(?s:.*)|^ *//.*").unwrap();
    let mut sources = Vec::new();
    for path in glob::glob(&format!("{}**/*.rs", glob::Pattern::escape(&root))).unwrap() {
        let path = path.unwrap().to_str().unwrap().to_owned();
        if !path.ends_with("/tests.rs") && !path.ends_with("/fuzz.rs") {
            let code = tests_or_comment
                .replace_all(&fs::read_to_string(&path).unwrap(), "")
                .into();
            sources.push(Source {
                path: path[root.len()..].into(),
                code,
            });
        }
    }
    assert!(sources.len() > 200);
    sources
}

/// `a::{b, c::{d, e}}` is `a::b`, `a::c::d` and `a::c::e`.
fn flatten(import: &str) -> Vec<String> {
    let mut prefixes = vec![String::new()];
    let mut paths = Vec::new();
    for piece in import.split_inclusive(['{', '}', ',']) {
        let name = piece
            .trim_end_matches(['{', '}', ','])
            .split_whitespace()
            .next()
            .unwrap_or("");
        let path = format!("{}{name}", prefixes.last().unwrap());
        if piece.ends_with('{') {
            prefixes.push(path);
            continue;
        }
        if !name.is_empty() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

impl Source {
    fn module(&self) -> &str {
        self.path.trim_end_matches(".rs").trim_end_matches("/mod")
    }

    /// Everything of td's own that it names, as `work/tasks/edit/create`.
    fn uses(&self) -> Vec<String> {
        let named =
            Regex::new(r"use ((?:crate|super)::[^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
        let paths = named
            .captures_iter(&self.code)
            .flat_map(|found| flatten(found.get(1).or(found.get(2)).unwrap().as_str()));
        // In a single file, `super` is how an inner module names that file.
        let is_outward = |path: &String| self.module().contains('/') || path.starts_with("crate");
        paths
            .filter(is_outward)
            .map(|path| self.resolve(&path))
            .collect()
    }

    fn resolve(&self, path: &str) -> String {
        let mut parts: Vec<_> = self.module().split('/').collect();
        for part in path.split("::") {
            match part {
                "crate" => parts.clear(),
                "super" => drop(parts.pop()),
                "self" => {}
                name => parts.push(name),
            }
        }
        parts.join("/")
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn rank(path: &str) -> usize {
    ORDER
        .iter()
        .position(|folder| is_within(path, folder))
        .unwrap_or_else(|| panic!("give {path} a place in ORDER"))
}

#[test]
fn a_folder_uses_only_those_below_it() {
    let mut faults = Vec::new();
    for source in sources() {
        let upward = source
            .uses()
            .into_iter()
            .filter(|used| rank(used) < rank(source.module()));
        faults.extend(upward.map(|used| format!("{} uses {used}", source.path)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn front_ends_and_views_reach_nothing_below_the_operations() {
    let mut faults = Vec::new();
    for source in sources()
        .iter()
        .filter(|source| (rank("cli")..=rank("view")).contains(&rank(source.module())))
    {
        for used in source.uses() {
            let folder = ORDER[rank(&used)];
            if ![FRONT_ENDS, PLUMBING, &["view", "api", "model"]]
                .concat()
                .contains(&folder)
            {
                faults.push(format!("{} uses {used}", source.path));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn paths_are_resolved_in_the_form_that_git_takes_on_windows() {
    let faults: Vec<_> = sources()
        .into_iter()
        .filter(|source| !is_within(source.module(), "os") && source.code.contains("canonicalize"))
        .map(|source| source.path)
        .collect();
    assert!(faults.is_empty(), "use `os::Canonical` in {faults:#?}");
}

#[test]
fn the_files_of_documents_use_each_other_in_no_circle() {
    let sources: Vec<_> = sources()
        .into_iter()
        .filter(|source| is_within(source.module(), "documents"))
        .collect();
    let file_of = |used: &str| {
        sources
            .iter()
            .map(Source::module)
            .filter(|module| is_within(used, module))
            .max_by_key(|module| module.len())
    };
    let mut needs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for source in &sources {
        let used = source.uses().into_iter().filter_map(|used| file_of(&used));
        // A parent names its children without `crate` or `super`.
        let is_named_child = |other: &&str| {
            other.rsplit_once('/').is_some_and(|(parent, child)| {
                parent == source.module() && source.code.contains(&format!("{child}::"))
            })
        };
        let children = sources.iter().map(Source::module).filter(is_named_child);
        needs.insert(
            source.module(),
            used.chain(children)
                .filter(|used| *used != source.module())
                .collect(),
        );
    }
    while let Some((&settled, _)) = needs
        .iter()
        .find(|(_, used)| used.iter().all(|used| !needs.contains_key(used)))
    {
        needs.remove(settled);
    }
    assert!(
        needs.is_empty(),
        "these are in a circle, or use one: {needs:#?}"
    );
}

/// The files outside `allowed` in which `pattern` occurs.
fn occurs_outside(pattern: &str, allowed: &[&str]) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let outside = sources().into_iter().filter(|source| {
        !allowed
            .iter()
            .any(|folder| is_within(source.module(), folder))
    });
    outside
        .filter_map(|source| {
            Some(format!(
                "{}: {}",
                source.path,
                pattern.find(&source.code)?.as_str()
            ))
        })
        .collect()
}

#[test]
fn no_answer_is_built_by_hand() {
    // These make other tools' files, the wire format, a template's variables, the API's description and a debugging log.
    let allowed = [
        "formats",
        "agents/setup",
        "transport/batch",
        "view/report",
        "view/web",
        "serve/openapi",
        "store/trace",
    ];
    assert_eq!(occurs_outside(r"\bjson!", &allowed), [""; 0]);
}

#[test]
fn no_field_is_read_by_a_string() {
    // The redactor cleans every text of a body, also one that this td cannot decode.
    let decoders = [
        "engine/redactor",
        "model/event",
        "model/erasure",
        "model/entry/stored",
        "transport/batch",
    ];
    let other_tools = ["formats", "store/go", "agents", "mcp/arguments"];
    assert_eq!(
        occurs_outside(
            r#"[\w)]\["\w+"\]|(body|fields)\.get(_mut)?\(""#,
            &[&decoders[..], &other_tools].concat()
        ),
        [""; 0]
    );
}
