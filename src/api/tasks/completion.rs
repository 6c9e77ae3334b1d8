//! Ids to offer where a user pressed Tab.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Call, Operation};
use crate::model::values::Status;
use crate::query::{Expr, Flag};
use crate::work::tasks::listing;

const MOST: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Suggest {
    /// Blockers, questions and doubts that can be resolved.
    OpenEntries,
    /// The tasks whose ids begin as `typed`. Until that narrows anything, those that are `usual`.
    Tasks { typed: String, usual: Usual },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Usual {
    Unfinished,
    InReview,
    Closed,
    Deleted,
}

impl Operation for Suggest {
    /// Each id, with a title or a text.
    type Response = Vec<(String, String)>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        call.app.read(|r| {
            let Suggest::Tasks { typed, usual } = self else {
                let (open, _) = r.store.open_entries(MOST)?;
                return Ok(open
                    .into_iter()
                    .map(|entry| (entry.alias, entry.text))
                    .collect());
            };
            let usual = match usual {
                Usual::Unfinished => Expr::Is(Flag::Unfinished),
                Usual::InReview => Expr::living(Status::InReview),
                Usual::Closed => Expr::living(Status::Closed),
                Usual::Deleted => Expr::Is(Flag::Deleted),
            };
            let tasks = listing::beginning(r, &typed, usual, MOST)?;
            Ok(tasks
                .iter()
                .map(|task| (task.name.clone(), task.shown_title().into()))
                .collect())
        })
    }
}
