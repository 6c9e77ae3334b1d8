//! Work as the spans of a trace.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Call, Streaming};
use crate::model::trace::Span;
use crate::work::reports::trace;

/// The spans of each task's work, a task at a time.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trace {
    pub id: Option<String>,
}

impl Streaming for Trace {
    type Item = Vec<Span>;
    type End = ();

    fn run(self, call: &Call, give: &mut dyn FnMut(Vec<Span>) -> Result<()>) -> Result<()> {
        call.app.read(|r| {
            let task = self.id.as_deref().map(|id| r.find(id)).transpose()?;
            let mut is_empty = true;
            trace::each(r, task, |spans| {
                is_empty = false;
                give(spans.to_vec())
            })?;
            if is_empty {
                r.app
                    .notice("there are no spans: no work has been recorded");
            }
            Ok(())
        })
    }
}
