//! Whether a task or a note matches as it is now, how well, and the words around the match.

use super::tokens::{Term, fold, fold_char, stands_alone};
use super::{Band, texts_of};
use crate::model::entry::{Entry, EntryKind};
use crate::model::fields::{self, Property};
use crate::model::record::Record;

const SNIPPET_BYTES: usize = 140;
const SNIPPET_LEAD_BYTES: usize = 40;

/// What was asked. Every term must be somewhere in a record or its entries.
pub struct Wanted {
    pub terms: Vec<Term>,
    /// The terms side by side, folded.
    phrase: String,
}

#[derive(Clone, Debug)]
pub struct Match {
    pub score: u32,
    /// The field, or the kind of entry.
    pub field: String,
    pub snippet: String,
}

/// One text of a record, and the score of a plain match in it.
struct Passage<'a> {
    field: &'a str,
    weight: u32,
    text: &'a str,
    folded: String,
}

fn passage<'a>(field: &'a str, weight: u32, text: &'a str) -> Passage<'a> {
    Passage {
        field,
        weight,
        text,
        folded: fold(text),
    }
}

impl Match {
    pub fn of_id(record: &Record) -> Match {
        Match {
            score: 100,
            field: "id".into(),
            snippet: record.name.clone(),
        }
    }
}

impl Wanted {
    pub fn new(typed: &str) -> Wanted {
        let terms: Vec<_> = typed.split_whitespace().map(Term::new).collect();
        let phrase = terms
            .iter()
            .map(|term| term.text.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        Wanted { terms, phrase }
    }

    /// The best match. `entries` is called only when no field of the record holds every term.
    pub fn judge<E>(
        &self,
        record: &Record,
        entries: impl FnOnce() -> Result<Vec<Entry>, E>,
    ) -> Result<Option<Match>, E> {
        let searched = fields::definitions_with(Property::Searched).map(|field| {
            let slot = field.slot();
            let weight = if Band::of_field(&slot) == Some(Band::Title) {
                70
            } else {
                45
            };
            passage(
                field.name,
                weight,
                record.fields.at(&slot).as_str().unwrap_or(""),
            )
        });
        let mut passages: Vec<_> = searched.collect();
        if let Some(found) = self.within_one(&passages) {
            return Ok(Some(found));
        }
        let entries = entries()?;
        let kinds: Vec<_> = entries.iter().map(Entry::kind).collect();
        for (entry, kind) in entries.iter().zip(&kinds).rev() {
            let field = if *kind == EntryKind::Item {
                EntryKind::Handoff.as_str()
            } else {
                kind.as_str()
            };
            let mut texts: Vec<_> = texts_of(entry).collect();
            texts.insert(1, &entry.resolution);
            let texts = texts.into_iter().filter(|text| !text.is_empty());
            passages.extend(texts.map(|text| passage(field, 20, text)));
        }
        Ok(self
            .within_one(&passages)
            .or_else(|| self.scattered(&passages)))
    }

    fn within_one(&self, passages: &[Passage]) -> Option<Match> {
        let holding = passages
            .iter()
            .filter(|p| self.terms.iter().all(|term| p.folded.contains(&term.text)));
        let scored = holding.map(|passage| (passage.weight + self.bonus(&passage.folded), passage));
        let (score, best) = scored.rev().max_by_key(|(score, _)| *score)?;
        Some(self.found(score, best))
    }

    /// Less than the gap between two weights, so that it orders only matches of one kind.
    fn bonus(&self, folded: &str) -> u32 {
        let whole_words = self.terms.iter().all(|term| has_word(folded, &term.text));
        let together = self.terms.len() > 1 && folded.contains(&self.phrase);
        10 * u32::from(whole_words) + 5 * u32::from(together) + 5 * u32::from(folded == self.phrase)
    }

    fn scattered(&self, passages: &[Passage]) -> Option<Match> {
        let places = self
            .terms
            .iter()
            .map(|term| passages.iter().position(|p| p.folded.contains(&term.text)));
        let places = places.collect::<Option<Vec<_>>>()?;
        // The title is printed anyway, so the snippet shows the term that is furthest from it.
        let best = places.iter().min()?;
        let furthest = places.iter().max()?;
        Some(self.found(passages[*best].weight / 5, &passages[*furthest]))
    }

    fn found(&self, score: u32, passage: &Passage) -> Match {
        let Passage {
            field,
            text,
            folded,
            ..
        } = passage;
        let first_term = || {
            self.terms
                .iter()
                .filter_map(|term| folded.find(&term.text))
                .min()
        };
        let at = unfolded(
            text,
            folded.find(&self.phrase).or_else(first_term).unwrap_or(0),
        );
        let lead = if text.len() <= SNIPPET_BYTES {
            at
        } else {
            SNIPPET_LEAD_BYTES
        };
        let start = text.floor_char_boundary(at.saturating_sub(lead));
        let end = text.floor_char_boundary(start + SNIPPET_BYTES);
        let words: Vec<_> = text[start..end].split_whitespace().collect();
        let dots = |cut| if cut { "…" } else { "" };
        let snippet = format!(
            "{}{}{}",
            dots(start > 0),
            words.join(" "),
            dots(end < text.len())
        );
        Match {
            score,
            field: (*field).into(),
            snippet,
        }
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() && !stands_alone(c);
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

/// The place in `text` of a place in its fold, where a character may have another length.
fn unfolded(text: &str, place: usize) -> usize {
    let mut passed = 0;
    let reached = text.char_indices().find(|(_, c)| {
        passed += fold_char(*c).map(char::len_utf8).sum::<usize>();
        passed > place
    });
    reached.map_or(text.len(), |(at, _)| at)
}
