//! Asking for a review, and giving one.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::{Because, Moved};
use crate::api::data::{OneOrMany, TaskData};
use crate::api::each_task::{Changed, each_task};
use crate::api::request::given;
use crate::api::tasks::lists::Selects;
use crate::api::{Call, Ids, Operation};
use crate::engine::{Reader, Writer};
use crate::model::entry::Verdict;
use crate::model::error::invalid;
use crate::model::review::Attestation;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::work::tasks::edit;
use crate::work::tasks::listing::Page;
use crate::work::workflow::{closing, verdicts};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Submit {
    pub id: Ids,
    pub reason: Option<String>,
    /// Why it goes on without the evidence that it requires
    pub skip_check: Option<String>,
    /// Mark it minor, so that anyone may approve it
    pub minor: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Submitted {
    pub session: String,
}

impl Operation for Submit {
    type Response = OneOrMany<Changed<Submitted>>;

    fn stops(&self) -> Option<(&Ids, Status)> {
        Some((&self.id, Status::InReview))
    }

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_task(call, &self.id, |w, task| {
            if self.minor {
                edit::set_minor(w, task, true)?;
            }
            closing::submit(w, task, given(&self.reason), self.skip_check.as_deref())?;
            Changed::of(
                call,
                w,
                "review_requested",
                task,
                Submitted {
                    session: w.name(w.session()?),
                },
            )
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Approve {
    pub id: Ids,
    /// Every task that awaits the caller's review, in place of `id`
    pub all: bool,
    pub reason: Option<String>,
    /// Approve one's own work, with a reason
    pub self_review: bool,
    /// Approve one's own work as reviewed by someone else
    pub reviewed_by: Option<String>,
    /// Record the verdict, and leave the task in review
    pub record_only: bool,
    /// With `record_only`, the verdict is that changes are needed
    pub request_changes: bool,
    /// Why it goes on without the evidence that it requires
    pub skip_check: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Judged {
    Approved {
        reviewer: String,
        closer: String,
        #[serde(flatten)]
        moved: Moved,
    },
    Recorded {
        reviewer: String,
        decision: String,
    },
}

impl Operation for Approve {
    /// Always an array for `all`.
    type Response = OneOrMany<Changed<Judged>>;

    fn stops(&self) -> Option<(&Ids, Status)> {
        (!self.all && !self.record_only).then_some((&self.id, Status::Closed))
    }

    fn run(self, call: &Call) -> Result<Self::Response> {
        if self.request_changes && !self.record_only {
            return Err(invalid(
                "an approval cannot request changes",
                "add --record-only, or run `td reject`",
            ));
        }
        let says = Attestation {
            reason: given(&self.reason).map(String::from),
            self_review: self.self_review,
            reviewed_by: self.reviewed_by.clone(),
        };
        let judge = |w: &Writer, task: &Task| {
            let me = w.name(w.session()?);
            if self.record_only {
                verdicts::record(
                    w,
                    task,
                    !self.request_changes,
                    &says,
                    self.skip_check.as_deref(),
                )?;
                let verdict = if self.request_changes {
                    Verdict::ChangesRequested
                } else {
                    Verdict::Approved
                };
                return Changed::of(
                    call,
                    w,
                    "review_recorded",
                    task,
                    Judged::Recorded {
                        reviewer: me,
                        decision: verdict.to_string(),
                    },
                );
            }
            let moved = verdicts::approve(w, task, &says, self.skip_check.as_deref())?.into();
            let reviewer = w.name_in(&w.record(task.id)?, Task::REVIEWER);
            Changed::of(
                call,
                w,
                "approved",
                task,
                Judged::Approved {
                    reviewer,
                    closer: me,
                    moved,
                },
            )
        };
        if self.all {
            call.app
                .write(|w| verdicts::each_awaiting(w, judge))
                .map(OneOrMany::Many)
        } else {
            each_task(call, &self.id, judge)
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reject {
    pub id: Ids,
    /// What to change
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Rejected {
    session: String,
    #[serde(flatten)]
    because: Because,
}

impl Operation for Reject {
    type Response = OneOrMany<Changed<Rejected>>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_task(call, &self.id, |w, task| {
            verdicts::reject(w, task, given(&self.reason))?;
            Changed::of(
                call,
                w,
                "rejected",
                task,
                Rejected {
                    session: w.name(w.session()?),
                    because: Because::of(&self.reason),
                },
            )
        })
    }
}

/// The tasks in review that the caller can do something about.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowQueue {}

#[derive(Serialize, JsonSchema)]
pub struct Queue {
    /// Those that the caller may approve.
    pub awaiting: Vec<TaskData>,
    /// Those that are approved, so that anyone may close them.
    pub ready_to_close: Vec<TaskData>,
}

impl Operation for ShowQueue {
    type Response = Queue;

    fn run(self, call: &Call) -> Result<Queue> {
        call.app.read(|r| {
            let queue = verdicts::queue(r)?;
            Ok(Queue {
                awaiting: TaskData::all(call, r, queue.awaiting),
                ready_to_close: TaskData::all(call, r, queue.ready_to_close),
            })
        })
    }
}

/// The same tasks as one list.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reviewable {
    pub include_approved: bool,
}

impl Selects for Reviewable {
    fn page(&self, r: &Reader, limit: Option<usize>) -> Result<Page> {
        Ok(Page::of(
            verdicts::queue(r)?.ids(self.include_approved),
            limit,
        ))
    }
}
