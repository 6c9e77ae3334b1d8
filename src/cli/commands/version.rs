use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};

/// Print the version. td never looks for updates
#[derive(clap::Args)]
#[command(after_help = "Example: td version --short")]
pub struct Version {
    /// Only the number
    #[arg(long)]
    short: bool,
    #[arg(long, hide = true)]
    check: bool,
}

pub fn run(ctx: &Ctx, args: Version) -> Result<Reply> {
    let version = env!("CARGO_PKG_VERSION");
    if args.check {
        ctx.app.notice("td does not look for updates");
    }
    Ok(ctx.reply(
        || {
            json!({
                "version": version, "development": cfg!(debug_assertions),
                "checked": false, "update_available": false, "latest_version": "", "update_command": "",
            })
        },
        || if args.short { version.into() } else { format!("td {version}") },
    ))
}
