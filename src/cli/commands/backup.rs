use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::text::counted;
use crate::work::admin::backup;

/// Copy the store to a file, even while others write
#[derive(clap::Args)]
#[command(after_help = "Example: td backup ../tasks.db")]
pub struct Backup {
    /// Where to write the copy
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(short, long)]
    force: bool,
}

pub fn run(ctx: &Ctx, args: Backup) -> Result<Reply> {
    let events = backup::to_file(&ctx.app, &args.file, args.force)?;
    let path = args.file.display().to_string();
    Ok(ctx.reply(
        || json!({ "action": "backed_up", "path": path, "events": events }),
        || format!("BACKED UP {} to {path}", counted(events as usize, "event")),
    ))
}
