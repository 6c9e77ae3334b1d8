//! A task recovered from td's own documents stands in for the real one, and merges into it when that arrives.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;
use uuid::Uuid;

use crate::engine::Writer;
use crate::engine::foreign_events::take_in;
use crate::model::event::{Appended, Event, Set, kind};
use crate::model::ids::{self, Kind};
use crate::model::record::MERGED_INTO;
use crate::model::task::Task;

pub fn merge(w: &Writer) -> Result<()> {
    let mut real_of = HashMap::new();
    for (alias, _) in w.store.clashes()? {
        let sharing = w.store.tasks(w.store.with_alias(Kind::Task.as_str(), &alias)?)?;
        let (stand_ins, real): (Vec<Task>, Vec<Task>) =
            sharing.into_iter().partition(|task| task.flag("stand_in"));
        if let ([stand_in], [real]) = (&stand_ins[..], &real[..]) {
            real_of.insert(stand_in.id, real.id);
        }
    }
    let real_text =
        |text: &str| text.parse().ok().and_then(|id| real_of.get(&id)).map_or(text.into(), Uuid::to_string);
    let mut entries = Vec::new();
    for (stand_in, real) in &real_of {
        let events = w.store.events_of(*stand_in)?;
        let recoveries: Vec<_> =
            events.iter().filter(|event| event.kind == kind::CREATED).map(|event| event.command).collect();
        for event in events.into_iter().filter(|event| !recoveries.contains(&event.command)) {
            // Edits are made again, so that they come after all that the real task had been through.
            if let Some(Set { field, key, value, .. }) = event.body_of(kind::SET) {
                let value = value.as_str().map_or(value.clone(), |text| real_text(text).into());
                w.put(*real, &field, key.as_deref().map(real_text).as_deref(), value)?;
            } else if let Some(Appended { field, text }) = event.body_of(kind::APPENDED) {
                w.extend(*real, &field, &text)?;
            } else {
                entries.push(moved(event, *real));
            }
        }
        for child in w.store.children(*stand_in)?.iter().filter(|child| !real_of.contains_key(&child.id)) {
            w.set(child.id, "parent", real)?;
        }
        for waiter in w.store.dependents(*stand_in)?.into_iter().filter(|id| !real_of.contains_key(id)) {
            w.set_item(waiter, "depends", &stand_in.to_string(), Value::Null)?;
            w.set_item(waiter, "depends", &real.to_string(), true)?;
        }
        if w.record(w.session()?)?.reference("focus") == Some(*stand_in) {
            w.set(w.session()?, "focus", real)?;
        }
        w.set(*stand_in, MERGED_INTO, real)?;
    }
    if !real_of.is_empty() {
        take_in(w, |intake| entries.into_iter().try_for_each(|entry| intake.add_as_own(entry).map(drop)))?;
        w.app.notice(format!(
            "{} tasks that were recovered from documents have merged into the real ones",
            real_of.len()
        ));
    }
    Ok(())
}

/// An entry keeps its author and time. Its new id is derived, so that two replicas that merge it agree.
fn moved(mut event: Event, real: Uuid) -> Event {
    let copy_of = |id: &str| ids::derived(&format!("merged {id}"));
    for key in ["entry", "before", "after", "event"] {
        if let Some(id) = event.body.get_mut(key).filter(|id| id.is_string()) {
            *id = copy_of(id.as_str().unwrap_or("")).to_string().into();
        }
    }
    Event { id: copy_of(&event.id.to_string()), subject: real, ..event }
}
