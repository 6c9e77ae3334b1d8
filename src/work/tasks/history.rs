//! The audit trail.

use anyhow::Result;
use serde_json::Value;

use crate::engine::Reader;
use crate::model::event::{Created, Event, Set, kind};

/// The value that an edit replaced; null for any other event.
pub fn replaced(r: &Reader, event: &Event) -> Result<Value> {
    let Some(set) = event.body_of::<Set>(kind::SET) else { return Ok(Value::Null) };
    if let Some(earlier) = set.replaces {
        return Ok(r.store.event(earlier)?.map(|earlier| earlier.body["value"].clone()).unwrap_or_default());
    }
    let created =
        r.store.creation_of(event.subject)?.and_then(|birth| birth.body_of::<Created>(kind::CREATED));
    let field = created.and_then(|mut created| created.fields.remove(&set.field)).unwrap_or_default();
    Ok(set.key.map_or(field.clone(), |key| field[key].clone()))
}
