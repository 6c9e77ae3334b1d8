//! Lines, headings and requirement blocks, as OpenSpec sees them.

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub fenced: bool,
}

pub fn read(text: &str) -> Vec<Line<'_>> {
    let mut fence: Option<&str> = None;
    let mut lines = Vec::new();
    let parts = text.trim_start_matches('\u{feff}').split('\n');
    for text in parts.flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r')) {
        let bare = text.trim();
        let rest = bare.trim_start_matches(if bare.starts_with('~') { '~' } else { '`' });
        let run = &bare[..bare.len() - rest.len()];
        lines.push(Line {
            number: lines.len() + 1,
            text,
            fenced: fence.is_some() || run.len() >= 3,
        });
        fence = match fence {
            Some(open) if run.starts_with(open) && rest.is_empty() => None,
            None if run.len() >= 3 => Some(run),
            same => same,
        };
    }
    lines
}

pub fn join(lines: &[Line]) -> String {
    lines
        .iter()
        .map(|line| line.text)
        .collect::<Vec<_>>()
        .join("\n")
        .trim_end()
        .into()
}

fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
        .map(|(_, rest)| rest)
}

/// A heading's text without the closing run of `#`.
fn name(title: &str) -> &str {
    let open = title.trim_end().trim_end_matches('#');
    if open.ends_with([' ', '\t']) {
        open.trim()
    } else {
        title.trim()
    }
}

pub fn requirement_name(heading: &str) -> Option<&str> {
    after(heading.strip_prefix("###")?.trim_start(), "Requirement:")
        .filter(|rest| !rest.is_empty())
        .map(name)
}

/// What tells one scenario from another, given the text of its heading.
pub fn scenario_name(title: &str) -> &str {
    after(name(title), "Scenario:")
        .unwrap_or(name(title))
        .trim()
}

/// Whether two names differ at most in case and spacing.
pub fn alike(a: &str, b: &str) -> bool {
    a.to_lowercase()
        .split_whitespace()
        .eq(b.to_lowercase().split_whitespace())
}

impl<'a> Line<'a> {
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let rest = self.text.trim_start_matches('#');
        let level = self.text.len() - rest.len();
        (!self.fenced && (1..=6).contains(&level) && rest.starts_with(char::is_whitespace))
            .then(|| (level, rest.trim()))
    }

    pub fn title(&self, level: usize) -> Option<&'a str> {
        self.heading()
            .filter(|(found, _)| *found == level)
            .map(|(_, title)| title)
    }

    pub fn requirement(&self) -> Option<&'a str> {
        if self.fenced {
            None
        } else {
            requirement_name(self.text)
        }
    }
}

/// Each `## ` heading with its lines. What precedes the first is a part too.
pub fn sections<'a, 'b>(lines: &'b [Line<'a>]) -> impl Iterator<Item = &'b [Line<'a>]> {
    lines.chunk_by(|_, next| next.title(2).is_none())
}

/// The lines under the first `## ` heading with this title.
pub fn section<'a, 'b>(lines: &'b [Line<'a>], title: &str) -> Option<&'b [Line<'a>]> {
    sections(lines)
        .find(|part| {
            part[0]
                .title(2)
                .is_some_and(|found| found.eq_ignore_ascii_case(title))
        })
        .map(|part| &part[1..])
}

#[derive(Clone)]
pub struct Block {
    pub name: String,
    pub line: usize,
    /// With its heading.
    pub text: String,
}

pub fn blocks(section: &[Line]) -> Vec<Block> {
    let block = |part: &[Line]| {
        Some(Block {
            name: part[0].requirement()?.into(),
            line: part[0].number,
            text: join(part),
        })
    };
    section
        .chunk_by(|_, next| next.requirement().is_none())
        .filter_map(block)
        .collect()
}

pub fn has_scenario(lines: &[Line]) -> bool {
    let mut parts = lines.chunk_by(|_, next| next.heading().is_none_or(|(level, _)| level > 4));
    parts.any(|part| part[0].title(4).is_some() && !join(&part[1..]).is_empty())
}

/// A `**Key**: value` line.
pub fn is_field(line: &str) -> bool {
    let key = line
        .trim_start()
        .strip_prefix("**")
        .and_then(|rest| rest.split_once("**:"));
    key.is_some_and(|(key, _)| !key.is_empty() && !key.contains('*'))
}

pub fn has_keyword(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .any(|word| matches!(word, "SHALL" | "MUST"))
}

impl Block {
    /// The statement: what precedes the first inner heading. `**Key**: value` lines count only when alone.
    pub fn statement(&self) -> String {
        let lines = read(&self.text);
        let own = lines[1..]
            .iter()
            .take_while(|line| line.heading().is_none())
            .filter(|line| !line.fenced);
        let (fields, prose): (Vec<_>, Vec<_>) = own
            .map(|line| line.text.trim())
            .filter(|text| !text.is_empty())
            .partition(|text| is_field(text));
        if prose.is_empty() { fields } else { prose }.join("\n")
    }

    fn scenarios(&self) -> Vec<&str> {
        read(&self.text)
            .into_iter()
            .filter_map(|line| line.title(4))
            .map(scenario_name)
            .collect()
    }

    /// The scenarios that would be lost by putting this block in the place of `old`.
    pub fn lost_from<'a>(&self, old: &'a Block) -> Vec<&'a str> {
        let mut lost = old.scenarios();
        for kept in self.scenarios() {
            if let Some(at) = lost.iter().position(|name| *name == kept) {
                lost.remove(at);
            }
        }
        lost
    }
}
