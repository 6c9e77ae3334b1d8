use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::text::{line, say};
use crate::work::handoff::verify::{self, ColdRead};

/// Check a task's record against the repository; exit 1 if they disagree
#[derive(clap::Args)]
#[command(after_help = "Example: td verify td-1a2b3c")]
pub struct Verify {
    /// The task; by default your current one
    id: Option<String>,
}

pub fn run(ctx: &Ctx, args: Verify) -> Result<Reply> {
    let verdict = verify::verify(&ctx.app, args.id.as_deref())?;
    let mut out = format!("{} {}\n", if verdict.ok { "VERIFIED" } else { "NOT VERIFIED" }, verdict.id);
    verdict.findings.iter().for_each(|finding| say!(out, "  {}: {}", finding.kind, line(&finding.message)));
    let ColdRead { state, last_decision, reason, ruled_out, next_step } = verdict.cold_read;
    let answers = [
        (state, "the state (td handoff)"),
        (last_decision, "the last decision (td log --decision)"),
        (reason || !last_decision, "the reason for the last decision"),
        (ruled_out, "what was ruled out (td log --tried)"),
        (next_step, "the next step (td plan add)"),
    ];
    match answers.iter().filter(|(given, _)| !given).map(|(_, what)| *what).collect::<Vec<_>>()[..] {
        [] => say!(
            out,
            "A cold reader learns the state, the last decision and why, what was ruled out, and the next step."
        ),
        ref missing => say!(out, "A cold reader would not learn: {}.", missing.join("; ")),
    }
    Ok(ctx.reply(|| json!(verdict), || out).failing_if(!verdict.ok))
}
