//! The project's settings.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::api::data::Done;
use crate::api::{Call, Operation};
use crate::engine::settings::{self, SETTINGS, Setting};
use crate::model::error::{Reason, unless_refused};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListSettings {}

/// In JSON, each value under its key.
#[derive(JsonSchema)]
#[schemars(with = "Map<String, Value>")]
pub struct AllSettings(pub Vec<(&'static Setting, Value)>);

impl Serialize for AllSettings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(setting, value)| (setting.key, value)))
    }
}

impl Operation for ListSettings {
    type Response = AllSettings;

    fn run(self, call: &Call) -> Result<AllSettings> {
        let config = call.app.unchecked_config()?;
        // A wrong value is listed as null, so that the others can still be seen.
        let value = |setting| {
            let value = config
                .value(setting)
                .inspect_err(|error| call.app.notice(error.to_string()));
            Ok((
                setting,
                unless_refused(value, &[Reason::InvalidSetting])?.unwrap_or_default(),
            ))
        };
        SETTINGS
            .iter()
            .map(value)
            .collect::<Result<_>>()
            .map(AllSettings)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetSetting {
    pub key: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SettingValue {
    pub key: String,
    pub value: Value,
}

impl Operation for GetSetting {
    type Response = SettingValue;

    fn run(self, call: &Call) -> Result<SettingValue> {
        Ok(SettingValue {
            value: call
                .app
                .unchecked_config()?
                .value(Setting::named(&self.key)?)?,
            key: self.key,
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetSetting {
    pub key: String,
    /// As it is typed. With none, the default applies again
    pub value: Option<String>,
}

impl Operation for SetSetting {
    type Response = Done<SettingValue>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let value = settings::set(call.app.root(), &self.key, self.value.as_deref())?;
        Ok(Done {
            action: "set",
            what: SettingValue {
                key: self.key,
                value,
            },
        })
    }
}
