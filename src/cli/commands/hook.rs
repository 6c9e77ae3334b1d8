use anyhow::Result;
use serde_json::json;

use crate::agents::{Harness, hook};
use crate::cli::{Ctx, Reply};
use crate::work::specs::commit_hook;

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
    /// Read one of Claude Code's hook events on stdin. Like the others below, it always exits 0
    Claude,
    /// One of Codex's
    Codex,
    /// One of Gemini CLI's
    Gemini,
    /// One of Cursor's
    Cursor,
    /// One from td's OpenCode plugin
    Opencode,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stage {
    PreCommit,
    PostCommit,
}

pub fn run(ctx: &Ctx, args: Hook) -> Result<Reply> {
    let harness = match args.caller {
        Caller::Git { stage } => {
            let staged = commit_hook::run(&ctx.app, stage == Stage::PostCommit);
            return Ok(ctx.reply(|| json!({ "staged": staged }), String::new));
        }
        Caller::Claude => Harness::Claude,
        Caller::Codex => Harness::Codex,
        Caller::Gemini => Harness::Gemini,
        Caller::Cursor => Harness::Cursor,
        Caller::Opencode => Harness::OpenCode,
    };
    Ok(hook::run(&ctx.app, harness).map_or_else(|| ctx.reply(|| json!({}), String::new), Reply::Json))
}
