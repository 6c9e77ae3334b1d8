//! Keeps users' text from being read as structure, by OpenSpec's line parsers or by a Markdown viewer.

mod characters;
mod html;
mod layout;
mod signs;
mod table;

use super::openspec::checklist::{after_box, after_marker};
use characters::one_line;
use html::push_without_html;

pub use characters::printable;
pub use layout::without_comments;
pub use signs::{as_typed, inline};

/// Follows fenced code line by line, by OpenSpec's rule: a fence may be indented by any amount.
#[derive(Default)]
pub struct Fences {
    open: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Line {
    Text,
    Opens,
    Code,
    Closes,
}

fn fence_run(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let length = line.len() - line.trim_start_matches(mark).len();
    (length >= 3).then(|| line.split_at(length))
}

impl Fences {
    pub fn read(&mut self, line: &str) -> Line {
        match (&self.open, fence_run(line)) {
            (Some(open), Some((run, rest)))
                if run.starts_with(open.as_str()) && rest.trim().is_empty() =>
            {
                self.open = None;
                Line::Closes
            }
            (Some(_), _) => Line::Code,
            // With a further backtick it is inline code to a viewer. `block` escapes it, so both agree.
            (None, Some((run, rest))) if !(run.starts_with('`') && rest.contains('`')) => {
                self.open = Some(run.to_owned());
                Line::Opens
            }
            (None, _) => Line::Text,
        }
    }
}

/// The level and title of a heading.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    (level > 0 && rest.chars().next().is_none_or(char::is_whitespace)).then(|| (level, rest.trim()))
}

/// One line that is safe inside an HTML comment.
pub fn comment(text: &str) -> String {
    one_line(text)
        .replace("<!--", "&lt;!--")
        .replace("-->", "--&gt;")
        .replace("--!>", "--!&gt;")
}

/// Lines that add no heading, checkbox or comment to a document, and leave no fence open.
pub fn block(text: &str) -> String {
    layout::tidy(&escape(text, false))
}

/// Like `block`, for text that is a document of its own and so keeps its headings.
pub fn prose(text: &str) -> String {
    layout::tidy(&escape(text, true))
}

fn escape(text: &str, keep_headings: bool) -> String {
    let text = printable(text);
    let mut out = String::with_capacity(text.len() + 8);
    let mut fences = Fences::default();
    // The indentation of the open fence, as it was typed and as it is written.
    let mut typed_indent = "";
    let mut indent = "";
    let mut after_text = false;
    let mut spans_pair_up = true;
    for line in text
        .trim_end()
        .lines()
        .skip_while(|line| line.trim().is_empty())
    {
        let kind = fences.read(line);
        // A viewer ends a fence where the indentation drops, and opens none beyond three spaces.
        // Re-indenting makes it see the same code as OpenSpec does.
        match kind {
            Line::Opens => {
                typed_indent = &line[..line.len() - line.trim_start().len()];
                indent = if matches!(typed_indent, " " | "  " | "   ") {
                    typed_indent
                } else {
                    ""
                };
                out.extend([indent, line.trim()]);
            }
            Line::Closes => out.extend([indent, line.trim()]),
            Line::Code if line.trim().is_empty() => {}
            Line::Code => out.extend([indent, line.strip_prefix(typed_indent).unwrap_or(line)]),
            Line::Text => {
                let line = line.trim_end();
                let (before, rest) = line
                    .split_at(structure_at(line, keep_headings, after_text).unwrap_or(line.len()));
                let line = if rest.is_empty() {
                    before
                } else {
                    &format!("{before}\\{rest}")
                };
                push_without_html(&mut out, line, &mut spans_pair_up);
            }
        }
        after_text = kind == Line::Text && !line.trim().is_empty();
        out.push('\n');
    }
    match fences.open {
        Some(run) => out.extend([indent, &run]),
        None => drop(out.pop()),
    }
    out
}

/// Where a backslash must go so that `line` is plain text.
fn structure_at(line: &str, keep_headings: bool, after_text: bool) -> Option<usize> {
    let mut rest = line.trim_start();
    if rest.starts_with("<<<<<<<") || rest.starts_with(">>>>>>>") {
        return Some(line.len() - rest.len());
    }
    let mut listed = false;
    loop {
        let underline = after_text
            && !rest.is_empty()
            && ['=', '-']
                .iter()
                .any(|&mark| rest.chars().all(|c| c == mark));
        let is_heading =
            !keep_headings && (underline || heading(rest).is_some() || rest.starts_with("##"));
        let is_definition = rest.starts_with('[') && rest.contains("]:");
        if is_heading
            || fence_run(rest).is_some()
            || (listed && (after_box(rest).is_some() || is_definition))
        {
            return Some(line.len() - rest.len());
        }
        let item = after_marker(rest)
            .filter(|item| item.starts_with(|c: char| c.is_whitespace() || c == '['));
        listed = item.is_some();
        rest = item.or_else(|| rest.strip_prefix('>'))?.trim_start();
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn ordinary_text_is_unchanged() {
        let text = "See #12, `<script>` and parse_url if a < b.\n\n- [a](b)\n- **bold**\n\n```sh\n# code\n```";
        assert_eq!(block(text), text);
    }

    #[test]
    fn structure_is_escaped() {
        assert_eq!(
            block("## A\r\n- [x] b\n<!-- c -->\x1b"),
            "\\## A\n\n- \\[x] b\n  &lt;!-- c -->␛"
        );
        assert_eq!(
            block("````\n```\n## A"),
            format!("{}````\n```\n## A\n````", layout::LEAVE_ALONE)
        );
        assert_eq!(prose("## A\n1. [ ] b"), "## A\n\n1. \\[ ] b");
        assert_eq!(inline("a\nb ##"), "a b \\##");
    }

    /// Text made of the pieces that mean something in Markdown. A failure shrinks towards the first.
    fn any_text() -> impl Strategy<Value = String> {
        const PIECES: &[&str] = &[
            "word", "\n", "\n", "\n", "\r", " ", "  ", "    ", "\t", "# ", "## x", "- ", "1. ",
            "> ", "[x] ", "```", "~~~", "`", "\\", "<!--", "-->", "<script>", "===", "---", "é",
        ];
        vec(select(PIECES), 1..14).prop_map(|pieces| pieces.concat())
    }

    fn shown(markdown: &str) -> String {
        let text = |event| match event {
            Event::Text(text) => text.into_string(),
            Event::Start(Tag::List(_) | Tag::Item | Tag::Paragraph) | Event::End(_) => {
                String::new()
            }
            other => format!("{other:?}"),
        };
        Parser::new_ext(markdown, Options::all())
            .map(text)
            .collect()
    }

    #[test]
    fn code_in_a_text_is_shown_as_typed() {
        for text in [
            "Vec<String> from __init__.py",
            "a*b*c or *args",
            "# of retries",
            "``` fences",
            "[ref]: gone",
        ] {
            assert_eq!(shown(&format!("- {}", inline(text))), text);
            assert_eq!(as_typed(&inline(text)), text);
        }
        let text = "Vec<String> from __init__.py, a*b*c";
        assert_eq!(shown(&block(text)), text);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_viewer_finds_no_structure_in_any_text(text in any_text()) {
            let page = format!("{}\n\n# End\n", block(&text).replace(layout::LEAVE_ALONE, ""));
            let mut headings = 0;
            for event in Parser::new_ext(&page, Options::ENABLE_TASKLISTS) {
                headings += usize::from(matches!(event, Event::Start(Tag::Heading { .. })));
                let live = matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::TaskListMarker(_));
                prop_assert!(!live, "{:?} in {:?}", event, page);
            }
            prop_assert_eq!(headings, 1, "in {:?}", page);
        }
    }
}
