//! Operations that do the same to each of some tasks.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::data::{OneOrMany, TaskData};
use super::{Call, Ids};
use crate::engine::Writer;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::work::sessions::focus;

/// The answer for a task that was changed.
#[derive(Serialize, JsonSchema)]
pub struct Changed<More = NoMore> {
    /// What was done to it.
    pub action: &'static str,
    pub id: String,
    pub status: Status,
    pub issue: TaskData,
    #[serde(flatten)]
    pub more: More,
}

#[derive(Serialize, JsonSchema)]
pub struct NoMore {}

impl<More> Changed<More> {
    /// It has the task as it is now.
    pub(super) fn of(
        call: &Call,
        w: &Writer,
        action: &'static str,
        task: &Task,
        more: More,
    ) -> Result<Self> {
        let task = w.load(task.id)?;
        // An agent of `td work` may ask to finish its task, and the runner does that later.
        let is_deferred = match action {
            "closed" | "approved" => task.status() != Status::Closed,
            "review_requested" => task.status() != Status::InReview,
            _ => false,
        };
        Ok(Changed {
            action: if is_deferred { "noted" } else { action },
            id: task.name.clone(),
            status: task.status(),
            issue: TaskData::of(call, w, task),
            more,
        })
    }
}

/// Runs `act` on each task in one transaction, so that all change or none.
pub(super) fn each_task<T>(
    call: &Call,
    ids: &Ids,
    act: impl Fn(&Writer, &Task) -> Result<T>,
) -> Result<OneOrMany<T>> {
    call.app.write(|w| {
        // Each is read only when its turn comes, since an earlier one may have changed it.
        ids.or_current()
            .into_iter()
            .map(|id| act(w, &focus::task_or_current(w, id)?))
            .collect()
    })
}
