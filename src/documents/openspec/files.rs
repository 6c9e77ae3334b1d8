//! A change's files, and what each is to OpenSpec.

use std::collections::BTreeMap;

use super::delta::Delta;
use super::{config, lines};

pub const METADATA: &str = ".openspec.yaml";

/// Texts by path from a change's folder, or main specs by capability.
pub type Texts = BTreeMap<String, String>;

/// The delta specs among a change's files.
pub fn deltas(files: &Texts) -> Vec<Delta> {
    let parse = |(path, text): (&String, &String)| Some(Delta::parse(capability_of(path)?, text));
    files.iter().filter_map(parse).collect()
}

pub fn capability_of(path: &str) -> Option<&str> {
    if is_hidden(path) {
        return None;
    }
    path.strip_prefix("specs/")?.strip_suffix("/spec.md")
}

pub(super) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

/// Whether the change's metadata sets `key` to true.
pub fn declares(files: &Texts, key: &str) -> bool {
    let lines = lines::read(files.get(METADATA).map_or("", String::as_str));
    let mut values = lines
        .iter()
        .filter_map(|line| config::value_of(line.text, key));
    values.any(|value| matches!(value, "true" | "True" | "TRUE"))
}
