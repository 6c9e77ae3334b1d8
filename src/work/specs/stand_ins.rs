//! A task recovered from td's own documents stands in for the real one, and merges into it when that arrives.

use std::collections::HashMap;

use anyhow::Result;

use crate::engine::Writer;
use crate::engine::foreign_events::take_in;
use crate::model::event::{Appended, Created, Event, Set};
use crate::model::ids::{self, Kind, TaskId};
use crate::model::session::Session;
use crate::model::task::Task;

/// The real task of each stand-in.
type RealTasks = HashMap<TaskId, TaskId>;

pub fn merge(w: &Writer) -> Result<()> {
    let real_of = real_tasks(w)?;
    if real_of.is_empty() {
        return Ok(());
    }
    let mut entries = Vec::new();
    for (&stand_in, &real) in &real_of {
        entries.extend(repeat_work(w, stand_in, real, &real_of)?);
        redirect_links(w, stand_in, real, &real_of)?;
        w.set(stand_in, Task::MERGED_INTO, real)?;
    }
    take_in(w, |foreign| {
        entries
            .into_iter()
            .try_for_each(|entry| foreign.add_as_own(entry).map(drop))
    })?;
    w.app.notice(format!(
        "{} tasks that were recovered from documents have merged into the real ones",
        real_of.len()
    ));
    Ok(())
}

/// Pairs the tasks that share an id, where exactly one is a stand-in and one is not.
fn real_tasks(w: &Writer) -> Result<RealTasks> {
    let mut real_of = HashMap::new();
    for (alias, _) in w.store.clashes()? {
        let sharing = w.store.tasks(
            w.store
                .with_alias(Kind::Task.as_str(), &alias)?
                .into_iter()
                .map(TaskId),
        )?;
        let (stand_ins, real): (Vec<Task>, Vec<Task>) = sharing
            .into_iter()
            .partition(|task| task.flag(Task::STAND_IN));
        if let ([stand_in], [real]) = (&stand_ins[..], &real[..]) {
            real_of.insert(stand_in.id, real.id);
        }
    }
    Ok(real_of)
}

/// Makes on the real task the edits that the stand-in had after its recovery. Returns the entries to copy there.
fn repeat_work(
    w: &Writer,
    stand_in: TaskId,
    real: TaskId,
    real_of: &RealTasks,
) -> Result<Vec<Event>> {
    // A key or a value may be the id of another stand-in.
    let real_text = |text: &str| {
        text.parse()
            .ok()
            .and_then(|id| real_of.get(&TaskId(id)))
            .map_or(text.into(), TaskId::to_string)
    };
    let mut entries = Vec::new();
    let events = w.store.events_of(stand_in)?;
    let recoveries: Vec<_> = events
        .iter()
        .filter(|event| event.is::<Created>())
        .map(|event| event.command)
        .collect();
    for event in events
        .into_iter()
        .filter(|event| !recoveries.contains(&event.command))
    {
        // Edits are made again, so that they come after all that the real task had been through.
        if let Some(set) = event.body_as::<Set>() {
            let slot = set.slot();
            let slot = slot
                .key()
                .map_or(slot.clone(), |key| slot.item(real_text(key)));
            w.put(
                real,
                &slot,
                set.value
                    .as_str()
                    .map_or(set.value.clone(), |text| real_text(text).into()),
            )?;
        } else if let Some(added) = event.body_as::<Appended>() {
            w.extend(real, &added.slot(), &added.text)?;
        } else {
            // An entry keeps its author and time. Its new id is derived, so two replicas that merge it agree.
            entries.push(event.copied_to(real.0, |id| ids::derived(&format!("merged {id}"))));
        }
    }
    Ok(entries)
}

/// Points the stand-in's children, the tasks that wait for it and the caller's focus at the real task.
fn redirect_links(w: &Writer, stand_in: TaskId, real: TaskId, real_of: &RealTasks) -> Result<()> {
    for child in w
        .store
        .children(stand_in)?
        .iter()
        .filter(|child| !real_of.contains_key(&child.id))
    {
        w.set(child.id, Task::PARENT, real)?;
    }
    for waiter in w
        .store
        .dependents(stand_in)?
        .into_iter()
        .filter(|id| !real_of.contains_key(id))
    {
        w.remove_item(waiter, Task::DEPENDS, stand_in)?;
        w.set_item(waiter, Task::DEPENDS, real, true)?;
    }
    if w.record(w.session()?)?.get(Session::FOCUS) == Some(stand_in) {
        w.set(w.session()?, Session::FOCUS, real)?;
    }
    Ok(())
}
