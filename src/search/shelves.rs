//! The tokens by which `recall` finds an event: each stem once, on the shelf for its sort of text.

use super::stems::{Stems, each_word};
use super::texts_of;
use crate::model::entry::{Entry, EntryBody};
use crate::model::event::EventBody;
use crate::model::fields::{self, Property, Slot};
use crate::model::task::Task;
use crate::model::values::LogType;

/// Each has its own tokens, so that a million lines of progress do not bury a decision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shelf {
    /// Tasks, notes and lessons.
    Records,
    /// Decisions, findings, questions and their answers, and handoffs.
    Reasons,
    /// With every step, since any may fail.
    DeadEnds,
    Progress,
}

impl Shelf {
    pub const ALL: &[Shelf] = &[
        Shelf::Records,
        Shelf::Reasons,
        Shelf::DeadEnds,
        Shelf::Progress,
    ];

    /// The letter that its tokens begin with. Alone, it is a token that every event on the shelf has.
    pub fn letter(self) -> char {
        match self {
            Shelf::Records => 'w',
            Shelf::Reasons => 'r',
            Shelf::DeadEnds => 'x',
            Shelf::Progress => 'p',
        }
    }

    fn of_entry(entry: &Entry) -> Option<Shelf> {
        match &entry.body {
            _ if entry.is_automatic() || entry.is_start() => None,
            EntryBody::Step(_) => Some(Shelf::DeadEnds),
            EntryBody::Handoff(_) => Some(Shelf::Reasons),
            EntryBody::Comment => Some(Shelf::Progress),
            EntryBody::Log(log) => Some(match log.category {
                Some(LogType::Tried | LogType::Excluded) => Shelf::DeadEnds,
                Some(
                    LogType::Decision | LogType::Finding | LogType::Result | LogType::Question,
                ) => Shelf::Reasons,
                _ => Shelf::Progress,
            }),
            _ => None,
        }
    }
}

fn is_recalled(field: &Slot) -> bool {
    field.is(Property::Searched) || field.is_in(Task::DESIGN)
}

pub(super) fn write(out: &mut String, known: &mut Stems, body: &EventBody) {
    match body {
        EventBody::Created(created) => {
            let fields = fields::with(Property::Prose).filter(is_recalled);
            let texts = fields.filter_map(|field| created.fields.at(&field).as_str());
            put(out, known, Shelf::Records, texts);
        }
        EventBody::Set(set) if is_recalled(&set.slot()) => {
            put(out, known, Shelf::Records, set.value.as_str());
        }
        EventBody::Appended(added) if is_recalled(&added.slot()) => {
            put(out, known, Shelf::Records, [added.text.as_str()]);
        }
        EventBody::Marked(mark) => put(out, known, Shelf::Reasons, [mark.text.as_str()]),
        EventBody::Entry(entry) => {
            if let Some(shelf) = Shelf::of_entry(entry) {
                put(out, known, shelf, texts_of(entry));
            }
        }
        _ => {}
    }
}

fn put<'a>(
    out: &mut String,
    known: &mut Stems,
    shelf: Shelf,
    texts: impl IntoIterator<Item = &'a str>,
) {
    let mut stems = Vec::new();
    for text in texts {
        each_word(text, |word| stems.extend(known.of(word)));
    }
    if stems.is_empty() {
        return;
    }
    stems.sort_unstable();
    stems.dedup();
    for stem in stems.iter().map(AsRef::as_ref).chain([""]) {
        out.push(shelf.letter());
        out.push_str(stem);
        out.push(' ');
    }
}
