//! OpenSpec changes: making, checking and archiving them.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::Done;
use crate::api::{Call, Changed, Operation};
use crate::documents::change_path;
use crate::documents::openspec::validate;
use crate::work::specs::{archive, catalog, changes, status};

pub use crate::documents::openspec::{Level, Problem};
pub use crate::work::specs::archive::Archived;
pub use crate::work::specs::catalog::Summary;
pub use crate::work::specs::status::Standing;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NewChange {
    pub name: String,
    /// The task that becomes the change, in place of a new one
    pub from: Option<String>,
    pub description: Option<String>,
    pub parent: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Folder {
    change: String,
    pub path: String,
}

impl Operation for NewChange {
    type Response = Changed<Folder>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let action = if self.from.is_some() {
            "adopted"
        } else {
            "created"
        };
        call.app.write(|w| {
            let task = changes::new(
                w,
                &self.name,
                self.from.as_deref(),
                self.description.clone(),
                self.parent.clone(),
            )?;
            if let Some(notice) = changes::hook_notice(w)? {
                w.app.notice(notice);
            }
            Changed::of(
                call,
                w,
                action,
                &task,
                Folder {
                    change: task.change().unwrap_or_default().into(),
                    path: change_path(task.change().unwrap_or_default()),
                },
            )
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListChanges {
    /// The archived ones too
    pub all: bool,
}

impl Operation for ListChanges {
    type Response = Vec<Summary>;

    fn run(self, call: &Call) -> Result<Vec<Summary>> {
        call.app.read(|r| catalog::list(r, self.all))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowChange {
    pub name: Option<String>,
}

impl Operation for ShowChange {
    type Response = Standing;

    fn run(self, call: &Call) -> Result<Standing> {
        call.app
            .read(|r| status::standing(r, &catalog::find(r, self.name.as_deref())?))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ValidateChange {
    pub name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Validated {
    pub change: String,
    pub valid: bool,
    pub problems: Vec<Problem>,
}

impl Operation for ValidateChange {
    type Response = Validated;

    fn run(self, call: &Call) -> Result<Validated> {
        call.app.read(|r| {
            let change = catalog::find(r, self.name.as_deref())?;
            let problems = status::problems(r, &change)?;
            Ok(Validated {
                change: change.name,
                valid: validate::is_valid(&problems),
                problems,
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ArchiveChange {
    pub name: String,
    /// Although tasks are open
    pub force: bool,
}

impl Operation for ArchiveChange {
    type Response = Done<Archived>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        Ok(Done {
            action: "archived",
            what: archive::archive(call.app, &self.name, self.force)?,
        })
    }
}
