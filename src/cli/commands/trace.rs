use std::io::{self, BufWriter, Write};

use anyhow::Result;

use crate::api::reports::trace;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::otlp::Traces;
use crate::view::text::json_text;

/// Print sessions, spawns, handoffs and verdicts as OpenTelemetry spans (OTLP JSON Lines)
#[derive(clap::Args)]
#[command(after_help = "Example: td trace td-1a2b3c > trace.jsonl")]
pub struct Trace {
    /// The task; by default every task, a line for each
    id: Option<String>,
}

pub fn run(ctx: &Ctx, args: Trace) -> Result<Reply> {
    let mut out = BufWriter::new(io::stdout().lock());
    ctx.stream(trace::Trace { id: args.id }, |spans| {
        Ok(writeln!(out, "{}", json_text(&Traces::of(spans))?)?)
    })?;
    out.flush()?;
    Ok(Reply::Printed)
}

answers!(Trace: Traces);
