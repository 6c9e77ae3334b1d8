//! Filling the index of words.

use anyhow::Result;

use super::Store;
use super::events::{COLUMNS, Unparsed};
use crate::meter::Meter;
use crate::model::event::Event;
use crate::model::spans::Spans;
use crate::relay::relay;
use crate::search::Indexer;

impl Store {
    pub(super) fn index_words(&self, place: i64, event: &Event) -> Result<()> {
        self.insert_tokens(place, &Indexer::default().tokens(event))
    }

    /// Indexes the events at these places in the log. A second thread tokenises while this one inserts.
    pub fn index_words_at(&self, places: &Spans) -> Result<()> {
        let meter = Meter::new("Indexing events", places.count());
        let mut indexer = Indexer::default();
        let sql = format!("SELECT {COLUMNS}, n FROM events WHERE n BETWEEN ?1 AND ?2 ORDER BY n");
        let mut statement = self.conn.prepare_cached(&sql)?;
        for span in &places.0 {
            let events = statement.query_and_then(span, |row| Ok(Unparsed::read(row)?))?;
            let tokenise = |event: Unparsed| {
                let (place, event) = event.parse()?;
                anyhow::Ok((place, indexer.tokens(&event)))
            };
            relay(events, Unparsed::bytes, tokenise, |tokenised| {
                let (place, tokens) = tokenised?;
                meter.step();
                self.insert_tokens(place, &tokens)
            })?;
        }
        Ok(())
    }

    pub(super) fn reindex_words(&self) -> Result<()> {
        self.run("INSERT INTO search (search) VALUES ('delete-all')", [])?;
        let mut all = Spans::default();
        all.add(1, self.last_arrival()?);
        self.index_words_at(&all)
    }

    /// FTS5 writes a new segment whenever a row's number is not its highest, so `place` should only grow.
    fn insert_tokens(&self, place: i64, tokens: &str) -> Result<()> {
        if !tokens.is_empty() {
            self.run(
                "INSERT INTO search (rowid, words) VALUES (?1, ?2)",
                (place, tokens),
            )?;
        }
        Ok(())
    }
}
