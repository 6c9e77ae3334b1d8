//! Acceptance criteria, as people type them, into scenarios.

use serde::Serialize;

use super::markdown::{self, Fences, Line};
use super::names::Headings;
use super::openspec::checklist::{after_box, after_marker};

const NAME_BYTES: usize = 72;

#[derive(Debug, Serialize)]
pub struct Scenario {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Given,
    When,
    Then,
    And,
}

#[derive(Default)]
struct Draft {
    /// From a `Scenario:` line, which claims everything up to the next one.
    name: Option<String>,
    first_line: String,
    step: Option<Step>,
    text: String,
}

impl Draft {
    /// Whether a criterion that begins with `step` belongs to this scenario.
    fn takes(&self, step: Option<Step>) -> bool {
        self.name.is_some()
            || matches!(
                (self.step, step),
                (Some(_), Some(Step::Then | Step::And))
                    | (Some(Step::Given), Some(Step::Given | Step::When))
            )
    }

    fn finish(self, headings: &mut Headings) -> Scenario {
        let name = self
            .name
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| shorten(&self.first_line));
        let name = markdown::inline(&name);
        let name = if name.is_empty() {
            "Example".into()
        } else {
            name
        };
        let text = markdown::block(&self.text);
        // OpenSpec does not count a scenario with nothing below its heading.
        let text = if text.is_empty() {
            format!("- {name}")
        } else {
            text
        };
        Scenario {
            name: headings.unique(&name),
            text,
        }
    }
}

fn step(item: &str) -> Option<Step> {
    let word = item
        .trim_start_matches('*')
        .split(|c: char| !c.is_alphanumeric())
        .next()?;
    let steps = [
        ("given", Step::Given),
        ("when", Step::When),
        ("then", Step::Then),
        ("and", Step::And),
        ("but", Step::And),
    ];
    steps
        .into_iter()
        .find(|(name, _)| word.eq_ignore_ascii_case(name))
        .map(|(_, step)| step)
}

fn scenario_name(line: &str) -> Option<&str> {
    let (label, name) = line.trim_start_matches(['#', ' ']).split_once(':')?;
    label
        .eq_ignore_ascii_case("scenario")
        .then_some(name.trim())
}

fn bullet(line: &str) -> Option<&str> {
    let item = after_marker(line).or_else(|| line.strip_prefix('•'))?;
    let item = item.strip_prefix(char::is_whitespace)?.trim_start();
    Some(
        after_box(item)
            .filter(|rest| rest.starts_with(' '))
            .map_or(item, str::trim_start),
    )
}

fn shorten(line: &str) -> String {
    let line = line.replace("**", "");
    if line.len() <= NAME_BYTES {
        return line;
    }
    let head = &line[..line.floor_char_boundary(NAME_BYTES)];
    format!(
        "{}…",
        head.rsplit_once(' ').map_or(head, |(words, _)| words)
    )
}

/// Each list item or line is a scenario, with what is indented below it. GIVEN, WHEN and THEN stay together.
pub fn parse(acceptance: &str) -> Vec<Scenario> {
    let acceptance = markdown::printable(acceptance);
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = acceptance
        .lines()
        .find(|line| !line.trim().is_empty())
        .map_or(0, indent);
    let mut drafts: Vec<Draft> = Vec::new();
    let mut fences = Fences::default();
    let mut in_bullet = false;
    for line in acceptance.lines() {
        let line = &line[indent(line).min(margin)..];
        let is_text = fences.read(line) == Line::Text;
        if is_text && let Some(name) = scenario_name(line) {
            drafts.push(Draft {
                name: Some(name.into()),
                ..Draft::default()
            });
            in_bullet = false;
            continue;
        }
        let blank = line.trim().is_empty();
        let item = bullet(line).unwrap_or(line).trim();
        let step = step(item);
        let listed = bullet(line).is_some();
        // An unindented line after a list item is that item's wrapped text, unless it begins with a step's word.
        let stands_alone = indent(line) == 0 && (!in_bullet || step.is_some());
        let starts = is_text && !blank && (listed || stands_alone);
        in_bullet = !blank && (listed || (in_bullet && !starts));
        if !blank
            && drafts
                .last()
                .is_none_or(|draft| starts && !draft.takes(step))
        {
            drafts.push(Draft::default());
        }
        let Some(draft) = drafts.last_mut() else {
            continue;
        };
        if starts {
            if draft.first_line.is_empty() {
                draft.first_line = item.into();
            }
            draft.step = if step == Some(Step::And) {
                draft.step
            } else {
                step
            };
            draft.text.extend(["- ", item, "\n"]);
        } else {
            let nest = is_text && indent(line) == 0;
            draft
                .text
                .extend([if nest { "  " } else { "" }, line, "\n"]);
        }
    }
    let mut headings = Headings::default();
    drafts
        .into_iter()
        .map(|draft| draft.finish(&mut headings))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Vec<String> {
        parse(text)
            .iter()
            .map(|scenario| format!("{}|{}", scenario.name, scenario.text))
            .collect()
    }

    #[test]
    fn each_criterion_is_a_scenario() {
        assert_eq!(parsed("one\ntwo"), ["one|- one", "two|- two"]);
        assert_eq!(
            parsed("  - [x] one\n    more\n  2. one"),
            ["one|- one\n  more", "one (2)|- one"]
        );
        assert_eq!(
            parsed("- one\nwrapped\n```\n- two"),
            ["one|- one\n  wrapped\n\n```\n- two\n```"]
        );
        assert!(parsed(" \n").is_empty());
    }

    #[test]
    fn steps_stay_together() {
        assert_eq!(
            parsed("GIVEN a\nand b\nWHEN c\nTHEN d\n- **WHEN** e\n- **THEN** f"),
            [
                "GIVEN a|- GIVEN a\n- and b\n- WHEN c\n- THEN d",
                "WHEN e|- **WHEN** e\n- **THEN** f"
            ]
        );
        assert_eq!(
            parsed("#### Scenario: A\n- x\n- y\nScenario: B"),
            ["A|- x\n- y", "B|- B"]
        );
    }
}
