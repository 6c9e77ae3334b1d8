//! A task: typed access to its record, with what the store derives from other records.

use uuid::Uuid;

use super::record::Record;
use super::values::{Delta, Priority, Status, TaskType};

/// The fields of a task that hold a session. `holder` is the claim; `implementer` outlasts it.
pub const HOLDER: &str = "holder";
pub const IMPLEMENTER: &str = "implementer";

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub record: Record,
    /// How many logged blockers are open.
    pub blockers: i64,
    /// Whether it, or an ancestor, depends on an unfinished task.
    pub waiting: bool,
}

impl std::ops::Deref for Task {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl Task {
    pub fn title(&self) -> &str {
        self.text("title")
    }

    /// The title that it was created with.
    pub fn first_title(&self) -> &str {
        self.value("first_title", None).as_str().unwrap_or(self.title())
    }

    /// A status from a newer td reads as blocked, so that the task is not offered or started unawares.
    pub fn status(&self) -> Status {
        match self.text("status") {
            "" => Status::Open,
            word => Status::named(word).unwrap_or(Status::Blocked),
        }
    }

    pub fn task_type(&self) -> TaskType {
        TaskType::named(self.text("type")).unwrap_or(TaskType::Task)
    }

    pub fn priority(&self) -> Priority {
        Priority::named(self.text("priority")).unwrap_or(Priority::P2)
    }

    pub fn delta(&self) -> Delta {
        Delta::named(self.text("delta")).unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Uuid> {
        self.reference("parent")
    }

    /// The session that has claimed it.
    pub fn holder(&self) -> Option<Uuid> {
        self.reference(HOLDER).filter(|_| self.is_unfinished())
    }

    /// In the order given. Each label's value is its place.
    pub fn labels(&self) -> Vec<&str> {
        let mut labels: Vec<_> = self.items("labels").map(|(name, place)| (place.as_i64(), name)).collect();
        labels.sort_unstable();
        labels.into_iter().map(|(_, name)| name).collect()
    }

    /// The name of the OpenSpec change that this task is the root of.
    pub fn change(&self) -> Option<&str> {
        self.value("change", None).as_str()
    }

    /// Whether it is a capability, given its parent: a feature directly under a change.
    pub fn is_capability_of(&self, parent: &Task) -> bool {
        self.task_type() == TaskType::Feature && self.change().is_none() && parent.change().is_some()
    }

    /// Whether the caller with this actor has started it, in any session.
    pub fn is_implemented_by(&self, actor: &str) -> bool {
        !self.value("implementers", Some(actor)).is_null()
    }

    pub fn is_unfinished(&self) -> bool {
        !self.is_deleted() && self.status() != Status::Closed
    }

    pub fn is_blocked(&self) -> bool {
        self.status() == Status::Blocked || self.blockers > 0 || (self.waiting && self.is_unfinished())
    }

    /// Begun, and left for someone else to continue.
    pub fn is_handed_off(&self) -> bool {
        self.status() == Status::InProgress && self.holder().is_none()
    }

    /// Whether anyone could take it up now, deferral aside.
    pub fn is_available(&self) -> bool {
        !self.is_deleted() && !self.is_blocked() && (self.status() == Status::Open || self.is_handed_off())
    }
}
