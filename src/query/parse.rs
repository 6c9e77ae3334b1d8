//! The grammar: `or` over `and` over `not` over terms.

use anyhow::Result;

use super::terms::{self, Literal};
use super::{Expr, Flag, Query, Scope, Sort};
use crate::model::error::{Reason, refuse, reword};

const MAX_DEPTH: usize = 50;
const MAX_VALUES: usize = 2000;
/// Longer spellings first.
const OPERATORS: &[&str] = &["!=", "!~", "<=", ">=", "==", "=", ":", "~", "<", ">"];

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    values: usize,
    sort: Option<Sort>,
    scope: &'a dyn Scope,
}

pub fn parse(text: &str, scope: &dyn Scope) -> Result<Query> {
    let mut parser = Parser {
        text,
        at: 0,
        depth: 0,
        values: 0,
        sort: None,
        scope,
    };
    let filter = if parser.rest().is_empty() {
        None
    } else {
        parser.or()?
    };
    if !parser.rest().is_empty() {
        return Err(parser.error(
            parser.at,
            "this `)` closes nothing",
            "remove it, or add the `(`",
        ));
    }
    Ok(Query {
        filter: filter.unwrap_or(Expr::And(Vec::new())),
        sort: parser.sort,
    })
}

fn in_word(c: char) -> bool {
    !c.is_whitespace() && !"()=:!~<>,&|\"'\\".contains(c)
}

/// A term that is only a `sort:` has no test, hence the options.
impl<'a> Parser<'a> {
    fn or(&mut self) -> Result<Option<Expr>> {
        let mut parts = Vec::from_iter(self.and()?);
        while self.take("||") || self.keyword("or") {
            parts.extend(self.and()?);
        }
        Ok((!parts.is_empty()).then(|| Expr::any(parts)))
    }

    fn and(&mut self) -> Result<Option<Expr>> {
        let mut parts = Vec::from_iter(self.not()?);
        loop {
            let joined = self.take("&&") || self.keyword("and");
            if !joined && self.at_end_of_and() {
                return Ok((!parts.is_empty()).then(|| Expr::all(parts)));
            }
            parts.extend(self.not()?);
        }
    }

    fn at_end_of_and(&mut self) -> bool {
        let rest = self.rest();
        rest.is_empty() || rest.starts_with(')') || rest.starts_with("||") || self.at_keyword("or")
    }

    fn not(&mut self) -> Result<Option<Expr>> {
        let mut negated = false;
        while self.keyword("not") || self.take("!") || self.take("\\!") || self.take("-") {
            negated = !negated;
        }
        Ok(self.term()?.map(|term| if negated { !term } else { term }))
    }

    fn term(&mut self) -> Result<Option<Expr>> {
        let quoted = self.rest().starts_with(['"', '\'']);
        let start = self.at;
        if self.take("(") {
            return self.parenthesized(start);
        }
        if quoted {
            return Ok(Some(Expr::search(&self.literal()?.text)));
        }
        let word = self.word();
        if word.is_empty() || self.at_keyword("and") || self.at_keyword("or") {
            return Err(self.error(
                start,
                "a test is missing here",
                "write one such as `status = open` or `not blocked`",
            ));
        }
        self.at += word.len();
        let name = word.to_lowercase();
        let test = if self.text[self.at..].starts_with('(') {
            let arguments = self.list()?;
            terms::function(&name, &arguments, self.scope)
        } else if let Some(operator) = self.operator() {
            let values = if self.rest().starts_with('(') {
                self.list()?
            } else {
                vec![self.literal()?]
            };
            if name == "sort" {
                self.sort_by(start, &values)?;
                return Ok(None);
            }
            terms::compare(word, operator, &values, self.scope)
        } else {
            self.count_value(start)?;
            match name.as_str() {
                "blocked" => Ok(Expr::Is(Flag::Blocked)),
                "ready" => self.scope.ready(),
                super::LANDED => terms::landed(self.scope),
                _ => Ok(Expr::search(word)),
            }
        };
        test.map(Some).map_err(|error| self.locate(start, error))
    }

    /// What follows the `(` at `start`.
    fn parenthesized(&mut self, start: usize) -> Result<Option<Expr>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(
                start,
                "parentheses are nested more than 50 deep",
                "flatten the query",
            ));
        }
        let inner = self.or()?;
        self.depth -= 1;
        self.close(start)?;
        Ok(inner)
    }

    fn operator(&mut self) -> Option<&'static str> {
        let before = self.at;
        self.take("\\");
        if let Some(operator) = OPERATORS.iter().find(|operator| self.take(operator)) {
            return Some(operator);
        }
        let negated = self.keyword("not");
        if self.keyword("in") && self.rest().starts_with('(') {
            return Some(if negated { "!=" } else { "=" });
        }
        self.at = before;
        None
    }

    fn sort_by(&mut self, start: usize, values: &[Literal]) -> Result<()> {
        let ([value], None) = (values, self.sort) else {
            return Err(self.error(
                start,
                "a query takes one sort field",
                "keep one `sort:FIELD`",
            ));
        };
        self.sort = Some(
            value
                .text
                .parse()
                .map_err(|error| self.locate(start, error))?,
        );
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<Literal>> {
        let start = self.at;
        self.take("(");
        let mut values = Vec::new();
        if self.take(")") {
            self.count_value(start)?;
            return Ok(values);
        }
        loop {
            values.push(self.literal()?);
            if !self.take(",") {
                self.close(start)?;
                return Ok(values);
            }
        }
    }

    fn literal(&mut self) -> Result<Literal> {
        let rest = self.rest();
        let start = self.at;
        self.count_value(start)?;
        let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
            let end = rest
                .find(|c: char| c.is_whitespace() || "(),&|".contains(c))
                .unwrap_or(rest.len());
            if end == 0 || rest.starts_with(['=', '<', '>', '~']) {
                return Err(self.error(
                    start,
                    "a value is missing here",
                    "add one; quote it if it has spaces or signs",
                ));
            }
            self.at += end;
            return Ok(Literal {
                text: rest[..end].into(),
                quoted: false,
            });
        };
        let mut text = String::new();
        let mut chars = rest.char_indices().skip(1);
        while let Some((offset, c)) = chars.next() {
            match c {
                '\\' => text.extend(chars.next().map(|(_, c)| match c {
                    'n' => '\n',
                    't' => '\t',
                    other => other,
                })),
                _ if c == quote => {
                    self.at += offset + 1;
                    return Ok(Literal { text, quoted: true });
                }
                _ => text.push(c),
            }
        }
        Err(self.error(
            start,
            "this quote is never closed",
            &format!("add the closing {quote}"),
        ))
    }

    fn count_value(&mut self, start: usize) -> Result<()> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(self.error(
                start,
                "the query has more than 2,000 values",
                "split it into several",
            ));
        }
        Ok(())
    }

    fn close(&mut self, opened_at: usize) -> Result<()> {
        if self.take(")") {
            Ok(())
        } else {
            Err(self.error(opened_at, "this `(` is never closed", "add the `)`"))
        }
    }

    /// What is left, after skipping blanks.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())]
    }

    fn take(&mut self, sign: &str) -> bool {
        let found = self.rest().starts_with(sign);
        if found {
            self.at += sign.len();
        }
        found
    }

    fn at_keyword(&mut self, keyword: &str) -> bool {
        let split = self.rest().split_at_checked(keyword.len());
        split.is_some_and(|(word, after)| {
            word.eq_ignore_ascii_case(keyword) && !after.starts_with(in_word)
        })
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.at += keyword.len();
        }
        found
    }

    fn locate(&self, at: usize, error: anyhow::Error) -> anyhow::Error {
        reword(error, |refusal| {
            refusal.message = self.pointing(at, &refusal.message);
            if refusal.reason == Reason::InvalidInput {
                refusal.reason = Reason::InvalidQuery;
            }
        })
    }

    fn error(&self, at: usize, message: &str, hint: &str) -> anyhow::Error {
        refuse(Reason::InvalidQuery, self.pointing(at, message), hint)
    }

    /// The message, then the query around the place with a caret under it.
    fn pointing(&self, at: usize, message: &str) -> String {
        let column = self.text[..at].chars().count();
        let skipped = column.saturating_sub(40);
        let shown = self
            .text
            .chars()
            .skip(skipped)
            .take(80)
            .map(|c| if c.is_control() { ' ' } else { c });
        let shown: String = shown.collect();
        let before: String = shown.chars().take(column - skipped).collect();
        let caret = " ".repeat(unicode_width::UnicodeWidthStr::width(before.as_str()));
        format!(
            "bad query at column {}: {message}\n  {shown}\n  {caret}^",
            column + 1
        )
    }
}
