//! A task as an element of the Go td's export, with further keys for what only this td has.

use serde_json::{Value, json};

use super::json::{self, merged, present};
use crate::engine::Reader;
use crate::model::entry::{Entry, EntryKind, EntryState};
use crate::model::story::Story;
use crate::model::task::Task;

pub fn element(r: &Reader, task: &Task, story: &Story) -> Value {
    let log = |entry: &Entry| {
        let (log, mut detail) = (json::log(r, &task.name, entry), entry.stored_details().clone());
        detail.retain(|key, _| key != "work_session" && log.get(key).is_none());
        merged(merged(log, detail.into()), marks(story, entry))
    };
    let handoff = |entry: &Entry| {
        let nothing_remains =
            present(json!({ "nothing_remains": entry.stored_details().get("nothing_remains") }));
        merged(merged(json::handoff(r, entry), nothing_remains), marks(story, entry))
    };
    let dependency =
        |id| json!({ "issue_id": task.name, "depends_on_id": r.name(id), "relation_type": "depends_on" });
    let links = task.items(Task::LINKS).flat_map(|(id, kinds)| {
        kinds.into_iter().map(move |kind| json!({ "kind": kind, "target": r.name(id) }))
    });
    let go = json!({
        "issue": merged(json::task(r, task), present(json!({ "capability": task.text(Task::CAPABILITY) }))),
        "logs": story.of_kind(EntryKind::Log).map(log).collect::<Value>(),
        "handoffs": story.of_kind(EntryKind::Handoff).map(handoff).collect::<Value>(),
        "dependencies": task.dependencies().into_iter().map(dependency).collect::<Value>(),
        "files": task.items(Task::FILES).map(|(path, link)| json::file(task, path, &link)).collect::<Value>(),
    });
    let more = json!({
        "comments": story.of_kind(EntryKind::Comment).map(|entry| json::comment(r, entry)).collect::<Value>(),
        "links": links.collect::<Value>(),
        "implementers": task.fields.at(&Task::IMPLEMENTERS.slot()),
    });
    merged(go, present(more))
}

/// Which parts of an entry were resolved or superseded.
fn marks(story: &Story, entry: &Entry) -> Value {
    let parts = std::iter::once(entry).chain(story.parts_of(entry));
    let marked = parts.filter(|part| !matches!(part.state, EntryState::Standing | EntryState::Open));
    let marks = marked.map(|part| json!({ "part": part.part, "state": part.state, "text": part.resolution }));
    present(json!({ "marks": marks.collect::<Value>() }))
}
