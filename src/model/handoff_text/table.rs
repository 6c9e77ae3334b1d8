//! The rows of a Markdown table as items.

use super::lines::Line;
use super::names::{List, list_meant};

fn cells(line: &str) -> Vec<&str> {
    let inner = line.strip_prefix('|').unwrap_or(line);
    let inner = inner.strip_suffix('|').unwrap_or(inner);
    let mut cells = Vec::new();
    let mut start = 0;
    for (at, _) in inner
        .match_indices('|')
        .filter(|(at, _)| !inner[..*at].ends_with('\\'))
    {
        cells.push(inner[start..at].trim());
        start = at + 1;
    }
    cells.push(inner[start..].trim());
    cells
}

/// A row, and whether its status says that it is done.
pub type Row = (Option<bool>, String);

/// The table that `lines` begin with, and how many lines it takes.
pub fn read(lines: &[Line]) -> Option<(Vec<Row>, usize)> {
    let [header, rule, rest @ ..] = lines else {
        return None;
    };
    let is_rule = rule.text.contains('|')
        && rule.text.contains('-')
        && rule.text.chars().all(|c| "|-: ".contains(c));
    if header.code || !header.text.contains('|') || !is_rule {
        return None;
    }
    let names = cells(header.text);
    let body = rest.iter().take_while(|line| line.text.contains('|'));
    let rows: Vec<_> = body.map(|line| row(&names, &cells(line.text))).collect();
    let length = rows.len() + 2;
    (!rows.is_empty()).then_some((rows, length))
}

/// The first cell that is more than a number or a rank leads. The others follow with their columns' names.
fn row(names: &[&str], cells: &[&str]) -> Row {
    let name = |place: usize| names.get(place).copied().unwrap_or("");
    let is_called = |place, words: &[&str]| {
        words
            .iter()
            .any(|word| name(place).trim_matches('*').eq_ignore_ascii_case(word))
    };
    let status = (0..cells.len()).find(|place| is_called(*place, &["status", "state", "done"]));
    let is_minor = |place| {
        Some(place) == status
            || is_called(place, &["#", "no", "no.", "id", "priority"])
            || cells[place].parse::<u32>().is_ok()
    };
    let lead = (0..cells.len())
        .find(|place| !is_minor(*place) && !cells[*place].is_empty())
        .unwrap_or(0);
    let others = (0..cells.len())
        .filter(|place| *place != lead && !cells[*place].is_empty() && name(*place) != "#");
    let details: Vec<_> = others
        .map(|place| format!("{}: {}", name(place), cells[place]))
        .collect();
    let text = if details.is_empty() {
        cells[lead].into()
    } else {
        format!("{} ({})", cells[lead], details.join("; "))
    };
    (status.and_then(|place| is_done(cells[place])), text)
}

fn is_done(status: &str) -> Option<bool> {
    match list_meant(status) {
        Some(List::Done) => Some(true),
        Some(List::Remaining | List::Blockers) => Some(false),
        _ if status.contains('✅') || status.to_lowercase().starts_with("complete") => Some(true),
        _ if status.contains(['❌', '⬜', '🚧', '⏳']) || status.eq_ignore_ascii_case("open") => {
            Some(false)
        }
        _ => None,
    }
}
