//! A work session: a named group of tasks that are logged and handed off together.

use super::fields::{Items, fields};
use super::ids::{SessionId, TaskId, WorkSessionId};
use super::record::Record;
use super::time::Time;

pub type WorkSession = Record<WorkSessionId>;

fields! {
    WorkSession by WorkSessionId;
    NAME: String = "name";
    SESSION: SessionId = "session";
    /// Each with the time at which it was tagged.
    TASKS: Items<TaskId, Time> = "tasks", ItemsIndexed;
    START_SHA: String = "start_sha";
    END_SHA: String = "end_sha";
    ENDED_AT: Time = "ended_at";
}
