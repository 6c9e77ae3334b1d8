//! Text search, less the store: what is indexed, what is looked up, and how a match ranks.

mod rank;
mod tokens;

use serde_json::Value;

pub use rank::{Match, Wanted};
pub use tokens::{Term, fold};

use crate::model::entry::{self, HANDOFF_LISTS};
use crate::model::event::{Event, kind};

const BODY_FIELDS: [&str; 3] = ["description", "acceptance", "content"];

/// Where a word stands. Each band has its own tokens, so a million logs do not slow the way to a title.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Band {
    Title,
    Body,
    Entry,
}

impl Band {
    pub const BEST_FIRST: [Band; 3] = [Band::Title, Band::Body, Band::Entry];

    /// The letter that its tokens begin with.
    pub fn letter(self) -> char {
        match self {
            Band::Title => 't',
            Band::Body => 'b',
            Band::Entry => 'e',
        }
    }

    fn of_field(field: &str) -> Option<Band> {
        if field == "title" { Some(Band::Title) } else { BODY_FIELDS.contains(&field).then_some(Band::Body) }
    }
}

/// The tokens that an event is indexed under, joined by spaces.
///
/// The index can forget an event only when given these same tokens, so a change to them needs a migration.
pub fn indexed(event: &Event) -> String {
    let mut out = String::new();
    let mut add = |band: Option<Band>, value: &Value| {
        if let (Some(band), Some(text)) = (band, value.as_str()) {
            tokens::write(&mut out, band, text);
        }
    };
    let body = &event.body;
    let edited = || body["field"].as_str().and_then(Band::of_field);
    match event.kind.as_str() {
        kind::CREATED => {
            for field in ["title"].into_iter().chain(BODY_FIELDS) {
                add(Band::of_field(field), &body["fields"][field]);
            }
        }
        kind::SET => add(edited(), &body["value"]),
        kind::APPENDED => add(edited(), &body["text"]),
        other if other == kind::MARKED || entry::prefix(other).is_some() => {
            add(Some(Band::Entry), &body["text"]);
            for item in HANDOFF_LISTS.iter().filter_map(|list| body[list].as_array()).flatten() {
                add(Some(Band::Entry), item);
            }
        }
        _ => {}
    }
    out
}
