//! Creating tasks, editing their fields, and deleting them.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::OneOrMany;
use crate::api::each_task::{Changed, each_task};
use crate::api::{Call, Ids, NoMore, Operation};
use crate::engine::Writer;
use crate::model::error::invalid;
use crate::model::task::Task;
use crate::model::values::{Status, split_commas, typed};
use crate::work::specs::deltas;
use crate::work::tasks::edit;
use crate::work::workflow::status;

pub use crate::work::tasks::edit::Edit;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Create {
    #[serde(flatten)]
    pub fields: Edit,
}

impl Operation for Create {
    type Response = Changed;

    fn run(self, call: &Call) -> Result<Changed> {
        call.app.write(|w| {
            let task = edit::create(w, &self.fields)?;
            relate(w, &task, &self.fields)?;
            Changed::of(call, w, "created", &task, NoMore {})
        })
    }
}

/// The parts of an edit that reach beyond the task's own fields.
fn relate(w: &Writer, task: &Task, fields: &Edit) -> Result<()> {
    deltas::apply(w, task, fields)?;
    edit::link_and_comment(w, task, fields)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Update {
    pub id: Ids,
    #[serde(flatten)]
    pub fields: Edit,
    /// By the rules of start, block, review or close
    #[serde(deserialize_with = "typed")]
    pub status: Option<Status>,
    /// Why it goes on without the evidence that it requires
    pub skip_check: Option<String>,
}

impl Operation for Update {
    type Response = OneOrMany<Changed>;

    fn stops(&self) -> Option<(&Ids, Status)> {
        self.status.map(|status| (&self.id, status))
    }

    fn run(self, call: &Call) -> Result<Self::Response> {
        each_task(call, &self.id, |w, task| {
            relate(w, &edit::update(w, task, &self.fields)?, &self.fields)?;
            if let Some(to) = self.status {
                status::move_to(w, &w.load(task.id)?, to, self.skip_check.as_deref())?;
            }
            let changed = Changed::of(call, w, "updated", task, NoMore {})?;
            let has_written_beside_it =
                self.fields.comment.is_some() || !split_commas(&self.fields.blocks).is_empty();
            if changed.issue.version == task.version && !has_written_beside_it {
                w.app.notice(format!("nothing changed in {}", task.name));
            }
            Ok(changed)
        })
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateKind {
    #[default]
    Due,
    Defer,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetDate {
    pub id: Ids,
    pub kind: DateKind,
    /// With none, the date is removed
    pub date: Option<String>,
}

/// The date as it is now. It is empty when it was removed.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Date {
    DueDate(String),
    DeferUntil(String),
}

impl Operation for SetDate {
    type Response = OneOrMany<Changed<Date>>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        if self.date.as_deref() == Some("") {
            return Err(invalid("the date is empty", "give one, or use --clear"));
        }
        let action = match (self.kind, &self.date) {
            (DateKind::Due, Some(_)) => "due_set",
            (DateKind::Due, None) => "due_cleared",
            (DateKind::Defer, Some(_)) => "deferred",
            (DateKind::Defer, None) => "deferral_cleared",
        };
        let date = Some(self.date.unwrap_or_default());
        let fields = match self.kind {
            DateKind::Due => Edit {
                due: date,
                ..Edit::default()
            },
            DateKind::Defer => Edit {
                defer: date,
                ..Edit::default()
            },
        };
        each_task(call, &self.id, |w, task| {
            let task = edit::update(w, task, &fields)?;
            let date = match self.kind {
                DateKind::Due => Date::DueDate(task.text(Task::DUE_DATE).into()),
                DateKind::Defer => Date::DeferUntil(task.text(Task::DEFER_UNTIL).into()),
            };
            Changed::of(call, w, action, &task, date)
        })
    }
}

/// Hides tasks, or brings them back.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetDeleted {
    pub id: Ids,
    pub deleted: bool,
}

impl Operation for SetDeleted {
    type Response = OneOrMany<Changed>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let action = if self.deleted { "deleted" } else { "restored" };
        call.app.write(|w| {
            let one = |id: &String| {
                let task = w.load(w.find(id)?)?;
                status::set_deleted(w, &task, self.deleted)?;
                Changed::of(call, w, action, &task, NoMore {})
            };
            self.id.0.iter().map(one).collect()
        })
    }
}
