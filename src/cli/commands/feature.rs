use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::model::review::Mode;
use crate::work::config;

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

const MODE: &str = "review_policy_mode";
const BALANCED: &str = "balanced_review_policy";

pub fn run(ctx: &Ctx, args: Feature) -> Result<Reply> {
    let name = match &args.action {
        Action::List => None,
        Action::Get { name } | Action::Set { name, .. } | Action::Unset { name } => Some(name.as_str()),
    };
    if let Some(name) = name.filter(|name| ![MODE, BALANCED].contains(name)) {
        return Err(invalid(
            format!("there is no feature {name:?}"),
            "see `td feature list` and `td config list`",
        ));
    }
    let typed = match &args.action {
        Action::Set { value, .. } if name == Some(BALANCED) => {
            Some(Some(if ["true", "on", "1", "yes"].contains(&value.as_str()) {
                "balanced"
            } else {
                "strict"
            }))
        }
        Action::Set { value, .. } => Some(Some(value.as_str())),
        Action::Unset { .. } => Some(None),
        Action::List | Action::Get { .. } => None,
    };
    typed.map(|typed| config::set(ctx.app.root(), "review.mode", typed)).transpose()?;
    let config = ctx.app.config()?;
    let (mode, source) =
        (config.review()?.mode, if config.is_set("review.mode") { "config" } else { "default" });
    let balanced = mode == Mode::Balanced;
    let features = [
        (
            BALANCED,
            if balanced { "on" } else { "off" },
            json!(balanced),
            "Whether the review mode is balanced",
        ),
        (MODE, mode.as_str(), Value::Null, "Who may approve: trusted, delegated, balanced or strict"),
    ];
    let replies = features.into_iter().filter(|(feature, ..)| name.is_none_or(|name| name == *feature)).map(|(name, state, enabled, about)| {
        ctx.reply(|| json!({ "name": name, "state": state, "enabled": enabled, "source": source, "description": about }), || format!("{name}={state}"))
    });
    Ok(ctx.joined(replies.collect()))
}
