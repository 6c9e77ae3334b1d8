//! Lines as short digests, by which a change is known again after a squash or a rebase.
//!
//! Marks are stored in events, so the way in which they are made can never change.

use std::cmp::Reverse;
use std::collections::HashMap;

pub type Mark = u32;

/// The lines of a file, without regard to their order or to white space.
#[derive(Clone, Default)]
pub struct Lines(HashMap<Mark, Line>);

#[derive(Clone, Copy)]
struct Line {
    count: usize,
    length: usize,
}

impl Lines {
    /// A binary file has none.
    pub fn of(content: &[u8]) -> Lines {
        let mut lines = Lines::default();
        if content.contains(&0) {
            return lines;
        }
        for line in content.split(|byte| *byte == b'\n') {
            let length = signs(line).count();
            if length > 0 {
                lines
                    .0
                    .entry(of_line(line))
                    .or_insert(Line { count: 0, length })
                    .count += 1;
            }
        }
        lines
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.0.contains_key(&mark)
    }

    /// Whether most of the lines of the two are in only one of them.
    pub fn differs_much_from(&self, other: &Lines) -> bool {
        let shared = self.0.keys().filter(|mark| other.has(**mark)).count();
        shared * 4 < self.0.len() + other.0.len()
    }

    /// The lines that it has more often than `other`. The longest come first, as the least likely to be anyone's.
    pub fn beyond(&self, other: &Lines) -> Vec<Mark> {
        let is_more =
            |mark: &Mark, line: &Line| line.count > other.0.get(mark).map_or(0, |its| its.count);
        let mut more: Vec<_> = self
            .0
            .iter()
            .filter(|(mark, line)| is_more(mark, line))
            .collect();
        more.sort_unstable_by_key(|(mark, line)| (Reverse(line.length), **mark));
        more.into_iter().map(|(mark, _)| *mark).collect()
    }
}

fn signs(line: &[u8]) -> impl Iterator<Item = &u8> {
    line.iter().filter(|byte| !byte.is_ascii_whitespace())
}

pub fn of_line(line: &[u8]) -> Mark {
    fnv1a(signs(line))
}

pub fn of_text(text: &str) -> Mark {
    fnv1a(text.as_bytes().iter())
}

fn fnv1a<'a>(bytes: impl Iterator<Item = &'a u8>) -> Mark {
    bytes.fold(0x811c_9dc5, |mark, byte| {
        (mark ^ Mark::from(*byte)).wrapping_mul(0x0100_0193)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_pinned_and_ignore_white_space_and_order() {
        assert_eq!(of_text("a"), 0xe40c_292c);
        let before = Lines::of(b"one\ntwo words\n}\n");
        let after = Lines::of(b"  two\twords\r\n\n}\r\n}\na longer line\none");
        assert_eq!(
            after.beyond(&before),
            [of_text("alongerline"), of_text("}")]
        );
        assert!(before.beyond(&after).is_empty());
    }
}
