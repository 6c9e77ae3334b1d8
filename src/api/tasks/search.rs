//! Finding tasks and notes by their words.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::Narrow;
use crate::api::data::{NoteData, TaskData};
use crate::api::{Call, Operation};
use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::query::Expr;
use crate::work::tasks::search::{self, Bound, Hits};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Search {
    /// All must match
    pub text: String,
    #[serde(flatten)]
    pub narrow: Narrow,
    pub limit: Option<usize>,
    /// Read and rank every match, however long that takes
    pub all: bool,
}

/// The best match first.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Found {
    pub hits: Vec<Hit>,
    #[serde(skip)]
    pub total: usize,
    /// There were more candidates than were ranked, so `total` is a lower bound.
    #[serde(skip)]
    pub has_more: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Hit {
    /// Null for a note.
    pub issue: Option<TaskData>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<NoteData>,
    pub score: u32,
    pub match_field: String,
    pub snippet: String,
}

impl Operation for Search {
    type Response = Found;

    fn run(self, call: &Call) -> Result<Found> {
        call.app.read(|r| {
            let filter = Some(self.narrow.filter(r)?).filter(|filter| *filter != Expr::all([]));
            let enough = if self.all { None } else { self.limit };
            let Hits { best_first, bound } = search::find(r, &self.text, filter, enough)?;
            if let Some(bound) = &bound {
                r.app.notice(unread(bound));
            }
            let total = best_first.len();
            let shown = best_first.into_iter().take(self.limit.unwrap_or(total));
            Ok(Found {
                hits: shown
                    .map(|hit| Hit::of(call, r, hit))
                    .collect::<Result<_>>()?,
                total,
                has_more: matches!(bound, Some(Bound::Candidates)),
            })
        })
    }
}

fn unread(bound: &Bound) -> String {
    match bound {
        Bound::Candidates => "only the newest candidates were ranked; --all ranks every one".into(),
        Bound::Scan(events) => format!(
            "only the newest {events} changes were read for signs and parts of words; --all reads every one"
        ),
    }
}

impl Hit {
    /// Whether its row already shows what matched.
    pub fn is_in_heading(&self) -> bool {
        self.match_field == "id" || self.match_field == Task::TITLE.name()
    }
    fn of(call: &Call, r: &Reader, search::Hit { record, found }: search::Hit) -> Result<Hit> {
        let issue = r
            .store
            .task(TaskId(record.id))?
            .map(|task| TaskData::of(call, r, task));
        let note = record.of_kind().as_ref().map(NoteData::of);
        Ok(Hit {
            issue,
            note,
            score: found.score,
            match_field: found.field,
            snippet: found.snippet,
        })
    }
}
