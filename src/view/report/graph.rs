//! Where the dependency graph's boxes and arrows go: each task to the right of all that it waits for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::api::tasks::tree::Diagram;
use crate::view::columns::fit;
use crate::view::rows::mention;

const MOST_NODES: usize = 60;
const BOX: (usize, usize) = (200, 48);
const CELL: (usize, usize) = (244, 68);

type Link = (usize, usize);

/// `total` counts the dependencies that the diagram lacks too.
pub fn draw(diagram: &Diagram, total: usize) -> Value {
    let mut links = diagram.needs.clone();
    links.sort_by_cached_key(|(from, to)| {
        [to, from].map(|end| !diagram.tasks[*end].is_unfinished())
    });
    let mut shown = BTreeSet::new();
    links.retain(|(from, to)| {
        let fits = shown.len()
            + [from, to]
                .iter()
                .filter(|end| !shown.contains(**end))
                .count()
            <= MOST_NODES;
        if fits {
            shown.extend([*from, *to]);
        }
        fits
    });
    let cells = cells(&shown, &links);
    let corner = |node: &usize| (2 + cells[node].0 * CELL.0, 16 + cells[node].1 * CELL.1);
    let nodes = shown.iter().map(|node| {
        let task = &diagram.tasks[*node];
        let (x, y) = corner(node);
        json!({
            "x": x,
            "y": y,
            "id": fit(&task.name, 14),
            "name": task.name,
            "title": fit(task.title(), 22),
            "status": task.status(),
            "tip": mention(task),
        })
    });
    let arrows = links.iter().map(|(from, to)| {
        let (left, top) = corner(from);
        let (x2, end_top) = corner(to);
        let x1 = left + BOX.0;
        let y1 = top + BOX.1 / 2;
        let y2 = end_top + BOX.1 / 2;
        if x2 == left + CELL.0 {
            return format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + 24, x2 - 28);
        }
        // A longer arrow keeps to the gaps between boxes, so that it cannot seem to come from one that it passes.
        // Each column has its own track in a gap, so that arrows from different columns do not merge.
        let track = 5 + cells[from].0 % 3 * 5;
        let gap = if end_top > top {
            top + BOX.1 + track
        } else {
            top - track
        };
        let leave = if gap < y1 { top + 8 } else { top + BOX.1 - 8 };
        let turn = x2.saturating_sub(34);
        let arrive = if gap < y2 { y2 - 13 } else { y2 + 13 };
        format!(
            "M{x1} {leave}L{} {gap}H{turn}L{} {arrive}H{x2}",
            x1 + 14,
            x2.saturating_sub(14)
        )
    });
    json!({
        "total": total,
        "width": shown.iter().map(|node| corner(node).0 + BOX.0 + 14).max(),
        "height": shown.iter().map(|node| corner(node).1 + BOX.1 + 2).max(),
        "nodes": nodes.collect::<Value>(),
        "rows": arrows.collect::<Value>(),
    })
}

/// Each node's column and row. Nodes that are linked share a band of rows.
fn cells(nodes: &BTreeSet<usize>, links: &[Link]) -> BTreeMap<usize, (usize, usize)> {
    let mut column: BTreeMap<usize, usize> = nodes.iter().map(|node| (*node, 0)).collect();
    let mut band: BTreeMap<usize, usize> = nodes.iter().map(|node| (*node, *node)).collect();
    // The rounds are bounded because a merged history can hold a cycle.
    for _ in nodes {
        for (from, to) in links {
            column.insert(*to, column[to].max(column[from] + 1));
            let least = band[from].min(band[to]);
            band.extend([(*from, least), (*to, least)]);
        }
    }
    let mut cells: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for this in BTreeSet::from_iter(band.values()) {
        let top = cells.values().map(|(_, row)| row + 1).max().unwrap_or(0);
        let members = || nodes.iter().filter(|node| band[*node] == *this);
        for (x, depth) in BTreeSet::from_iter(members().map(|node| column[node]))
            .into_iter()
            .enumerate()
        {
            let mut stack: Vec<_> = members().filter(|node| column[*node] == depth).collect();
            stack.sort_by_key(|node| {
                let before = links.iter().filter(|(_, to)| to == *node);
                before
                    .filter_map(|(from, _)| Some(cells.get(from)?.1))
                    .min()
            });
            cells.extend(
                stack
                    .into_iter()
                    .enumerate()
                    .map(|(y, node)| (*node, (x, top + y))),
            );
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn a_waiter_is_to_the_right_and_a_cycle_still_gets_a_cell_for_each() {
        let cells = super::cells(&(0..5).collect(), &[(1, 2), (0, 2), (0, 1), (3, 4), (4, 3)]);
        assert_eq!([cells[&0], cells[&1], cells[&2]], [(0, 0), (1, 0), (2, 0)]);
        assert_eq!(
            BTreeSet::from([cells[&3], cells[&4]]),
            BTreeSet::from([(0, 1), (1, 1)])
        );
    }
}
