//! The briefing: what the caller was doing, and what else could be done.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{NoteData, Paired, TaskData, WorkSessionData};
use crate::api::{Call, Operation};
use crate::engine::{Reader, session};
use crate::model::values::is_default;
use crate::query::Expr;
use crate::work::handoff::{briefing, inbox, work_sessions};
use crate::work::memory::lessons;
use crate::work::sessions::{focus, succession};
use crate::work::tasks::listing;
use crate::work::workflow::verdicts;

pub use crate::work::handoff::briefing::{Briefing, Situation, Unfinished};

/// How many of each list a briefing could show.
pub const MOST_ROWS: usize = 5;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// End this session and start its successor, which inherits its claims
    pub new_session: bool,
    /// The most ready tasks to give in JSON
    pub limit: Option<usize>,
}

/// Its facts are there if text was asked for.
pub type Briefed = Paired<Option<Briefing>, UsageData>;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Usage")]
pub struct UsageData {
    session: String,
    focused: Option<TaskData>,
    /// The tasks that the caller holds.
    in_progress: Vec<TaskData>,
    ready: Vec<TaskData>,
    /// How many tasks are ready, when `ready` has only the first.
    #[serde(skip_serializing_if = "is_default")]
    ready_total: Option<usize>,
    reviewable: Vec<TaskData>,
    ready_to_close: Vec<TaskData>,
    work_session: Option<WorkSessionData>,
    ws_issues: Vec<String>,
    inbox: inbox::Counts,
    /// The lessons and pinned notes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lessons: Vec<NoteData>,
}

impl Operation for Usage {
    type Response = Briefed;

    fn run(self, call: &Call) -> Result<Briefed> {
        if self.new_session {
            call.app.write(succession::renew)?;
        }
        call.app.read(|r| {
            let briefing = call
                .wants_text()
                .then(|| briefing::gather(r, MOST_ROWS))
                .transpose()?;
            Paired::new(call, briefing, |_| UsageData::of(call, r, self.limit))
        })
    }
}

impl UsageData {
    fn of(call: &Call, r: &Reader, limit: Option<usize>) -> Result<UsageData> {
        let session = session::own(r)?;
        let queue = verdicts::queue(r)?;
        let ready = listing::ready(r, &Expr::all([]), limit)?;
        let work_session = work_sessions::active(r)?.map(|group| WorkSessionData::of(r, &group));
        Ok(UsageData {
            focused: focus::hand(r)?
                .current
                .map(|task| TaskData::of(call, r, task)),
            in_progress: TaskData::all(call, r, r.store.claims(session.id)?),
            ready: TaskData::all(call, r, ready.tasks(r)?),
            ready_total: (ready.total > ready.ids.len()).then_some(ready.total),
            reviewable: TaskData::all(call, r, queue.awaiting),
            ready_to_close: TaskData::all(call, r, queue.ready_to_close),
            ws_issues: work_session
                .as_ref()
                .map(|group| group.issues.clone())
                .unwrap_or_default(),
            work_session,
            session: session.name,
            inbox: inbox::count(r)?,
            lessons: lessons::first(r, usize::MAX)?
                .notes
                .iter()
                .map(NoteData::of)
                .collect(),
        })
    }
}
