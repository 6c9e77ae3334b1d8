//! A tool's arguments: their schema, cut down from that of its request, and checking a call against it.

use anyhow::Result;
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::api::data::OneOrMany;
use crate::model::error::invalid;

/// The schema of a request, with nothing by reference.
pub fn schema_of<R: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
        .into_root_schema_for::<R>()
}

pub struct Arguments {
    tool: &'static str,
    all: Vec<Argument>,
}

struct Argument {
    name: &'static str,
    is_required: bool,
    schema: Property,
}

/// As much of a property's schema as every harness understands.
#[derive(Serialize, Deserialize)]
struct Property {
    #[serde(rename = "type", deserialize_with = "without_null")]
    shape: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Property>>,
    #[serde(rename = "enum", default, skip_serializing_if = "Vec::is_empty")]
    words: Vec<Option<String>>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    description: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    String,
    Array,
    Integer,
    Boolean,
    Null,
}

/// An argument is left out, never null.
fn without_null<'de, D: Deserializer<'de>>(input: D) -> Result<Shape, D::Error> {
    let shapes = OneOrMany::<Shape>::deserialize(input)?.into_vec();
    Ok(shapes
        .into_iter()
        .find(|shape| *shape != Shape::Null)
        .unwrap_or(Shape::Null))
}

impl Arguments {
    /// A name that ends in `!` must be given.
    pub fn of(tool: &'static str, request: &Schema, names: &[&'static str]) -> Arguments {
        let argument = |marked: &&'static str| {
            let name = marked.trim_end_matches('!');
            let is_required = marked.ends_with('!');
            let mut schema = Property::deserialize(&request.as_value()["properties"][name])
                .expect("a tool takes only members of its request that have a plain type");
            schema.words.retain(Option::is_some);
            if name == "id" && is_required {
                schema.description.clear();
            } else if name == "id" && schema.description.is_empty() {
                schema.description = "Default: yours".into();
            }
            Argument {
                name,
                is_required,
                schema,
            }
        };
        Arguments {
            tool,
            all: names.iter().map(argument).collect(),
        }
    }

    pub fn schema(&self) -> JsonObject {
        let properties: JsonObject = self
            .all
            .iter()
            .map(|argument| {
                (
                    argument.name.into(),
                    serde_json::to_value(&argument.schema).unwrap_or_default(),
                )
            })
            .collect();
        let required: Vec<_> = self
            .all
            .iter()
            .filter(|argument| argument.is_required)
            .map(|argument| argument.name)
            .collect();
        let mut schema = JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
        ]);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    /// The arguments as the request takes them.
    pub fn check(&self, mut given: JsonObject) -> Result<JsonObject> {
        let names: Vec<_> = self.all.iter().map(|argument| argument.name).collect();
        if let Some(unknown) = given.keys().find(|key| !names.contains(&key.as_str())) {
            let known = if names.is_empty() {
                "none".into()
            } else {
                names.join(", ")
            };
            return Err(invalid(
                format!("{} has no argument {unknown:?}", self.tool),
                format!("it takes {known}"),
            ));
        }
        given.retain(|_, value| !value.is_null());
        for argument in &self.all {
            let refused = |why: &str| {
                invalid(
                    format!("`{}` {why}", argument.name),
                    format!("give {}", argument.expected()),
                )
            };
            match given.get_mut(argument.name) {
                Some(value) => {
                    *value = argument
                        .admit(value.take())
                        .ok_or_else(|| refused("has the wrong form"))?
                }
                None if argument.is_required => return Err(refused("is missing")),
                None => {}
            }
        }
        Ok(given)
    }
}

impl Argument {
    fn is_task_id(&self) -> bool {
        matches!(self.name, "id" | "parent")
    }

    /// `None` when the value has the wrong form.
    fn admit(&self, value: Value) -> Option<Value> {
        let fits = match (self.schema.shape, &value) {
            (Shape::String, Value::String(text)) if self.is_task_id() => {
                !text.contains(char::is_whitespace)
            }
            // An optional word has other spellings, which its own type knows.
            (Shape::String, Value::String(word))
                if self.is_required && !self.schema.words.is_empty() =>
            {
                self.schema
                    .words
                    .iter()
                    .flatten()
                    .any(|known| known == word)
            }
            (Shape::String, Value::String(_)) | (Shape::Boolean, Value::Bool(_)) => true,
            (Shape::Array, Value::String(_)) => return Some(Value::Array(vec![value])),
            (Shape::Array, Value::Array(items)) => items.iter().all(Value::is_string),
            (Shape::Integer, number) => number.is_u64(),
            _ => false,
        };
        fits.then_some(value)
    }

    fn expected(&self) -> String {
        let words: Vec<_> = self
            .schema
            .words
            .iter()
            .flatten()
            .map(String::as_str)
            .collect();
        match self.schema.shape {
            _ if self.is_task_id() => "one task id, such as td-1a2b3c".into(),
            _ if !words.is_empty() => format!("one of {}", words.join(", ")),
            Shape::String | Shape::Null => "a string".into(),
            Shape::Array => "an array of strings".into(),
            Shape::Integer => "a whole number".into(),
            Shape::Boolean => "true or false".into(),
        }
    }
}
