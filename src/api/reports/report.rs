//! What a report says of a task and those under it, or of the whole store.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Call, Operation};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::work::reports::{report, stats};

pub use crate::work::reports::citations::Quote;
pub use crate::work::reports::lanes::Timeline;
pub use crate::work::reports::progress::Progress;
pub use crate::work::reports::report::{Excerpt, Findings};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GatherReport {
    pub id: Option<String>,
    /// A length of time such as 2h, or a date
    pub since: Option<String>,
}

pub struct ReportFacts {
    pub root: Option<Task>,
    /// The name of the project's folder.
    pub project: String,
    pub now: Time,
    pub since: Option<Time>,
    pub findings: Findings,
}

impl Operation for GatherReport {
    type Response = ReportFacts;

    fn run(self, call: &Call) -> Result<ReportFacts> {
        call.app.read(|r| {
            let root = self.id.as_deref().map(|id| r.task(id)).transpose()?;
            let since = self
                .since
                .as_deref()
                .map(|typed| stats::since(r, typed))
                .transpose()?;
            let findings = report::gather(r, root.as_ref(), since)?;
            Ok(ReportFacts {
                root,
                project: r
                    .app
                    .root()
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                now: r.now.time,
                since,
                findings,
            })
        })
    }
}
