//! A task as an element of the Go td's export, with further keys for what only this td has.

use serde_json::{Value, json};

use super::json::{self, merged, present};
use crate::engine::Reader;
use crate::model::entry::{Entry, state};
use crate::model::event::kind;
use crate::model::story::Story;
use crate::model::task::Task;

pub fn element(r: &Reader, task: &Task, story: &Story) -> Value {
    let log = |entry: &Entry| {
        let (log, mut detail) = (json::log(r, &task.name, entry), entry.detail.clone());
        detail.retain(|key, _| key != "work_session" && log.get(key).is_none());
        merged(merged(log, detail.into()), marks(story, entry))
    };
    let handoff = |entry: &Entry| {
        let nothing_remains = present(json!({ "nothing_remains": entry.detail.get("nothing_remains") }));
        merged(merged(json::handoff(r, entry), nothing_remains), marks(story, entry))
    };
    let dependency =
        |id| json!({ "issue_id": task.name, "depends_on_id": r.name(id), "relation_type": "depends_on" });
    let links = task.references("links").into_iter().flat_map(|id| {
        let kinds = task.value("links", Some(&id.to_string())).as_array().into_iter().flatten();
        kinds.map(move |kind| json!({ "kind": kind, "target": r.name(id) }))
    });
    let go = json!({
        "issue": merged(json::task(r, task), present(json!({ "capability": task.text("capability") }))),
        "logs": story.of_kind(kind::LOG).map(log).collect::<Value>(),
        "handoffs": story.handoffs().map(handoff).collect::<Value>(),
        "dependencies": task.references("depends").into_iter().map(dependency).collect::<Value>(),
        "files": task.items("files").map(|(path, link)| json::file(task, path, link)).collect::<Value>(),
    });
    let more = json!({
        "comments": story.of_kind(kind::COMMENT).map(|entry| json::comment(r, entry)).collect::<Value>(),
        "links": links.collect::<Value>(),
        "implementers": task.value("implementers", None),
    });
    merged(go, present(more))
}

/// Which parts of an entry were resolved or superseded.
fn marks(story: &Story, entry: &Entry) -> Value {
    let parts = std::iter::once(entry).chain(story.parts_of(entry));
    let marked = parts.filter(|part| !matches!(part.state.as_str(), "" | state::OPEN));
    let marks = marked.map(|part| json!({ "part": part.part, "state": part.state, "text": part.resolution }));
    present(json!({ "marks": marks.collect::<Value>() }))
}
