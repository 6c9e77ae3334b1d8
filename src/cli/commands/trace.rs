use std::io::{self, BufWriter, Write};

use anyhow::Result;

use crate::cli::output::json_text;
use crate::cli::{Ctx, Reply};
use crate::model::ids::TaskId;
use crate::view::otlp;
use crate::work::reports::trace;

/// Print sessions, spawns, handoffs and verdicts as OpenTelemetry spans (OTLP JSON Lines)
#[derive(clap::Args)]
#[command(after_help = "Example: td trace td-1a2b3c > trace.jsonl")]
pub struct Trace {
    /// The task; by default every task, a line for each
    id: Option<String>,
}

pub fn run(ctx: &Ctx, args: Trace) -> Result<Reply> {
    ctx.app.read(|r| {
        let task = args.id.map(|id| r.find::<TaskId>(&id)).transpose()?;
        let mut out = BufWriter::new(io::stdout().lock());
        let mut printed = false;
        trace::each(r, task, |spans| {
            printed = true;
            Ok(writeln!(out, "{}", json_text(&otlp::traces(spans)))?)
        })?;
        if !printed {
            r.app.notice("there are no spans: no work has been recorded");
        }
        Ok(out.flush().map(|()| Reply::Printed)?)
    })
}
