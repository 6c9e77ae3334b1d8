use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::store::FILE_NAME;

/// Make an empty store. In a git repository the first write does this for you
#[derive(clap::Args)]
#[command(after_help = "Example: td init")]
pub struct Init {}

pub fn run(ctx: &Ctx, _: Init) -> Result<Reply> {
    let created = ctx.app.store()?.is_none();
    ctx.app.write_or_start(|_| Ok(()))?;
    let path = ctx.app.home.local.join(FILE_NAME).display().to_string();
    Ok(ctx.reply(
        || json!({ "action": "initialized", "store": path, "created": created }),
        || format!("{}INITIALIZED {path}", if created { "" } else { "ALREADY " }),
    ))
}
