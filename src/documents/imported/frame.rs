//! td's comments at the top of a document: the notice, and the ids of requirements.

use crate::documents::kind::{Kind, NOTICE};
use crate::documents::markdown::{self, Fences, Line};
use crate::model::layout::Layout;

const BOM: &str = "\u{feff}";

/// A document, taken apart from what td added above its first section.
#[derive(Debug, Default)]
pub struct Unframed {
    pub bom: bool,
    /// The id in the notice.
    pub owner: Option<String>,
    /// Each requirement's id and name.
    pub ids: Vec<(String, String)>,
    pub text: String,
}

/// The same words as in the built-in templates, so that a recovered document renders as it was.
pub(super) fn notice(kind: Kind, id: &str) -> String {
    let how = match kind {
        Kind::Spec => "use `td update ID`".into(),
        Kind::Tasks => "`td close ID` ticks a box".into(),
        Kind::Proposal => format!("use `td update {id} -d TEXT`"),
        Kind::Design => format!("use `td update {id} --design TEXT` or `td log --decision`"),
    };
    format!("{NOTICE} from {id}. Do not edit: {how}. -->")
}

/// Tasks from other trackers keep their ids, so any one word with a hyphen can be one.
pub(super) fn is_id(word: &str) -> bool {
    word.len() <= 100
        && word
            .split_once('-')
            .is_some_and(|(prefix, rest)| !prefix.is_empty() && !rest.is_empty())
        && word
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}

fn front_matter_length(text: &str) -> usize {
    let mut length = 0;
    for (number, line) in text.split_inclusive('\n').enumerate() {
        length += line.len();
        let is_rule = line.trim_end() == "---" && line.ends_with('\n');
        let is_markdown = line.starts_with("##") || Fences::default().read(line) != Line::Text;
        if (number == 0 && !is_rule) || is_markdown {
            break;
        }
        if number > 0 && is_rule {
            return length;
        }
    }
    0
}

/// A byte-order mark and front matter only work at the very top, so the comments follow them.
pub(super) fn put(layout: &Layout, notice: &str, ids: &[(String, String)], text: &str) -> String {
    let eol = layout.line_ending();
    let (front, rest) = text.split_at(front_matter_length(text));
    let mut out = [if layout.bom { BOM } else { "" }, front, notice, eol].concat();
    for (id, name) in ids {
        out.extend(["<!-- ", id, ": ", &markdown::comment(name), " -->", eol]);
    }
    out + rest
}

/// Stricter than `is_id`, for a comment that may be the author's own: `follow-up` is not an id.
pub(super) fn is_likely_id(word: &str) -> bool {
    is_id(word) && (word.starts_with("td-") || word.contains(|c: char| c.is_ascii_digit()))
}

/// The id in a line that is td's notice.
fn owner_in(line: &str) -> Option<&str> {
    let comment = line.trim_end().strip_suffix(" -->")?;
    let (id, _) = comment
        .strip_prefix(NOTICE)?
        .strip_prefix(" from ")?
        .split_once(". ")?;
    is_id(id).then_some(id)
}

/// The id and the name in a line such as `<!-- td-1a2b3c: Export as CSV -->`.
fn requirement_in(line: &str) -> Option<(&str, &str)> {
    let comment = line
        .trim_end()
        .strip_suffix(" -->")?
        .strip_prefix("<!-- ")?;
    comment.split_once(": ").filter(|(id, _)| is_likely_id(id))
}

pub fn take(text: &str, kind: Kind) -> Unframed {
    let mut out = Unframed {
        bom: text.starts_with(BOM),
        ..Unframed::default()
    };
    let mut fences = Fences::default();
    let mut at_top = true;
    // Only a spec has ids, and they come right after its notice.
    let mut expects_ids = false;
    for line in text.strip_prefix(BOM).unwrap_or(text).split_inclusive('\n') {
        at_top &= !line.starts_with("##");
        let may_be_ours = fences.read(line) == Line::Text && at_top;
        if may_be_ours
            && out.owner.is_none()
            && let Some(id) = owner_in(line)
        {
            out.owner = Some(id.into());
            expects_ids = kind == Kind::Spec;
        } else if may_be_ours
            && expects_ids
            && let Some((id, name)) = requirement_in(line)
        {
            out.ids.push((id.into(), name.into()));
        } else {
            expects_ids = false;
            out.text.push_str(line);
        }
    }
    out
}
