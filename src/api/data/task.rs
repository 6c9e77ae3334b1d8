//! A task in JSON.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::Paired;
use crate::api::Call;
use crate::engine::Reader;
use crate::model::fields::FieldsInJson;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::{Priority, Status, TaskType, is_default};

pub type TaskData = Paired<Task, TaskJson>;

impl TaskData {
    pub(in crate::api) fn of(call: &Call, r: &Reader, task: Task) -> TaskData {
        Paired {
            json: call.wants_json().then(|| TaskJson::of(r, &task)),
            facts: task,
        }
    }

    pub(in crate::api) fn all(
        call: &Call,
        r: &Reader,
        tasks: impl IntoIterator<Item = Task>,
    ) -> Vec<TaskData> {
        tasks
            .into_iter()
            .map(|task| TaskData::of(call, r, task))
            .collect()
    }
}

/// A task that another's answer mentions.
#[derive(Clone, Serialize, JsonSchema)]
pub struct BriefTask {
    id: String,
    title: String,
    status: Status,
    #[serde(rename = "type")]
    task_type: TaskType,
    priority: Priority,
}

impl BriefTask {
    pub fn of(task: &Task) -> BriefTask {
        BriefTask {
            id: task.name.clone(),
            title: task.shown_title().into(),
            status: task.status(),
            task_type: task.task_type(),
            priority: task.priority(),
        }
    }
}

/// A session is named by its id, which is empty where there is none.
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Task")]
pub struct TaskJson {
    #[serde(flatten)]
    brief: BriefTask,
    /// Zero is unset.
    points: i64,
    implementer_session: String,
    creator_session: String,
    reviewer_session: String,
    created_at: Time,
    updated_at: Time,
    minor: bool,
    defer_count: i64,
    /// By its status, an open blocker or an unfinished dependency.
    blocked: bool,
    /// It grows with every edit.
    version: i64,
    #[serde(skip_serializing_if = "is_default")]
    description: String,
    #[serde(skip_serializing_if = "is_default")]
    acceptance: String,
    #[serde(skip_serializing_if = "is_default")]
    design: String,
    #[serde(skip_serializing_if = "is_default")]
    labels: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    parent_id: String,
    #[serde(skip_serializing_if = "is_default")]
    sprint: String,
    /// Who has claimed it.
    #[serde(skip_serializing_if = "is_default")]
    holder_session: String,
    #[serde(skip_serializing_if = "is_default")]
    review_requested_by_session: String,
    #[serde(skip_serializing_if = "is_default")]
    closed_by_session: String,
    #[serde(skip_serializing_if = "is_default")]
    reviewed_at: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    closed_at: Option<Time>,
    #[serde(flatten)]
    listed: FieldsInJson,
    #[serde(skip_serializing_if = "is_default")]
    checks: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    rejection: String,
    #[serde(skip_serializing_if = "is_default")]
    metadata: Map<String, Value>,
}

impl TaskJson {
    pub(in crate::api) fn of(r: &Reader, task: &Task) -> TaskJson {
        TaskJson {
            brief: BriefTask::of(task),
            points: task.number(Task::POINTS),
            implementer_session: r.name_in(task, Task::IMPLEMENTER),
            creator_session: r.name_in(task, Task::CREATOR),
            reviewer_session: r.name_in(task, Task::REVIEWER),
            created_at: task.created_at,
            updated_at: task.updated_at,
            minor: task.flag(Task::MINOR),
            defer_count: task.number(Task::DEFER_COUNT),
            blocked: task.is_blocked(),
            version: task.version,
            description: task.text(Task::DESCRIPTION).into(),
            acceptance: task.text(Task::ACCEPTANCE).into(),
            design: task.text(Task::DESIGN).into(),
            labels: task.labels().into_iter().map(String::from).collect(),
            parent_id: r.name_in(task, Task::PARENT),
            sprint: task.text(Task::SPRINT).into(),
            holder_session: task
                .state()
                .holder()
                .map(|holder| r.name(holder))
                .unwrap_or_default(),
            review_requested_by_session: r.name_in(task, Task::REVIEW_REQUESTED_BY),
            closed_by_session: r.name_in(task, Task::CLOSED_BY),
            reviewed_at: task.get(Task::REVIEWED_AT),
            closed_at: task.state().closed_at(),
            listed: FieldsInJson::of(&task.fields),
            checks: task.keys(Task::CHECKS).map(String::from).collect(),
            rejection: task.text(Task::REJECTION).into(),
            metadata: task
                .fields
                .items_at(&Task::METADATA.slot())
                .map(|(key, value)| (key.into(), value.clone()))
                .collect(),
        }
    }
}

/// Tasks of which JSON gives only the ids.
#[derive(JsonSchema)]
#[schemars(inline, with = "Vec<String>")]
pub struct TaskIds(pub Vec<Task>);

impl Serialize for TaskIds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|task| &task.name))
    }
}
