use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::engine::settings::{self, SETTINGS, Setting};

/// Read and change the settings in .td/config.toml
#[derive(clap::Args)]
#[command(after_help = "Example: td config set review.required true")]
pub struct Config {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show every setting
    #[command(alias = "ls")]
    List,
    /// Print one value
    Get { key: String },
    /// Change one value
    Set { key: String, value: String },
    /// Go back to a setting's default
    Unset { key: String },
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub fn run(ctx: &Ctx, args: Config) -> Result<Reply> {
    let (key, typed) = match args.action.unwrap_or(Action::List) {
        Action::List => {
            let config = ctx.app.config()?;
            let line = |setting: &Setting| {
                format!(
                    "{} = {}  # {}\n",
                    setting.key,
                    config.value(setting).unwrap_or_default(),
                    setting.about
                )
            };
            return Ok(ctx.reply(
                || {
                    SETTINGS
                        .iter()
                        .map(|setting| (setting.key, config.value(setting).unwrap_or_default()))
                        .collect()
                },
                || SETTINGS.iter().map(line).collect(),
            ));
        }
        Action::Get { key } => {
            let value = ctx.app.config()?.value(Setting::named(&key)?)?;
            return Ok(ctx.reply(|| json!({ "key": key, "value": value }), || shown(&value)));
        }
        Action::Set { key, value } => (key, Some(value)),
        Action::Unset { key } => (key, None),
    };
    let value = settings::set(ctx.app.root(), &key, typed.as_deref())?;
    Ok(ctx
        .reply(|| json!({ "action": "set", "key": key, "value": value }), || format!("SET {key} = {value}")))
}
