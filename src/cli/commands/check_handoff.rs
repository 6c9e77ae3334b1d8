use anyhow::Result;

use crate::api::handoff::current::{self, HandoffNeed};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::AsText;

/// Exit 1 while your session holds a task that it has not handed off
#[derive(clap::Args)]
#[command(
    after_help = "With --json the exit code is 0, and the answer is `needs_handoff`.\n\n\
                  Example: td check-handoff --quiet"
)]
pub struct CheckHandoff {
    /// Print nothing
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(ctx: &Ctx, args: CheckHandoff) -> Result<Reply> {
    let need = ctx.execute(current::CheckHandoff {})?;
    if ctx.json {
        return Reply::json(&need);
    }
    let text = if args.quiet {
        String::new()
    } else {
        need.text()
    };
    Ok(Reply::Text(text).failing_if(need.needs_handoff))
}

answers!(CheckHandoff: HandoffNeed);
