//! Taking in events that no command here appended: an export's, an import's, another replica's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use uuid::Uuid;

use super::{Writer, erasure};
use crate::model::entry::Entry;
use crate::model::event::{Created, Event, Marked, Redacted, Set};
use crate::model::spans::Spans;

/// Up to this many edited records, readiness is derived around each and not across the store.
const FEW: usize = 200;

/// Adds events to the log. The other tables lag behind it until `take_in` returns.
pub struct ForeignEvents<'a> {
    w: &'a Writer<'a>,
    subjects: BTreeSet<Uuid>,
    /// The subjects whose records or blockers may have changed, on which other tasks' readiness depends.
    edited: BTreeSet<Uuid>,
    redactions: Vec<(Uuid, Redacted)>,
    /// Where the new events are in the log.
    places: Spans,
}

/// Lets `feed` add events in any order, then projects what they touched.
pub fn take_in<T>(w: &Writer, feed: impl FnOnce(&mut ForeignEvents) -> Result<T>) -> Result<T> {
    w.store.widen_cache()?;
    let mut foreign = ForeignEvents {
        w,
        subjects: BTreeSet::new(),
        edited: BTreeSet::new(),
        redactions: Vec::new(),
        places: Spans::default(),
    };
    let last = w.store.last_arrival()?;
    let value = feed(&mut foreign)?;
    w.store.index_words_at(&foreign.places)?;
    let mut secrets: BTreeMap<Uuid, Vec<String>> = BTreeMap::new();
    for (subject, redaction) in &foreign.redactions {
        secrets
            .entry(*subject)
            .or_default()
            .extend(erasure::doomed_by(w, redaction)?);
    }
    w.store.refold(foreign.subjects.iter().copied())?;
    if foreign.edited.len() > FEW {
        w.store.derive_all()?;
    } else {
        for subject in &foreign.edited {
            w.store.derive_from(*subject)?;
        }
    }
    for (subject, secrets) in secrets {
        erasure::erase_unseen_quotes(w, subject, &secrets, last)?;
    }
    Ok(value)
}

/// Whether the event may open a blocker, or end one.
fn may_block(event: &Event) -> bool {
    event.is::<Marked>() || Entry::of(event).iter().any(Entry::is_open_blocker)
}

impl ForeignEvents<'_> {
    /// Adds an event as it is, and returns its place in the log if it was new.
    pub fn add(&mut self, event: &Event) -> Result<Option<i64>> {
        let Some(place) = self.w.store.insert_event(event)? else {
            return Ok(None);
        };
        let mut clock = self.w.clock.get();
        clock.lamport = clock.lamport.max(event.lamport);
        // A store restored from a backup meets its own later events, whose numbers it must not use again.
        if event.replica == clock.replica {
            clock.seq = clock.seq.max(event.seq);
        }
        self.w.clock.set(clock);
        self.subjects.insert(event.subject);
        if event.is::<Created>()
            || event.is::<Set>()
            || (self.edited.len() <= FEW && may_block(event))
        {
            self.edited.insert(event.subject);
        }
        self.redactions.extend(
            event
                .body_as::<Redacted>()
                .map(|redaction| (event.subject, redaction)),
        );
        self.places.add(place, place);
        Ok(Some(place))
    }

    /// Adds an event as this replica's next, so that sync sends it. Says whether it was new.
    pub fn add_as_own(&mut self, event: Event) -> Result<bool> {
        let clock = self.w.clock.get();
        let own = Event {
            replica: clock.replica,
            seq: clock.seq + 1,
            ..event
        };
        Ok(self.add(&own)?.is_some())
    }
}
