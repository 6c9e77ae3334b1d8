//! Checking what is written for a setting, in the file or on the command line.

use anyhow::Result;
use serde_json::Value;

use super::table::SETTINGS;
use crate::model::error::{Reason, nearest, refuse};

pub struct Setting {
    pub key: &'static str,
    pub(super) shape: Shape,
    pub about: &'static str,
}

pub(super) enum Shape {
    Flag,
    Number,
    /// One of these.
    Word(&'static [&'static str]),
    Text,
    /// Any of these, or any texts if there are none.
    List(&'static [&'static str]),
}

impl Setting {
    pub fn named(key: &str) -> Result<&'static Setting> {
        SETTINGS
            .iter()
            .find(|setting| setting.key == key)
            .ok_or_else(|| {
                let near = nearest(key, SETTINGS.iter().map(|setting| setting.key));
                refuse(
                    Reason::InvalidSetting,
                    format!("there is no setting {key:?}"),
                    near.map_or("see `td config list`".into(), |near| {
                        format!("did you mean {near}?")
                    }),
                )
            })
    }

    /// A value as typed on the command line, in the form it takes in the file.
    pub(super) fn parse(&self, typed: &str) -> Option<toml_edit::Value> {
        match self.shape {
            Shape::Flag => match typed.to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(true.into()),
                "false" | "no" | "off" | "0" => Some(false.into()),
                _ => None,
            },
            Shape::Number => typed.parse::<i64>().ok().map(Into::into),
            Shape::Word(_) | Shape::Text => Some(typed.into()),
            Shape::List(words) => {
                let written = typed
                    .parse::<toml_edit::Value>()
                    .ok()
                    .filter(toml_edit::Value::is_array);
                // A free text may hold commas of its own.
                let items = typed
                    .split(|c| c == ',' && !words.is_empty())
                    .map(str::trim)
                    .filter(|item| !item.is_empty());
                Some(written.unwrap_or_else(|| items.collect()))
            }
        }
    }

    /// Takes out of `value` the words that this version does not know, as a newer one may have more.
    pub(super) fn sift(&self, value: &mut toml_edit::Value) -> Vec<String> {
        let mut strange = Vec::new();
        if let (Shape::List(words @ [_, ..]), Some(items)) = (&self.shape, value.as_array_mut()) {
            items.retain(|item| {
                let word = item.as_str().filter(|word| !words.contains(word));
                strange.extend(word.map(String::from));
                word.is_none()
            });
        }
        strange
    }

    /// The value as JSON, or what it should have been.
    pub(super) fn read(&self, value: Option<&toml_edit::Value>) -> Result<Value, String> {
        let read = value.and_then(|value| self.shape.read(value));
        read.ok_or_else(|| format!("{} must be {}", self.key, self.shape.description()))
    }
}

impl Shape {
    fn read(&self, value: &toml_edit::Value) -> Option<Value> {
        match self {
            Shape::Flag => value.as_bool().map(Value::from),
            Shape::Number => value
                .as_integer()
                .filter(|number| *number >= 0)
                .map(Value::from),
            Shape::Word(words) => value
                .as_str()
                .filter(|word| words.contains(word))
                .map(Value::from),
            Shape::Text => value.as_str().map(Value::from),
            Shape::List([]) => value
                .as_array()?
                .iter()
                .map(|item| Shape::Text.read(item))
                .collect(),
            Shape::List(words) => value
                .as_array()?
                .iter()
                .map(|item| Shape::Word(words).read(item))
                .collect(),
        }
    }

    fn description(&self) -> String {
        match self {
            Shape::Flag => "true or false".into(),
            Shape::Number => "a whole number, 0 or more".into(),
            Shape::Word(words) => format!("one of {}", words.join(", ")),
            Shape::Text => "a text".into(),
            Shape::List([]) => "a list of texts".into(),
            Shape::List(words) => format!("a list of {}", words.join(", ")),
        }
    }
}
