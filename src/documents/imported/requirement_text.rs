//! What begins a requirement in an imported spec, and what text can stand inside one.

use crate::documents::markdown::{self, Fences, Line};

/// The name in a requirement's heading.
pub(super) fn requirement_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("###")?.trim_start();
    let (word, name) = rest.split_once(':')?;
    Some(name.trim()).filter(|name| word.eq_ignore_ascii_case("requirement") && !name.is_empty())
}

/// Whether `text` can stand in a requirement as it is: no heading above `level`, no open fence, no control code.
pub fn fits(text: &str, level: usize) -> bool {
    let mut fences = Fences::default();
    let breaks_out = |line: &str| {
        requirement_name(line).is_some()
            || markdown::heading(line).is_some_and(|(found, _)| found < level)
    };
    !text
        .lines()
        .any(|line| fences.read(line) == Line::Text && breaks_out(line))
        && fences.read("") == Line::Text
        && markdown::printable(text) == text
}
