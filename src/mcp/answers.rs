//! What each tool answers: a text for the model, and the same as JSON for a program.
//!
//! Some harnesses show the model only the JSON, so it has the same limits and the same notes as the text.

use crate::view::AsText;
use anyhow::Result;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::handoff::context::Show;
use crate::api::handoff::handoffs::HandOff;
use crate::api::handoff::log::{Log, Resolve};
use crate::api::handoff::resume::Resume;
use crate::api::handoff::steps::EditPlan;
use crate::api::handoff::usage::{MOST_ROWS, Usage};
use crate::api::tasks::edit::{Create, Update};
use crate::api::tasks::filter::Matching;
use crate::api::tasks::lists::List;
use crate::api::tasks::search::Search;
use crate::api::workflow::claims::Start;
use crate::api::workflow::review::{Approve, Reject, Submit};
use crate::api::workflow::status::Close;
use crate::api::{Client, NoMore};
use crate::model::error::Refusal;
use crate::view::lists::{self, PAGE_ROWS, Table};
use crate::view::resume::{self, DEFAULT_BUDGET, ResumePage};
use crate::view::text::{error_text, line, safe, say};
use crate::view::{budget, page, rows};

pub struct Answer {
    text: String,
    json: JsonObject,
    is_failure: bool,
}

impl Answer {
    /// `json` must serialize as an object.
    fn new(text: String, json: impl Serialize) -> Result<Answer> {
        Ok(Answer {
            text,
            json: serde_json::from_value(serde_json::to_value(json)?)?,
            is_failure: false,
        })
    }

    pub fn failure(error: &anyhow::Error) -> Answer {
        let refusal = Refusal::of(error);
        let json = JsonObject::from_iter([(
            "error".into(),
            serde_json::to_value(&refusal).unwrap_or_default(),
        )]);
        Answer {
            text: error_text(&refusal),
            json,
            is_failure: true,
        }
    }

    /// The `warnings` come before the text, and the `notices` after it.
    pub fn into_result(mut self, warnings: Vec<String>, notices: Vec<String>) -> CallToolResult {
        let mut text = String::new();
        for warning in &warnings {
            say!(text, "{}", line(warning));
        }
        say!(text, "{}", safe(&self.text).trim_end());
        for notice in &notices {
            say!(text, "note: {}", line(notice));
        }
        let notes = [warnings, notices].concat();
        if !notes.is_empty() {
            self.json.insert("notes".into(), notes.into());
        }
        let content = vec![ContentBlock::text(text.trim_end())];
        let mut result = if self.is_failure {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        };
        result.structured_content = Some(self.json.into());
        result
    }
}

/// A request that a tool can carry.
pub trait Answerable: DeserializeOwned + JsonSchema {
    fn answer(self, client: &Client) -> Result<Answer>;
}

/// For the requests whose response has one text.
macro_rules! answered_as_text {
    ($($request:ty),+) => {$(
        impl Answerable for $request {
            fn answer(self, client: &Client) -> Result<Answer> {
                let response = client.execute(self)?;
                Answer::new(response.text(), response)
            }
        }
    )+};
}

answered_as_text!(
    Create, Update, Start, Log, EditPlan, Resolve, HandOff, Submit, Approve, Reject, Close
);

impl Answerable for Usage {
    fn answer(self, client: &Client) -> Result<Answer> {
        let briefed = client.execute(Usage {
            limit: Some(MOST_ROWS),
            ..self
        })?;
        Answer::new(briefed.text(true), briefed)
    }
}

impl Answerable for Resume {
    fn answer(self, client: &Client) -> Result<Answer> {
        let budget = self.budget.unwrap_or(DEFAULT_BUDGET);
        let resumed = client.execute(Resume {
            budget: Some(budget),
            ..self
        })?;
        let ResumePage { fitted, notices } = resume::page(&resumed, budget, false)?;
        for notice in notices {
            client.notice(notice);
        }
        fitted
            .cut(&resumed.page, budget)
            .map_or(Ok(()), |cut| client.execute(cut))?;
        Ok(Answer {
            is_failure: resumed.has_failed(),
            ..Answer::new(fitted.page.text.clone(), fitted)?
        })
    }
}

impl Answerable for Show {
    fn answer(self, client: &Client) -> Result<Answer> {
        let budget = self.budget;
        let task = client.execute(self)?.into_vec().remove(0);
        let Some(budget) = budget else {
            return Answer::new(
                page::page(&task.context, &task.now, &page::Options::default()),
                task,
            );
        };
        let fitted = budget::fit(&task, "", NoMore {}, budget, false)?;
        fitted
            .cut(&task, budget)
            .map_or(Ok(()), |cut| client.execute(cut))?;
        Answer::new(fitted.page.text.clone(), fitted)
    }
}

/// A list, since structured content is an object.
#[derive(Serialize)]
struct Items<T> {
    items: Vec<T>,
    total: usize,
}

/// A page of rows, unless the call gives a limit. Zero is no limit.
fn rows_wanted(limit: Option<usize>) -> Option<usize> {
    Some(limit.unwrap_or(PAGE_ROWS)).filter(|rows| *rows > 0)
}

impl Answerable for Search {
    fn answer(self, client: &Client) -> Result<Answer> {
        let found = client.execute(Search {
            limit: rows_wanted(self.limit),
            ..self
        })?;
        Answer::new(
            lists::matches(&found, false),
            Items {
                items: found.hits,
                total: found.total,
            },
        )
    }
}

impl Answerable for List<Matching> {
    fn answer(self, client: &Client) -> Result<Answer> {
        let (items, count) = client.collect(List {
            limit: rows_wanted(self.limit),
            ..self
        })?;
        let mut table = Table::new(None, false);
        for item in &items {
            table.add(item.clone(), rows::remark);
        }
        Answer::new(
            table.into_text() + &lists::footer(count.shown, count.total, "tasks"),
            Items {
                items,
                total: count.total,
            },
        )
    }
}
