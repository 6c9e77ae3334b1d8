//! OpenSpec's rules, on text alone. Its parsers work line by line, so these do too: a Markdown parser would disagree.

pub mod checklist;
pub mod config;
pub mod delta;
pub mod lines;
pub mod merge;
pub mod validate;

use std::collections::BTreeMap;

use delta::Delta;
use schemars::JsonSchema;
use serde::Serialize;

pub const METADATA: &str = ".openspec.yaml";

/// Texts by path from a change's folder, or main specs by capability.
pub type Texts = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Fails validation and stops an archive.
    Error,
    /// Fails validation.
    Warning,
    /// Passes validation, yet stops an archive.
    Merge,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Problem {
    pub level: Level,
    /// From the change's folder.
    pub path: String,
    pub line: Option<usize>,
    /// The task to fix.
    pub id: Option<String>,
    pub message: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let id = self.id.as_ref().map(|id| format!("{id} ")).unwrap_or_default();
        write!(f, "{id}{}{line}: {}", self.path, self.message)
    }
}

/// The path of a capability's main spec, from the root of a worktree.
pub fn main_spec(capability: &str) -> String {
    format!("openspec/specs/{capability}/spec.md")
}

/// The delta specs among a change's files.
pub fn deltas(files: &Texts) -> Vec<Delta> {
    let parse = |(path, text): (&String, &String)| Some(Delta::parse(capability_of(path)?, text));
    files.iter().filter_map(parse).collect()
}

pub fn capability_of(path: &str) -> Option<&str> {
    path.strip_prefix("specs/")?.strip_suffix("/spec.md").filter(|_| !is_hidden(path))
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

/// Whether the change's metadata sets `key` to true.
pub fn declares(files: &Texts, key: &str) -> bool {
    let lines = lines::read(files.get(METADATA).map_or("", String::as_str));
    let mut values = lines.iter().filter_map(|line| config::value_of(line.text, key));
    values.any(|value| matches!(value, "true" | "True" | "TRUE"))
}
