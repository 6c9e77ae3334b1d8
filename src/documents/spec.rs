//! Capabilities and requirements, completed with what `openspec validate --strict` demands.

use serde::Serialize;

use super::filler::{Filler, Gap};
use super::imported::requirement_text;
use super::imported::text::plain;
use super::markdown::{self, Fences, Line};
use super::names::Headings;
use super::openspec::lines::{has_keyword, is_field};
use super::scenarios::{self, Scenario};
use super::tree::Node;
use crate::model::values::Delta;

const SHORTEST_PURPOSE: usize = 50;

#[derive(Debug, Serialize)]
pub struct Capability {
    pub id: String,
    pub name: String,
    pub title: String,
    pub purpose: String,
    pub requirements: Vec<Requirement>,
}

#[derive(Debug, Serialize)]
pub struct Requirement {
    pub id: String,
    pub name: String,
    pub text: String,
    pub status: String,
    pub scenarios: Vec<Scenario>,
    pub delta: Delta,
    pub renamed_from: String,
    /// All of it, as it stands in its section.
    pub block: String,
    #[serde(skip)]
    pub scenario_blocks: String,
}

pub fn is_labelled(node: &Node) -> bool {
    node.labels
        .iter()
        .any(|label| label.eq_ignore_ascii_case("requirement"))
}

/// For a task somewhere under `capability`.
pub fn is_requirement(node: &Node, capability: &Node) -> bool {
    node.depth <= capability.depth + 1 || is_labelled(node)
}

impl Capability {
    pub fn of<'a>(
        node: &Node,
        name: String,
        requirements: impl Iterator<Item = &'a Node>,
        filler: &mut Vec<Filler>,
    ) -> Self {
        let mut headings = Headings::default();
        let requirements: Vec<_> = requirements
            .map(|node| Requirement::of(node, &mut headings, filler))
            .collect();
        let title = markdown::inline(&node.title);
        // Archiving drops a Purpose that holds a comment opener, even in fenced code.
        let mut purpose = markdown::without_comments(&markdown::block(&node.description))
            .replace("<!--", "&lt;!--");
        if !is_enough_purpose(&purpose) {
            purpose = paragraphs(
                format!("This specification holds the requirements for the capability: {title}"),
                &purpose,
            );
            if requirements
                .iter()
                .any(|requirement| requirement.delta == Delta::Added)
            {
                filler.push(Filler {
                    id: node.id.clone(),
                    missing: Gap::Purpose,
                });
            }
        }
        Capability {
            id: node.id.clone(),
            name,
            title,
            purpose,
            requirements,
        }
    }
}

/// OpenSpec rejects a Purpose whose prose is short, or begins with TBD or TODO.
fn is_enough_purpose(purpose: &str) -> bool {
    let mut fences = Fences::default();
    let prose: Vec<_> = purpose
        .lines()
        .filter(|line| fences.read(line) == Line::Text)
        .collect();
    let prose = prose.join("\n");
    let opening = prose
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| !word.is_empty());
    let is_placeholder = opening.is_some_and(|word| {
        ["TBD", "TODO"]
            .iter()
            .any(|mark| word.eq_ignore_ascii_case(mark))
    });
    !is_placeholder && prose.trim().chars().count() >= SHORTEST_PURPOSE
}

impl Requirement {
    pub fn of(node: &Node, headings: &mut Headings, filler: &mut Vec<Filler>) -> Self {
        let mut lacks = |missing| {
            filler.push(Filler {
                id: node.id.clone(),
                missing,
            })
        };
        let title = Some(markdown::inline(&node.title)).filter(|title| !title.is_empty());
        let title = title.unwrap_or_else(|| node.id.clone());
        // It stands in a code span, and must be the name that the main spec has.
        let renamed_from = markdown::comment(&node.renamed_from);
        // Text from a spec is Markdown that OpenSpec reads already, and must not be completed or escaped.
        let verbatim = node.not_work || node.delta == Delta::Modified;
        let completes = !verbatim && node.delta == Delta::Added;
        let fits = verbatim && requirement_text::fits(&node.description, 5);
        let mut text = if fits {
            plain(&node.description)
        } else {
            markdown::block(&node.description)
        };
        if completes && !is_normative(&text) {
            let mut sentence = title.clone();
            if !is_normative(&sentence) {
                sentence = format!("The system SHALL satisfy: {title}");
                lacks(Gap::Shall);
            }
            text = paragraphs(sentence, &text);
        }
        let mut scenarios = scenarios::parse(&node.acceptance);
        let mut scenario_blocks =
            as_written(&node.acceptance, verbatim).unwrap_or_else(|| blocks(&scenarios));
        if completes && scenarios.is_empty() {
            scenarios.push(Scenario {
                name: "Not yet specified".into(),
                text: "- No acceptance criteria are recorded.".into(),
            });
            scenario_blocks = blocks(&scenarios);
            lacks(Gap::Scenario);
        }
        // Only an added requirement may be numbered: the others must keep the name that the main spec has.
        let name = match node.delta {
            Delta::Added => headings.unique(&title),
            _ if node.title.contains(char::is_control) => title,
            _ => node.title.trim().into(),
        };
        let heading = format!("### Requirement: {name}");
        let block = match node.delta {
            Delta::Renamed => {
                format!("- FROM: `### Requirement: {renamed_from}`\n- TO: `{heading}`")
            }
            Delta::Removed => paragraphs(heading, &text),
            _ => paragraphs(paragraphs(heading, &text), &scenario_blocks),
        };
        Requirement {
            id: node.id.clone(),
            name,
            text,
            status: node.status.clone(),
            scenarios,
            delta: node.delta,
            renamed_from,
            block,
            scenario_blocks,
        }
    }
}

fn blocks(scenarios: &[Scenario]) -> String {
    let block =
        |scenario: &Scenario| format!("#### Scenario: {}\n\n{}", scenario.name, scenario.text);
    scenarios.iter().map(block).collect::<Vec<_>>().join("\n\n")
}

/// Acceptance criteria as `#### ` blocks. With `verbatim`, those that are such blocks already stay as they are.
pub(super) fn scenario_blocks(acceptance: &str, verbatim: bool) -> String {
    as_written(acceptance, verbatim).unwrap_or_else(|| blocks(&scenarios::parse(acceptance)))
}

fn as_written(acceptance: &str, verbatim: bool) -> Option<String> {
    let stays =
        verbatim && acceptance.starts_with("#### ") && requirement_text::fits(acceptance, 3);
    stays.then(|| plain(acceptance))
}

fn paragraphs(first: String, rest: &str) -> String {
    if rest.is_empty() {
        first
    } else {
        format!("{first}\n\n{rest}")
    }
}

/// Whether SHALL or MUST stands where OpenSpec looks: outside fences and `**Key**: value` lines.
fn is_normative(text: &str) -> bool {
    let mut fences = Fences::default();
    text.lines()
        .any(|line| fences.read(line) == Line::Text && !is_field(line) && has_keyword(line))
}
