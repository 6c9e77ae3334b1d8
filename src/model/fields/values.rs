//! The values of a record's fields. They stay JSON, so that those of a newer td pass through.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Field, Fits, Items, Key, Slot};

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Values(Map<String, Value>);

/// Null, empty text, zero, false and no items all mean that a field is not set.
pub fn is_unset(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value == 0
        || value == false
        || value.as_object().is_some_and(Map::is_empty)
}

fn encoded(value: impl Serialize) -> Value {
    serde_json::to_value(value).expect("no field's type has a map with keys that are not text")
}

/// A value of another type, as a newer td or another tracker may have stored, reads as unset.
fn decoded<T: DeserializeOwned>(value: &Value) -> Option<T> {
    if value.is_null() {
        None
    } else {
        T::deserialize(value).ok()
    }
}

impl Values {
    pub fn new() -> Values {
        Values::default()
    }

    /// A field that is there already keeps its place.
    pub fn insert<Id, T>(&mut self, field: Field<Id, T>, value: impl Fits<T>) {
        self.0.insert(field.name.into(), encoded(value));
    }

    pub fn with<Id, T>(mut self, field: Field<Id, T>, value: impl Fits<T>) -> Values {
        self.insert(field, value);
        self
    }

    pub fn with_items<Id, K: ?Sized, V: Serialize>(
        mut self,
        field: Field<Id, Items<K, V>>,
        items: impl IntoIterator<Item = (impl ToString, V)>,
    ) -> Values {
        let items = items
            .into_iter()
            .map(|(key, value)| (key.to_string(), encoded(value)));
        self.0
            .insert(field.name.into(), Value::Object(items.collect()));
        self
    }

    pub fn and(mut self, more: Values) -> Values {
        self.0.extend(more.0);
        self
    }

    /// Without the fields that were given `None`.
    pub fn without_null(mut self) -> Values {
        self.0.retain(|_, value| !value.is_null());
        self
    }

    pub fn without_unset(mut self) -> Values {
        self.0.retain(|_, value| !is_unset(value));
        self
    }

    fn raw(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub fn has<Id, T>(&self, field: Field<Id, T>) -> bool {
        !self.raw(field.name).is_null()
    }

    pub fn get<Id, T: DeserializeOwned>(&self, field: Field<Id, T>) -> Option<T> {
        decoded(self.raw(field.name))
    }

    /// Empty when it is not set.
    pub fn text<Id>(&self, field: Field<Id, String>) -> &str {
        self.raw(field.name).as_str().unwrap_or("")
    }

    pub fn keys<Id, K: Key + ?Sized, V>(
        &self,
        field: Field<Id, Items<K, V>>,
    ) -> impl Iterator<Item = K::Ref<'_>> {
        self.raw(field.name)
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .filter_map(|key| K::read(key))
    }

    pub fn items<Id, K: Key + ?Sized, V: DeserializeOwned>(
        &self,
        field: Field<Id, Items<K, V>>,
    ) -> impl Iterator<Item = (K::Ref<'_>, V)> {
        let items = self.raw(field.name).as_object().into_iter().flatten();
        items.filter_map(|(key, value)| Some((K::read(key)?, decoded(value)?)))
    }

    pub fn item<Id, K: Key + ?Sized, V: DeserializeOwned>(
        &self,
        field: Field<Id, Items<K, V>>,
        key: K::Ref<'_>,
    ) -> Option<V> {
        decoded(self.raw(field.name).get(key.to_string())?)
    }

    /// Null when it is not set.
    pub fn at(&self, slot: &Slot) -> &Value {
        let field = self.raw(&slot.field);
        slot.key().map_or(field, |key| &field[key])
    }

    /// The items of a field, whatever its type.
    pub fn items_at<'a>(
        &'a self,
        field: &Slot,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let items = self.raw(&field.field).as_object().into_iter().flatten();
        items.map(|(key, value)| (key.as_str(), value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Value)> {
        self.0.iter().map(|(name, value)| {
            (
                Slot {
                    field: name.clone().into(),
                    key: None,
                },
                value,
            )
        })
    }

    /// As `insert`, for a field or an item of any type.
    pub fn insert_at(&mut self, slot: &Slot, value: impl Serialize) {
        let field = self.0.entry(&*slot.field).or_insert(Value::Null);
        match slot.key() {
            None => *field = encoded(value),
            Some(key) if field.is_object() => field[key] = encoded(value),
            Some(key) => *field = Value::Object(Map::from_iter([(key.into(), encoded(value))])),
        }
    }

    /// A field goes with its last item.
    pub fn remove_at(&mut self, slot: &Slot) {
        if let Some(key) = slot.key()
            && let Some(Value::Object(items)) = self.0.get_mut(&*slot.field)
        {
            items.shift_remove(key);
            if !items.is_empty() {
                return;
            }
        }
        self.0.shift_remove(&*slot.field);
    }
}
