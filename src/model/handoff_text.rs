//! Reads a handoff as people and models type it: loose YAML, Markdown, JSON or prose.
//!
//! Only known headings and list syntax are consumed; whatever is not clearly an item goes to the note.
//! Reading never fails, takes linear time and does not recurse.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

/// What a handoff says. A lone `"none"` in `remaining` means that nothing remains.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub note: String,
    pub done: Vec<String>,
    pub remaining: Vec<String>,
    pub decisions: Vec<String>,
    pub uncertain: Vec<String>,
    pub blockers: Vec<String>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.note.trim().is_empty()
            && [&self.done, &self.remaining, &self.decisions, &self.uncertain, &self.blockers]
                .iter()
                .all(|list| list.is_empty())
    }
}

/// Sorts `text` into the lists that its headings name, and the rest into the note.
pub fn parse(text: &str) -> Report {
    let text = normalize(text);
    let lines = lines(&text);
    // A fence around anything other than a handoff is code, and stays in the note.
    unfenced(&lines)
        .and_then(read)
        .or_else(|| read(&lines))
        .unwrap_or_else(|| Report { note: join(&lines), ..Report::default() })
}

/// The items of a list given on its own (`--done -`, `--done @file`): one per bullet or line, with
/// continuation lines.
pub fn items(text: &str) -> Vec<String> {
    let text = normalize(text);
    let lines = lines(&text);
    if let Some(list) = flow_list(&join(unfenced(&lines).unwrap_or(&lines))) {
        return list;
    }
    let mut found: Vec<Item> = Vec::new();
    for line in &lines {
        match found.last_mut() {
            Some(item) if item.takes(line) => item.rest.push(*line),
            _ if line.text.is_empty() => {}
            _ => found.push(Item::new(line)),
        }
    }
    found.iter().map(Item::text).filter(|text| !text.is_empty()).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum List {
    Done,
    Remaining,
    Decisions,
    Uncertain,
    Blockers,
}

/// Heading names in lower case, less a final "s".
const NAMES: [(List, &str); 5] = [
    (List::Done, "done|completed|finished|accomplished|work done|completed work|what was done|what's done"),
    (
        List::Remaining,
        "remaining|remain|remaining work|remaining task|work remaining|what remain|what's left",
    ),
    (List::Decisions, "decision|decided|decisions made|key decision|design decision"),
    (List::Uncertain, "uncertain|uncertainty|uncertaintie|unsure|unknown|question|open question"),
    (List::Blockers, "blocker|blocked|blocked on|blocked by|open blocker|waiting on"),
];
const FUTURE_NAMES: &str = "todo|to do|still to do|left to do|next|next step|pending|outstanding|not done";

/// Ways to say that a list is empty.
const NOTHING: &str = "none|n/a|nothing|null|nil|none currently|currently none|none yet|none so far|none known|\
    none at this time|none at the moment|none for now|nothing left|no blockers|no open questions";

fn list_named(name: &str) -> Option<List> {
    // Emphasis and emoji are decoration, but "Done?" and "Done." are sentences.
    let name = name.trim_matches(|c: char| "*_ \t".contains(c) || !(c.is_ascii() || c.is_alphanumeric()));
    let name = name.to_ascii_lowercase().replace(['_', '-'], " ").replace('’', "'");
    let name = name.strip_suffix(" items").or(name.strip_suffix('s')).unwrap_or(&name);
    let mut all = NAMES.into_iter().chain([(List::Remaining, FUTURE_NAMES)]);
    all.find(|(_, names)| names.split('|').any(|known| known == name)).map(|(list, _)| list)
}

fn says_nothing(list: &[String]) -> bool {
    let [only] = list else { return false };
    let only = only.trim_matches(|c| " .()*_\"'".contains(c));
    NOTHING.split('|').any(|phrase| phrase.eq_ignore_ascii_case(only))
}

/// A report being filled.
#[derive(Default)]
struct Draft {
    note: Vec<String>,
    lists: [Vec<String>; 5],
    nothing_remains: bool,
}

impl Draft {
    fn add(&mut self, list: List, items: Vec<String>) {
        self.nothing_remains |= list == List::Remaining && items.is_empty();
        self.lists[list as usize].extend(items.into_iter().filter(|item| !item.trim().is_empty()));
    }

    fn finish(mut self) -> Report {
        self.note.retain(|part| !part.trim().is_empty());
        let [done, mut remaining, mut decisions, mut uncertain, mut blockers] = self.lists;
        if says_nothing(&remaining) || (self.nothing_remains && remaining.is_empty()) {
            remaining = vec!["none".into()];
        }
        for list in [&mut decisions, &mut uncertain, &mut blockers] {
            if says_nothing(list) {
                list.clear();
            }
        }
        Report { note: self.note.join("\n\n"), done, remaining, decisions, uncertain, blockers }
    }
}

#[derive(Clone, Copy)]
struct Line<'a> {
    raw: &'a str,
    /// The line without space at either end.
    text: &'a str,
    indent: usize,
    /// Inside a code fence, or its closing line.
    code: bool,
}

fn normalize(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") }
}

fn width(c: char) -> usize {
    if c == '\t' { 4 } else { 1 }
}

/// The lines of `text`, without blank ones at either end.
fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = (text.trim_end().lines().skip_while(|raw| raw.trim().is_empty()))
        .map(|raw| {
            let indent = raw.chars().take_while(|c| c.is_whitespace()).map(width).sum();
            Line { raw, text: raw.trim(), indent, code: false }
        })
        .collect();
    mark_code(&mut lines);
    lines
}

/// A fence's kind (0 for backticks, 1 for tildes), length and language.
fn fence(text: &str) -> Option<(usize, usize, &str)> {
    ['`', '~'].into_iter().enumerate().find_map(|(kind, mark)| {
        let language = text.trim_start_matches(mark);
        let length = text.len() - language.len();
        (length >= 3 && !language.contains(mark)).then_some((kind, length, language.trim()))
    })
}

/// A fence that never closes is plain text, so that it cannot swallow the lists after it.
fn mark_code(lines: &mut [Line]) {
    let mut longest_closer = vec![[0; 2]; lines.len() + 1];
    for (at, line) in lines.iter().enumerate().rev() {
        longest_closer[at] = longest_closer[at + 1];
        if let Some((kind, length, "")) = fence(line.text) {
            longest_closer[at][kind] = length.max(longest_closer[at][kind]);
        }
    }
    let mut open = None;
    for (at, line) in lines.iter_mut().enumerate() {
        line.code = open.is_some();
        if let Some((kind, length, _)) = open {
            if fence(line.text)
                .is_some_and(|(k, l, language)| k == kind && l >= length && language.is_empty())
            {
                open = None;
            }
        } else {
            let text = bullet(line.text).or(heading(line.text).map(|h| h.inline)).unwrap_or(line.text);
            open = fence(text).filter(|&(kind, length, _)| longest_closer[at + 1][kind] >= length);
        }
    }
}

/// What is inside a fence that wraps the whole input.
fn unfenced<'a, 'b>(lines: &'b [Line<'a>]) -> Option<&'b [Line<'a>]> {
    let [first, inner @ .., last] = lines else { return None };
    let (kind, length, language) = fence(first.text)?;
    let same = |line: &Line<'a>| fence(line.text).filter(|&(k, l, _)| k == kind && l >= length).map(|f| f.2);
    // A bare fence at the margin ends the wrapper early, unless it closes a block opened inside.
    let mut nested = false;
    for language in inner.iter().filter(|line| line.indent <= first.indent).filter_map(same) {
        if language.is_empty() && !nested {
            return None;
        }
        nested = !language.is_empty();
    }
    let wrapper = ["", "yaml", "yml", "json", "markdown", "md", "text", "txt"];
    (same(last) == Some("") && wrapper.iter().any(|w| w.eq_ignore_ascii_case(language))).then_some(inner)
}

fn margin(lines: &[Line]) -> usize {
    lines.iter().filter(|line| !line.text.is_empty()).map(|line| line.indent).min().unwrap_or(0)
}

/// The lines as typed, less their common indentation or `limit` columns, whichever is smaller.
fn dedent(lines: &[Line], limit: usize) -> String {
    let columns = margin(lines).min(limit);
    let mut text = String::new();
    for line in lines {
        let mut seen = 0;
        text.push_str(line.raw.trim_start_matches(|c: char| {
            seen += width(c);
            c.is_whitespace() && seen <= columns
        }));
        text.push('\n');
    }
    text
}

fn join(lines: &[Line]) -> String {
    let start = lines.iter().take_while(|line| line.text.is_empty()).count();
    dedent(&lines[start..], usize::MAX).trim_end().to_string()
}

/// The text after a bullet or list number.
fn bullet(text: &str) -> Option<&str> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match text.len() - after_digits.len() {
        0 => text.strip_prefix(['-', '*', '+', '•', '◦', '–'])?,
        // A longer number is a year or a count. So is one with nothing after it.
        1..=3 => after_digits.strip_prefix(['.', ')']).filter(|rest| !rest.is_empty())?,
        _ => return None,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace) || text.starts_with('•'))
        .then(|| rest.trim_start())
}

/// The level and title of a Markdown heading.
fn hashes(text: &str) -> Option<(usize, &str)> {
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    (level > 0 && title.starts_with(' ')).then(|| (level, title.trim_start()))
}

fn is_rule(text: &str) -> bool {
    text.len() >= 3 && ['-', '=', '*', '_'].iter().any(|&mark| text.chars().all(|c| c == mark))
}

fn is_block_marker(text: &str) -> bool {
    matches!(text, "|" | "|-" | "|+" | ">" | ">-" | ">+")
}

struct Heading<'a> {
    list: List,
    /// The text after the colon.
    inline: &'a str,
    /// Has a colon, hashes or emphasis; a bare word may be prose.
    marked: bool,
}

fn heading(text: &str) -> Option<Heading<'_>> {
    if bullet(text).is_some() {
        return None;
    }
    let title = hashes(text).map_or(text, |(_, title)| title);
    let Some((name, mut inline)) = title.split_once(':') else {
        let list = list_named(title.trim_end_matches('#'))?;
        return Some(Heading { list, inline: "", marked: text.starts_with(['#', '*', '_']) });
    };
    // `todo::run` and `next://host` are not headings.
    if inline.starts_with([':', '/']) {
        return None;
    }
    let emphasis = &name[..name.len() - name.trim_start_matches(['*', '_']).len()];
    if !name.ends_with(emphasis) {
        inline = inline.strip_prefix(emphasis).or(inline.strip_suffix(emphasis)).unwrap_or(inline);
    }
    Some(Heading { list: list_named(name)?, inline: inline.trim(), marked: true })
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Bullet,
    Plain,
    Inline,
}

struct Item<'a> {
    style: Style,
    indent: usize,
    /// How much indentation continuation lines lose.
    column: usize,
    first: &'a str,
    rest: Vec<Line<'a>>,
}

impl<'a> Item<'a> {
    fn new(line: &Line<'a>) -> Self {
        let (style, first, column) = match bullet(line.text) {
            Some(first) => {
                let marker = &line.text[..line.text.len() - first.len()];
                (Style::Bullet, first, line.indent + marker.chars().map(width).sum::<usize>())
            }
            None => (Style::Plain, line.text, usize::MAX),
        };
        Item { style, indent: line.indent, column, first, rest: Vec::new() }
    }

    fn after_blank(&self) -> bool {
        self.rest.last().is_some_and(|line| line.text.is_empty())
    }

    /// Whether `line` continues this item whatever it says.
    fn takes(&self, line: &Line) -> bool {
        line.code
            || line.text.is_empty()
            || line.indent > self.indent
            || fence(line.text).is_some()
            || (line.text == "]" && self.first.starts_with('['))
    }

    fn is_block(&self) -> bool {
        is_block_marker(self.first) && self.rest.iter().any(|line| !line.text.is_empty())
    }

    fn text(&self) -> String {
        if self.first.is_empty() || self.is_block() {
            return join(&self.rest);
        }
        let text = format!("{}\n{}", self.first, dedent(&self.rest, self.column));
        text.trim_end().to_string()
    }

    /// One item, or several where a flow list or a block scalar holds them.
    fn texts(&self) -> Vec<String> {
        let text = self.text();
        match self.style {
            Style::Inline if self.is_block() && text.lines().next().and_then(bullet).is_some() => {
                items(&text)
            }
            Style::Bullet => vec![text],
            _ => flow_list(&text).unwrap_or_else(|| vec![text]),
        }
    }
}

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
        let inline =
            Item { style: Style::Inline, first: heading.inline, column: usize::MAX, ..Item::new(line) };
        Section {
            list: heading.list,
            indent: line.indent,
            level: hashes(line.text).map(|(level, _)| level),
            outline: bullet(line.text).is_some(),
            items: if heading.inline.is_empty() { Vec::new() } else { vec![inline] },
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
            let key = text.split(' ').next().is_some_and(|word| word.ends_with(':'));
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

/// The report in `lines`, or `None` if they are only prose.
fn read(lines: &[Line]) -> Option<Report> {
    let text = join(lines);
    if let Some(report) = read_json(text.trim()) {
        return Some(report);
    }
    let lines = self::lines(&text);
    let mut draft = Draft::default();
    let mut section: Option<Section> = None;
    let mut prose: Vec<Line> = Vec::new();
    // In prose, the indentation of the bullet or block scalar that owns deeper lines.
    let mut owner: Option<usize> = None;
    let mut marked = false;
    for line in &lines {
        if let Some(item) = section.as_mut().and_then(|s| s.items.last_mut()).filter(|item| item.takes(line))
        {
            item.rest.push(*line);
            continue;
        }
        owner = owner.filter(|&indent| line.code || line.text.is_empty() || line.indent > indent);
        if let Some(found) = heading_at(line, section.as_ref()).filter(|_| owner.is_none()) {
            marked |= found.marked;
            draft.note.push(paragraphs(&std::mem::take(&mut prose)));
            if let Some(ended) = section.replace(Section::open(line, &found)) {
                ended.close(&mut draft);
            }
        } else if !section.as_mut().is_some_and(|section| section.add(line)) {
            if let Some(ended) = section.take() {
                ended.close(&mut draft);
            }
            let scalar = line.text.rsplit_once(": ").is_some_and(|(_, value)| is_block_marker(value));
            if scalar || bullet(line.text).is_some() {
                owner = owner.or(Some(line.indent));
            }
            prose.push(*line);
        }
    }
    if let Some(ended) = section {
        ended.close(&mut draft);
    }
    draft.note.push(paragraphs(&prose));
    // "Done" with nothing under it is a remark.
    (marked || draft.nothing_remains || draft.lists.iter().any(|list| !list.is_empty()))
        .then(|| draft.finish())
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
    match (lines.iter().position(content), lines.iter().rposition(content)) {
        (Some(first), Some(last)) => join(&lines[first..=last]),
        _ => String::new(),
    }
}

/// The elements of `[a, "b, c"]`. Quotes around a whole element are syntax.
fn flow_list(text: &str) -> Option<Vec<String>> {
    let mut rest = text.trim().strip_prefix('[')?.strip_suffix(']')?.trim_start();
    let mut list = Vec::new();
    while !rest.is_empty() {
        let quoted = quoted_length(rest)?;
        let end = quoted + element_length(&rest[quoted..])?;
        let element = rest[..end].trim_end();
        list.push(if quoted > 0 && quoted == element.len() { unquote(element) } else { element.to_string() });
        rest = rest.get(end + 1..).unwrap_or("").trim_start();
    }
    list.retain(|element| !element.trim().is_empty());
    Some(list)
}

/// The length of the quoted string that starts `text`: 0 if there is none, `None` if it never closes.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let Some((_, quote @ (b'"' | b'\''))) = bytes.next() else { return Some(0) };
    while let Some((at, byte)) = bytes.next() {
        if quote == b'"' && byte == b'\\' {
            bytes.next();
        } else if byte == quote && (quote == b'"' || bytes.next_if(|&(_, next)| next == quote).is_none()) {
            return Some(at + 1);
        }
    }
    None
}

/// The length up to the first comma outside brackets, quotes and backticks; `None` if they are unbalanced.
fn element_length(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if quote.is_some() => quote = quote.filter(|&open| open != byte),
            b'`' | b'"' => quote = Some(byte),
            b'[' | b'(' | b'{' => depth += 1,
            b']' | b')' | b'}' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => return Some(at),
            _ => {}
        }
    }
    (depth == 0 && quote.is_none()).then_some(text.len())
}

fn unquote(quoted: &str) -> String {
    let inner = &quoted[1..quoted.len() - 1];
    if quoted.starts_with('\'') {
        inner.replace("''", "'")
    } else {
        serde_json::from_str(quoted).unwrap_or_else(|_| inner.to_string())
    }
}

/// The source text of each key and value directly inside a JSON object or array.
/// A `serde_json::Value` would lose repeated keys and round long numbers.
fn json_parts(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let mut rest = text.strip_prefix(open)?.strip_suffix(close)?.trim();
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let (part, after) = rest.split_at_checked(values.byte_offset())?;
        parts.push(part);
        rest = after.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
    }
    Some(parts)
}

fn read_json(text: &str) -> Option<Report> {
    let string = |json: &str| serde_json::from_str::<String>(json).ok();
    let mut draft = Draft::default();
    for member in json_parts(text, '{', '}')?.chunks(2) {
        let &[key, value] = member else { return None };
        let key = string(key)?;
        let Some(list) = list_named(&key) else {
            let own = ["note", "notes", "summary"].iter().any(|name| name.eq_ignore_ascii_case(&key));
            draft.note.push(match string(value) {
                Some(text) if own => text,
                text => format!("{key}: {}", text.as_deref().unwrap_or(value)),
            });
            continue;
        };
        let elements = json_parts(value, '[', ']').unwrap_or_else(|| vec![value]);
        if elements.is_empty() {
            draft.add(list, Vec::new());
        }
        let mut others = Vec::new();
        for element in elements {
            match string(element) {
                Some(item) => draft.add(list, vec![item]),
                None => others.push(element),
            }
        }
        if !others.is_empty() {
            draft.note.push(format!("{key}: {}", others.join(", ")));
        }
    }
    Some(draft.finish())
}

#[cfg(test)]
mod tests;
