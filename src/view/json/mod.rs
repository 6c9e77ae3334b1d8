//! The JSON of tasks and entries. Keys may be added here, but never renamed or removed.

mod context;

use serde_json::{Value, json};

use crate::engine::Reader;
use crate::model::entry::Entry;
use crate::model::ids;
use crate::model::record::Record;
use crate::model::story::Story;
use crate::model::task::{HOLDER, IMPLEMENTER, Task};

pub use context::context;

/// The keys of `base`, then those of `more`.
pub fn merged(mut base: Value, more: Value) -> Value {
    if let (Some(base), Value::Object(more)) = (base.as_object_mut(), more) {
        base.extend(more);
    }
    base
}

/// The object without its null and empty values.
pub fn present(mut object: Value) -> Value {
    let is_empty =
        |value: &Value| value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
    if let Some(keys) = object.as_object_mut() {
        keys.retain(|_, value| !is_empty(value));
    }
    object
}

pub fn task(r: &Reader, task: &Task) -> Value {
    let always = json!({
        "id": task.name,
        "title": task.title(),
        "status": task.status(),
        "type": task.task_type(),
        "priority": task.priority(),
        "points": task.number("points"),
        "implementer_session": r.name_in(task, IMPLEMENTER),
        "creator_session": r.name_in(task, "creator"),
        "reviewer_session": r.name_in(task, "reviewer"),
        "created_at": task.created_at,
        "updated_at": task.updated_at,
        "minor": task.flag("minor"),
        "defer_count": task.number("defer_count"),
        "blocked": task.is_blocked(),
        "version": task.version,
    });
    let when_set = json!({
        "description": task.text("description"),
        "acceptance": task.text("acceptance"),
        "design": task.text("design"),
        "labels": task.labels(),
        "parent_id": r.name_in(task, "parent"),
        "sprint": task.text("sprint"),
        "holder_session": r.name_in(task, HOLDER),
        "review_requested_by_session": r.name_in(task, "review_requested_by"),
        "closed_by_session": r.name_in(task, "closed_by"),
        "reviewed_at": task.text("reviewed_at"),
        "closed_at": task.text("closed_at"),
        "deleted_at": task.text("deleted_at"),
        "created_branch": task.text("created_branch"),
        "defer_until": task.text("defer_until"),
        "due_date": task.text("due_date"),
        "change": task.change(),
        "delta": task.text("delta"),
        "renamed_from": task.text("renamed_from"),
        "not_work": task.value("not_work", None),
        "stand_in": task.value("stand_in", None),
        "checks": task.items("checks").map(|(check, _)| check).collect::<Value>(),
        "rejection": task.text("rejection"),
        "metadata": task.value("metadata", None),
    });
    merged(always, present(when_set))
}

pub fn tasks(r: &Reader, tasks: &[Task]) -> Value {
    tasks.iter().map(|each| task(r, each)).collect()
}

/// The answer to a command that changed a task.
pub fn action(r: &Reader, action: &str, changed: &Task) -> Value {
    json!({ "action": action, "id": changed.name, "status": changed.status(), "issue": task(r, changed) })
}

/// A task that another's context mentions.
pub fn brief(task: &Task) -> Value {
    json!({
        "id": task.name,
        "title": task.title(),
        "status": task.status(),
        "type": task.task_type(),
        "priority": task.priority(),
    })
}

/// A log entry, as `log` and `export` give it. `issue` is its task's id.
pub fn log(r: &Reader, issue: &str, entry: &Entry) -> Value {
    let always = json!({
        "id": entry.alias,
        "issue_id": issue,
        "session_id": r.name(entry.session),
        "message": entry.text,
        "type": entry.category,
        "timestamp": entry.at,
    });
    merged(
        always,
        present(json!({ "work_session_id": entry.detail_text("work_session"), "state": entry.state })),
    )
}

/// A handoff, as `handoff` and `export` give it.
pub fn handoff(r: &Reader, entry: &Entry) -> Value {
    let ids =
        json!({ "id": entry.alias, "issue_id": r.name(entry.subject), "session_id": r.name(entry.session) });
    merged(ids, present(handoff_content(entry)))
}

fn handoff_content(entry: &Entry) -> Value {
    json!({
        "timestamp": entry.at,
        "note": entry.text,
        "automatic": entry.detail_flag("automatic"),
        "done": entry.list("done"),
        "remaining": entry.list("remaining"),
        "decisions": entry.list("decisions"),
        "uncertain": entry.list("uncertain"),
        "blockers": entry.list("blockers"),
        "duration_seconds": entry.detail.get("duration_seconds").unwrap_or(&json!(0)),
        "branch": entry.detail_text("branch"),
        "commit": entry.detail_text("commit"),
        "dirty_count": entry.detail.get("dirty_count").unwrap_or(&json!(0)),
        "dirty_files": entry.list("dirty_files"),
    })
}

/// An entry inside a task's context.
pub fn entry(r: &Reader, entry: &Entry) -> Value {
    let always = json!({
        "id": entry.alias,
        "message": entry.text,
        "type": entry.category,
        "session": r.name(entry.session),
        "timestamp": entry.at,
    });
    let when_set = json!({
        "state": entry.state,
        "resolution": entry.resolution,
        "owner": entry.detail_text("owner"),
        "commit": entry.detail_text("commit"),
    });
    merged(always, present(when_set))
}

pub fn checkpoint(r: &Reader, entry: &Entry) -> Value {
    let count = |key| entry.detail.get(key).and_then(Value::as_u64).unwrap_or(0);
    json!({
        "id": entry.alias,
        "issue_id": r.name(entry.subject),
        "type": entry.category,
        "message": entry.text,
        "session": if entry.session.is_nil() { String::new() } else { r.name(entry.session) },
        "timestamp": entry.at,
        "commit": entry.detail_text("commit"),
        "branch": entry.detail_text("branch"),
        "file_count": count("files"),
        "skipped": entry.list("skipped"),
        "skipped_count": count("skipped_count"),
        "commit_count": count("commits"),
    })
}

/// Whether all of a task's work is here, and what is not.
pub fn completeness(missing: &[crate::work::checkpoints::Missing]) -> Value {
    json!({ "complete": missing.is_empty(), "missing": missing })
}

pub fn comment(r: &Reader, entry: &Entry) -> Value {
    json!({
        "id": entry.alias,
        "issue_id": r.name(entry.subject),
        "session_id": r.name(entry.session),
        "text": entry.text,
        "created_at": entry.at,
    })
}

/// One of a task's linked files.
pub fn file(task: &Task, path: &str, link: &Value) -> Value {
    let text = |key: &str| link[key].as_str().unwrap_or("");
    json!({
        "id": ids::lengthened("ifl_", ids::derived(&format!("{} {path}", task.id)), 16),
        "issue_id": task.name,
        "file_path": path,
        "role": text("role"),
        "linked_sha": text("sha"),
        "linked_at": text("linked_at"),
    })
}

pub fn note(note: &Record) -> Value {
    let always = json!({
        "id": note.name,
        "title": note.text("title"),
        "content": note.text("content"),
        "created_at": note.created_at,
        "updated_at": note.updated_at,
        "pinned": note.flag("pinned"),
        "archived": note.flag("archived"),
    });
    merged(always, present(json!({ "deleted_at": note.text("deleted_at") })))
}

/// Events hold no paths, so the worktree given is the one that the command runs in.
pub fn work_session(r: &Reader, group: &Record) -> Value {
    let always = json!({
        "id": group.name,
        "name": group.text("name"),
        "session_id": r.name_in(group, "session"),
        "status": if group.time("ended_at").is_some() { "ended" } else { "active" },
        "issues": group.references("tasks").into_iter().map(|id| r.name(id)).collect::<Value>(),
        "started_at": group.created_at,
        "start_sha": group.text("start_sha"),
        "worktree_id": ids::lengthened("wt_", ids::derived(&r.app.worktree_key()), 12),
        "worktree_root": r.app.worktree_key(),
        "repo_root": r.app.home.root.to_string_lossy(),
    });
    merged(always, present(json!({ "ended_at": group.text("ended_at"), "end_sha": group.text("end_sha") })))
}

/// A plan's two keys.
pub fn plan(story: &Story) -> Value {
    let step = |step: &Entry| {
        let Entry { body, resolution, .. } = step;
        json!({ "id": body.alias, "text": body.text, "status": body.state, "result": resolution })
    };
    json!({ "plan": story.plan().into_iter().map(step).collect::<Value>(), "next_step": story.next_step() })
}

/// `tree` is the worktree's hash, without which `stale` is null.
pub fn evidence(r: &Reader, run: &Entry, tree: Option<&str>) -> Value {
    json!({
        "id": run.alias,
        "command": run.text,
        "exit_code": run.number("exit_code"),
        "stale": tree.map(|tree| crate::work::workflow::evidence::is_stale(run, tree)),
        "duration_ms": run.number("duration_ms"),
        "folder": run.detail_text("folder"),
        "output": run.detail_text("output"),
        "tree": run.detail_text("tree"),
        "commit": run.detail_text("commit"),
        "session": r.name(run.session),
        "timestamp": run.at,
    })
}

pub fn ephemeral(note: &crate::model::session::Ephemeral) -> Value {
    json!({ "message": note.text, "type": note.category, "timestamp": note.at })
}
