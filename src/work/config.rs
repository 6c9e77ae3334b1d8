//! The settings in `.td/config.toml`. The file comes with any clone, so no setting names a program.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use crate::model::error::{invalid, nearest};
use crate::model::review::{Mode, Policy};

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
        shape: Shape::Number(30),
        about: "the least time between checkpoints after an agent's tools",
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
        about: "`td gc` keeps this many checkpoints of a task",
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

    fn default(&self) -> Value {
        match self.shape {
            Shape::Flag(flag) => json!(flag),
            Shape::Number(number) => json!(number),
            Shape::Word(words) => json!(words[0]),
            Shape::Text => json!(""),
            Shape::List(_) => json!([]),
        }
    }

    /// A value as typed on the command line, in the form it takes in the file.
    fn parse(&self, typed: &str) -> Option<toml_edit::Value> {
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

    fn read(&self, value: Option<&toml_edit::Value>) -> Result<Value, String> {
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

#[derive(Default)]
pub struct Config {
    values: BTreeMap<&'static str, Value>,
    /// Keys that this version does not know, perhaps those of a newer one.
    pub unknown: Vec<String>,
}

fn path_in(root: &Path) -> PathBuf {
    root.join(".td/config.toml")
}

fn document(path: &Path) -> Result<DocumentMut> {
    let text = if path.exists() { crate::input::file(path)? } else { String::new() };
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = text.as_bytes()[..error.span().map_or(0, |span| span.start)]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count();
        invalid(format!("{} line {}: {}", path.display(), line + 1, error.message()), "correct that line")
    })
}

impl Config {
    /// Reads the file under each root; a later root's settings win.
    pub fn load(roots: &[&Path]) -> Result<Config> {
        let mut config = Config::default();
        let mut paths: Vec<_> = roots.iter().map(|root| path_in(root)).collect();
        paths.dedup();
        for path in paths {
            let fix = |why| {
                invalid(format!("{}: {why}", path.display()), "correct it with `td config set KEY VALUE`")
            };
            config.take("", document(&path)?.as_item()).map_err(fix)?;
        }
        Ok(config)
    }

    fn take(&mut self, key: &str, item: &Item) -> Result<(), String> {
        match (SETTINGS.iter().find(|setting| setting.key == key), item.as_table_like()) {
            (Some(setting), _) => drop(self.values.insert(setting.key, setting.read(item.as_value())?)),
            (None, Some(table)) => {
                for (name, inner) in table.iter() {
                    self.take(format!("{key}.{name}").trim_start_matches('.'), inner)?;
                }
            }
            (None, None) => self.unknown.push(key.into()),
        }
        Ok(())
    }

    pub fn value(&self, setting: &Setting) -> Value {
        self.values.get(setting.key).cloned().unwrap_or_else(|| setting.default())
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    fn get(&self, key: &str) -> Value {
        self.value(Setting::named(key).expect("the program names only settings that exist"))
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key) == true
    }

    pub fn number(&self, key: &str) -> i64 {
        self.get(key).as_i64().unwrap_or(0)
    }

    pub fn text(&self, key: &str) -> String {
        self.get(key).as_str().unwrap_or("").into()
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        serde_json::from_value(self.get(key)).unwrap_or_default()
    }

    pub fn review(&self) -> Result<Policy> {
        let from_env = std::env::var("TD_FEATURE_REVIEW_POLICY_MODE").ok().filter(|mode| !mode.is_empty());
        let mode: Mode = from_env.unwrap_or_else(|| self.text("review.mode")).parse()?;
        Ok(Policy { required: self.flag("review.required"), mode })
    }
}

/// Writes one setting under `root`, or with no value removes it. The rest of the file stays as it is.
pub fn set(root: &Path, key: &str, typed: Option<&str>) -> Result<Value> {
    let (setting, path) = (Setting::named(key)?, path_in(root));
    let mut document = document(&path)?;
    let (section, name) = key.split_once('.').expect("every key has a section");
    let table = document.entry(section).or_insert_with(toml_edit::table).as_table_like_mut();
    let table = table.ok_or_else(|| {
        invalid(format!("{}: {section} is not a table", path.display()), "remove that line")
    })?;
    let value = match typed {
        None => {
            table.remove(name);
            setting.default()
        }
        Some(typed) => {
            let parsed = setting.parse(typed);
            let value = setting
                .read(parsed.as_ref())
                .map_err(|why| invalid(why, format!("{typed:?} was not stored; give another")))?;
            if key == "redact.patterns" {
                let mut patterns = value.as_array().into_iter().flatten().filter_map(Value::as_str);
                patterns.try_for_each(|pattern| super::redaction::compile(pattern).map(drop))?;
            }
            if let Some(mut parsed) = parsed {
                let slot = table.entry(name).or_insert(Item::None);
                if let Some(old) = slot.as_value() {
                    *parsed.decor_mut() = old.decor().clone();
                }
                *slot = parsed.into();
            }
            value
        }
    };
    let write = || {
        std::fs::create_dir_all(root.join(".td"))?;
        let mut draft = tempfile::NamedTempFile::new_in(root.join(".td"))?;
        draft.write_all(document.to_string().as_bytes())?;
        draft.persist(path.canonicalize().unwrap_or(path.clone())).map(drop).map_err(std::io::Error::from)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(value)
}
