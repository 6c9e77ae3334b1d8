//! What templates see. The names are a public contract (docs/documents.md), and all text is already escaped.

use std::cell::OnceCell;
use std::collections::HashSet;

use minijinja::Value;
use minijinja::value::Serde;
use serde::Serialize;

use super::filler::{Filler, Gap};
use super::markdown;
use super::names::Folders;
use super::sections::{self, Section};
use super::spec::{self, Capability};
use super::tree::{Node, Tree};

#[derive(Serialize)]
pub struct Outline {
    change: Change,
    proposal: Proposal,
    design: Vec<Section>,
    decisions: Vec<Decision>,
    capabilities: Vec<Capability>,
    groups: Vec<Group>,
    #[serde(skip)]
    pub filler: Vec<Filler>,
    #[serde(skip)]
    variables: OnceCell<Value>,
}

#[derive(Serialize)]
struct Change {
    id: String,
    name: Option<String>,
    title: String,
    status: String,
}

#[derive(Serialize)]
struct Proposal {
    why: String,
    what_changes: String,
    sections: Vec<Section>,
}

#[derive(Serialize)]
struct Decision {
    task: String,
    text: String,
}

#[derive(Serialize)]
struct Group {
    number: usize,
    /// None for the group of the tasks outside any capability.
    id: Option<String>,
    title: String,
    tasks: Vec<Work>,
}

#[derive(Serialize)]
struct Work {
    id: String,
    number: String,
    depth: usize,
    title: String,
    done: bool,
    status: String,
    #[serde(rename = "type")]
    kind: String,
    priority: String,
    labels: Vec<String>,
}

impl Outline {
    pub fn of(tree: &Tree, root_is_capability: bool) -> Self {
        let root = tree.root();
        let mut filler = Vec::new();
        let (capabilities, groups) = capabilities_and_groups(tree, root_is_capability, &mut filler);
        Outline {
            change: Change {
                id: root.id.clone(),
                name: root.change.as_deref().map(markdown::inline),
                title: markdown::inline(&root.title),
                status: root.status.clone(),
            },
            proposal: Proposal::of(root, &groups, &mut filler),
            design: sections::split(&root.design),
            decisions: decisions(tree),
            capabilities,
            groups,
            filler,
            variables: OnceCell::new(),
        }
    }

    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities
    }

    pub fn decision_items(&self) -> impl Iterator<Item = &str> {
        self.decisions.iter().map(|decision| decision.text.as_str())
    }

    pub fn has_work(&self) -> bool {
        self.groups.iter().any(|group| !group.tasks.is_empty())
    }

    pub fn has_requirements(&self) -> bool {
        self.capabilities
            .iter()
            .any(|capability| !capability.requirements.is_empty())
    }

    pub fn variables(&self) -> &Value {
        self.variables.get_or_init(|| Value::from(Serde(self)))
    }

    /// About how many items a template has to visit.
    pub fn size(&self) -> usize {
        let requirements = self
            .capabilities
            .iter()
            .flat_map(|capability| &capability.requirements);
        requirements
            .map(|requirement| requirement.scenarios.len())
            .sum::<usize>()
            + self
                .groups
                .iter()
                .map(|group| 1 + group.tasks.len())
                .sum::<usize>()
            + self.decisions.len()
            + self.design.len()
            + self.proposal.sections.len()
    }
}

/// Sorts the tasks into the capabilities of the specs and the groups of tasks.md.
fn capabilities_and_groups(
    tree: &Tree,
    root_is_capability: bool,
    filler: &mut Vec<Filler>,
) -> (Vec<Capability>, Vec<Group>) {
    let root = tree.root();
    let mut folders = Folders::default();
    let mut capabilities = Vec::new();
    // For each group, its capability if it has one, and its work.
    let mut members: Vec<(Option<&Node>, Vec<&Node>)> = Vec::new();
    // A lone task is its own work and its own requirement.
    let lone = tree.nodes.len() == 1 && root.change.is_none();
    let branches = if root_is_capability || lone {
        std::iter::once(0..tree.nodes.len()).collect()
    } else {
        tree.branches()
    };
    for branch in branches {
        let nodes = &tree.nodes[branch];
        let head = &nodes[0];
        if root_is_capability || head.is_capability() {
            let below = if lone && root.kind != "feature" {
                nodes
            } else {
                &nodes[1..]
            };
            let name = folders.assign(&head.id, head.capability.as_deref(), &head.first_title);
            let requirements = below.iter().filter(|node| spec::is_requirement(node, head));
            let is_imported = !head.documents.is_empty();
            // An imported spec reports its own filler.
            let gaps = if is_imported {
                &mut Vec::new()
            } else {
                &mut *filler
            };
            capabilities.push(Capability::of(head, name, requirements, gaps));
            let work: Vec<_> = below.iter().filter(|node| !node.not_work).collect();
            if !work.is_empty() || !is_imported {
                members.push((Some(head), work));
            }
            continue;
        }
        let stray_requirements = nodes.iter().filter(|node| spec::is_labelled(node));
        filler.extend(stray_requirements.map(|node| Filler {
            id: node.id.clone(),
            missing: Gap::Capability,
        }));
        let work = nodes.iter().filter(|node| !node.not_work);
        match members
            .iter_mut()
            .find(|(capability, _)| capability.is_none())
        {
            Some((_, loose)) => loose.extend(work),
            None => members.push((None, work.collect())),
        }
    }
    let groups = members
        .iter()
        .zip(1..)
        .map(|((head, work), number)| Group::of(number, *head, work))
        .collect();
    (capabilities, groups)
}

impl Group {
    fn of(number: usize, capability: Option<&Node>, work: &[&Node]) -> Self {
        let top = work.first().map_or(0, |node| node.depth);
        let mut counters = vec![number];
        let task = |node: &&Node| {
            let depth = node.depth.saturating_sub(top);
            counters.resize(depth + 2, 0);
            counters[depth + 1] += 1;
            Work {
                id: node.id.clone(),
                number: counters
                    .iter()
                    .map(usize::to_string)
                    .collect::<Vec<_>>()
                    .join("."),
                depth,
                title: markdown::inline(&node.title),
                done: node.done,
                status: node.status.clone(),
                kind: node.kind.clone(),
                priority: node.priority.clone(),
                labels: node
                    .labels
                    .iter()
                    .map(|label| markdown::inline(label))
                    .collect(),
            }
        };
        Group {
            number,
            id: capability.map(|node| node.id.clone()),
            title: capability.map_or_else(|| "Tasks".into(), |node| markdown::inline(&node.title)),
            tasks: work.iter().map(task).collect(),
        }
    }
}

impl Proposal {
    fn of(root: &Node, groups: &[Group], filler: &mut Vec<Filler>) -> Self {
        let mut sections = sections::split(&root.description);
        let mut why = sections::take(&mut sections, &["", "why"]);
        if why.is_empty() {
            why = "No reason is recorded.".into();
            if !root.imported {
                filler.push(Filler {
                    id: root.id.clone(),
                    missing: Gap::Why,
                });
            }
        }
        let mut what_changes = sections::take(&mut sections, &["what changes"]);
        if what_changes.is_empty() {
            let mut titles = Vec::new();
            for group in groups {
                match group.id {
                    Some(_) => titles.push(&group.title),
                    None => titles.extend(
                        group
                            .tasks
                            .iter()
                            .filter(|task| task.depth == 0)
                            .map(|task| &task.title),
                    ),
                }
            }
            let own = markdown::inline(&root.title);
            if titles.is_empty() {
                titles.push(&own);
            }
            what_changes =
                Vec::from_iter(titles.iter().map(|title| format!("- {title}"))).join("\n");
        }
        Proposal {
            why,
            what_changes,
            sections,
        }
    }
}

/// A decision that was logged and then repeated in a handoff appears once.
fn decisions(tree: &Tree) -> Vec<Decision> {
    let mut seen = HashSet::new();
    let fresh = tree
        .decisions
        .iter()
        .filter(|decision| seen.insert((&decision.task, decision.text.trim())));
    let item = |text: &str| {
        let text = markdown::printable(text.trim());
        let opens_fence = markdown::Fences::default().read(text.lines().next().unwrap_or(""))
            == markdown::Line::Opens;
        markdown::block(&format!(
            "-{}{}",
            if opens_fence { "\n  " } else { " " },
            text.replace('\n', "\n  ")
        ))
    };
    let mut decisions: Vec<_> = fresh
        .map(|decision| Decision {
            task: decision.task.clone(),
            text: item(&decision.text),
        })
        .collect();
    // They follow one another as one list, which a formatter spaces out once an item has a gap.
    if decisions
        .iter()
        .any(|decision| decision.text.contains("\n\n") || !decision.text.starts_with('-'))
    {
        decisions
            .iter_mut()
            .rev()
            .skip(1)
            .for_each(|decision| decision.text.push('\n'));
    }
    decisions
}
