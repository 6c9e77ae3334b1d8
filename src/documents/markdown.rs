//! Keeps users' text from being read as structure, by OpenSpec's line parsers or by a Markdown viewer.

use super::openspec::checklist::{after_box, after_marker};

/// Tags that run code, load something, hide what follows or make a heading.
const ACTIVE_TAGS: &[&str] = &[
    "audio",
    "base",
    "details",
    "dialog",
    "embed",
    "form",
    "frame",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "iframe",
    "img",
    "input",
    "link",
    "math",
    "meta",
    "noembed",
    "noframes",
    "noscript",
    "object",
    "plaintext",
    "pre",
    "script",
    "select",
    "style",
    "svg",
    "template",
    "textarea",
    "title",
    "video",
    "xmp",
];

/// `text` with `\n` for every kind of line break and a visible sign for every other control code.
pub fn printable(text: &str) -> String {
    if text
        .bytes()
        .all(|b| b == b'\n' || (b' '..=b'~').contains(&b))
    {
        return text.to_owned();
    }
    let visible = |c: char| match c {
        '\n' | '\t' => Some(c),
        '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{feff}' => None,
        '\0'..='\u{1f}' => char::from_u32(0x2400 + c as u32),
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('\u{fffd}'),
        _ => Some(c),
    };
    text.replace("\r\n", "\n")
        .chars()
        .filter_map(visible)
        .collect()
}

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

/// One line that is safe after other text: in a heading, a list item or a sentence.
pub fn inline(text: &str) -> String {
    let line = printable(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut out = String::with_capacity(line.len());
    push_without_html(&mut out, &line, &mut true);
    // A run of `#` at the end of a heading is not part of its name.
    let kept = out.trim_end_matches('#').len();
    if kept < out.len() && (kept == 0 || out[..kept].ends_with(' ')) {
        out.insert(kept, '\\');
    }
    out
}

/// One line that is safe inside an HTML comment.
pub fn comment(text: &str) -> String {
    inline(text)
        .replace("-->", "--&gt;")
        .replace("--!>", "--!&gt;")
}

/// Lines that add no heading, checkbox or comment to a document, and leave no fence open.
pub fn block(text: &str) -> String {
    escape(text, false)
}

/// Like `block`, for text that is a document of its own and so keeps its headings.
pub fn prose(text: &str) -> String {
    escape(text, true)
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
        if is_heading || fence_run(rest).is_some() || (listed && after_box(rest).is_some()) {
            return Some(line.len() - rest.len());
        }
        let item = after_marker(rest)
            .filter(|item| item.starts_with(|c: char| c.is_whitespace() || c == '['));
        listed = item.is_some();
        rest = item.or_else(|| rest.strip_prefix('>'))?.trim_start();
    }
}

/// Tags in inline code stay as typed, until a stray backtick makes it uncertain what is code.
fn push_without_html(out: &mut String, line: &str, spans_pair_up: &mut bool) {
    let mut code_until = 0;
    let mut at = 0;
    while let Some(found) = line[at..].find(['<', '`']) {
        out.push_str(&line[at..at + found]);
        at += found;
        let rest = &line[at..];
        if let Some(tag) = rest.strip_prefix('<') {
            let in_code = *spans_pair_up && at < code_until;
            out.push_str(if tag.starts_with("!--") || (!in_code && is_active(tag)) {
                "&lt;"
            } else {
                "<"
            });
            at += 1;
            continue;
        }
        let run = rest.len() - rest.trim_start_matches('`').len();
        if at >= code_until && *spans_pair_up {
            let is_escaped = line[..at].ends_with('\\');
            match span_end(&rest[run..], run) {
                Some(end) if !is_escaped => code_until = at + run + end,
                _ => *spans_pair_up = false,
            }
        }
        out.push_str(&rest[..run]);
        at += run;
    }
    out.push_str(&line[at..]);
}

/// The end of the first run of exactly `length` backticks.
fn span_end(text: &str, length: usize) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find('`')?;
        let run = text[at..].bytes().take_while(|&b| b == b'`').count();
        at += run;
        if run == length {
            return Some(at);
        }
    }
}

/// Whether the text after a `<` does something in a viewer. `Vec<String>` and `<https://…>` do not.
fn is_active(tag: &str) -> bool {
    let tag = tag.strip_prefix('/').unwrap_or(tag);
    let rest = tag.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
    let name = &tag[..tag.len() - rest.len()];
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return tag.starts_with(['!', '?']);
    }
    let may_have_attributes =
        rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == '/');
    may_have_attributes
        || ACTIVE_TAGS
            .iter()
            .any(|active| active.eq_ignore_ascii_case(name))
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
        let text = "See #12, `<script>` and Vec<String> if a < b.\n\n- [a](b)\n- **bold**\n\n```sh\n# code\n```";
        assert_eq!(block(text), text);
    }

    #[test]
    fn structure_is_escaped() {
        assert_eq!(
            block("## A\r\n- [x] b\n<!-- c -->\x1b"),
            "\\## A\n- \\[x] b\n&lt;!-- c -->␛"
        );
        assert_eq!(block("````\n```\n## A"), "````\n```\n## A\n````");
        assert_eq!(prose("## A\n1. [ ] b"), "## A\n1. \\[ ] b");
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

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_viewer_finds_no_structure_in_any_text(text in any_text()) {
            let page = format!("{}\n\n# End\n", block(&text));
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
