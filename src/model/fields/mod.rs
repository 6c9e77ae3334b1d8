//! What a field is: its stored name, its type, and how td treats it.
//!
//! Each kind of record lists its own with `fields!`. Nothing else names a field by a string.

mod listed;
mod values;

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use uuid::Uuid;

pub use listed::{FieldsInJson, SettableFields};
pub use values::{Values, is_unset};

use super::board::Board;
use super::ids::TaskId;
use super::note::Note;
use super::session::Session;
use super::task::Task;
use super::work_session::WorkSession;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    /// The `tasks` table, or another task's row in it, is derived from it.
    Indexed,
    /// Its items are in the `items` table.
    ItemsIndexed,
    /// Search finds its words. Stores that exist need a migration before they find the values that they hold.
    Searched,
    /// Someone wrote its value, so `td redact` can erase it.
    Prose,
    /// Someone wrote its keys. A key cannot be blanked, so a redaction removes its item.
    ProseKeys,
    /// Its value is one of td's own words, which no redaction may touch.
    Structure,
    /// Editing it makes a recorded approval stale.
    LapsesApproval,
    /// It follows from another field, so a conflict in it would only repeat one.
    Bookkeeping,
    /// A task's JSON gives it under its stored name, when it is set.
    InJson,
    /// Users set it to any value of its type, in a request or an export, and no rule follows.
    Settable,
}

pub struct Definition {
    pub name: &'static str,
    properties: &'static [Property],
    /// Only a field that requests or answers carry under its own name has one.
    pub shape: Option<Shape>,
}

/// How a field's value looks in JSON.
#[derive(Clone, Copy)]
pub struct Shape {
    pub about: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    pub admits: fn(&serde_json::Value) -> bool,
}

impl Definition {
    pub const fn new(
        name: &'static str,
        properties: &'static [Property],
        shape: Option<Shape>,
    ) -> Definition {
        Definition {
            name,
            properties,
            shape,
        }
    }

    pub fn is(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    pub fn slot(&self) -> Slot {
        Slot {
            field: self.name.into(),
            key: None,
        }
    }
}

/// A field of type `T`, in the records whose id is an `Id`.
pub struct Field<Id, T> {
    name: &'static str,
    types: PhantomData<fn(Id) -> T>,
}

impl<Id, T> Clone for Field<Id, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Id, T> Copy for Field<Id, T> {}

impl<Id, T> Field<Id, T> {
    pub(super) const fn named(name: &'static str) -> Self {
        Field {
            name,
            types: PhantomData,
        }
    }

    /// For SQL, and for telling users which field is meant.
    pub const fn name(self) -> &'static str {
        self.name
    }

    pub fn slot(self) -> Slot {
        Slot {
            field: self.name.into(),
            key: None,
        }
    }
}

/// The type of a field whose items are edited one by one, such as labels or dependencies.
pub struct Items<K: ?Sized, V>(PhantomData<fn(&K) -> V>);

impl<Id, K: Key + ?Sized, V> Field<Id, Items<K, V>> {
    pub fn item(self, key: K::Ref<'_>) -> Slot {
        self.slot().item(key.to_string())
    }
}

/// What items are keyed by: a text or a task.
pub trait Key {
    type Ref<'a>: Copy + ToString;

    fn read(stored: &str) -> Option<Self::Ref<'_>>;
}

impl Key for str {
    type Ref<'a> = &'a str;

    fn read(stored: &str) -> Option<&str> {
        Some(stored)
    }
}

impl Key for TaskId {
    type Ref<'a> = TaskId;

    fn read(stored: &str) -> Option<TaskId> {
        Uuid::try_parse(stored).ok().map(TaskId)
    }
}

/// What can be given to a field of type `T`. `None` unsets it.
pub trait Fits<T>: Serialize {}

impl<T: Serialize> Fits<T> for T {}
impl<T: Serialize> Fits<T> for Option<T> {}
impl Fits<String> for &str {}
impl Fits<String> for &String {}
impl Fits<String> for Option<&str> {}

/// A field, or one item of it, whatever its type. It comes from a `Field` or from an event,
/// for the code that treats all fields alike: undo, conflicts and imports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub(super) field: Cow<'static, str>,
    pub(super) key: Option<String>,
}

impl Slot {
    pub fn field(&self) -> &str {
        &self.field
    }

    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    pub fn item(&self, key: impl Into<String>) -> Slot {
        Slot {
            field: self.field.clone(),
            key: Some(key.into()),
        }
    }

    pub fn is_in<Id, T>(&self, field: Field<Id, T>) -> bool {
        self.field == field.name
    }

    pub fn is(&self, property: Property) -> bool {
        has(&self.field, property)
    }
}

fn all() -> impl Iterator<Item = &'static Definition> {
    [
        Task::FIELDS,
        Note::FIELDS,
        Session::FIELDS,
        Board::FIELDS,
        WorkSession::FIELDS,
    ]
    .into_iter()
    .flatten()
}

/// An edit does not say what kind of record it is about, so a name has the properties of every field that bears it.
pub fn has(name: &str, property: Property) -> bool {
    all().any(|field| field.name == name && field.is(property))
}

/// The fields with a property, in the order of their definition.
pub fn definitions_with(property: Property) -> impl Iterator<Item = &'static Definition> {
    all().filter(move |field| field.is(property))
}

pub fn with(property: Property) -> impl Iterator<Item = Slot> {
    definitions_with(property).map(Definition::slot)
}

/// Defines the fields of a kind of record, each as `NAME: Type = "stored name", Property…;`.
macro_rules! fields {
    (
        $record:ident by $id:ident;
        $($(#[doc = $doc:literal])* $name:ident: $type:ty = $stored:literal $(, $property:ident)*;)+
    ) => {
        impl $record {
            $(
                $(#[doc = $doc])*
                pub const $name: $crate::model::fields::Field<$id, $type> =
                    $crate::model::fields::Field::named($stored);
            )+

            pub const FIELDS: &[$crate::model::fields::Definition] = &[$(
                $crate::model::fields::Definition::new(
                    Self::$name.name(),
                    &[$($crate::model::fields::Property::$property),*],
                    fields!(@shape $type, concat!($($doc),*), $($property)*),
                ),
            )+];
        }
    };
    (@shape $type:ty, $about:expr,) => { None };
    (@shape $type:ty, $about:expr, Settable $($rest:ident)*) => { fields!(@shape $type, $about, InJson) };
    (@shape $type:ty, $about:expr, InJson $($rest:ident)*) => {
        Some($crate::model::fields::Shape {
            about: $about.trim_ascii(),
            schema: schemars::SchemaGenerator::subschema_for::<$type>,
            admits: |value| <$type as serde::Deserialize>::deserialize(value).is_ok(),
        })
    };
    (@shape $type:ty, $about:expr, $other:ident $($rest:ident)*) => { fields!(@shape $type, $about, $($rest)*) };
}
pub(super) use fields;
