//! Searching. The index proposes candidates: titles first, then other fields, then entries, the newest first in each.
//! It also holds old texts, so each candidate is checked against its text as it is now.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow;

use anyhow::Result;
use uuid::Uuid;

use super::listing;
use crate::engine::Reader;
use crate::model::error::{Reason, invalid, unless_refused};
use crate::model::ids::Kind;
use crate::model::record::Record;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::query::{Expr, Reference, Sort};
use crate::search::{Band, Match, Term, Wanted};
use crate::store::{Ending, Lookup, Selection};

// These bounds keep a search as quick in a large store as in a small one.

/// The fewest hits that are gathered before ranking, however few are shown.
const RANKED: usize = 100;
/// How many records may be read and turn out not to match.
const FRUITLESS_READS: usize = 400;
/// How many candidates are considered, repeats included.
const PROPOSALS: usize = 5000;
/// How many of the newest events are read for a term inside a word, which the index cannot find.
const SCANNED_EVENTS: i64 = 2000;
/// The same, when the index found nothing.
const SCANNED_EVENTS_AS_LAST_RESORT: i64 = 10_000;
/// How far a term's uses are counted, to find the rarest term.
const COUNTED: u32 = 2000;
/// How many longer words that begin with a term are looked up one by one.
const COMPLETIONS: usize = 16;
/// How many terms, the longest first, are looked up in the index.
const INDEXED_TERMS: usize = 8;

pub struct Hit {
    /// A task or a note.
    pub record: Record,
    pub found: Match,
}

pub struct Hits {
    pub best_first: Vec<Hit>,
    /// What was left unread, if anything.
    pub bound: Option<Bound>,
}

pub enum Bound {
    /// There were more candidates than are ranked.
    Candidates,
    /// The index could not help, and only this many of the newest events were read.
    Scan(i64),
}

/// Finds the tasks that pass `filter`; with no filter, tasks and notes. `enough` is how many hits the caller
/// wants. Without it, none of the bounds apply.
pub fn find(r: &Reader, text: &str, filter: Option<Expr>, enough: Option<usize>) -> Result<Hits> {
    let wanted = Wanted::new(text);
    let Some(longest) = wanted.terms.iter().max_by_key(|term| term.text.len()) else {
        return Err(invalid(
            "there is no text to search for",
            "give some, as in `td search timeout`",
        ));
    };
    let mut search = Search {
        r,
        wanted: &wanted,
        allowed: Allowed::new(r, filter, enough.is_some())?,
        room: enough.map(|enough| enough.max(RANKED)),
        proposals: 0,
        read: HashSet::new(),
        hits: Vec::new(),
    };
    search.by_id(text)?;
    let mut terms: Vec<_> = wanted
        .terms
        .iter()
        .filter(|term| !term.pieces.is_empty())
        .collect();
    terms.sort_by_key(|term| Reverse(term.text.len()));
    terms.truncate(INDEXED_TERMS);
    let rarest = rarest(r, &terms)?;
    let bound = if search.by_words(&terms, rarest)?.is_break() {
        Some(Bound::Candidates)
    } else {
        search.by_scan(rarest.unwrap_or(longest))?
    };
    search.hits.sort_by_key(|Hit { record, found }| {
        let is_closed = record.fields.get(Task::STATUS) == Some(Status::Closed);
        (
            Reverse(found.score),
            is_closed,
            Reverse(record.updated_at),
            record.id,
        )
    });
    Ok(Hits {
        best_first: search.hits,
        bound,
    })
}

/// The term that the fewest events have. Every match has it too, so it is the cheapest to look for.
fn rarest<'a>(r: &Reader, terms: &[&'a Term]) -> Result<Option<&'a Term>> {
    if let [only] = terms {
        return Ok(Some(only));
    }
    let mut fewest = COUNTED;
    let mut rarest = terms.first().copied();
    for term in terms {
        let lookup = |band| Lookup {
            terms: std::slice::from_ref(term),
            band,
            ending: Ending::Exact,
        };
        let counts = Band::BEST_FIRST.map(|band| r.store.count_found(lookup(band), fewest));
        let count = counts.into_iter().sum::<Result<u32>>()?;
        if count < fewest {
            fewest = count;
            rarest = Some(*term);
        }
    }
    Ok(rarest)
}

/// Which records may be hits.
enum Allowed {
    All,
    Listed(HashSet<Uuid>),
    /// Each candidate is tested, since most of the store may pass.
    Passing(Expr),
}

fn is_listed(record: &Record) -> bool {
    !record.is_deleted() && !record.fields.has(Task::LOOSE)
}

impl Allowed {
    fn new(r: &Reader, filter: Option<Expr>, is_bounded: bool) -> Result<Allowed> {
        let Some(filter) = filter else {
            return Ok(Allowed::All);
        };
        // A label or a reference is tested by listing all that have it, which is too slow to repeat for each candidate.
        if is_bounded && !filter.mentions(&|test| matches!(test, Expr::Label(_) | Expr::Refers(..)))
        {
            return Ok(Allowed::Passing(filter));
        }
        Ok(Allowed::Listed(
            listing::page(r, filter, Sort::PRIORITY, None)?
                .ids
                .into_iter()
                .map(Uuid::from)
                .collect(),
        ))
    }
}

struct Search<'a> {
    r: &'a Reader<'a>,
    wanted: &'a Wanted,
    allowed: Allowed,
    /// How many hits to gather. `None` in a search without bounds.
    room: Option<usize>,
    proposals: usize,
    read: HashSet<Uuid>,
    hits: Vec<Hit>,
}

impl Search<'_> {
    fn by_id(&mut self, typed: &str) -> Result<()> {
        for kind in [Kind::Task, Kind::Note] {
            let not_an_id = [Reason::NotFound, Reason::AmbiguousId, Reason::InvalidInput];
            let Some(id) = unless_refused(self.r.find_of_kind(kind, typed), &not_an_id)? else {
                continue;
            };
            if !self.allows(id)? {
                continue;
            }
            let record = self.r.record(id)?;
            if is_listed(&record) {
                self.read.insert(id);
                self.hits.push(Hit {
                    found: Match::of_id(&record),
                    record,
                });
            }
        }
        Ok(())
    }

    /// Looks for events that hold every term. The terms may also be spread over several events of a record,
    /// so it then looks for the rarest alone.
    fn by_words(&mut self, terms: &[&Term], rarest: Option<&Term>) -> Result<ControlFlow<()>> {
        let Some(rarest) = rarest else {
            return Ok(ControlFlow::Continue(()));
        };
        let flow = self.look_up(terms)?;
        if flow.is_break() || terms.len() == 1 {
            Ok(flow)
        } else {
            self.look_up(&[rarest])
        }
    }

    /// Reads the newest events for a term that may stand inside a word. Returns the bound that cut it short, if any.
    fn by_scan(&mut self, term: &Term) -> Result<Option<Bound>> {
        let store = self.r.store;
        let events = store.last_arrival()?;
        let is_last_resort = self.hits.is_empty();
        let newest = match self.room {
            None => events,
            Some(_) if is_last_resort => SCANNED_EVENTS_AS_LAST_RESORT,
            Some(_) => SCANNED_EVENTS,
        };
        if store
            .scan_for(term, newest, |id| self.consider(id))?
            .is_break()
        {
            return Ok(Some(Bound::Candidates));
        }
        Ok((is_last_resort && newest < events).then_some(Bound::Scan(newest)))
    }

    fn look_up(&mut self, terms: &[&Term]) -> Result<ControlFlow<()>> {
        for band in Band::BEST_FIRST {
            if self.look_in(band, terms)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Looks up whole words, then the first few words that begin with a term. A query for any ending is costly,
    /// so it is made only if there are more such words.
    fn look_in(&mut self, band: Band, terms: &[&Term]) -> Result<ControlFlow<()>> {
        let store = self.r.store;
        let mut is_enough = |ending: Ending<'_>| {
            store
                .look_up(
                    Lookup {
                        terms,
                        band,
                        ending,
                    },
                    |id| self.consider(id),
                )
                .map(|flow| flow.is_break())
        };
        if is_enough(Ending::Exact)? {
            return Ok(ControlFlow::Break(()));
        }
        let mut ends: Vec<_> = terms
            .iter()
            .flat_map(|term| [term.pieces.last(), term.words.last()])
            .flatten()
            .collect();
        ends.dedup();
        let lists = ends
            .iter()
            .map(|end| store.completions(band, end, COMPLETIONS))
            .collect::<Result<Vec<_>>>()?;
        let longer = lists.concat();
        if !longer.is_empty() && is_enough(Ending::Among(&longer))? {
            return Ok(ControlFlow::Break(()));
        }
        let has_more = lists.iter().any(|list| list.len() == COMPLETIONS);
        if has_more && is_enough(Ending::Any)? {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }

    fn allows(&self, id: Uuid) -> Result<bool> {
        Ok(match &self.allowed {
            Allowed::All => true,
            Allowed::Listed(ids) => ids.contains(&id),
            Allowed::Passing(filter) => {
                let filter = Expr::all([Expr::Refers(Reference::Id, id), filter.clone()]);
                let selection = Selection {
                    filter,
                    sort: Sort::PRIORITY,
                    limit: None,
                };
                !self.r.store.select_ids(&selection, &self.r.now)?.is_empty()
            }
        })
    }

    /// Takes one candidate, and breaks when a bound is reached.
    fn consider(&mut self, id: Uuid) -> Result<ControlFlow<()>> {
        self.proposals += 1;
        let is_new = !self.read.contains(&id) && self.allows(id)?;
        if self.has_too_many_proposals() || (is_new && self.has_read_enough()) {
            return Ok(ControlFlow::Break(()));
        }
        if is_new {
            self.read_candidate(id)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn has_too_many_proposals(&self) -> bool {
        self.room
            .is_some_and(|room| self.proposals > PROPOSALS.max(room.saturating_mul(10)))
    }

    fn has_read_enough(&self) -> bool {
        let Some(room) = self.room else { return false };
        let fruitless = self.read.len() - self.hits.len();
        self.hits.len() >= room || fruitless >= FRUITLESS_READS
    }

    /// Makes it a hit if it is a task or a note that matches as it is now.
    fn read_candidate(&mut self, id: Uuid) -> Result<()> {
        self.read.insert(id);
        let Some(record) = self.r.store.record(id)? else {
            return Ok(());
        };
        if !is_listed(&record) || !matches!(record.kind.parse(), Ok(Kind::Task | Kind::Note)) {
            return Ok(());
        }
        if let Some(found) = self.wanted.judge(&record, || self.r.store.entries(id))? {
            self.hits.push(Hit { record, found });
        }
        Ok(())
    }
}
