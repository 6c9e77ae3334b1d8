//! A set of numbers that come mostly in runs.

use std::collections::BTreeMap;

/// The first number of each run, and its last. Runs neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spans(pub BTreeMap<i64, i64>);

impl Spans {
    pub fn add(&mut self, mut first: i64, mut last: i64) {
        while let Some((&start, &end)) = self
            .0
            .range(..=last + 1)
            .next_back()
            .filter(|(_, end)| **end + 1 >= first)
        {
            self.0.remove(&start);
            first = first.min(start);
            last = last.max(end);
        }
        self.0.insert(first, last);
    }

    /// How many numbers it holds.
    pub fn count(&self) -> u64 {
        let lengths = self.0.iter().map(|(first, last)| last - first + 1);
        lengths.sum::<i64>() as u64
    }

    /// The runs from 1 to `end` that are not in the set.
    pub fn gaps(&self, end: i64) -> Vec<(i64, i64)> {
        let starts = std::iter::once(1).chain(self.0.values().map(|last| last + 1));
        let ends = self.0.keys().map(|first| (first - 1).min(end)).chain([end]);
        starts
            .zip(ends)
            .filter(|(first, last)| first <= last)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::collection::vec;

    use super::Spans;
    use crate::model::property;

    #[test]
    fn the_gaps_are_what_was_never_added() {
        property::check(200, vec((1..40_i64, 0..4_i64), 0..12), |runs| {
            let mut spans = Spans::default();
            let mut added = HashSet::new();
            for (first, length) in runs {
                spans.add(first, first + length);
                added.extend(first..=first + length);
            }
            assert_eq!(spans.count(), added.len() as u64);
            let gaps: Vec<_> = spans
                .gaps(35)
                .into_iter()
                .flat_map(|(first, last)| first..=last)
                .collect();
            assert_eq!(
                gaps,
                (1..=35).filter(|n| !added.contains(n)).collect::<Vec<_>>()
            );
        });
    }
}
