//! Searching. The index proposes records, best band and newest first; their present text decides.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow;

use anyhow::Result;
use uuid::Uuid;

use super::listing;
use crate::engine::Reader;
use crate::model::error::{Refusal, invalid};
use crate::model::ids::Kind;
use crate::model::record::Record;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::query::{Expr, Reference, Sort};
use crate::search::{Band, Match, Term, Wanted};
use crate::store::{Ending, Lookup, Selection};

// These bounds keep a search as quick in a large store as in a small one.
const RANKED: usize = 100;
const FRUITLESS_READS: usize = 400;
const PROPOSALS: usize = 5000;
const SCANNED_EVENTS: i64 = 2000;
const SCANNED_EVENTS_AS_LAST_RESORT: i64 = 10_000;
const COUNTED: u32 = 2000;
const COMPLETIONS: usize = 16;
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

/// Finds tasks that pass `filter`, and notes if there is none. With no `enough`, nothing is bounded.
pub fn find(r: &Reader, text: &str, filter: Option<Expr>, enough: Option<usize>) -> Result<Hits> {
    let wanted = Wanted::new(text);
    let Some(longest) = wanted.terms.iter().max_by_key(|term| term.text.len()) else {
        return Err(invalid("there is no text to search for", "give some, as in `td search timeout`"));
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
    let mut terms: Vec<_> = wanted.terms.iter().filter(|term| !term.pieces.is_empty()).collect();
    terms.sort_by_key(|term| Reverse(term.text.len()));
    terms.truncate(INDEXED_TERMS);
    let rarest = rarest(r, &terms)?;
    let mut bound = search.by_words(&terms, rarest)?.is_break().then_some(Bound::Candidates);
    if bound.is_none() {
        let (events, last_resort) = (r.store.last_arrival()?, search.hits.is_empty());
        let newest = match enough {
            None => events,
            Some(_) if last_resort => SCANNED_EVENTS_AS_LAST_RESORT,
            Some(_) => SCANNED_EVENTS,
        };
        bound = match r.store.scan_for(rarest.unwrap_or(longest), newest, |id| search.consider(id))? {
            ControlFlow::Break(()) => Some(Bound::Candidates),
            ControlFlow::Continue(()) => (last_resort && newest < events).then_some(Bound::Scan(newest)),
        };
    }
    search.hits.sort_by_key(|Hit { record, found }| {
        (
            Reverse(found.score),
            record.fields.get(Task::STATUS) == Some(Status::Closed),
            Reverse(record.updated_at),
            record.id,
        )
    });
    Ok(Hits { best_first: search.hits, bound })
}

/// The term that the fewest events have. Every match has it too, so it is the cheapest to look for.
fn rarest<'a>(r: &Reader, terms: &[&'a Term]) -> Result<Option<&'a Term>> {
    if let [only] = terms {
        return Ok(Some(only));
    }
    let (mut fewest, mut rarest) = (COUNTED, terms.first().copied());
    for term in terms {
        let lookup = |band| Lookup { terms: std::slice::from_ref(term), band, ending: Ending::Exact };
        let counts = Band::BEST_FIRST.map(|band| r.store.count_found(lookup(band), fewest));
        let count = counts.into_iter().sum::<Result<u32>>()?;
        if count < fewest {
            (fewest, rarest) = (count, Some(*term));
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

impl Allowed {
    fn new(r: &Reader, filter: Option<Expr>, is_bounded: bool) -> Result<Allowed> {
        let Some(filter) = filter else { return Ok(Allowed::All) };
        // These tests gather their whole set each time that they are run.
        if is_bounded && !filter.mentions(&|test| matches!(test, Expr::Label(_) | Expr::Refers(..))) {
            return Ok(Allowed::Passing(filter));
        }
        Ok(Allowed::Listed(
            listing::page(r, filter, Sort::PRIORITY, None)?.ids.into_iter().map(Uuid::from).collect(),
        ))
    }
}

struct Search<'a> {
    r: &'a Reader<'a>,
    wanted: &'a Wanted,
    allowed: Allowed,
    /// How many hits to gather.
    room: Option<usize>,
    proposals: usize,
    read: HashSet<Uuid>,
    hits: Vec<Hit>,
}

impl Search<'_> {
    fn by_id(&mut self, typed: &str) -> Result<()> {
        for kind in [Kind::Task, Kind::Note] {
            match self.r.find_of_kind(kind, typed) {
                Ok(id) if self.allows(id)? => {
                    let record = self.r.record(id)?;
                    if !record.is_deleted() {
                        self.read.insert(id);
                        self.hits.push(Hit { found: Match::of_id(&record), record });
                    }
                }
                Err(error) if !error.is::<Refusal>() => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// The terms in one event first. Then, since they may be in several, all that has the rarest.
    fn by_words(&mut self, terms: &[&Term], rarest: Option<&Term>) -> Result<ControlFlow<()>> {
        let Some(rarest) = rarest else { return Ok(ControlFlow::Continue(())) };
        let flow = self.look_up(terms)?;
        if flow.is_break() || terms.len() == 1 { Ok(flow) } else { self.look_up(&[rarest]) }
    }

    fn look_up(&mut self, terms: &[&Term]) -> Result<ControlFlow<()>> {
        for band in Band::BEST_FIRST {
            if self.look_in(band, terms)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Whole words, then a few longer ones by name, and only if there are more the costly open ending.
    fn look_in(&mut self, band: Band, terms: &[&Term]) -> Result<ControlFlow<()>> {
        let store = self.r.store;
        let mut is_enough = |ending: Ending<'_>| {
            store.look_up(Lookup { terms, band, ending }, |id| self.consider(id)).map(|flow| flow.is_break())
        };
        if is_enough(Ending::Exact)? {
            return Ok(ControlFlow::Break(()));
        }
        let mut ends: Vec<_> =
            terms.iter().flat_map(|term| [term.pieces.last(), term.words.last()]).flatten().collect();
        ends.dedup();
        let lists =
            ends.iter().map(|end| store.completions(band, end, COMPLETIONS)).collect::<Result<Vec<_>>>()?;
        let (longer, has_more) = (lists.concat(), lists.iter().any(|list| list.len() == COMPLETIONS));
        let stopped = (!longer.is_empty() && is_enough(Ending::Among(&longer))?)
            || (has_more && is_enough(Ending::Any)?);
        Ok(if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn allows(&self, id: Uuid) -> Result<bool> {
        Ok(match &self.allowed {
            Allowed::All => true,
            Allowed::Listed(ids) => ids.contains(&id),
            Allowed::Passing(filter) => {
                let filter = Expr::all([Expr::Refers(Reference::Id, id), filter.clone()]);
                let selection = Selection { filter, sort: Sort::PRIORITY, limit: None };
                !self.r.store.select_ids(&selection, &self.r.now)?.is_empty()
            }
        })
    }

    fn consider(&mut self, id: Uuid) -> Result<ControlFlow<()>> {
        self.proposals += 1;
        let is_new = !self.read.contains(&id) && self.allows(id)?;
        let is_spent = |room: usize| {
            let fruitless = self.read.len() - self.hits.len();
            self.proposals > PROPOSALS.max(room.saturating_mul(10))
                || (is_new && (self.hits.len() >= room || fruitless >= FRUITLESS_READS))
        };
        if self.room.is_some_and(is_spent) {
            return Ok(ControlFlow::Break(()));
        }
        if is_new {
            self.read.insert(id);
            if let Some(record) = self.r.store.record(id)?
                && matches!(record.kind.parse(), Ok(Kind::Task | Kind::Note))
                && !record.is_deleted()
                && let Some(found) = self.wanted.judge(&record, || self.r.store.entries(id))?
            {
                self.hits.push(Hit { record, found });
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
