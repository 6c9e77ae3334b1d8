//! Adding to and taking from a JSON settings file, keeping its comments, order and layout.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

/// The keys that lead to a value.
pub type Keys = Vec<&'static str>;

pub struct Settings {
    root: CstRootNode,
    top: CstObject,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Settings> {
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(text, &options)?;
        let top = root
            .object_value_or_create()
            .context("it is not a JSON object")?;
        Ok(Settings { root, top })
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    pub fn get(&self, keys: &[&str]) -> Option<Value> {
        self.node(keys)?.to_serde_value()
    }

    fn node(&self, keys: &[&str]) -> Option<CstNode> {
        keys.iter()
            .try_fold(self.top.clone().into(), |node: CstNode, key| {
                node.as_object()?.get(key)?.value()
            })
    }

    /// The object that holds the last key, made if it is missing, and that key.
    fn holder<'a>(&self, keys: &[&'a str]) -> Result<(CstObject, &'a str)> {
        let (last, above) = keys.split_last().context("no key")?;
        let mut object = self.top.clone();
        for key in above {
            only_once(&object, key)?;
            object = object
                .object_value_or_create(key)
                .with_context(|| format!("`{key}` is not an object"))?;
        }
        only_once(&object, last)?;
        Ok((object, last))
    }

    fn list(&self, keys: &[&str]) -> Result<CstArray> {
        let (object, key) = self.holder(keys)?;
        object
            .array_value_or_create(key)
            .with_context(|| format!("`{key}` is not a list"))
    }

    /// A value that is already there is the user's, and stays.
    pub fn set_if_absent(&self, keys: &[&str], value: &Value) -> Result<()> {
        let (object, key) = self.holder(keys)?;
        if object.get(key).is_none() {
            object.append(key, input(value));
        }
        Ok(())
    }

    pub fn unset(&self, keys: &[&str], value: &Value) {
        if self.get(keys).as_ref() == Some(value) {
            self.node(keys)
                .and_then(|node| node.parent())
                .into_iter()
                .for_each(|property| property.remove());
            self.prune(keys);
        }
    }

    pub fn items(&self, keys: &[&str]) -> Vec<Value> {
        self.get(keys)
            .and_then(|list| list.as_array().cloned())
            .unwrap_or_default()
    }

    pub fn push(&self, keys: &[&str], item: &Value) -> Result<()> {
        self.list(keys)?.append(input(item));
        Ok(())
    }

    /// Takes the matching items out of a list, and out of the `hooks` of each group in it.
    pub fn take(&self, keys: &[&str], matches: &dyn Fn(&Value) -> bool) {
        if self
            .node(keys)
            .and_then(|node| node.as_array())
            .is_some_and(|list| take(&list, matches))
        {
            self.prune(keys);
        }
    }

    /// Removes the containers on the way to `keys` that hold nothing, not even a comment.
    fn prune(&self, keys: &[&str]) {
        for depth in (1..=keys.len()).rev() {
            let hollow = self
                .node(&keys[..depth])
                .filter(|node| is_hollow(&node.to_string()));
            hollow
                .and_then(|node| node.parent())
                .into_iter()
                .for_each(|property| property.remove());
        }
    }
}

pub fn is_hollow(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_whitespace() || "{}[]".contains(c))
}

/// Of two equal keys a harness reads the last, and an edit would go to the first.
fn only_once(object: &CstObject, key: &str) -> Result<()> {
    let count = object
        .properties()
        .iter()
        .filter(|found| found.decoded_name().as_deref() == Some(key))
        .count();
    anyhow::ensure!(count < 2, "`{key}` is given twice");
    Ok(())
}

fn take(list: &CstArray, matches: &dyn Fn(&Value) -> bool) -> bool {
    let mut taken = false;
    for item in list.elements() {
        let goes = match item
            .as_object()
            .and_then(|group| group.array_value("hooks"))
        {
            Some(handlers) if take(&handlers, matches) => {
                taken = true;
                handlers.elements().is_empty()
            }
            _ => item.to_serde_value().is_some_and(|value| matches(&value)),
        };
        if goes {
            item.remove();
            taken = true;
        }
    }
    taken
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(
            map.iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}
