//! Where the caller stands, and whether they owe a handoff.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{EntryData, Paired, TaskData};
use crate::api::{Call, Operation};
use crate::engine::{Reader, session};
use crate::model::entry::EntryKind;
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::Status;
use crate::query::Expr;
use crate::work::handoff::briefing::{self, Situation};
use crate::work::handoff::work_sessions;
use crate::work::tasks::listing;
use crate::work::workflow::verdicts;

/// How many unfinished tasks the text names.
const MOST_UNFINISHED: usize = 10;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowCurrent {}

/// Its facts are there if text was asked for.
pub type Current = Paired<Option<Standing>, CurrentData>;

pub struct Standing {
    pub situation: Situation,
    pub in_review: usize,
    pub ready: usize,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Current")]
pub struct CurrentData {
    session: String,
    focused: Option<Focused>,
    in_progress: Vec<TaskData>,
    unfinished: Vec<TaskData>,
    in_review: InReview,
    blocked: Vec<Blocked>,
    ready_to_start: Vec<TaskData>,
}

#[derive(Serialize, JsonSchema)]
struct Focused {
    issue: TaskData,
    last_log: Option<Time>,
    log_count: usize,
    remaining: Vec<String>,
    blockers: Vec<EntryData>,
}

#[derive(Serialize, JsonSchema)]
struct InReview {
    implemented_by_you: Vec<TaskData>,
    reviewable_by_you: Vec<TaskData>,
    ready_to_close: Vec<TaskData>,
    total: usize,
}

#[derive(Serialize, JsonSchema)]
struct Blocked {
    issue: TaskData,
    depends_on: Vec<String>,
}

impl Operation for ShowCurrent {
    type Response = Current;

    fn run(self, call: &Call) -> Result<Current> {
        call.app.read(|r| {
            let standing = call.wants_text().then(|| Standing::of(r)).transpose()?;
            Paired::new(call, standing, |_| CurrentData::of(call, r))
        })
    }
}

impl Standing {
    fn of(r: &Reader) -> Result<Standing> {
        Ok(Standing {
            in_review: listing::with_status(r, Status::InReview, Some(0))?.total,
            ready: listing::ready(r, &Expr::all([]), Some(0))?.total,
            situation: briefing::situation(r, Some(MOST_UNFINISHED))?,
        })
    }
}

impl CurrentData {
    fn of(call: &Call, r: &Reader) -> Result<CurrentData> {
        let situation = briefing::situation(r, None)?;
        let queue = verdicts::queue(r)?;
        let focused = situation.current.map(|(task, story)| Focused {
            issue: TaskData::of(call, r, task),
            last_log: story
                .of_kind(EntryKind::Log)
                .next_back()
                .map(|entry| entry.at),
            log_count: story.of_kind(EntryKind::Log).count(),
            remaining: story.remaining().items,
            blockers: EntryData::all(r, story.open_blockers()),
        });
        let blocked = |task: Task| Blocked {
            depends_on: task
                .dependencies()
                .into_iter()
                .map(|id| r.name(id))
                .collect(),
            issue: TaskData::of(call, r, task),
        };
        Ok(CurrentData {
            focused,
            in_progress: TaskData::all(call, r, r.store.claims(situation.session.id)?),
            unfinished: TaskData::all(
                call,
                r,
                situation.unfinished.tasks.into_iter().map(|(task, _)| task),
            ),
            in_review: InReview {
                implemented_by_you: TaskData::all(call, r, queue.own),
                reviewable_by_you: TaskData::all(call, r, queue.awaiting),
                ready_to_close: TaskData::all(call, r, queue.ready_to_close),
                total: queue.total,
            },
            blocked: listing::with_status(r, Status::Blocked, None)?
                .tasks(r)?
                .into_iter()
                .map(blocked)
                .collect(),
            ready_to_start: TaskData::all(
                call,
                r,
                listing::ready(r, &Expr::all([]), None)?.tasks(r)?,
            ),
            session: situation.session.name,
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckHandoff {}

#[derive(Serialize, JsonSchema)]
pub struct HandoffNeed {
    pub needs_handoff: bool,
    session: String,
    focused_issue: String,
    active_work_session: String,
    in_progress_count: usize,
    pub in_progress_issues: Vec<String>,
}

impl Operation for CheckHandoff {
    type Response = HandoffNeed;

    fn run(self, call: &Call) -> Result<HandoffNeed> {
        call.app.read(|r| {
            let session = session::own(r)?;
            let held: Vec<_> = r
                .store
                .claims(session.id)?
                .iter()
                .filter(|task| !task.is_loose())
                .map(|task| task.name.clone())
                .collect();
            Ok(HandoffNeed {
                needs_handoff: !held.is_empty(),
                focused_issue: r.name_in(&session, Session::FOCUS),
                active_work_session: work_sessions::active(r)?
                    .map(|group| group.name)
                    .unwrap_or_default(),
                in_progress_count: held.len(),
                in_progress_issues: held,
                session: session.name,
            })
        })
    }
}
