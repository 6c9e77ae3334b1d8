//! Blocking, closing and their opposites.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::OneOrMany;
use crate::api::each_task::{Changed, each_task};
use crate::api::request::given;
use crate::api::{Call, Ids, NoMore, Operation};
use crate::engine::session;
use crate::model::values::Status;
use crate::work::tasks::entries;
use crate::work::workflow::closing::{self, Consequences};
use crate::work::workflow::status;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Block {
    pub id: Ids,
    /// It becomes an open blocker
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Because {
    /// Empty when none was given.
    reason: String,
}

impl Because {
    pub(super) fn of(reason: &Option<String>) -> Because {
        Because {
            reason: given(reason).unwrap_or("").into(),
        }
    }
}

impl Operation for Block {
    type Response = OneOrMany<Changed<Because>>;

    fn stops(&self) -> Option<(&Ids, Status)> {
        Some((&self.id, Status::Blocked))
    }

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_task(call, &self.id, |w, task| {
            status::block(w, task, given(&self.reason))?;
            Changed::of(call, w, "blocked", task, Because::of(&self.reason))
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unblock {
    pub id: Ids,
    pub reason: Option<String>,
}

impl Operation for Unblock {
    type Response = OneOrMany<Changed>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_task(call, &self.id, |w, task| {
            status::unblock(w, task, given(&self.reason))?;
            Changed::of(call, w, "unblocked", task, NoMore {})
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Close {
    pub id: Ids,
    pub reason: Option<String>,
    /// Why an implementer closes their own work although review is required
    pub self_close_exception: Option<String>,
    /// Why it closes without the evidence that it requires
    pub skip_check: Option<String>,
    /// Why every review rule is set aside
    pub admin: Option<String>,
    /// Why it will not be done
    pub wont_do: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Closed {
    session: String,
    #[serde(flatten)]
    pub moved: Moved,
}

/// The other tasks that a close moved.
#[derive(Serialize, JsonSchema)]
pub struct Moved {
    /// The epics that closed with it.
    pub cascaded_parents: Vec<String>,
    pub unblocked_dependents: Vec<String>,
}

impl From<Consequences> for Moved {
    fn from(moved: Consequences) -> Moved {
        Moved {
            cascaded_parents: moved.parents,
            unblocked_dependents: moved.unblocked,
        }
    }
}

impl Operation for Close {
    type Response = OneOrMany<Changed<Closed>>;

    fn stops(&self) -> Option<(&Ids, Status)> {
        Some((&self.id, Status::Closed))
    }

    fn run(self, call: &Call) -> Result<Self::Response> {
        let how = closing::Close {
            reason: given(&self.reason),
            exception: self.self_close_exception.as_deref(),
            admin: self.admin.as_deref(),
            skip_check: self.skip_check.as_deref(),
        };
        each_task(call, &self.id, |w, task| {
            let moved = match &self.wont_do {
                Some(why) => {
                    if let Some(reason) = how.reason {
                        entries::comment(w, task, reason)?;
                    }
                    closing::give_up(w, task, why)?.into()
                }
                None => closing::close(w, task, how)?.into(),
            };
            Changed::of(
                call,
                w,
                "closed",
                task,
                Closed {
                    session: session::own(w)?.name,
                    moved,
                },
            )
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reopen {
    pub id: Ids,
    pub reason: Option<String>,
}

impl Operation for Reopen {
    type Response = OneOrMany<Changed>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_task(call, &self.id, |w, task| {
            status::reopen(w, task, given(&self.reason))?;
            Changed::of(call, w, "reopened", task, NoMore {})
        })
    }
}
