use anyhow::Result;

use crate::api::memory::why;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Show the task that wrote a line, a file or a commit, with its decisions, dead ends and rulings
#[derive(clap::Args)]
#[command(after_help = "Example: td why src/parser.rs:1")]
pub struct Why {
    /// PATH, PATH:LINE, PATH:FIRST-LAST or a commit
    target: String,
}

answers!(Why: why::Reasons);

pub fn run(ctx: &Ctx, args: Why) -> Result<Reply> {
    ctx.answer(why::Why {
        target: args.target,
    })
}
