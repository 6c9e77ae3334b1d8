//! Sorting lines into the lists under known headings, and the prose between them.

use super::draft::Draft;
use super::item::{Item, Style};
use super::lines::{Line, join, lines};
use super::marks::{Heading, bullet, hashes, heading, is_block_marker, is_rule};
use super::names::List;

/// The list under a known heading.
struct Section<'a> {
    list: List,
    indent: usize,
    /// The heading's Markdown level, if it has one.
    level: Option<usize>,
    /// The heading is itself a bullet, as in an outline.
    outline: bool,
    items: Vec<Item<'a>>,
}

impl<'a> Section<'a> {
    fn open(line: &Line<'a>, heading: &Heading<'a>) -> Self {
        let inline = Item {
            style: Style::Inline,
            first: heading.inline,
            column: usize::MAX,
            ..Item::new(line)
        };
        Section {
            list: heading.list,
            indent: line.indent,
            level: hashes(line.text).map(|(level, _)| level),
            outline: bullet(line.text).is_some(),
            items: if heading.inline.is_empty() {
                Vec::new()
            } else {
                vec![inline]
            },
        }
    }

    /// Adds a line that is not a known heading, or returns false if the list ends before it.
    fn add(&mut self, line: &Line<'a>) -> bool {
        let text = line.text;
        if text.is_empty() || is_rule(text) {
            // An underline belongs to the heading; a later rule ends the list.
            return self.items.is_empty();
        }
        let belongs = if line.indent > self.indent {
            true
        } else if self.outline {
            false
        } else if bullet(text).is_some() {
            true
        } else if let Some((level, _)) = hashes(text) {
            self.level.is_some_and(|own| level > own)
        } else {
            let label = text.trim_end_matches(['*', '_']).ends_with(':')
                || (text.starts_with("**") && text.ends_with("**"));
            let key = text
                .split(' ')
                .next()
                .is_some_and(|word| word.ends_with(':'));
            let words = text.split_whitespace().count();
            match self.items.last_mut() {
                None => !(label && words <= 2),
                Some(item) if label || item.after_blank() || item.indent > line.indent => false,
                Some(item) if item.style == Style::Plain => true,
                // A sentence that was wrapped without indentation.
                Some(item) if !key && text.starts_with(char::is_lowercase) => {
                    item.rest.push(*line);
                    return true;
                }
                Some(_) => false,
            }
        };
        if belongs {
            self.items.push(Item::new(line));
        }
        belongs
    }

    fn close(self, draft: &mut Draft) {
        for item in &self.items {
            if !(item.style == Style::Inline && is_block_marker(item.first) && !item.is_block()) {
                draft.add(self.list, item.texts());
            }
        }
    }
}

/// Adds the lists of `text` to the draft. Returns whether it has a marked heading, and the prose around the lists.
pub fn read(text: &str, draft: &mut Draft) -> (bool, Vec<String>) {
    let lines = lines(text);
    let mut note = Vec::new();
    let mut section: Option<Section> = None;
    let mut prose: Vec<Line> = Vec::new();
    // In prose, the indentation of the bullet or block scalar that owns deeper lines.
    let mut owner: Option<usize> = None;
    let mut marked = false;
    for line in &lines {
        if let Some(item) = section
            .as_mut()
            .and_then(|s| s.items.last_mut())
            .filter(|item| item.takes(line))
        {
            item.rest.push(*line);
            continue;
        }
        owner = owner.filter(|&indent| line.code || line.text.is_empty() || line.indent > indent);
        if owner.is_none()
            && let Some(found) = heading_at(line, section.as_ref())
        {
            marked |= found.marked;
            note.push(paragraphs(&std::mem::take(&mut prose)));
            if let Some(ended) = section.replace(Section::open(line, &found)) {
                ended.close(draft);
            }
        } else if !section.as_mut().is_some_and(|section| section.add(line)) {
            if let Some(ended) = section.take() {
                ended.close(draft);
            }
            let scalar = line
                .text
                .rsplit_once(": ")
                .is_some_and(|(_, value)| is_block_marker(value));
            if scalar || bullet(line.text).is_some() {
                owner = owner.or(Some(line.indent));
            }
            prose.push(*line);
        }
    }
    if let Some(ended) = section {
        ended.close(draft);
    }
    note.push(paragraphs(&prose));
    // "Done" with nothing under it is a remark.
    (marked, note)
}

/// The known heading on `line`, if it stands where a heading can.
fn heading_at<'a>(line: &Line<'a>, section: Option<&Section>) -> Option<Heading<'a>> {
    if line.code {
        return None;
    }
    if let Some(text) = bullet(line.text) {
        let outline = section.is_none_or(|s| s.outline && line.indent <= s.indent);
        return heading(text).filter(|found| outline && found.marked && found.inline.is_empty());
    }
    let found = heading(line.text)?;
    let flush = line.indent <= section.map_or(0, |s| s.indent);
    (flush || (found.marked && (found.inline.is_empty() || section.is_none()))).then_some(found)
}

/// Prose between lists, less the rules that only separate it from them.
fn paragraphs(lines: &[Line]) -> String {
    let content = |line: &Line| !line.text.is_empty() && !is_rule(line.text);
    match (
        lines.iter().position(content),
        lines.iter().rposition(content),
    ) {
        (Some(first), Some(last)) => join(&lines[first..=last]),
        _ => String::new(),
    }
}
