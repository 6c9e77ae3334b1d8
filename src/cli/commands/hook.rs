use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::work::commit_hook;

/// What the hooks of other tools run
#[derive(clap::Args)]
#[command(after_help = "Example: td hook git")]
pub struct Hook {
    #[command(subcommand)]
    caller: Caller,
}

#[derive(clap::Subcommand)]
enum Caller {
    /// Render and stage this worktree's documents. It warns, but never fails a commit
    Git {
        #[arg(default_value = "pre-commit")]
        stage: Stage,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stage {
    PreCommit,
    PostCommit,
}

pub fn run(ctx: &Ctx, args: Hook) -> Result<Reply> {
    let Caller::Git { stage } = args.caller;
    let staged = commit_hook::run(&ctx.app, stage == Stage::PostCommit);
    Ok(ctx.reply(|| json!({ "staged": staged }), String::new))
}
