//! The decisions in a feature's documents.

use super::lines::{self, Line, Section};
use super::pattern::pattern;

pub fn of(text: &str) -> Vec<String> {
    let lines = lines::of(text);
    let mut found = labelled(&lines);
    // Beside labelled decisions, a list or a table of them is only a summary.
    let has_labels = !found.is_empty();
    for section in lines::sections(&lines) {
        let title = section.title.to_lowercase();
        if title
            .trim_start_matches(|c: char| !c.is_alphabetic())
            .starts_with("clarifications")
        {
            found.extend(answers(section.body));
        } else if pattern!(r"\bdecisions\b").is_match(&title) && !has_labels {
            found.extend(listed(&section));
        }
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|decision| !decision.is_empty() && seen.insert(decision.clone()));
    found
}

/// What follows `**Decision**:` on this line.
fn after_label<'a>(line: &Line<'a>) -> Option<&'a str> {
    let label = pattern!(r"(?i)^[*_]*decision[*_]*:[*_]*\s*").find(line.words());
    Some(&line.words()[label.filter(|_| !line.is_code)?.end()..])
}

/// Each runs from its label, through its rationale and alternatives, to the next heading or decision.
fn labelled(lines: &[Line]) -> Vec<String> {
    let mut found = Vec::new();
    let mut topic = "";
    for (place, line) in lines.iter().enumerate() {
        if let Some((level, title)) = line.heading() {
            topic = if level > 1 { title } else { "" };
        }
        let Some(choice) = after_label(line) else {
            continue;
        };
        let after = &lines[place + 1..];
        let ends_it = |line: &Line| line.heading().is_some() || after_label(line).is_some();
        let reasons = &after[..after.iter().position(ends_it).unwrap_or(after.len())];
        found.push(stated(
            topic,
            &format!("{choice}\n{}", lines::joined(reasons)),
        ));
    }
    found
}

fn stated(topic: &str, text: &str) -> String {
    let topic =
        pattern!(r"(?i)^(?:decision\s*\d*|[a-z]{0,3}-?\d+)\s*[.:—–-]\s*").replace(topic, "");
    let unbolded = pattern!(r"(?im)^(?:- )?\*\*(rationale|alternatives[a-z ]*)(?::\*\*|\*\*:)")
        .replace_all(text, "$1:");
    let text = unbolded.trim().replace("\n\n", "\n");
    match (topic.is_empty(), text.is_empty()) {
        (false, false) => format!("{topic}: {text}"),
        _ => format!("{topic}{text}"),
    }
}

fn answers(lines: &[Line]) -> Vec<String> {
    let mut items = lines::list_items(lines);
    items.retain(|item| pattern!(r"^\W*Q\d*\W*:.*\bA\W*:").is_match(item));
    items
}

/// Under a heading that says so, each subsection is a decision, or else each row of a table or item of a list.
fn listed(section: &Section) -> Vec<String> {
    let below = lines::sections(section.body).filter(|below| below.level == section.level + 1);
    let found: Vec<_> = below
        .map(|below| stated(below.title, &lines::joined(below.body)))
        .collect();
    if !found.is_empty() {
        return found;
    }
    let rows = section
        .body
        .iter()
        .filter(|line| !line.is_code && line.text.starts_with('|'));
    let mut rows =
        rows.map(|row| Vec::from_iter(row.text.trim_matches('|').split('|').map(str::trim)));
    let columns = rows.next().unwrap_or_default();
    let sentence = |row: Vec<&str>| {
        let later = columns
            .iter()
            .zip(&row)
            .skip(1)
            .map(|(column, cell)| format!("; {column}: {cell}"));
        row[0].to_owned() + &String::from_iter(later)
    };
    rows.skip(1)
        .map(sentence)
        .chain(lines::list_items(section.body))
        .collect()
}
