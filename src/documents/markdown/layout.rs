//! Lays out users' Markdown as Prettier does, so that a formatter finds nothing to change.
//!
//! A block that Prettier would rework in ways of its own, such as code in a language that it knows,
//! is kept as it was typed, below a comment that tells Prettier to leave it.

use std::iter::Peekable;
use std::ops::Range;

use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::characters::printable;
use super::signs::{at_line_start, escaped};
use super::table;

pub const LEAVE_ALONE: &str = "<!-- prettier-ignore -->\n";
const FORMATTED_LANGUAGES: &str = "css gql graphql handlebars hbs html javascript cjs js json json5 jsonc jsx less \
    markdown md mdx mjs scss ts tsx typescript vue yaml yml";
const MOST_DEPTH: usize = 16;

/// `text` has been through `escape`.
pub fn tidy(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " ,.;:?!'\"()/".contains(c);
    if text.starts_with(char::is_alphabetic) && text.chars().all(is_plain) && !text.contains("  ") {
        return text.into();
    }
    let mut blocks = Vec::new();
    let mut done = 0;
    let mut was_list = false;
    for events in top_blocks(text) {
        let (first, range) = events[0].clone();
        let start = text[..range.start]
            .rfind('\n')
            .map_or(0, |end| end + 1)
            .max(done.min(range.start));
        // Definitions of links make no event.
        blocks.extend(definitions(text.get(done..start).unwrap_or("")));
        let is_list = matches!(first, Event::Start(Tag::List(_)));
        let mut layout = Layout {
            source: text,
            events: events.into_iter().peekable(),
            depth: 0,
        };
        // Two lists in a row would become one.
        let block = layout.block().filter(|_| !(is_list && was_list));
        blocks.push(
            block.unwrap_or_else(|| format!("{LEAVE_ALONE}{}", text[start..range.end].trim_end())),
        );
        (done, was_list) = (range.end, is_list);
    }
    blocks.extend(definitions(&text[done..]));
    blocks.join("\n\n")
}

/// For a place where no comment may stand. Code then loses its language, which is what Prettier goes by.
/// Two lists in a row become one.
pub fn without_comments(tidied: &str) -> String {
    if !tidied.contains(LEAVE_ALONE) {
        return tidied.into();
    }
    let each_alone: Vec<_> = tidied.split(LEAVE_ALONE).map(tidy).collect();
    drop_comments(&tidy(&each_alone.join("\n\n").replace(LEAVE_ALONE, "")))
}

fn drop_comments(tidied: &str) -> String {
    let mut parts = tidied.split(LEAVE_ALONE);
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |out, part| {
        match part
            .strip_prefix("```")
            .and_then(|rest| rest.split_once('\n'))
        {
            Some((language, code)) if !language.contains('`') => format!("{out}```\n{code}"),
            _ => out + part,
        }
    })
}

type Placed<'a> = (Event<'a>, Range<usize>);

/// The events of each outermost block.
fn top_blocks(text: &str) -> Vec<Vec<Placed<'_>>> {
    let mut blocks = Vec::new();
    let mut block = Vec::new();
    let mut depth = 0;
    for placed in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .into_offset_iter()
    {
        depth += nesting(&placed.0);
        block.push(placed);
        if depth == 0 {
            blocks.push(std::mem::take(&mut block));
        }
    }
    blocks
}

fn nesting(event: &Event) -> i32 {
    match event {
        Event::Start(_) => 1,
        Event::End(_) => -1,
        _ => 0,
    }
}

fn definitions(between_blocks: &str) -> Option<String> {
    Some(between_blocks.trim())
        .filter(|text| !text.is_empty())
        .map(String::from)
}

/// Each method gives `None` for what it does not lay out.
struct Layout<'a> {
    source: &'a str,
    events: Peekable<std::vec::IntoIter<Placed<'a>>>,
    depth: usize,
}

impl Layout<'_> {
    fn block(&mut self) -> Option<String> {
        let (event, range) = self.events.next()?;
        let text = match event {
            Event::Rule => return Some("---".into()),
            Event::Start(Tag::Paragraph) => self.lines(range)?,
            Event::Start(Tag::Heading { level, .. }) => {
                let title = self.spans(range)?;
                let is_plain = !title.contains('\n') && !title.ends_with('#');
                is_plain.then(|| {
                    format!("{} {title}", "#".repeat(level as usize))
                        .trim_end()
                        .to_owned()
                })?
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => self.code(&info, range)?,
            Event::Start(Tag::Table(columns)) if self.depth == 0 => self.table(&columns)?,
            Event::Start(Tag::List(first)) => self.list(first)?,
            Event::Start(Tag::BlockQuote(_)) => {
                indented(&self.blocks(range)?.0.join("\n\n"), "> ", "> ")
            }
            _ => return None,
        };
        self.events.next().map(|_end| text)
    }

    /// What a quotation or a list item holds, and whether it has a paragraph, as a tight item has not.
    fn blocks(&mut self, range: Range<usize>) -> Option<(Vec<String>, bool)> {
        self.depth += 1;
        let mut blocks = Vec::new();
        let mut is_loose = false;
        let mut was_list = false;
        let found = loop {
            let next = &self.events.peek()?.0;
            let is_list = matches!(next, Event::Start(Tag::List(_)));
            is_loose |= matches!(next, Event::Start(Tag::Paragraph));
            let block = match next {
                Event::End(_) => break (!blocks.is_empty()).then_some((blocks, is_loose)),
                Event::Rule => None,
                _ if self.depth > MOST_DEPTH || (is_list && was_list) => None,
                next if is_span(next) => self.lines(range.clone()),
                _ => self.block(),
            };
            let Some(block) = block else { break None };
            blocks.push(block);
            was_list = is_list;
        };
        self.depth -= 1;
        found
    }

    fn list(&mut self, first: Option<u64>) -> Option<String> {
        let mut items = Vec::new();
        while let Some((_, range)) = self
            .events
            .next_if(|(event, _)| *event == Event::Start(Tag::Item))
        {
            items.push(self.blocks(range)?);
            self.events.next();
        }
        // Prettier puts a blank line between an inner list and the code that follows it.
        let needs_gap = |pair: &[String]| {
            let is_list = pair[0].starts_with(|c: char| c == '-' || c.is_ascii_digit());
            is_list && pair[1].starts_with("```")
        };
        let is_loose = |(blocks, is_loose): &(Vec<String>, bool)| {
            *is_loose || blocks.windows(2).any(needs_gap)
        };
        let gap = if items.iter().any(is_loose) {
            "\n\n"
        } else {
            "\n"
        };
        let item = |(place, (blocks, _)): (u64, &(Vec<String>, bool))| {
            let marker = first.map_or("- ".into(), |first| format!("{}. ", first + place));
            indented(&blocks.join(gap), &marker, &" ".repeat(marker.len()))
        };
        Some(Vec::from_iter((0..).zip(&items).map(item)).join(gap))
    }

    fn table(&mut self, columns: &[Alignment]) -> Option<String> {
        let mut rows: Vec<Vec<String>> = Vec::new();
        while let Some((_, row)) = self.events.next_if(|(event, _)| nesting(event) > 0) {
            // The parser drops the cells that a row has beyond its heading's.
            if self.source[row]
                .trim()
                .trim_matches('|')
                .matches('|')
                .count()
                >= columns.len()
            {
                return None;
            }
            let mut cells = Vec::new();
            while let Some((_, cell)) = self.events.next_if(|(event, _)| nesting(event) > 0) {
                cells.push(self.spans(cell)?);
                self.events.next();
            }
            self.events.next();
            rows.push(cells);
        }
        Some(table::aligned(&rows, columns))
    }

    fn code(&mut self, info: &str, range: Range<usize>) -> Option<String> {
        let language = info
            .split(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or("");
        let mut code = String::new();
        while let Some((Event::Text(text), _)) = self
            .events
            .next_if(|(event, _)| matches!(event, Event::Text(_)))
        {
            code += &text;
        }
        let is_formatted = FORMATTED_LANGUAGES
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(language));
        let has_odd_signs = code.contains("```")
            || code.contains(" \n")
            || !self.source[range].contains(info)
            || info.contains('`');
        (!is_formatted && !has_odd_signs && !code.is_empty())
            .then(|| format!("```{info}\n{code}```"))
    }

    fn lines(&mut self, range: Range<usize>) -> Option<String> {
        let text = self.spans(range)?;
        Some(Vec::from_iter(text.lines().map(|line| at_line_start(line.trim()))).join("\n"))
    }

    /// The text and markup up to the end of the block, which has this `range`.
    fn spans(&mut self, range: Range<usize>) -> Option<String> {
        let whole = &self.source[range];
        let mut out = String::new();
        let mut text = String::new();
        while let Some((event, at)) = self.events.next_if(|(event, _)| is_span(event)) {
            let typed = &self.source[at.clone()];
            let is_in_word = self.source[..at.start].ends_with(char::is_alphanumeric)
                || self.source[at.end..].starts_with(char::is_alphanumeric);
            let markup = match event {
                Event::Text(part) | Event::InlineHtml(part) => {
                    text += &part;
                    continue;
                }
                // As in `__init__` and `a*b*c`.
                Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                    if typed.starts_with('_') =>
                {
                    text += "__";
                    continue;
                }
                Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if is_in_word => {
                    text += &typed[..1];
                    continue;
                }
                Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => "**",
                Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => "_",
                Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough)
                    if typed.starts_with("~~") =>
                {
                    "~~"
                }
                Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => {
                    text += "~";
                    continue;
                }
                Event::SoftBreak => "\n",
                Event::HardBreak => "\\\n",
                _ if typed.contains('\n') => return None,
                Event::Start(_) => {
                    let mut depth = 1;
                    while depth > 0 {
                        depth += nesting(&self.events.next()?.0);
                    }
                    typed
                }
                _ => typed,
            };
            out += &words(&std::mem::take(&mut text), whole);
            out += markup;
        }
        Some(out + &words(&text, whole))
    }
}

fn is_span(event: &Event) -> bool {
    match event {
        Event::Start(tag) => matches!(
            tag,
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. }
        ),
        Event::End(tag) => matches!(
            tag,
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough
        ),
        Event::Rule | Event::Html(_) => false,
        _ => true,
    }
}

/// Escaped, with one space for each run of them.
fn words(text: &str, whole: &str) -> String {
    let mut spaced: Vec<char> = printable(text).replace(['\t', '\n'], " ").chars().collect();
    spaced.dedup_by(|next, space| *space == ' ' && *next == ' ');
    escaped(&String::from_iter(spaced), whole)
}

fn indented(text: &str, first: &str, later: &str) -> String {
    let line = |(place, line): (usize, &str)| {
        let lead = if place == 0 { first } else { later };
        if line.is_empty() {
            lead.trim_end().to_owned()
        } else {
            format!("{lead}{line}")
        }
    };
    Vec::from_iter(text.lines().enumerate().map(line)).join("\n")
}
