//! Every setting, with what it may hold and its default.

use anyhow::Result;
use serde_json::{Value, json};

use crate::model::error::{invalid, nearest};

pub struct Setting {
    pub key: &'static str,
    shape: Shape,
    pub about: &'static str,
}

/// What a setting holds, with its default.
enum Shape {
    Flag(bool),
    Number(i64),
    /// One of these; the first is the default.
    Word(&'static [&'static str]),
    /// Empty by default.
    Text,
    /// Any of these, or any texts if there are none; empty by default.
    List(&'static [&'static str]),
}

pub const SETTINGS: &[Setting] = &[
    Setting { key: "title.max_length", shape: Shape::Number(200), about: "the longest title, in characters" },
    Setting {
        key: "checkpoint.interval_seconds",
        shape: Shape::Number(0),
        about: "the least time between checkpoints after an agent's tools; unset, only slow looks are spaced",
    },
    Setting {
        key: "render.documents",
        shape: Shape::List(&[
            "plan",
            "findings",
            "progress",
            "changelog",
            "features",
            "spec",
            "tasks",
            "proposal",
            "design",
        ]),
        about: "the progress files to write beside a change's four documents",
    },
    Setting {
        key: "sync.access",
        shape: Shape::Text,
        about: "the fingerprint that the member list must include; `td access` writes it",
    },
    Setting {
        key: "sync.branch",
        shape: Shape::Text,
        about: "sync through this branch, for hosts that take no other refs",
    },
    Setting {
        key: "sync.checkpoints",
        shape: Shape::Flag(false),
        about: "every sync publishes uncommitted work",
    },
    Setting {
        key: "sync.max_commits_mb",
        shape: Shape::Number(20),
        about: "the most unpushed commits that travel with a checkpoint",
    },
    Setting {
        key: "redact.enabled",
        shape: Shape::Flag(true),
        about: "secrets are removed from what is stored",
    },
    Setting {
        key: "redact.patterns",
        shape: Shape::List(&[]),
        about: "regular expressions for more secrets to remove",
    },
    Setting { key: "render.live", shape: Shape::Flag(false), about: "every write updates the documents" },
    Setting {
        key: "review.required",
        shape: Shape::Flag(false),
        about: "implementers cannot close their own work",
    },
    Setting {
        key: "review.mode",
        shape: Shape::Word(&["trusted", "delegated", "balanced", "strict"]),
        about: "who may approve",
    },
    Setting {
        key: "checkpoint.max_file_mb",
        shape: Shape::Number(10),
        about: "a checkpoint skips larger files",
    },
    Setting {
        key: "checkpoint.max_total_mb",
        shape: Shape::Number(100),
        about: "the most that one checkpoint holds",
    },
    Setting {
        key: "checkpoint.keep",
        shape: Shape::Number(10),
        about: "how many checkpoints of a task are kept",
    },
    Setting {
        key: "checkpoint.keep_days",
        shape: Shape::Number(30),
        about: "`td gc` drops checkpoints of this age",
    },
];

impl Setting {
    pub fn named(key: &str) -> Result<&'static Setting> {
        SETTINGS.iter().find(|setting| setting.key == key).ok_or_else(|| {
            let near = nearest(key, SETTINGS.iter().map(|setting| setting.key));
            invalid(
                format!("there is no setting {key:?}"),
                near.map_or("see `td config list`".into(), |near| format!("did you mean {near}?")),
            )
        })
    }

    pub(super) fn default(&self) -> Value {
        match self.shape {
            Shape::Flag(flag) => json!(flag),
            Shape::Number(number) => json!(number),
            Shape::Word(words) => json!(words[0]),
            Shape::Text => json!(""),
            Shape::List(_) => json!([]),
        }
    }

    /// A value as typed on the command line, in the form it takes in the file.
    pub(super) fn parse(&self, typed: &str) -> Option<toml_edit::Value> {
        match self.shape {
            Shape::Flag(_) => match typed.to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(true.into()),
                "false" | "no" | "off" | "0" => Some(false.into()),
                _ => None,
            },
            Shape::Number(_) => typed.parse::<i64>().ok().map(Into::into),
            Shape::Word(_) | Shape::Text => Some(typed.into()),
            Shape::List(words) => {
                let written = typed.parse::<toml_edit::Value>().ok().filter(toml_edit::Value::is_array);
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

    pub(super) fn read(&self, value: Option<&toml_edit::Value>) -> Result<Value, String> {
        let (read, wanted) = match self.shape {
            Shape::Flag(_) => {
                (value.and_then(|value| value.as_bool()).map(Value::from), "true or false".into())
            }
            Shape::Number(_) => (
                value.and_then(|value| value.as_integer()).filter(|number| *number >= 0).map(Value::from),
                "a whole number, 0 or more".into(),
            ),
            Shape::Word(words) => (
                value.and_then(|value| value.as_str()).filter(|word| words.contains(word)).map(Value::from),
                format!("one of {}", words.join(", ")),
            ),
            Shape::Text => (value.and_then(|value| value.as_str()).map(Value::from), "a text".into()),
            Shape::List(words) => {
                let known = |item: &toml_edit::Value| {
                    item.as_str().filter(|word| words.is_empty() || words.contains(word)).map(Value::from)
                };
                let wanted = if words.is_empty() { "texts".into() } else { words.join(", ") };
                (
                    value.and_then(|value| value.as_array()?.iter().map(known).collect()),
                    format!("a list of {wanted}"),
                )
            }
        };
        read.ok_or_else(|| format!("{} must be {wanted}", self.key))
    }
}
