//! A task: its fields, and what follows from them and from other records.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::fields::{Items, Values, fields};
use super::ids::{EntryId, SessionId, TaskId};
use super::layout::Layout;
use super::plan::Planned;
use super::record::Record;
use super::sourced::Sourced;
use super::time::Time;
use super::values::{Delta, Priority, Status, TaskType};

fields! {
    Task by TaskId;
    TITLE: String = "title", Prose, Searched, LapsesApproval;
    /// The title that it was created with, once that has been changed.
    FIRST_TITLE: String = "first_title";
    DESCRIPTION: String = "description", Prose, Searched, LapsesApproval;
    ACCEPTANCE: String = "acceptance", Prose, Searched, LapsesApproval;
    DESIGN: String = "design", Prose;
    STATUS: Status = "status", Indexed, Structure, LapsesApproval;
    TYPE: TaskType = "type", Indexed, Structure, LapsesApproval;
    PRIORITY: Priority = "priority", Indexed, Structure, LapsesApproval;
    POINTS: i64 = "points";
    MINOR: bool = "minor", LapsesApproval;
    /// The sprint that it is planned for.
    SPRINT: String = "sprint", Settable;
    /// The label of the sessions that it is reserved for.
    ASSIGNED_TO: String = "assigned_to", Settable, Indexed;
    /// It is the work of a conversation that had no task. Lists leave it out until it is made one.
    LOOSE: bool = "loose", Indexed, InJson;
    PARENT: TaskId = "parent", Indexed, LapsesApproval;
    /// Each with its place in the list.
    LABELS: Items<str, i64> = "labels", ItemsIndexed, ProseKeys;
    METADATA: Items<str, Value> = "metadata", Prose;
    /// The commands that must pass before review or close.
    CHECKS: Items<str, bool> = "checks", ProseKeys;
    DEPENDS: Items<TaskId, bool> = "depends", Indexed, ItemsIndexed, LapsesApproval;
    /// Imported links that hold nothing up, each with its kinds.
    LINKS: Items<TaskId, Vec<String>> = "links";
    FILES: Items<str, FileLink> = "files", ItemsIndexed, LapsesApproval;
    PLANNED: Planned = "planned", Bookkeeping;
    /// See `Planned::marks`.
    PLAN_MARKS: Items<str, bool> = "plan_marks", ItemsIndexed, Bookkeeping;

    CREATOR: SessionId = "creator";
    /// The claim. Read it through `state`.
    HOLDER: SessionId = "holder", Indexed;
    /// Who last started it. It outlasts the claim.
    IMPLEMENTER: SessionId = "implementer", Bookkeeping;
    /// The actor of everyone who has started it.
    IMPLEMENTERS: Items<str, bool> = "implementers";
    /// The bid that a claim across machines was won with.
    WON_WITH: Uuid = "won_with", Bookkeeping;
    REVIEW_REQUESTED_BY: SessionId = "review_requested_by", Bookkeeping;
    /// An epic that is in review only because its children are.
    FOLLOWS_CHILDREN: bool = "follows_children", Bookkeeping;
    REVIEWER: SessionId = "reviewer", Bookkeeping;
    REVIEWED_AT: Time = "reviewed_at", Bookkeeping;
    APPROVAL: Approval = "approval", Bookkeeping;
    /// Why it was last sent back.
    REJECTION: String = "rejection";
    CLOSED_BY: SessionId = "closed_by", Bookkeeping;
    /// Read it through `state`.
    CLOSED_AT: Time = "closed_at", Indexed, Bookkeeping;
    /// Why it was closed without being done.
    WONT_DO: String = "wont_do", Indexed, Prose, InJson;

    DELETED_AT: Time = "deleted_at", Indexed, Bookkeeping, InJson;
    CREATED_BRANCH: String = "created_branch", InJson;
    /// A day, or an instant in UTC.
    DEFER_UNTIL: String = "defer_until", Indexed, InJson;
    /// How often it was put off further.
    DEFER_COUNT: i64 = "defer_count", Bookkeeping;
    /// A day, or an instant in UTC.
    DUE_DATE: String = "due_date", Indexed, InJson;

    /// The name of the OpenSpec change that it is the root of.
    CHANGE: String = "change", Indexed, InJson;
    /// The folder of a capability's spec, if one was chosen.
    CAPABILITY: String = "capability";
    DELTA: Delta = "delta", InJson;
    /// The name that a renamed requirement has in the main spec.
    RENAMED_FROM: String = "renamed_from", InJson;
    /// An imported requirement or group, which has no place in the queue.
    NOT_WORK: bool = "not_work", Indexed, InJson;
    /// Recovered from a document, until the real task arrives.
    STAND_IN: bool = "stand_in", InJson;
    /// A stand-in with this is a task no more, and leaves its alias to the one that it stood for.
    MERGED_INTO: TaskId = "merged_into";
    /// A change whose documents td did not begin.
    IMPORTED: bool = "imported";
    /// Those documents, by file name.
    DOCUMENTS: Items<str, Layout> = "documents";
    /// The folder that a change was archived in.
    ARCHIVED: String = "archived";

    /// By the path of the Spec Kit or Kiro folder that it came from.
    SOURCED: Items<str, Sourced> = "sourced", ItemsIndexed, Bookkeeping;
    /// The stories and requirements of that folder that it is for.
    SERVES: String = "serves", Prose, InJson;
    /// The GitHub issue that it was adopted from, by its address.
    ISSUE: Items<str, IssueLink> = "issue", ItemsIndexed, Bookkeeping;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct IssueLink {
    pub number: u64,
    /// GitHub's own, which outlasts a renaming of the repository.
    pub id: Option<u64>,
    /// Its state when the task last followed it.
    pub was_closed: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileLink {
    /// Other trackers have roles that td lacks.
    pub role: String,
    /// The SHA-256 of what the file held.
    pub sha: String,
    pub linked_at: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub struct Approval {
    pub review: EntryId,
    pub session: SessionId,
}

/// A status, with what only that status has. Replicas edit the fields one by one, so after a merge a closed task
/// may still name a holder, or a started one a closing time. This is the reading that makes sense.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TaskState {
    Open,
    /// With no holder, it has been handed off.
    InProgress {
        holder: Option<SessionId>,
    },
    Blocked,
    InReview,
    /// Some trackers' closed tasks come with no time.
    Closed {
        at: Option<Time>,
    },
}

impl TaskState {
    pub fn holder(self) -> Option<SessionId> {
        match self {
            TaskState::InProgress { holder } => holder,
            _ => None,
        }
    }

    pub fn closed_at(self) -> Option<Time> {
        match self {
            TaskState::Closed { at } => at,
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub record: Record<TaskId>,
    /// How many logged blockers are open.
    pub blockers: i64,
    /// Whether it, or an ancestor, depends on an unfinished task.
    pub waiting: bool,
    /// What loose work is called. It is captured text, so it is in no event.
    pub captured_title: Option<String>,
    /// Its holder's session, as `Session::labelled` names it.
    pub held_by: Option<String>,
}

impl From<Record<TaskId>> for Task {
    /// With nothing that follows from other records.
    fn from(record: Record<TaskId>) -> Task {
        Task {
            record,
            blockers: 0,
            waiting: false,
            captured_title: None,
            held_by: None,
        }
    }
}

impl std::ops::Deref for Task {
    type Target = Record<TaskId>;

    fn deref(&self) -> &Record<TaskId> {
        &self.record
    }
}

impl Task {
    /// What a task made in td begins with. The title is given its place among them.
    pub fn first_values() -> Values {
        Values::new()
            .with(Task::TITLE, "")
            .with(Task::STATUS, Status::Open)
            .with(Task::TYPE, TaskType::Task)
            .with(Task::PRIORITY, Priority::P2)
    }

    pub fn title(&self) -> &str {
        self.text(Task::TITLE)
    }

    /// For whoever may take it up. That of loose work is captured text, which must reach no document.
    pub fn shown_title(&self) -> &str {
        self.captured_title.as_deref().unwrap_or(self.title())
    }

    pub fn is_loose(&self) -> bool {
        self.flag(Task::LOOSE)
    }

    /// The title that it was created with.
    pub fn first_title(&self) -> &str {
        self.text_if_set(Task::FIRST_TITLE).unwrap_or(self.title())
    }

    /// A status from a newer td reads as blocked, so that the task is not offered or started unawares.
    pub fn status(&self) -> Status {
        let unreadable = if self.has(Task::STATUS) {
            Status::Blocked
        } else {
            Status::Open
        };
        self.get(Task::STATUS).unwrap_or(unreadable)
    }

    pub fn state(&self) -> TaskState {
        match self.status() {
            Status::Open => TaskState::Open,
            Status::InProgress => TaskState::InProgress {
                holder: self.get(Task::HOLDER),
            },
            Status::Blocked => TaskState::Blocked,
            Status::InReview => TaskState::InReview,
            Status::Closed => TaskState::Closed {
                at: self.get(Task::CLOSED_AT),
            },
        }
    }

    pub fn task_type(&self) -> TaskType {
        self.get(Task::TYPE).unwrap_or(TaskType::Task)
    }

    pub fn priority(&self) -> Priority {
        self.get(Task::PRIORITY).unwrap_or(Priority::P2)
    }

    pub fn delta(&self) -> Delta {
        self.get(Task::DELTA).unwrap_or_default()
    }

    pub fn parent(&self) -> Option<TaskId> {
        self.get(Task::PARENT)
    }

    /// The session that has claimed it. A deleted task's claim counts again only once it is restored.
    pub fn holder(&self) -> Option<SessionId> {
        if self.is_deleted() {
            None
        } else {
            self.state().holder()
        }
    }

    /// The tasks that it names itself as those that it waits for.
    pub fn dependencies(&self) -> Vec<TaskId> {
        self.keys(Task::DEPENDS).collect()
    }

    /// In the order given.
    pub fn labels(&self) -> Vec<&str> {
        let mut labels: Vec<_> = self
            .items(Task::LABELS)
            .map(|(name, place)| (place, name))
            .collect();
        labels.sort_unstable();
        labels.into_iter().map(|(_, name)| name).collect()
    }

    /// The name of the OpenSpec change that this task is the root of.
    pub fn change(&self) -> Option<&str> {
        self.text_if_set(Task::CHANGE)
    }

    /// Whether it is a capability, given its parent: a feature directly under a change.
    pub fn is_capability_of(&self, parent: &Task) -> bool {
        self.task_type() == TaskType::Feature
            && self.change().is_none()
            && parent.change().is_some()
    }

    /// Whether the caller with this actor has started it, in any session.
    pub fn is_implemented_by(&self, actor: &str) -> bool {
        self.item(Task::IMPLEMENTERS, actor).is_some()
    }

    pub fn is_unfinished(&self) -> bool {
        !self.is_deleted() && self.status() != Status::Closed
    }

    /// Closed without being done.
    pub fn is_given_up(&self) -> bool {
        self.status() == Status::Closed && self.has(Task::WONT_DO)
    }

    /// Someone has said that it cannot go on. Waiting for a dependency does not count.
    pub fn is_stuck(&self) -> bool {
        self.is_unfinished() && (self.status() == Status::Blocked || self.blockers > 0)
    }

    /// Nobody has left work on it for another to continue.
    pub fn is_unbegun(&self) -> bool {
        self.status() == Status::Open && !self.has(Task::REJECTION)
    }

    /// Whether the unfinished tasks under it are offered in its place.
    pub fn yields_to_children(&self) -> bool {
        match self.task_type() {
            TaskType::Epic => true,
            TaskType::Feature => self.is_unbegun(),
            TaskType::Task | TaskType::Bug | TaskType::Chore => false,
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.status() == Status::Blocked
            || self.blockers > 0
            || (self.waiting && self.is_unfinished())
    }

    /// Begun, and left for someone else to continue.
    pub fn is_handed_off(&self) -> bool {
        self.status() == Status::InProgress && self.holder().is_none()
    }

    /// Its approval stands: nothing that was judged has changed since.
    pub fn is_approved(&self) -> bool {
        self.has(Task::APPROVAL)
    }

    /// Why a ready task is offered although work on it has begun.
    pub fn offer_reason(&self) -> Option<String> {
        match self.text_if_set(Task::REJECTION) {
            Some(reason) => Some(format!("rejected: {reason}")),
            None if self.holder().is_some() => Some("its holder is gone".into()),
            None => self.is_handed_off().then(|| "handed off".into()),
        }
    }

    /// Whether anyone could take it up now, deferral aside.
    pub fn is_available(&self) -> bool {
        !self.is_deleted()
            && !self.is_blocked()
            && (self.status() == Status::Open || self.is_handed_off())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HOLDER: SessionId = SessionId(Uuid::max());

    fn task(status: &Value, closed_at: Option<Time>, holder: Option<SessionId>) -> Task {
        let mut fields = Values::new()
            .with(Task::CLOSED_AT, closed_at)
            .with(Task::HOLDER, holder);
        fields.insert_at(&Task::STATUS.slot(), status);
        Task::from(Record {
            fields,
            ..Record::default()
        })
    }

    #[test]
    fn whatever_a_merge_leaves_only_a_started_task_has_a_holder_and_only_a_closed_one_a_closing_time()
     {
        let time = Time::parse("2026-03-14T09:41:00Z").unwrap();
        for (at, holder) in [
            (None, None),
            (Some(time), None),
            (None, Some(HOLDER)),
            (Some(time), Some(HOLDER)),
        ] {
            for (status, state, shown_at, shown_holder) in [
                (json!("open"), TaskState::Open, None, None),
                (
                    json!("in_progress"),
                    TaskState::InProgress { holder },
                    None,
                    holder,
                ),
                (json!("blocked"), TaskState::Blocked, None, None),
                (json!("in_review"), TaskState::InReview, None, None),
                (json!("closed"), TaskState::Closed { at }, at, None),
                (json!("from_the_future"), TaskState::Blocked, None, None),
                (Value::Null, TaskState::Open, None, None),
            ] {
                let task = task(&status, at, holder);
                assert_eq!(task.state(), state, "{task:?}");
                assert_eq!(task.state().closed_at(), shown_at, "{task:?}");
                assert_eq!(task.holder(), shown_holder, "{task:?}");
            }
        }
    }

    #[test]
    fn a_deleted_task_keeps_its_claim_but_is_held_by_nobody() {
        let mut task = task(&json!("in_progress"), None, Some(HOLDER));
        task.record.fields.insert(Task::DELETED_AT, Time(1));
        assert_eq!((task.state().holder(), task.holder()), (Some(HOLDER), None));
    }
}
