//! An imported tasks.md, brought up to date with its tasks.

use std::collections::{HashMap, HashSet};

use super::checklist::Item;
use super::source::UNTITLED;
use super::text::{first_line, leave_gap};
use crate::documents::markdown;
use crate::documents::tree::{Node, Tree};
use crate::model::ids::TaskId;
use crate::model::layout::{Block, Layout, Role};

struct Rows<'a> {
    tree: &'a Tree,
    nodes: HashMap<TaskId, &'a Node>,
    rows: Vec<Block>,
    eol: &'static str,
}

pub(super) fn render(tree: &Tree, layout: &Layout) -> String {
    let nodes: HashMap<_, _> = tree.nodes.iter().map(|node| (node.uuid, node)).collect();
    let mut rows = Rows {
        tree,
        nodes,
        rows: Vec::new(),
        eol: layout.line_ending(),
    };
    let mut placed = HashSet::new();
    // The boxes that left their place, with the lines that go along.
    let mut moved = HashMap::new();
    for block in &layout.blocks {
        let Some(task) = block.task else {
            rows.rows.push(block.clone());
            continue;
        };
        let Some(node) = rows.nodes.get(&task) else {
            continue;
        };
        let stays = node.parent == block.parent
            && !node
                .parent
                .is_some_and(|parent| moved.contains_key(&parent));
        if stays || block.role == Role::Group {
            placed.insert(task);
            rows.rows.push(Block {
                text: patch(block, node),
                ..block.clone()
            });
        } else {
            moved.insert(task, first_line(&block.text).1);
        }
    }
    for node in tree.nodes[1..]
        .iter()
        .filter(|node| !placed.contains(&node.uuid))
    {
        if moved.contains_key(&node.uuid) || node.has_box() {
            rows.add(node, moved.get(&node.uuid).copied());
        }
    }
    let with_id = |row: &Block| match row.task {
        Some(task) if row.role != Role::HiddenBox => {
            let (line, rest) = first_line(&row.text);
            format!("{line} <!-- {} -->{rest}", rows.nodes[&task].id)
        }
        _ => row.text.clone(),
    };
    rows.rows.iter().map(with_id).collect()
}

fn mark(node: &Node) -> &'static str {
    if node.done { "[x]" } else { "[ ]" }
}

fn patch(block: &Block, node: &Node) -> String {
    let Some(item) = Item::of(&block.text) else {
        return block.text.clone();
    };
    let flips = !item.mark.is_empty() && item.is_ticked() != node.done;
    let retitled = item.title != node.title && !(item.title.is_empty() && node.title == UNTITLED);
    let title = if retitled {
        markdown::inline(&node.title)
    } else {
        item.title.into()
    };
    // Text right after `[x]` could make it a link.
    let could_be_link = flips && title.starts_with(['(', '[']);
    let space = if item.numbering.is_empty() && (retitled || could_be_link) {
        " "
    } else {
        ""
    };
    [
        item.lead,
        if flips { mark(node) } else { item.mark },
        item.numbering,
        space,
        &title,
        item.rest,
    ]
    .concat()
}

/// One more than the highest number that follows `prefix`.
fn next<'a>(numbers: impl Iterator<Item = &'a str>, prefix: &str) -> String {
    let own = |number: &str| {
        number
            .strip_prefix(prefix)?
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse::<u32>()
            .ok()
    };
    format!(
        "{prefix}{}",
        u64::from(numbers.filter_map(own).max().unwrap_or(0)) + 1
    )
}

impl<'a> Rows<'a> {
    fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.rows.iter().filter_map(|row| Item::of(&row.text))
    }

    fn row_of(&self, task: TaskId) -> Option<usize> {
        self.rows.iter().position(|row| row.task == Some(task))
    }

    /// Starts a group at the end of the file.
    fn add_group(&mut self, owner: &Node) -> usize {
        let number = next(
            self.items()
                .filter(|item| item.mark.is_empty())
                .map(|item| item.number()),
            "",
        );
        let is_root = owner.uuid == self.tree.root().uuid;
        let title = if is_root {
            "Tasks".into()
        } else {
            markdown::inline(&owner.title)
        };
        if let Some(last) = self
            .rows
            .last_mut()
            .filter(|last| !last.text.trim().is_empty())
        {
            leave_gap(&mut last.text, self.eol);
        }
        let text = format!("## {number}. {title}{0}{0}", self.eol);
        self.rows.push(Block {
            task: (!is_root).then_some(owner.uuid),
            ..Block::new(Role::Group, &text)
        });
        self.rows.len() - 1
    }

    /// The last of the boxes that are nested in the one at `row`, or that one.
    fn end_of(&self, row: usize) -> usize {
        let mut inside = HashSet::from([self.rows[row].task]);
        let mut end = row;
        for (at, later) in self
            .rows
            .iter()
            .enumerate()
            .skip(row + 1)
            .filter(|(_, row)| row.task.is_some())
        {
            if !inside.contains(&later.parent) {
                break;
            }
            inside.insert(later.task);
            end = at;
        }
        end
    }

    /// The task that a new box goes under. The work under a requirement that has no box goes with its capability.
    fn owner_of(&self, node: &Node) -> &'a Node {
        let parent_of = |node: &Node| {
            node.parent
                .and_then(|id| self.nodes.get(&id).copied())
                .unwrap_or(self.tree.root())
        };
        let mut owner = parent_of(node);
        while owner.depth > 1 && self.row_of(owner.uuid).is_none() {
            owner = parent_of(owner);
        }
        owner
    }

    /// How a new box begins: like the one in the row `sibling`, or else one step in from the row `above`.
    fn lead_and_number(&self, sibling: Option<usize>, above: Option<usize>) -> (String, String) {
        let item = |row: Option<usize>| row.and_then(|row| Item::of(&self.rows[row].text));
        let (lead, prefix) = match (item(sibling), item(above).unwrap_or_default()) {
            (Some(sibling), _) => (
                sibling.lead.to_owned(),
                sibling
                    .number()
                    .rsplit_once('.')
                    .map_or("", |(prefix, _)| prefix),
            ),
            (None, above) if above.mark.is_empty() => ("- ".into(), above.number()),
            (None, above) => {
                let marker = above.lead.trim_start();
                let indent = &above.lead[..above.lead.len() - marker.len()];
                let step = if indent.contains('\t') {
                    "\t".into()
                } else {
                    " ".repeat(marker.len().max(2))
                };
                (format!("{indent}{step}- "), above.number())
            }
        };
        let number = if prefix.is_empty() {
            String::new()
        } else {
            next(
                self.items().map(|item| item.number()),
                &format!("{prefix}."),
            ) + " "
        };
        (lead, number)
    }

    /// Adds a box after its last sibling. For a box that moved, `rest` is what followed its first line.
    fn add(&mut self, node: &Node, rest: Option<&str>) {
        let owner = self.owner_of(node);
        let sibling = self
            .rows
            .iter()
            .rposition(|row| row.role == Role::Box && row.parent == Some(owner.uuid));
        let above = match (self.row_of(owner.uuid), sibling) {
            (None, None) => Some(self.add_group(owner)),
            (above, _) => above,
        };
        let (lead, number) = self.lead_and_number(sibling, above);
        let mut rest = rest.unwrap_or("").to_owned();
        if !rest.ends_with('\n') {
            rest.push_str(self.eol);
        }
        let text = format!(
            "{lead}{} {number}{}{rest}",
            mark(node),
            markdown::inline(&node.title)
        );
        let after = sibling.map(|row| self.end_of(row)).or(above).unwrap_or(0);
        if !self.rows[after].text.ends_with('\n') {
            self.rows[after].text.push_str(self.eol);
        }
        self.rows.insert(
            after + 1,
            Block {
                role: Role::Box,
                text,
                task: Some(node.uuid),
                parent: Some(owner.uuid),
            },
        );
    }
}
