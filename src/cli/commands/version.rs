use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::answers::answers;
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

/// td never looks for updates. The keys about them are for scripts that read them.
#[derive(Default, Serialize, JsonSchema)]
struct Build {
    version: &'static str,
    development: bool,
    features: Vec<&'static str>,
    checked: bool,
    update_available: bool,
    latest_version: String,
    update_command: String,
}

pub fn run(ctx: &Ctx, args: Version) -> Result<Reply> {
    if args.check {
        ctx.notice("td does not look for updates");
    }
    let features = [
        cfg!(feature = "encryption").then_some("encryption"),
        cfg!(feature = "semantic").then_some("semantic"),
    ];
    let build = Build {
        version: env!("CARGO_PKG_VERSION"),
        development: cfg!(debug_assertions),
        features: features.into_iter().flatten().collect(),
        ..Build::default()
    };
    ctx.show(
        &build,
        |Build {
             version, features, ..
         }| {
            let extras: String = features
                .iter()
                .map(|feature| format!(" +{feature}"))
                .collect();
            if args.short {
                version.to_string()
            } else {
                format!("td {version}{extras}")
            }
        },
    )
}

answers!(Version: Build);
