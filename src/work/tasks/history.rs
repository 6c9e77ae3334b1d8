//! The audit trail.

use anyhow::Result;
use serde_json::Value;

use crate::engine::Reader;
use crate::model::event::{Created, Event, EventBody, Set};
use crate::model::task::Task;

/// The value that an edit replaced; null for any other event.
pub fn replaced(r: &Reader, event: &Event) -> Result<Value> {
    let Some(set) = event.body_as::<Set>() else {
        return Ok(Value::Null);
    };
    if let Some(earlier) = set.replaces {
        let earlier = r
            .store
            .event(earlier)?
            .and_then(|earlier| earlier.body_as::<Set>());
        return Ok(earlier.map(|earlier| earlier.value).unwrap_or_default());
    }
    let created = r
        .store
        .creation_of(event.subject)?
        .and_then(|birth| birth.body_as::<Created>());
    Ok(created
        .map(|created| created.fields.at(&set.slot()).clone())
        .unwrap_or_default())
}

/// The event that says most about what a command did, and the command's name in the Go td's words.
pub fn gist(events: &[Event]) -> (&Event, String) {
    let own = || {
        events
            .iter()
            .filter(|event| !event.is_about_its_session() && !event.edits(Task::APPROVAL))
    };
    let transition_of = |event: &Event| event.entry()?.transition().cloned();
    let event = own()
        .find(|event| event.is::<Created>())
        .or_else(|| own().find(|event| transition_of(event).is_some()))
        .or_else(|| own().next())
        .unwrap_or(&events[0]);
    let name = match event.decode() {
        EventBody::Created(_) => "create".into(),
        EventBody::Marked(_) => "resolve".into(),
        EventBody::Set(set) => edit_name(&set).into(),
        EventBody::Appended(_) => "update".into(),
        _ => transition_of(event)
            .map_or_else(|| event.kind.clone(), |transition| transition.to_string()),
    };
    (event, name)
}

fn edit_name(set: &Set) -> &'static str {
    let slot = set.slot();
    let (adding, removing) = if slot.is_in(Task::DEPENDS) {
        ("add_dependency", "remove_dependency")
    } else if slot.is_in(Task::FILES) {
        ("link_file", "unlink_file")
    } else if slot.is_in(Task::DELETED_AT) {
        ("delete", "restore")
    } else {
        return "update";
    };
    if set.value.is_null() {
        removing
    } else {
        adding
    }
}
