//! A handoff that is laid out under titles, as a HANDOFF.md is. A title is known by its meaning.

use super::draft::Draft;
use super::item::Item;
use super::lines::{Line, join, lines};
use super::marks::{bullet, hashes, heading, is_rule};
use super::names::{List, list_meant};
use super::{boxes, sections, table};

/// A line in bold, or a short one that ends in a colon, ranks below every Markdown heading.
const LABEL: usize = 7;
const MOST_WORDS_OF_LABEL: usize = 8;
/// A longer subheading is an item, and a longer label is a sentence.
const MOST_WORDS_OF_GROUP: usize = 4;

struct Title<'a> {
    level: usize,
    text: &'a str,
}

fn title_at<'a>(lines: &[Line<'a>]) -> Option<Title<'a>> {
    let line = lines
        .first()
        .filter(|line| !line.code && line.indent == 0 && !line.text.is_empty())?;
    let bare = |text: &'a str| text.trim_matches(['#', '*', '_', ':', ' ']);
    if let Some((level, text)) = hashes(line.text) {
        return Some(Title {
            level,
            text: bare(text),
        });
    }
    let is_bold = line.text.starts_with("**")
        && line.text.trim_end_matches(':').ends_with("**")
        && line.text.matches("**").count() == 2;
    let is_underlined = lines
        .get(1)
        .is_some_and(|next| is_rule(next.text) && next.text.starts_with(['=', '-']));
    let is_label = line.text.ends_with(':') || is_bold || is_underlined;
    let is_short = line.text.split_whitespace().count() <= MOST_WORDS_OF_LABEL;
    (is_label && is_short && bullet(line.text).is_none()).then(|| Title {
        level: LABEL,
        text: bare(line.text),
    })
}

/// Whether a title at the start of `lines` begins a list, and which. Loose YAML is left to `sections`.
fn list_at(lines: &[Line]) -> Option<(List, usize)> {
    let title = title_at(lines)?;
    let is_known = heading(lines[0].text);
    let is_key = title.level == LABEL
        && !title.text.contains(' ')
        && !lines[0].text.starts_with('*')
        && title.text.starts_with(char::is_lowercase);
    if is_known
        .as_ref()
        .is_some_and(|known| !known.inline.is_empty())
        || is_key
    {
        return None;
    }
    let is_the_documents =
        title.level == 1 && title.text.split_whitespace().count() > MOST_WORDS_OF_GROUP;
    let list = is_known
        .map(|known| known.list)
        .or_else(|| list_meant(title.text).filter(|_| !is_the_documents))?;
    Some((list, title.level))
}

/// Says whether `text` is more than prose.
pub fn read(text: &str, draft: &mut Draft) -> bool {
    let lines = lines(text);
    let mut has_lists = false;
    let mut unread = 0;
    let mut at = 0;
    while at < lines.len() {
        // A known name in a plainer layout is read as it always is.
        let is_plain = |level| {
            level == LABEL
                && heading(lines[at].text).is_some()
                && table_below(&lines[at + 1..]).is_none()
        };
        let Some((list, level)) = list_at(&lines[at..]).filter(|(_, level)| !is_plain(*level))
        else {
            at += 1;
            continue;
        };
        has_lists = true;
        rest(&lines[unread..at], draft);
        let mut section = Section {
            list,
            level,
            group: "",
            draft,
            prose: Vec::new(),
        };
        at += 1 + section.read(&lines[at + 1..]);
        unread = at;
    }
    rest(&lines[unread..], draft) || has_lists || draft.has_items()
}

fn table_below(lines: &[Line]) -> Option<usize> {
    let blank = lines.iter().take_while(|line| line.text.is_empty()).count();
    table::read(&lines[blank..]).map(|(_, length)| length)
}

/// What is under no title with a meaning. A box or a status still says what is done and what is not.
fn rest(lines: &[Line], draft: &mut Draft) -> bool {
    let (has_lists, prose) = sections::read(&join(lines), draft);
    for part in prose {
        let lines = super::lines::lines(&part);
        let mut kept = Vec::new();
        let mut at = 0;
        while let Some(line) = lines.get(at) {
            let has_box = !line.code
                && line.indent == 0
                && bullet(line.text).and_then(boxes::leading).is_some();
            let statuses = table::read(&lines[at..])
                .filter(|(rows, _)| rows.iter().all(|(is_done, _)| is_done.is_some()));
            if has_box {
                let (item, length) = item_at(&lines[at..]);
                draft.add(List::Done, item.texts());
                at += length;
            } else if let Some((rows, length)) = statuses {
                put_rows(draft, List::Done, "", rows);
                at += length;
            } else {
                kept.push(*line);
                at += 1;
            }
        }
        draft.note.push(join(&kept));
    }
    has_lists
}

/// The item that `lines` begin with, and how many lines it takes.
fn item_at<'a>(lines: &[Line<'a>]) -> (Item<'a>, usize) {
    let mut item = Item::new(&lines[0]);
    for line in &lines[1..] {
        // A sentence may be wrapped without indentation.
        let is_wrapped = !item.after_blank()
            && line.text.starts_with(char::is_lowercase)
            && heading(line.text).is_none()
            && bullet(lines[0].text).is_some();
        if !item.takes(line) && !is_wrapped {
            break;
        }
        item.rest.push(*line);
    }
    let length = item.rest.len() + 1;
    (item, length)
}

fn put_rows(draft: &mut Draft, list: List, group: &str, rows: Vec<table::Row>) {
    for (is_done, text) in rows {
        let mark = is_done.map_or("", |is_done| if is_done { "[x] " } else { "[ ] " });
        draft.put(list, group, &format!("{mark}{text}"));
    }
}

/// What is under a title that names a list.
struct Section<'a, 'd> {
    list: List,
    level: usize,
    /// The subheading that its items are under now.
    group: &'a str,
    draft: &'d mut Draft,
    prose: Vec<Line<'a>>,
}

impl<'a> Section<'a, '_> {
    /// Returns how many of the lines are its own.
    fn read(&mut self, lines: &[Line<'a>]) -> usize {
        let lines = &lines[..self.length(lines)];
        let is_structure = |at: usize| {
            !lines[at].code
                && (bullet(lines[at].text).is_some()
                    || hashes(lines[at].text).is_some()
                    || table::read(&lines[at..]).is_some())
        };
        // With a list, a paragraph is a remark on it. Without one, the paragraphs are the items.
        let has_structure = (0..lines.len()).any(is_structure);
        let mut at = 0;
        while let Some(line) = lines.get(at) {
            at += if line.text.is_empty() || (is_rule(line.text) && !line.code) {
                self.prose.extend(Some(*line).filter(|line| {
                    line.text.is_empty()
                        && self.prose.last().is_some_and(|last| !last.text.is_empty())
                }));
                1
            } else if let Some((rows, length)) = table::read(&lines[at..]) {
                put_rows(self.draft, self.list, self.group, rows);
                length
            } else if let Some(title) = title_at(&lines[at..]).filter(|_| has_structure) {
                self.subheading(&title, &lines[at..])
            } else if has_structure && (line.code || bullet(line.text).is_none()) {
                self.prose.push(*line);
                1
            } else {
                self.item(&lines[at..])
            };
        }
        self.draft.note.push(join(&self.prose));
        lines.len()
    }

    /// It ends at a title of its own rank or higher, and at any that names a list and is not itself an item.
    fn length(&self, lines: &[Line]) -> usize {
        let follows_a_gap = |at: usize| at > 0 && lines[at - 1].text.is_empty();
        let ends_it = |at: usize| {
            let is_key = !lines[at].code
                && lines[at].indent == 0
                && heading(lines[at].text)
                    .is_some_and(|known| known.marked || self.level == LABEL || follows_a_gap(at));
            let is_title = title_at(&lines[at..]).is_some_and(|title| {
                title.level <= self.level
                    || (is_group(&title)
                        && list_at(&lines[at..]).is_some_and(|(list, _)| list != self.list))
            });
            is_key || is_title
        };
        (0..lines.len())
            .find(|at| ends_it(*at))
            .unwrap_or(lines.len())
    }

    fn item(&mut self, lines: &[Line<'a>]) -> usize {
        let (item, length) = item_at(lines);
        let texts = item.texts();
        if texts.is_empty() {
            self.draft.add(self.list, texts);
            return length;
        }
        for text in texts.iter().filter(|text| !text.trim().is_empty()) {
            self.draft.put(self.list, self.group, text);
        }
        length
    }

    /// One that has only a list below it groups that. Any other is an item, with all that is below it.
    fn subheading(&mut self, title: &Title<'a>, lines: &[Line<'a>]) -> usize {
        let ends_it =
            |at: &usize| title_at(&lines[*at..]).is_some_and(|next| next.level <= title.level);
        let length = (1..lines.len()).find(ends_it).unwrap_or(lines.len());
        let body = &lines[1..length];
        let first = body.iter().find(|line| !line.text.is_empty());
        let leads_a_list = first
            .is_some_and(|line| bullet(line.text).is_some() || hashes(line.text).is_some())
            || table_below(body).is_some();
        let has_boxes = body
            .iter()
            .any(|line| bullet(line.text).and_then(boxes::leading).is_some());
        let is_sentence =
            title.level == LABEL && !lines[0].text.starts_with('*') && !is_group(title);
        if is_sentence && (leads_a_list || first.is_none()) {
            self.prose.push(lines[0]);
            self.group = "";
        } else if leads_a_list && (is_group(title) || has_boxes) {
            self.group = title.text;
        } else {
            let text = format!(
                "{}\n{}",
                bullet(title.text).unwrap_or(title.text),
                join(body)
            );
            if !text.trim().is_empty() {
                self.draft.put(self.list, "", text.trim());
            }
            return length;
        }
        1
    }
}

fn is_group(title: &Title) -> bool {
    let main_part = title.text.split('(').next().unwrap_or("");
    bullet(title.text).is_none() && main_part.split_whitespace().count() <= MOST_WORDS_OF_GROUP
}
