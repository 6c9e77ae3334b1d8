//! Making the store, describing it and copying it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::api::{Call, Operation};
use crate::engine::{App, Reader, session};
use crate::model::error::{Reason, unless_refused};
use crate::model::values::{Status, TaskType};
use crate::query::{Expr, Flag, Op, TextField};
use crate::store::FILE_NAME;
use crate::work::admin::backup;
use crate::work::workflow::verdicts;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Init {}

#[derive(Serialize, JsonSchema)]
pub struct Initialized {
    action: &'static str,
    pub store: String,
    pub created: bool,
}

impl Operation for Init {
    type Response = Initialized;

    fn run(self, call: &Call) -> Result<Initialized> {
        let submodule = call.app.in_submodule();
        let app = submodule.as_ref().unwrap_or(call.app);
        if submodule.is_some() {
            call.app.notice(format!(
                "this submodule now has its own store, apart from that of {}",
                call.app.root().display()
            ));
        }
        let created = app.store()?.is_none();
        app.write_or_start(|_| Ok(()))?;
        Ok(Initialized {
            action: "initialized",
            store: file(app).display().to_string(),
            created,
        })
    }
}

/// Makes the store if there is none, since hooks do nothing without one. Unlike `Init`, it does not start empty
/// beside a store of the Go td that has yet to be imported.
pub struct EnsureStore;

impl Operation for EnsureStore {
    /// False when an import must come first.
    type Response = bool;

    fn run(self, call: &Call) -> Result<bool> {
        if call.app.store()?.is_some() {
            return Ok(true);
        }
        let made = call.app.write(|_| Ok(()));
        Ok(unless_refused(made, &[Reason::NotImported])?.is_some())
    }
}

fn file(app: &App) -> PathBuf {
    app.home.local.join(FILE_NAME)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Describe {}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    pub project: String,
    pub database: String,
    pub current_session: String,
    /// The `total`, and how many have each status.
    pub issues: Counts,
    pub by_type: Counts,
    pub review_queue: ReviewQueue,
}

#[derive(JsonSchema)]
#[schemars(inline, with = "BTreeMap<String, usize>")]
pub struct Counts(pub Vec<(&'static str, usize)>);

impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ReviewQueue {
    awaiting_review: usize,
    pub you_can_review: usize,
    you_can_close_after: usize,
}

impl Operation for Describe {
    type Response = Description;

    fn run(self, call: &Call) -> Result<Description> {
        call.app.read(|r| {
            let mut issues = counts(
                r,
                TextField::Status,
                Status::ALL.iter().map(|status| status.as_str()),
            )?;
            issues.0.insert(
                0,
                (
                    "total",
                    r.store.count_tasks(&!Expr::Is(Flag::Deleted), &r.now)?,
                ),
            );
            let queue = verdicts::queue(r)?;
            Ok(Description {
                project: r
                    .app
                    .home
                    .root
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                database: file(r.app).display().to_string(),
                current_session: session::own(r)?.name,
                issues,
                by_type: counts(
                    r,
                    TextField::Type,
                    TaskType::ALL.iter().map(|task_type| task_type.as_str()),
                )?,
                review_queue: ReviewQueue {
                    awaiting_review: queue.total,
                    you_can_review: queue.awaiting.len(),
                    you_can_close_after: queue.ready_to_close.len(),
                },
            })
        })
    }
}

fn counts(
    r: &Reader,
    field: TextField,
    values: impl Iterator<Item = &'static str>,
) -> Result<Counts> {
    let mut counts = Vec::new();
    for value in values {
        let filter = Expr::all([
            Expr::Text(field.clone(), Op::Equal, value.into()),
            !Expr::Is(Flag::Deleted),
        ]);
        counts.push((value, r.store.count_tasks(&filter, &r.now)?));
    }
    Ok(Counts(counts))
}

/// Opening a store is what upgrades it, so this only reports.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Upgrade {}

#[derive(Serialize, JsonSchema)]
pub struct Upgraded {
    action: &'static str,
    pub format: i64,
}

impl Operation for Upgrade {
    type Response = Upgraded;

    fn run(self, call: &Call) -> Result<Upgraded> {
        Ok(Upgraded {
            action: "upgraded",
            format: call.app.read(|r| r.store.version())?,
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Measure {}

#[derive(Serialize, JsonSchema)]
pub struct Size {
    format: i64,
    events: i64,
    bytes: u64,
}

impl Operation for Measure {
    type Response = Size;

    fn run(self, call: &Call) -> Result<Size> {
        let bytes = file(call.app).metadata().map_or(0, |file| file.len());
        call.app.read(|r| {
            Ok(Size {
                format: r.store.version()?,
                events: r.store.event_count()?,
                bytes,
            })
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BackUp {
    pub file: PathBuf,
    /// Replace a file that is there
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct BackedUp {
    action: &'static str,
    pub path: String,
    pub events: i64,
}

impl Operation for BackUp {
    type Response = BackedUp;

    fn run(self, call: &Call) -> Result<BackedUp> {
        let events = backup::to_file(call.app, &self.file, self.force)?;
        Ok(BackedUp {
            action: "backed_up",
            path: self.file.display().to_string(),
            events,
        })
    }
}
