//! Markdown for a terminal: its marks become styles, and its lines stay as they are.

use pulldown_cmark::{Event, Parser, Tag};

/// The codes that turn a style on and off.
type Style = (&'static str, &'static str);

const BOLD: Style = ("\x1b[1m", "\x1b[22m");
const ITALIC: Style = ("\x1b[3m", "\x1b[23m");
const HEADING: Style = ("\x1b[1;4m", "\x1b[22;24m");
const CODE: Style = ("\x1b[36m", "\x1b[39m");

/// `text` must be safe for a terminal already. Without `colour` the marks are only dropped.
pub fn markdown(text: &str, colour: bool) -> String {
    let mut replacements = Vec::new();
    for (event, span) in Parser::new(text).into_offset_iter() {
        if let Some((opening, closing, (on, off))) = marks(&event, &text[span.clone()]) {
            let end = span.start + text[span.clone()].trim_end().len();
            replacements.push((span.start..span.start + opening, on));
            replacements.push((end - closing..end, off));
        }
    }
    replacements.sort_by_key(|(mark, _)| mark.start);
    let mut out = String::new();
    let mut done = 0;
    for (mark, code) in replacements {
        out += &text[done..mark.start.max(done)];
        if colour {
            out += code;
        }
        done = done.max(mark.end);
    }
    out + &text[done..]
}

/// How many bytes at each end of `source` are marks, and the style that they stand for.
fn marks(event: &Event, source: &str) -> Option<(usize, usize, Style)> {
    let leading = |is_mark: fn(char) -> bool| {
        source.trim_end().len() - source.trim_end().trim_start_matches(is_mark).len()
    };
    match event {
        Event::Start(Tag::Strong) => Some((2, 2, BOLD)),
        Event::Start(Tag::Emphasis) => Some((1, 1, ITALIC)),
        Event::Start(Tag::Heading { .. }) => Some((leading(|c| c == '#' || c == ' '), 0, HEADING)),
        Event::Start(Tag::CodeBlock(_)) => Some((0, 0, CODE)),
        Event::Code(_) => Some((leading(|c| c == '`'), leading(|c| c == '`'), CODE)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {

    use super::markdown;

    #[test]
    fn marks_become_styles_and_the_layout_stays() {
        let text = "## Plan é\n\n- Use **bold *and* more**\n  1. and ``a`b``\n\n#\n\n```\n**as is**\n```\n";
        assert_eq!(
            markdown(text, false),
            "Plan é\n\n- Use bold and more\n  1. and a`b\n\n\n\n```\n**as is**\n```\n"
        );
        assert_eq!(
            markdown("# A\n**b** `c`", true),
            "\x1b[1;4mA\x1b[22;24m\n\x1b[1mb\x1b[22m \x1b[36mc\x1b[39m"
        );
    }
}
