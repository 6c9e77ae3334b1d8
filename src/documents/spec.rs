//! Capabilities and requirements, completed with what `openspec validate --strict` demands.

use serde::Serialize;

use super::markdown::{self, Fences, Line};
use super::names::Headings;
use super::scenarios::{self, Scenario};
use super::tree::Node;
use super::{Filler, Gap};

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
}

pub fn is_labelled(node: &Node) -> bool {
    node.labels.iter().any(|label| label.eq_ignore_ascii_case("requirement"))
}

impl Capability {
    pub fn of<'a>(
        node: &Node,
        name: String,
        requirements: impl Iterator<Item = &'a Node>,
        filler: &mut Vec<Filler>,
    ) -> Self {
        let mut headings = Headings::default();
        let requirements: Vec<_> =
            requirements.map(|node| Requirement::of(node, &mut headings, filler)).collect();
        let title = markdown::inline(&node.title);
        // Archiving drops a Purpose that holds a comment opener, even in fenced code.
        let mut purpose = markdown::block(&node.description).replace("<!--", "&lt;!--");
        let mut fences = Fences::default();
        let prose: Vec<_> = purpose.lines().filter(|line| fences.read(line) == Line::Text).collect();
        let prose = prose.join("\n");
        let opening = prose.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        let placeholder =
            opening.is_some_and(|word| ["TBD", "TODO"].iter().any(|mark| word.eq_ignore_ascii_case(mark)));
        if placeholder || prose.trim().chars().count() < SHORTEST_PURPOSE {
            purpose = paragraphs(
                format!("This specification holds the requirements for the capability: {title}"),
                &purpose,
            );
            if !requirements.is_empty() {
                filler.push(Filler { id: node.id.clone(), missing: Gap::Purpose });
            }
        }
        Capability { id: node.id.clone(), name, title, purpose, requirements }
    }
}

impl Requirement {
    fn of(node: &Node, headings: &mut Headings, filler: &mut Vec<Filler>) -> Self {
        let mut lacks = |missing| filler.push(Filler { id: node.id.clone(), missing });
        let title = Some(markdown::inline(&node.title)).filter(|title| !title.is_empty());
        let title = title.unwrap_or_else(|| node.id.clone());
        let mut text = markdown::block(&node.description);
        if !is_normative(&text) {
            let mut sentence = markdown::block(&title);
            if !is_normative(&sentence) {
                sentence = format!("The system SHALL satisfy: {title}");
                lacks(Gap::Shall);
            }
            text = paragraphs(sentence, &text);
        }
        let mut scenarios = scenarios::parse(&node.acceptance);
        if scenarios.is_empty() {
            scenarios.push(Scenario {
                name: "Not yet specified".into(),
                text: "- No acceptance criteria are recorded.".into(),
            });
            lacks(Gap::Scenario);
        }
        Requirement {
            id: node.id.clone(),
            name: headings.unique(&title),
            text,
            status: node.status.clone(),
            scenarios,
        }
    }
}

fn paragraphs(first: String, rest: &str) -> String {
    if rest.is_empty() { first } else { format!("{first}\n\n{rest}") }
}

/// Whether SHALL or MUST stands where OpenSpec looks: outside fences and `**Key**: value` lines.
fn is_normative(text: &str) -> bool {
    let mut fences = Fences::default();
    let is_metadata = |line: &str| {
        line.trim_start()
            .strip_prefix("**")
            .and_then(|rest| rest.split_once('*'))
            .is_some_and(|(_, rest)| rest.starts_with("*:"))
    };
    text.lines()
        .filter(|line| fences.read(line) == Line::Text && !is_metadata(line))
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .any(|word| word == "SHALL" || word == "MUST")
}
