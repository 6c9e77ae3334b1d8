//! Reads a handoff as people and models type it: loose YAML, Markdown, JSON or prose.
//!
//! Only known headings and list syntax are consumed; whatever is not clearly an item goes to the note.
//! Reading never fails, takes linear time and does not recurse.

mod boxes;
mod document;
mod draft;
mod flow;
mod item;
mod json;
mod lines;
mod marks;
mod names;
mod sections;
mod table;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use draft::Draft;
use lines::{Line, join, lines, normalize, unfenced};

pub use item::items;
pub use names::what_remains;

/// What a handoff says. A lone `"none"` in `remaining` means that nothing remains.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Report {
    pub note: String,
    pub done: Vec<String>,
    /// The next step first
    pub remaining: Vec<String>,
    /// Each with its reason
    pub decisions: Vec<String>,
    /// Open questions
    pub uncertain: Vec<String>,
    pub blockers: Vec<String>,
    /// What was tried and failed
    pub dead_ends: Vec<String>,
}

impl Report {
    pub fn lists(&self) -> [&Vec<String>; 6] {
        [
            &self.done,
            &self.remaining,
            &self.decisions,
            &self.uncertain,
            &self.blockers,
            &self.dead_ends,
        ]
    }

    pub fn is_empty(&self) -> bool {
        self.note.trim().is_empty() && self.lists().iter().all(|list| list.is_empty())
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
        .unwrap_or_else(|| Report {
            note: join(&lines),
            ..Report::default()
        })
}

/// The report in `lines`, or `None` if they are only prose.
fn read(lines: &[Line]) -> Option<Report> {
    let text = join(lines);
    json::read(text.trim()).or_else(|| {
        let mut draft = Draft::default();
        document::read(&text, &mut draft).then(|| draft.finish())
    })
}
