//! The tokens that agents have spent, as far as hooks on this machine saw them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::Reader;
use crate::model::followed::Tokens;
use crate::model::time::Time;
use crate::store::Spent;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Spending {
    #[serde(flatten)]
    pub total: Tokens,
    /// The most costly first.
    pub by_task: Vec<Share>,
    pub by_session: Vec<Share>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Share {
    pub id: String,
    #[serde(flatten)]
    pub tokens: Tokens,
}

/// `None` when no harness has reported any.
pub fn since(r: &Reader, since: Option<Time>) -> Result<Option<Spending>> {
    let spent = r.store.spent_since(since.unwrap_or_default())?;
    if spent.is_empty() {
        return Ok(None);
    }
    let mut total = Tokens::default();
    for part in &spent {
        total += part.tokens;
    }
    Ok(Some(Spending {
        total,
        by_task: shares(&spent, |part| r.name(part.task)),
        by_session: shares(&spent, |part| r.name(part.session)),
    }))
}

fn shares(spent: &[Spent], id_of: impl Fn(&Spent) -> String) -> Vec<Share> {
    let mut sums: BTreeMap<String, Tokens> = BTreeMap::new();
    for part in spent {
        *sums.entry(id_of(part)).or_default() += part.tokens;
    }
    let mut shares: Vec<_> = sums
        .into_iter()
        .map(|(id, tokens)| Share { id, tokens })
        .collect();
    shares.sort_by_key(|share| Reverse(share.tokens.input + share.tokens.output));
    shares
}
