use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::json::merged;
use crate::view::text::counted;
use crate::work::checkpoints;

/// Drop old checkpoints, by the settings checkpoint.keep and checkpoint.keep_days
#[derive(clap::Args)]
#[command(after_help = "Example: td gc --dry-run")]
pub struct Gc {
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(ctx: &Ctx, args: Gc) -> Result<Reply> {
    let done = checkpoints::gc(&ctx.app, args.dry_run)?;
    let verb = if args.dry_run { "WOULD DROP" } else { "DROPPED" };
    Ok(ctx.reply(
        || merged(json!({ "action": "collected", "dry_run": args.dry_run }), json!(done)),
        || {
            format!(
                "{verb} {} ({} bytes); {} kept",
                counted(done.dropped.len(), "checkpoint"),
                done.freed_bytes,
                done.kept
            )
        },
    ))
}
