//! An imported spec, brought up to date with its tasks.

use std::collections::{HashMap, HashSet};

use super::deltas::{self, Parts};
use super::text::{leave_gap, plain, refill};
use crate::documents::filler::Filler;
use crate::documents::markdown;
use crate::documents::names::Headings;
use crate::documents::spec::{self, Requirement};
use crate::documents::tree::{Node, Tree};
use crate::model::layout::{Block, Layout, Role};
use crate::model::values::Delta;

/// A `## ` heading and what follows it; the first is what precedes any heading.
#[derive(Default)]
struct Section {
    delta: Option<Delta>,
    text: String,
    ids: Vec<(String, String)>,
    lost_one: bool,
}

/// The text, and the id and name of each requirement in it.
pub(super) fn render(
    tree: &Tree,
    capability: &Node,
    layout: &Layout,
    filler: &mut Vec<Filler>,
) -> Option<(String, Vec<(String, String)>)> {
    let eol = layout.line_ending();
    let below = tree.nodes.iter().skip_while(|node| node.uuid != capability.uuid).skip(1);
    let below: Vec<_> = below.take_while(|node| node.depth > capability.depth).collect();
    let by_id: HashMap<_, _> = below.iter().map(|node| (node.uuid, *node)).collect();
    let (mut placed, mut headings) = (HashSet::new(), Headings::default());
    let mut sections = vec![Section::default()];
    let purpose = deltas::purpose(&layout.blocks);
    for (index, block) in layout.blocks.iter().enumerate() {
        if block.role == Role::Section {
            if purpose.is_none() && sections.len() == 1 && !capability.description.is_empty() {
                let text = format!("## Purpose\n\n{}\n\n", markdown::block(&capability.description));
                sections[0].text.push_str(&text.replace('\n', eol));
            }
            sections.push(Section { delta: deltas::section(&block.text), ..Section::default() });
        }
        let section = sections.last_mut()?;
        let Some(task) = block.task else {
            let edited = purpose == Some(index) && plain(&block.text) != capability.description;
            let text = edited.then(|| refill(&block.text, &markdown::block(&capability.description), eol));
            section.text.push_str(text.as_deref().unwrap_or(&block.text));
            continue;
        };
        match by_id.get(&task).filter(|node| node.delta == section.delta.unwrap_or_default()) {
            Some(node) => {
                placed.insert(task);
                let block = Block::new(block.role, &patch(block, node, eol, filler));
                let name = Parts::of(&block).name;
                headings.unique(name);
                section.ids.push((node.id.clone(), name.into()));
                section.text.push_str(&block.text);
            }
            None => section.lost_one = true,
        }
    }
    for node in
        below.iter().filter(|node| spec::is_requirement(node, capability) && !placed.contains(&node.uuid))
    {
        let new = Requirement::of(node, &mut headings, filler);
        let at =
            sections.iter().rposition(|section| section.delta == Some(node.delta)).unwrap_or(sections.len());
        if at == sections.len() {
            leave_gap(&mut sections[at - 1].text, eol);
            let text = format!("## {} Requirements{eol}", node.delta.as_str().to_uppercase());
            sections.push(Section { delta: Some(node.delta), text, ..Section::default() });
        }
        let after = if at + 1 < sections.len() { eol } else { "" };
        leave_gap(&mut sections[at].text, eol);
        sections[at].text.extend([&new.block.replace('\n', eol), eol, after]);
        sections[at].ids.push((new.id, new.name));
    }
    let ids: Vec<_> = sections.iter().flat_map(|section| section.ids.clone()).collect();
    if ids.is_empty() && sections.iter().any(|section| section.lost_one) {
        return None;
    }
    let is_emptied = |section: &Section| {
        section.lost_one && section.delta.is_some() && section.text.trim().lines().count() == 1
    };
    Some((
        sections.into_iter().filter(|section| !is_emptied(section)).map(|section| section.text).collect(),
        ids,
    ))
}

/// td escapes the titles of its own requirements, and numbers repeated ones.
fn is_named(name: &str, node: &Node) -> bool {
    let numbered = name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let bare = numbered.filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(bare, _)| bare);
    let is_own = !node.not_work && node.delta == Delta::Added;
    name == node.title || (is_own && bare == Some(&markdown::inline(&node.title)))
}

/// Redoes only the parts of a block that differ from its task.
fn patch(block: &Block, node: &Node, eol: &str, filler: &mut Vec<Filler>) -> String {
    let old = Parts::of(block);
    let same = [
        is_named(old.name, node),
        old.description() == node.description,
        old.acceptance() == node.acceptance,
    ];
    if same[0]
        && if block.role == Role::Rename { old.renamed_from == node.renamed_from } else { same[1] && same[2] }
    {
        return block.text.clone();
    }
    let new = Requirement::of(node, &mut Headings::default(), filler);
    if block.role == Role::Rename {
        return refill(&block.text, &new.block, eol);
    }
    let mut out = match old.heading.rfind(old.name).filter(|_| !same[0]) {
        Some(at) => [&old.heading[..at], &new.name, &old.heading[at + old.name.len()..]].concat(),
        None => old.heading.into(),
    };
    for (same, old, new) in [(same[1], old.body, &new.text), (same[2], old.scenarios, &new.scenario_blocks)] {
        if same || plain(old) == *new {
            out.push_str(old);
            continue;
        }
        if old.trim().is_empty() {
            leave_gap(&mut out, eol);
        }
        out.push_str(&refill(old, new, eol));
    }
    out
}
