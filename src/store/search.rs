//! Asking the index of words. It covers every event ever written, so what it proposes must be checked.

use std::ops::ControlFlow;

use anyhow::Result;
use rusqlite::Params;
use uuid::Uuid;

use super::Store;
use crate::search::{Band, Term};

/// One question to the index: the events that have all of these terms in one band.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub terms: &'a [&'a Term],
    pub band: Band,
    pub ending: Ending<'a>,
}

/// How the last token of a term may go on.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Exact,
    /// As one of these longer tokens.
    Among(&'a [String]),
    /// In any way. FTS5 then reads every event with such a token first, however few are wanted.
    Any,
}

impl Lookup<'_> {
    /// Tokens hold only letters and digits, so nothing typed can be taken for FTS5's syntax.
    fn expression(&self) -> String {
        let one = |term: &&Term| match &term.words[..] {
            [] => self.joined(&term.pieces, " + "),
            words => format!(
                "({} OR {})",
                self.joined(&term.pieces, " + "),
                self.joined(words, " AND ")
            ),
        };
        self.terms.iter().map(one).collect::<Vec<_>>().join(" AND ")
    }

    fn joined(&self, tokens: &[String], sign: &str) -> String {
        let Some((last, before)) = tokens.split_last() else {
            return String::new();
        };
        let letter = self.band.letter();
        let before: String = before
            .iter()
            .map(|token| format!("\"{letter}{token}\"{sign}"))
            .collect();
        let (longer, star) = match self.ending {
            Ending::Exact => (&[][..], ""),
            Ending::Among(longer) => (longer, ""),
            Ending::Any => (&[][..], "*"),
        };
        let ends =
            std::iter::once(last).chain(longer.iter().filter(|token| token.starts_with(last)));
        format!(
            "({})",
            ends.map(|end| format!("({before}\"{letter}{end}\"{star})"))
                .collect::<Vec<_>>()
                .join(" OR ")
        )
    }
}

impl Store {
    /// Visits the subject of each event found, newest first.
    pub fn look_up(&self, lookup: Lookup, visit: impl Visit) -> Result<ControlFlow<()>> {
        let sql = "SELECT e.subject FROM search s CROSS JOIN events e ON e.n = s.rowid
                   WHERE search MATCH ?1 ORDER BY s.rowid DESC";
        self.subjects(sql, [lookup.expression()], visit)
    }

    /// The first `most` tokens of a band that begin with `token` and are longer. Each costs one seek.
    pub fn completions(&self, band: Band, token: &str, most: usize) -> Result<Vec<String>> {
        self.run(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.tokens USING fts5vocab(main, search, instance)",
            [],
        )?;
        let beginning = format!("{}{token}", band.letter());
        let mut found = Vec::new();
        let mut last = beginning.clone();
        // With `>`, FTS5 would step through every use of the last token.
        let sql = "SELECT term FROM temp.tokens WHERE term >= ?1 || char(1) LIMIT 1";
        while found.len() < most
            && let Some(next) = self
                .value::<String>(sql, [&last])?
                .filter(|next| next.starts_with(&beginning))
        {
            found.push(next[1..].to_owned());
            last = next;
        }
        Ok(found)
    }

    /// How many events a look-up finds, counting no further than `most`.
    pub fn count_found(&self, lookup: Lookup, most: u32) -> Result<u32> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ?1 LIMIT ?2)";
        Ok(self.value(sql, (lookup.expression(), most))?.unwrap_or(0))
    }

    /// As `look_up`, by reading the `newest` events for the term, wherever in a word it stands.
    pub fn scan_for(&self, term: &Term, newest: i64, visit: impl Visit) -> Result<ControlFlow<()>> {
        let as_stored = serde_json::to_string(&term.text)?;
        let sql = "SELECT subject FROM events WHERE n > ?2 AND holds(body, ?1) ORDER BY n DESC";
        self.subjects(
            sql,
            (
                &as_stored[1..as_stored.len() - 1],
                self.last_arrival()? - newest,
            ),
            visit,
        )
    }

    fn subjects(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl Visit,
    ) -> Result<ControlFlow<()>> {
        for subject in self
            .conn
            .prepare_cached(sql)?
            .query_map(params, |row| row.get(0))?
        {
            if visit(subject?)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Takes one subject, and says whether it wants more.
pub trait Visit: FnMut(Uuid) -> Result<ControlFlow<()>> {}

impl<F: FnMut(Uuid) -> Result<ControlFlow<()>>> Visit for F {}
