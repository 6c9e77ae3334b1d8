//! The review mode, under the names that the Go td gave it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::OneOrMany;
use crate::api::{Call, Operation};
use crate::engine::settings::{self, Config, REVIEW_MODE};
use crate::model::error::invalid;
use crate::model::review::Mode;

const MODE: &str = "review_policy_mode";
const BALANCED: &str = "balanced_review_policy";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Features {
    List,
    Get { name: String },
    Set { name: String, value: String },
    Unset { name: String },
}

#[derive(Serialize, JsonSchema)]
pub struct FeatureState {
    pub name: &'static str,
    pub state: &'static str,
    /// Null for a feature that is not just on or off.
    enabled: Option<bool>,
    /// `config` or `default`.
    source: &'static str,
    description: &'static str,
}

impl Operation for Features {
    type Response = OneOrMany<FeatureState>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let wanted = match &self {
            Features::List => None,
            Features::Get { name } | Features::Set { name, .. } | Features::Unset { name } => {
                Some(name.as_str())
            }
        };
        if let Some(name) = wanted
            && ![MODE, BALANCED].contains(&name)
        {
            return Err(invalid(
                format!("there is no feature {name:?}"),
                "see `td feature list` and `td config list`",
            ));
        }
        let set = |mode| settings::set(call.app.root(), REVIEW_MODE, mode).map(drop);
        match &self {
            Features::Set { name, value } if name == BALANCED => {
                set(Some(mode_for(value)?.as_str()))?
            }
            Features::Set { value, .. } => set(Some(value))?,
            Features::Unset { .. } => set(None)?,
            Features::List | Features::Get { .. } => {}
        }
        Ok(states(call.app.config()?)?
            .into_iter()
            .filter(|feature| wanted.is_none_or(|name| name == feature.name))
            .collect())
    }
}

fn states(config: &Config) -> Result<[FeatureState; 2]> {
    let mode = config.review()?.mode;
    let is_balanced = mode == Mode::Balanced;
    let source = if config.is_set(REVIEW_MODE) {
        "config"
    } else {
        "default"
    };
    Ok([
        FeatureState {
            name: BALANCED,
            state: if is_balanced { "on" } else { "off" },
            enabled: Some(is_balanced),
            source,
            description: "Whether the review mode is balanced",
        },
        FeatureState {
            name: MODE,
            state: mode.as_str(),
            enabled: None,
            source,
            description: "Who may approve: trusted, delegated, balanced or strict",
        },
    ])
}

fn mode_for(balanced: &str) -> Result<Mode> {
    match balanced.to_lowercase().as_str() {
        "true" | "on" | "1" | "yes" => Ok(Mode::Balanced),
        "false" | "off" | "0" | "no" => Ok(Mode::Strict),
        _ => Err(invalid(
            format!("{BALANCED} is on or off, not {balanced:?}"),
            "give true or false",
        )),
    }
}
