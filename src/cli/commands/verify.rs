use anyhow::Result;

use crate::api::handoff::verify::{self, Verdict};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::AsText;

/// Check a task's record against the repository; exit 1 if they disagree
#[derive(clap::Args)]
#[command(after_help = "Example: td verify td-1a2b3c")]
pub struct Verify {
    /// The task; by default your current one
    id: Option<String>,
}

pub fn run(ctx: &Ctx, args: Verify) -> Result<Reply> {
    let verdict = ctx.execute(verify::Verify { id: args.id })?;
    Ok(ctx.show(&verdict, AsText::text)?.failing_if(!verdict.ok))
}

answers!(Verify: Verdict);
