use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::engine::settings;
use crate::model::error::invalid;
use crate::model::review::Mode;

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
        Action::Set { value, .. } if name == Some(BALANCED) => Some(Some(mode_for(value)?.as_str())),
        Action::Set { value, .. } => Some(Some(value.as_str())),
        Action::Unset { .. } => Some(None),
        Action::List | Action::Get { .. } => None,
    };
    typed.map(|typed| settings::set(ctx.app.root(), "review.mode", typed)).transpose()?;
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
    let mut replies = Vec::new();
    for (feature, state, enabled, about) in features {
        if name.is_none_or(|name| name == feature) {
            let json = json!({
                "name": feature, "state": state, "enabled": enabled, "source": source, "description": about,
            });
            replies.push(ctx.reply(|| json, || format!("{feature}={state}")));
        }
    }
    Ok(ctx.joined(replies))
}

fn mode_for(balanced: &str) -> Result<Mode> {
    match balanced.to_lowercase().as_str() {
        "true" | "on" | "1" | "yes" => Ok(Mode::Balanced),
        "false" | "off" | "0" | "no" => Ok(Mode::Strict),
        _ => Err(invalid(format!("{BALANCED} is on or off, not {balanced:?}"), "give true or false")),
    }
}
