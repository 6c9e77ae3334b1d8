//! The audit trail.

use anyhow::Result;
use serde_json::Value;

use crate::engine::Reader;
use crate::model::event::{Created, Event, Set};

/// The value that an edit replaced; null for any other event.
pub fn replaced(r: &Reader, event: &Event) -> Result<Value> {
    let Some(set) = event.body_as::<Set>() else { return Ok(Value::Null) };
    if let Some(earlier) = set.replaces {
        let earlier = r.store.event(earlier)?.and_then(|earlier| earlier.body_as::<Set>());
        return Ok(earlier.map(|earlier| earlier.value).unwrap_or_default());
    }
    let created = r.store.creation_of(event.subject)?.and_then(|birth| birth.body_as::<Created>());
    Ok(created.map(|created| created.fields.at(&set.slot()).clone()).unwrap_or_default())
}
