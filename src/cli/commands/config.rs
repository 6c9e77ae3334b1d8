use anyhow::Result;

use crate::api::admin::settings::{
    AllSettings, GetSetting, ListSettings, SetSetting, SettingValue,
};
use crate::api::data::Done;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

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

pub fn run(ctx: &Ctx, args: Config) -> Result<Reply> {
    match args.action.unwrap_or(Action::List) {
        Action::List => ctx.answer(ListSettings {}),
        Action::Get { key } => ctx.answer(GetSetting { key }),
        Action::Set { key, value } => ctx.answer(SetSetting {
            key,
            value: Some(value),
        }),
        Action::Unset { key } => ctx.answer(SetSetting { key, value: None }),
    }
}

answers!(Config { "" | "list" => AllSettings, "get" => SettingValue, "set" | "unset" => Done<SettingValue> });
