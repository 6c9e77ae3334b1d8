//! What each tool answers: a text for the model, and the same as JSON for a program.
//!
//! Some harnesses show the model only the JSON, so it has the same limits and the same notes as the text.

use anyhow::Result;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::data::BriefTask;
use crate::api::handoff::context::Show;
use crate::api::handoff::handoffs::HandOff;
use crate::api::handoff::log::{Log, Resolve};
use crate::api::handoff::resume::Resume;
use crate::api::handoff::steps::EditPlan;
use crate::api::handoff::usage::Usage;
use crate::api::memory::recall::Recall;
use crate::api::tasks::apply::Apply;
use crate::api::tasks::edit::{Create, Update};
use crate::api::tasks::filter::Matching;
use crate::api::tasks::lists::{List, Listed};
use crate::api::tasks::search::{Hit, Search};
use crate::api::workflow::claims::Start;
use crate::api::workflow::review::{Approve, Reject, Submit};
use crate::api::workflow::status::Close;
use crate::api::{Client, Form, NoMore};
use crate::model::error::Refusal;
use crate::model::values::Status;
use crate::view::lists::{self, PAGE_ROWS, Table};
use crate::view::resume::{self, DEFAULT_BUDGET, ResumePage};
use crate::view::text::{error_text, line, safe, say};
use crate::view::{AsText, budget, memory, page, rows};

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
    /// `Text` for an answer whose JSON is made here, from the same facts as its text.
    const FORM: Form = Form::Both;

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
    Create, Apply, Update, Start, Log, EditPlan, Resolve, HandOff, Submit, Approve, Reject, Close
);

/// The command line's JSON has every task whole, which would cost a model many times the text.
#[derive(Serialize)]
struct Briefing {
    session: String,
    /// The caller's task.
    current: Option<String>,
    text: String,
}

impl Answerable for Usage {
    const FORM: Form = Form::Text;

    fn answer(self, client: &Client) -> Result<Answer> {
        let briefed = client.execute(self)?;
        let text = briefed.text(true);
        let situation = briefed.facts.map(|briefing| briefing.situation);
        let (session, current) = situation
            .map(|it| {
                (
                    it.session.name,
                    it.current.map(|(task, _)| task.name.clone()),
                )
            })
            .unwrap_or_default();
        Answer::new(
            text.clone(),
            Briefing {
                session,
                current,
                text,
            },
        )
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

/// About as much of a task as its line of text has.
#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    task: BriefTask,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
}

#[derive(Serialize)]
struct Match {
    id: String,
    title: String,
    /// A note has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    match_field: String,
    snippet: String,
}

impl Match {
    fn of(hit: Hit) -> Match {
        let of_task = hit
            .issue
            .as_ref()
            .map(|task| (task.name.clone(), task.shown_title().into()));
        let (id, title) = of_task
            .or(hit.note.map(|note| (note.id, note.title)))
            .unwrap_or_default();
        Match {
            id,
            title,
            status: hit.issue.map(|task| task.status()),
            match_field: hit.match_field,
            snippet: hit.snippet,
        }
    }
}

/// A page of rows, unless the call gives a limit. Zero is no limit.
fn rows_wanted(limit: Option<usize>) -> Option<usize> {
    Some(limit.unwrap_or(PAGE_ROWS)).filter(|rows| *rows > 0)
}

impl Answerable for Search {
    const FORM: Form = Form::Text;

    fn answer(self, client: &Client) -> Result<Answer> {
        let found = client.execute(Search {
            limit: rows_wanted(self.limit),
            ..self
        })?;
        if found.total == 0 {
            client.notice(lists::TRY_RECALL);
        }
        Answer::new(
            lists::matches(&found, false),
            Items {
                items: found.hits.into_iter().map(Match::of).collect(),
                total: found.total,
            },
        )
    }
}

impl Answerable for Recall {
    fn answer(self, client: &Client) -> Result<Answer> {
        let recalled = client.execute(self)?;
        // A harness may take an empty answer for a failure.
        let text = Some(recalled.text()).filter(|text| !text.is_empty());
        let mut items = recalled.hits;
        for hit in items
            .iter_mut()
            .filter(|hit| hit.text.len() > memory::ANSWER_BYTES)
        {
            hit.text = memory::excerpt(hit, memory::ANSWER_BYTES);
        }
        let total = items.len();
        Answer::new(
            text.unwrap_or("Nothing fits.".into()),
            Items { items, total },
        )
    }
}

impl Answerable for List<Matching> {
    const FORM: Form = Form::Text;

    fn answer(self, client: &Client) -> Result<Answer> {
        let (listed, count) = client.collect(List {
            limit: rows_wanted(self.limit),
            ..self
        })?;
        let mut table = Table::new(None, false);
        let mut items = Vec::new();
        for item in listed {
            if let Listed::Task(task) = &item {
                items.push(Row {
                    task: BriefTask::of(task),
                    remark: rows::remark(task),
                });
            }
            table.add(item, rows::remark);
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
