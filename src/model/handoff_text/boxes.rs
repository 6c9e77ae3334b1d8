//! Checkboxes, which overrule the heading above them.

use super::marks::bullet;

/// Whether the text begins with a ticked box or with another, and what follows that.
pub fn leading(text: &str) -> Option<(bool, &str)> {
    let boxes = [
        ("[x]", true),
        ("[X]", true),
        ("[✓]", true),
        ("[ ]", false),
        ("[-]", false),
        ("[~]", false),
        ("[/]", false),
    ];
    let signs = [("✅", true), ("☑", true), ("☐", false), ("⬜", false)];
    boxes.into_iter().chain(signs).find_map(|(mark, is_done)| {
        let rest = text
            .strip_prefix(mark)?
            .trim_start_matches('\u{fe0f}')
            .strip_prefix(char::is_whitespace)?
            .trim_start();
        (!rest.is_empty()).then_some((is_done, rest))
    })
}

/// An item as one, or as one for each box that is nested in it. Those then begin with its own first line.
pub fn split(item: &str) -> Vec<(Option<bool>, String)> {
    let (own, text) = leading(item).map_or((None, item), |(is_done, text)| (Some(is_done), text));
    let mut parts = vec![(own, String::new())];
    let title = text.lines().next().unwrap_or("").trim_end_matches(':');
    for (place, line) in text.split_inclusive('\n').enumerate() {
        let nested = bullet(line.trim_start())
            .and_then(leading)
            .filter(|_| place > 0 && !text.contains("```"));
        match (nested, parts.last_mut()) {
            (Some((is_done, rest)), _) => parts.push((Some(is_done), format!("{title}: {rest}"))),
            (None, Some((_, part))) => *part += line,
            (None, None) => {}
        }
    }
    if parts.len() == 1 {
        return parts;
    }
    // A title that only groups its boxes is in each of them.
    if !parts[0].1.trim_end().contains('\n')
        && (own != Some(false) || parts[1..].iter().any(|(is_done, _)| *is_done == own))
    {
        parts.remove(0);
    }
    parts
        .into_iter()
        .map(|(is_done, part)| (is_done, part.trim_end().into()))
        .collect()
}
