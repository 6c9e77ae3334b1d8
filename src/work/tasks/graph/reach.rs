//! How many nodes each node of a graph leads to.

use std::collections::HashSet;

/// `next` has each node's successors. A node does not count itself.
pub fn counts(next: &[Vec<usize>]) -> Vec<usize> {
    let order = successors_first(next);
    let mut counts = vec![None; next.len()];
    for &node in &order {
        counts[node] = Some(0);
    }
    // Where no node has two successors, as in a chain, nothing is reached by two ways.
    if next.iter().all(|successors| successors.len() < 2) {
        for &node in &order {
            counts[node] = Some(
                next[node]
                    .first()
                    .and_then(|only| counts[*only])
                    .map_or(0, |further| further + 1),
            );
        }
    } else {
        count_by_bits(next, &order, &mut counts);
    }
    let count = |(node, count): (usize, Option<usize>)| {
        count.unwrap_or_else(|| count_by_walking(next, node))
    };
    counts.into_iter().enumerate().map(count).collect()
}

/// The nodes that lead to no cycle, each after all that it leads to.
fn successors_first(next: &[Vec<usize>]) -> Vec<usize> {
    let mut before = vec![Vec::new(); next.len()];
    for (node, successors) in next.iter().enumerate() {
        successors
            .iter()
            .for_each(|successor| before[*successor].push(node));
    }
    let mut unplaced: Vec<_> = next.iter().map(Vec::len).collect();
    let mut order: Vec<_> = (0..next.len())
        .filter(|node| unplaced[*node] == 0)
        .collect();
    let mut done = 0;
    while let Some(&node) = order.get(done) {
        for &earlier in &before[node] {
            unplaced[earlier] -= 1;
            if unplaced[earlier] == 0 {
                order.push(earlier);
            }
        }
        done += 1;
    }
    order
}

/// Each pass follows 128 nodes, with a bit for each.
fn count_by_bits(next: &[Vec<usize>], order: &[usize], counts: &mut [Option<usize>]) {
    for first in (0..order.len()).step_by(u128::BITS as usize) {
        let mut reached = vec![0u128; next.len()];
        for (place, &node) in (0..).zip(&order[first..]) {
            let bits = next[node]
                .iter()
                .fold(0, |bits, successor| bits | reached[*successor]);
            counts[node] = counts[node].map(|count| count + bits.count_ones() as usize);
            reached[node] = bits | 1u128.checked_shl(place).unwrap_or(0);
        }
    }
}

fn count_by_walking(next: &[Vec<usize>], start: usize) -> usize {
    let mut seen = HashSet::from([start]);
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        pending.extend(
            next[node]
                .iter()
                .filter(|successor| seen.insert(**successor)),
        );
    }
    seen.len() - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_counted_as_a_walk_counts_it() {
        let shapes: [fn(usize) -> Vec<usize>; 4] = [
            |node| Vec::from_iter(node.checked_sub(1)),
            |node| (node.saturating_sub(2)..node).collect(),
            |node| {
                [node / 2, node / 3]
                    .into_iter()
                    .filter(|lower| *lower < node && lower % 5 != 0)
                    .collect()
            },
            |node| {
                if node == 200 {
                    vec![250]
                } else {
                    Vec::from_iter(node.checked_sub(1))
                }
            },
        ];
        for shape in shapes {
            let next: Vec<_> = (0..300).map(shape).collect();
            assert_eq!(
                counts(&next),
                Vec::from_iter((0..300).map(|node| count_by_walking(&next, node)))
            );
        }
    }
}
