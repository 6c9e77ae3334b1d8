use anyhow::Result;

use crate::api::admin::features::{FeatureState, Features};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// The Go td's names for `td config get|set review.mode`
#[derive(clap::Args)]
#[command(after_help = "Example: td feature set review_policy_mode strict")]
pub struct Feature {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show both features
    List,
    /// Show one
    Get { name: String },
    /// Change one
    Set { name: String, value: String },
    /// Go back to the default
    Unset { name: String },
}

pub fn run(ctx: &Ctx, args: Feature) -> Result<Reply> {
    ctx.answer(match args.action {
        Action::List => Features::List,
        Action::Get { name } => Features::Get { name },
        Action::Set { name, value } => Features::Set { name, value },
        Action::Unset { name } => Features::Unset { name },
    })
}

answers!(Feature { "list" => Vec<FeatureState>, "get" | "set" | "unset" => FeatureState });
