//! Work sessions: several tasks that are logged on and handed off together.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{EntryData, TaskIds, WorkSessionData};
use crate::api::{Call, Operation};
use crate::engine::{Reader, Writer, session};
use crate::model::handoff_text::Report;
use crate::model::ids::WorkSessionId;
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::values::LogType;
use crate::model::work_session::WorkSession;
use crate::work::handoff::handoffs::Uncommitted;
use crate::work::handoff::work_sessions;
use crate::work::sessions::focus;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StartWorkSession {
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct StartedWorkSession {
    action: &'static str,
    pub id: String,
    name: String,
}

impl Operation for StartWorkSession {
    type Response = StartedWorkSession;

    fn run(self, call: &Call) -> Result<StartedWorkSession> {
        let group = call.app.write(|w| work_sessions::start(w, &self.name))?;
        Ok(StartedWorkSession {
            action: "started",
            name: group.text(WorkSession::NAME).into(),
            id: group.name,
        })
    }
}

/// Something done in the caller's active work session.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InWorkSession {
    Tag {
        ids: Vec<String>,
        start: bool,
    },
    Untag {
        ids: Vec<String>,
    },
    Log {
        text: String,
        category: LogType,
        /// This task alone, in place of all that are tagged
        only: Option<String>,
    },
    HandOff {
        report: Box<Report>,
        carry_on: bool,
        review: bool,
    },
    End,
}

#[derive(Serialize, JsonSchema)]
pub struct Worked {
    pub action: &'static str,
    pub id: String,
    /// The tasks that it was done to.
    pub issues: Vec<String>,
}

impl Operation for InWorkSession {
    type Response = Worked;

    fn run(self, call: &Call) -> Result<Worked> {
        match self {
            InWorkSession::Tag { ids, start } => write(call, "tagged", |w, group| {
                each(w, &ids, |task| work_sessions::tag(w, group, task, start))
            }),
            InWorkSession::Untag { ids } => write(call, "untagged", |w, group| {
                each(w, &ids, |task| work_sessions::untag(w, group, task))
            }),
            InWorkSession::Log {
                text,
                category,
                only,
            } => write(call, "logged", |w, group| {
                let tasks = match &only {
                    Some(id) => vec![w.task(id)?],
                    None => work_sessions::tasks(w, group)?,
                };
                work_sessions::log(w, group, &tasks, category, &text)?;
                Ok(tasks)
            }),
            InWorkSession::HandOff {
                report,
                carry_on,
                review,
            } => {
                let work = Uncommitted::read(call.app, &call.app.read(tagged)?);
                let then = work_sessions::Then { carry_on, review };
                write(call, "handoff_recorded", |w, group| {
                    work_sessions::hand_off(w, group, &report, &work, then)
                })
            }
            InWorkSession::End => write(call, "ended", |w, group| {
                work_sessions::end(w, group).map(|()| Vec::new())
            }),
        }
    }
}

fn write(
    call: &Call,
    action: &'static str,
    act: impl Fn(&Writer, &WorkSession) -> Result<Vec<Task>>,
) -> Result<Worked> {
    call.app.write(|w| {
        let group = work_sessions::required(w)?;
        let issues = act(w, &group)?
            .iter()
            .map(|task| task.name.clone())
            .collect();
        Ok(Worked {
            action,
            id: group.name,
            issues,
        })
    })
}

fn each(w: &Writer, ids: &[String], act: impl Fn(&Task) -> Result<()>) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    for id in ids {
        let task = w.task(id)?;
        act(&task)?;
        tasks.push(task);
    }
    Ok(tasks)
}

/// The tasks of the active work session, if there is one.
fn tagged(r: &Reader) -> Result<Vec<Task>> {
    work_sessions::active(r)?.map_or(Ok(Vec::new()), |group| work_sessions::tasks(r, &group))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowActiveWorkSession {}

#[derive(Serialize, JsonSchema)]
pub struct ActiveWorkSession {
    session: String,
    name: String,
    pub work_session: Option<WorkSessionData>,
    pub issues: TaskIds,
    #[serde(skip)]
    pub own: Session,
    #[serde(skip)]
    pub current: Option<Task>,
}

impl Operation for ShowActiveWorkSession {
    type Response = ActiveWorkSession;

    fn run(self, call: &Call) -> Result<ActiveWorkSession> {
        call.app.read(|r| {
            let own = session::own(r)?;
            Ok(ActiveWorkSession {
                session: own.name.clone(),
                name: own.text(Session::NAME).into(),
                work_session: work_sessions::active(r)?.map(|group| WorkSessionData::of(r, &group)),
                issues: TaskIds(tagged(r)?),
                own,
                current: focus::hand(r)?.current,
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListWorkSessions {}

impl Operation for ListWorkSessions {
    type Response = Vec<WorkSessionData>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        call.app.read(|r| {
            Ok(work_sessions::all(r)?
                .iter()
                .map(|group| WorkSessionData::of(r, group))
                .collect())
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowWorkSession {
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct WorkSessionLog {
    #[serde(flatten)]
    pub work_session: WorkSessionData,
    pub logs: Vec<EntryData>,
    #[serde(skip)]
    pub tasks: Vec<Task>,
}

impl Operation for ShowWorkSession {
    type Response = WorkSessionLog;

    fn run(self, call: &Call) -> Result<WorkSessionLog> {
        call.app.read(|r| {
            let group = r.record(r.find::<WorkSessionId>(&self.id)?)?;
            let tasks = work_sessions::tasks(r, &group)?;
            let logs = work_sessions::logs(r, &group, &tasks)?;
            Ok(WorkSessionLog {
                work_session: WorkSessionData::of(r, &group),
                logs: EntryData::all(r, logs.iter()),
                tasks,
            })
        })
    }
}
