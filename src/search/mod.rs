//! Text search, less the store: what is indexed, what is looked up, and how a match ranks.

#[cfg(feature = "semantic")]
pub mod embedding;
mod question;
mod rank;
mod shelves;
mod stems;
mod tokens;

use crate::model::entry::{Entry, Handoff};
use crate::model::event::{Event, EventBody};
use crate::model::fields::{self, Property, Slot};
use crate::model::task::Task;

pub use question::{Likeness, Question};
pub use rank::{Match, Wanted};
pub use shelves::Shelf;
pub use tokens::{Term, fold};

/// Which sort of text a word is in. Each band has its own tokens, so many logs do not slow a search of titles.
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

    fn of_field(field: &Slot) -> Option<Band> {
        let band = if field.is_in(Task::TITLE) {
            Band::Title
        } else {
            Band::Body
        };
        field.is(Property::Searched).then_some(band)
    }
}

/// Makes the tokens of events. One that is used for many is quicker, and gives the same.
#[derive(Default)]
pub struct Indexer {
    stems: stems::Stems,
}

impl Indexer {
    /// The tokens that an event is indexed under, joined by spaces.
    ///
    /// The index can forget an event only when given these same tokens, so a change to them needs a migration.
    pub fn tokens(&mut self, event: &Event) -> String {
        let mut out = String::new();
        let mut add = |band: Option<Band>, text: Option<&str>| {
            if let (Some(band), Some(text)) = (band, text) {
                tokens::write(&mut out, band, text);
            }
        };
        let body = event.decode();
        match &body {
            EventBody::Created(created) => {
                for field in fields::with(Property::Searched) {
                    add(Band::of_field(&field), created.fields.at(&field).as_str());
                }
            }
            EventBody::Set(set) => add(Band::of_field(&set.slot()), set.value.as_str()),
            EventBody::Appended(added) => add(Band::of_field(&added.slot()), Some(&added.text)),
            EventBody::Marked(mark) => add(Some(Band::Entry), Some(&mark.text)),
            EventBody::Entry(entry) => {
                texts_of(entry).for_each(|text| add(Some(Band::Entry), Some(text)))
            }
            _ => {}
        }
        shelves::write(&mut out, &mut self.stems, &body);
        out
    }
}

/// An entry's text, then the items of a handoff.
fn texts_of(entry: &Entry) -> impl Iterator<Item = &str> {
    let items = entry
        .handoff()
        .into_iter()
        .flat_map(Handoff::lists)
        .flat_map(|(_, items)| items);
    std::iter::once(&entry.text)
        .chain(items)
        .map(String::as_str)
}
