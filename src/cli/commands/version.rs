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
    let features = Vec::from_iter(cfg!(feature = "encryption").then_some("encryption"));
    let extras: String = features.iter().map(|feature| format!(" +{feature}")).collect();
    if args.check {
        ctx.app.notice("td does not look for updates");
    }
    Ok(ctx.reply(
        || {
            json!({
                "version": version, "development": cfg!(debug_assertions), "features": features,
                "checked": false, "update_available": false, "latest_version": "", "update_command": "",
            })
        },
        || if args.short { version.into() } else { format!("td {version}{extras}") },
    ))
}
