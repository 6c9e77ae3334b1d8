//! How td recognises its own renderings. Digests are stored in events, so these functions can never change.

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

use super::imported::deltas::{self, Parts};
use super::imported::text::plain;
use crate::model::layout::Role;
use crate::model::values::Delta;

fn hash(domain: &str, parts: &[&str]) -> u64 {
    let mut hasher = Sha256::new_with_prefix(domain);
    for part in parts {
        hasher.update(part);
    }
    hasher
        .finalize()
        .iter()
        .take(8)
        .fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}

/// Of a whole file, line endings aside.
pub fn whole(text: &str) -> u64 {
    if text.contains('\r') {
        hash("file:", &[&text.replace("\r\n", "\n")])
    } else {
        hash("file:", &[text])
    }
}

/// Of a whole file without its white space, which a formatter may change.
pub fn signs(text: &str) -> u64 {
    hash("signs:", &[&String::from_iter(text.split_whitespace())])
}

/// Of one line, without the number of a task or a group: adding a task renumbers its neighbours.
pub fn line(line: &str) -> u64 {
    let body = line.trim_start();
    let Some(rest) = ["- [ ] ", "- [x] ", "## "]
        .iter()
        .find_map(|lead| body.strip_prefix(lead))
    else {
        return hash("line:", &[line]);
    };
    let lead = &line[..line.len() - rest.len()];
    hash(
        "line:",
        &[
            lead,
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'),
        ],
    )
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty())
}

/// Of one part of a requirement, or of a Purpose, whose name is empty.
fn part(name: &str, text: &str) -> u64 {
    hash("part:", &[name, "\n", text])
}

/// A line that was deleted by hand shows in no line's digest, but it does in these.
fn parts(text: &str) -> Vec<u64> {
    let blocks = deltas::parse(text);
    let mut digests = Vec::new();
    let mut delta = Delta::Added;
    for block in &blocks {
        if block.role == Role::Section {
            delta = deltas::section(&block.text).unwrap_or_default();
        } else if block.role != Role::Text {
            let parts = Parts::of(block);
            let texts = [
                format!("{delta} {}", parts.renamed_from),
                format!("description {}", parts.description()),
                format!("acceptance {}", parts.acceptance()),
            ];
            digests.extend(texts.iter().map(|text| part(parts.name, text)));
        }
    }
    digests.extend(deltas::purpose(&blocks).map(|at| part("", &plain(&blocks[at].text))));
    digests
}

/// Of a file, its lines and its parts.
pub fn all(text: &str) -> Vec<u64> {
    Known::default().learn(text)
}

/// Whether someone deleted lines from `text`: of the lines that both an `earlier` rendering and the `wanted` one
/// have, more are missing than it has new lines that could be their rewording. Ticking a box changes no line.
pub fn is_cut(earlier: &str, text: &str, wanted: &str) -> bool {
    let mut counts = HashMap::<u64, [usize; 3]>::new();
    for (at, version) in [earlier, text, wanted].into_iter().enumerate() {
        for each in lines(version) {
            counts
                .entry(line(&each.replacen("- [x] ", "- [ ] ", 1)))
                .or_default()[at] += 1;
        }
    }
    let mut lost = 0;
    let mut reworded = 0;
    for [earlier, now, wanted] in counts.into_values() {
        lost += earlier.min(wanted).saturating_sub(now);
        reworded += now.saturating_sub(earlier.max(wanted));
    }
    lost > reworded
}

fn is_conflict_marker(line: &str) -> bool {
    let rest = |mark| line.trim_start_matches(mark);
    ['<', '|', '=', '>'].into_iter().any(|mark| {
        line.len() - rest(mark).len() >= 7
            && (rest(mark).is_empty() || (mark != '=' && rest(mark).starts_with(' ')))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// One rendering, or git's unresolved merge of several.
    Rendered,
    /// Every line was rendered, but never in this arrangement: a clean merge, or an edit such as a deleted line.
    Rearranged,
    /// It has a line that no known rendering had.
    Foreign,
}

/// The digests of some renderings of one change.
#[derive(Clone, Default)]
pub struct Known(HashSet<u64>);

impl FromIterator<u64> for Known {
    fn from_iter<I: IntoIterator<Item = u64>>(digests: I) -> Self {
        Known(digests.into_iter().collect())
    }
}

impl Extend<u64> for Known {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, digests: I) {
        self.0.extend(digests);
    }
}

impl Known {
    pub fn has(&self, digest: u64) -> bool {
        self.0.contains(&digest)
    }

    pub fn has_file(&self, text: &str) -> bool {
        self.0.contains(&whole(text))
    }

    /// Whether it is no rendering, but differs from one only in white space.
    pub fn has_reformatted(&self, text: &str) -> bool {
        !self.has_file(text) && self.0.contains(&signs(text))
    }

    pub fn has_line(&self, text: &str) -> bool {
        self.0.contains(&line(text))
    }

    pub fn has_part(&self, name: &str, text: &str) -> bool {
        self.0.contains(&part(name, text))
    }

    pub fn origin(&self, text: &str) -> Origin {
        if self.has_file(text) || self.has_reformatted(text) {
            return Origin::Rendered;
        }
        let mut origin = Origin::Rearranged;
        for unknown in lines(text).filter(|text| !self.0.contains(&line(text))) {
            if !is_conflict_marker(unknown) {
                return Origin::Foreign;
            }
            if unknown.starts_with('<') {
                origin = Origin::Rendered;
            }
        }
        origin
    }

    /// Adds a rendering, and returns the digests that are new.
    pub fn learn(&mut self, text: &str) -> Vec<u64> {
        let file = whole(text);
        if self.0.contains(&file) {
            return Vec::new();
        }
        [file, signs(text)]
            .into_iter()
            .chain(lines(text).map(line))
            .chain(parts(text))
            .filter(|&digest| self.0.insert(digest))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_pinned() {
        assert_eq!(whole("a\r\n"), 0x265e_9aa7_e7c3_42b7);
        assert_eq!(line("  - [x] 1.2.3 a"), 0x1cc8_02d6_7044_33cb);
    }

    #[test]
    fn origins() {
        let mut known = Known::default();
        known.learn("## 1. G\n- [ ] 1.1 a\n");
        assert_eq!(known.learn("## 2. G\n- [ ] 2.1 b\n").len(), 3);
        assert_eq!(known.origin("## 1. G\r\n- [ ] 1.1 a\r\n"), Origin::Rendered);
        assert_eq!(
            known.origin("<<<<<<< HEAD\n- [ ] 1.1 a\n=======\n- [ ] 1.1 b\n>>>>>>> x\n"),
            Origin::Rendered
        );
        assert_eq!(
            known.origin("## 1. G\n- [ ] 1.1 a\n- [ ] 1.2 b\n"),
            Origin::Rearranged
        );
        assert_eq!(known.origin("## 1. G\n- [x] 1.1 a\n"), Origin::Foreign);
    }
}
