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
    /// Whether a requirement has left it.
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
    let below = tree
        .nodes
        .iter()
        .skip_while(|node| node.uuid != capability.uuid)
        .skip(1);
    let below: Vec<_> = below
        .take_while(|node| node.depth > capability.depth)
        .collect();
    let by_id: HashMap<_, _> = below.iter().map(|node| (node.uuid, *node)).collect();
    let mut placed = HashSet::new();
    let mut headings = Headings::default();
    let mut sections = vec![Section::default()];
    let purpose = deltas::purpose(&layout.blocks);
    for (index, block) in layout.blocks.iter().enumerate() {
        if block.role == Role::Section {
            if purpose.is_none() && sections.len() == 1 && !capability.description.is_empty() {
                let text = format!(
                    "## Purpose\n\n{}\n\n",
                    markdown::without_comments(&markdown::block(&capability.description))
                );
                sections[0].text.push_str(&text.replace('\n', eol));
            }
            sections.push(Section {
                delta: deltas::section(&block.text),
                ..Section::default()
            });
        }
        let section = sections.last_mut()?;
        let Some(task) = block.task else {
            if purpose == Some(index) && plain(&block.text) != capability.description {
                section.text.push_str(&refill(
                    &block.text,
                    &markdown::without_comments(&markdown::block(&capability.description)),
                    eol,
                ));
            } else {
                section.text.push_str(&block.text);
            }
            continue;
        };
        match by_id
            .get(&task)
            .filter(|node| node.delta == section.delta.unwrap_or_default())
        {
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
    for node in below {
        if spec::is_requirement(node, capability) && !placed.contains(&node.uuid) {
            add(
                &mut sections,
                Requirement::of(node, &mut headings, filler),
                eol,
            );
        }
    }
    join(sections)
}

/// Puts a requirement at the end of the last section for its delta, or else in a new section.
fn add(sections: &mut Vec<Section>, new: Requirement, eol: &str) {
    let at = sections
        .iter()
        .rposition(|section| section.delta == Some(new.delta))
        .unwrap_or(sections.len());
    if at == sections.len() {
        leave_gap(&mut sections[at - 1].text, eol);
        let text = format!("## {} Requirements{eol}", new.delta.as_str().to_uppercase());
        sections.push(Section {
            delta: Some(new.delta),
            text,
            ..Section::default()
        });
    }
    let after = if at + 1 < sections.len() { eol } else { "" };
    let section = &mut sections[at];
    leave_gap(&mut section.text, eol);
    section
        .text
        .extend([&new.block.replace('\n', eol), eol, after]);
    section.ids.push((new.id, new.name));
}

/// Leaves out a section of which only the heading remains. `None` when the last requirement has left.
fn join(mut sections: Vec<Section>) -> Option<(String, Vec<(String, String)>)> {
    let ids: Vec<_> = sections
        .iter()
        .flat_map(|section| section.ids.clone())
        .collect();
    if ids.is_empty() && sections.iter().any(|section| section.lost_one) {
        return None;
    }
    let is_emptied = |section: &Section| {
        section.lost_one && section.delta.is_some() && section.text.trim().lines().count() == 1
    };
    sections.retain(|section| !is_emptied(section));
    Some((
        sections.into_iter().map(|section| section.text).collect(),
        ids,
    ))
}

/// td escapes the titles of its own requirements, and numbers repeated ones.
fn is_named(name: &str, node: &Node) -> bool {
    let numbered = name
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("));
    let bare = numbered
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map(|(bare, _)| bare);
    let is_own = !node.not_work && node.delta == Delta::Added;
    name == node.title || (is_own && bare == Some(&markdown::inline(&node.title)))
}

/// Redoes only the parts of a block that differ from its task.
fn patch(block: &Block, node: &Node, eol: &str, filler: &mut Vec<Filler>) -> String {
    let old = Parts::of(block);
    let same_name = is_named(old.name, node);
    let same_description = old.description() == node.description;
    let same_acceptance = old.acceptance() == node.acceptance;
    let same_content = match block.role {
        Role::Rename => old.renamed_from == node.renamed_from,
        _ => same_description && same_acceptance,
    };
    if same_name && same_content {
        return block.text.clone();
    }
    let new = Requirement::of(node, &mut Headings::default(), filler);
    if block.role == Role::Rename {
        return refill(&block.text, &new.block, eol);
    }
    let mut out = match old.heading.rfind(old.name) {
        Some(at) if !same_name => [
            &old.heading[..at],
            &new.name,
            &old.heading[at + old.name.len()..],
        ]
        .concat(),
        _ => old.heading.into(),
    };
    for (same, old, new) in [
        (same_description, old.body, &new.text),
        (same_acceptance, old.scenarios, &new.scenario_blocks),
    ] {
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
