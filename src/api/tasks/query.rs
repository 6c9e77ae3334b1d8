//! The query language on its own: its matches, their number, and how a query is read.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lists::Selects;
use crate::api::{Call, Operation};
use crate::engine::Reader;
use crate::model::values::typed;
use crate::query::{self, Expr, Flag, Sort};
use crate::work::tasks::listing::{self, Page};

/// The tasks that match, closed and deferred ones too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Query {
    /// When it is empty, every task matches
    pub query: String,
    #[serde(deserialize_with = "typed")]
    #[schemars(with = "Option<String>")]
    pub sort: Option<Sort>,
}

impl Query {
    fn read(&self, r: &Reader) -> Result<(Expr, Sort)> {
        let query = query::parse(&self.query, r)?;
        Ok((
            query.filter,
            self.sort.or(query.sort).unwrap_or(Sort::PRIORITY),
        ))
    }
}

fn not_deleted(filter: Expr) -> Expr {
    Expr::all([filter, !Expr::Is(Flag::Deleted)])
}

impl Selects for Query {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        let (filter, sort) = self.read(r)?;
        listing::page(r, not_deleted(filter), sort, limit)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CountMatches(pub Query);

impl Operation for CountMatches {
    type Response = usize;

    fn run(self, call: &Call) -> Result<usize> {
        call.app
            .read(|r| r.store.count_tasks(&not_deleted(self.0.read(r)?.0), &r.now))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Explain(pub Query);

#[derive(Serialize, JsonSchema)]
pub struct Explained {
    pub filter: String,
    /// A field, after `-` when the order is descending.
    pub sort: String,
}

impl Operation for Explain {
    type Response = Explained;

    fn run(self, call: &Call) -> Result<Explained> {
        call.app.read(|r| {
            let (filter, sort) = self.0.read(r)?;
            Ok(Explained {
                filter: query::explain(&filter, &|id| r.name(id)),
                sort: format!("{}{}", if sort.descending { "-" } else { "" }, sort.field),
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListTerms {}

#[derive(Serialize, JsonSchema)]
pub struct Terms {
    pub fields: &'static [&'static str],
    pub functions: &'static [&'static str],
}

impl Operation for ListTerms {
    type Response = Terms;

    fn run(self, _: &Call) -> Result<Terms> {
        Ok(Terms {
            fields: query::FIELDS,
            functions: query::FUNCTIONS,
        })
    }
}
