//! The fields that answers and requests carry only because their definition says so.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Property, Shape, Values, is_unset};

/// The fields of a task that are `InJson` and set.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct FieldsInJson(Values);

impl FieldsInJson {
    pub fn of(all: &Values) -> FieldsInJson {
        let mut listed = Values::new();
        for field in super::with(Property::InJson) {
            let value = all.at(&field);
            if !is_unset(value) {
                listed.insert_at(&field, value);
            }
        }
        FieldsInJson(listed)
    }
}

/// Values for the fields that are `Settable`, by their stored names.
#[derive(Clone, Debug, Default)]
pub struct SettableFields(pub Values);

impl<'de> Deserialize<'de> for SettableFields {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<SettableFields, D::Error> {
        let given = Values::deserialize(input)?;
        let mut values = Values::new();
        for (field, shape) in shapes(Property::Settable) {
            match given.at(&field.slot()) {
                Value::Null => {}
                value if (shape.admits)(value) => values.insert_at(&field.slot(), value),
                _ => {
                    return Err(serde::de::Error::custom(format!(
                        "`{}` has the wrong form",
                        field.name
                    )));
                }
            }
        }
        Ok(SettableFields(values))
    }
}

fn shapes(property: Property) -> impl Iterator<Item = (&'static Definition, Shape)> {
    super::definitions_with(property).filter_map(|field| Some((field, field.shape?)))
}

fn object_schema(property: Property, generator: &mut SchemaGenerator) -> Schema {
    let mut properties = Map::new();
    for (field, shape) in shapes(property) {
        let mut schema = (shape.schema)(generator);
        if !shape.about.is_empty() {
            schema.insert("description".into(), shape.about.into());
        }
        properties.insert(field.name.into(), schema.into());
    }
    json_schema!({ "type": "object", "properties": properties })
}

impl JsonSchema for FieldsInJson {
    fn schema_name() -> Cow<'static, str> {
        "FieldsInJson".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        object_schema(Property::InJson, generator)
    }
}

impl JsonSchema for SettableFields {
    fn schema_name() -> Cow<'static, str> {
        "SettableFields".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        object_schema(Property::Settable, generator)
    }
}
