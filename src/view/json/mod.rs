//! The JSON of tasks and entries. Keys may be added here, but never renamed or removed.

mod context;

use serde_json::{Value, json};

use crate::engine::Reader;
use crate::model::checkpoint::State;
use crate::model::entry::{Entry, Evidence};
use crate::model::ids;
use crate::model::note::Note;
use crate::model::story::Story;
use crate::model::task::{FileLink, Task};
use crate::model::work_session::WorkSession;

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
        "points": task.number(Task::POINTS),
        "implementer_session": r.name_in(task, Task::IMPLEMENTER),
        "creator_session": r.name_in(task, Task::CREATOR),
        "reviewer_session": r.name_in(task, Task::REVIEWER),
        "created_at": task.created_at,
        "updated_at": task.updated_at,
        "minor": task.flag(Task::MINOR),
        "defer_count": task.number(Task::DEFER_COUNT),
        "blocked": task.is_blocked(),
        "version": task.version,
    });
    let when_set = json!({
        "description": task.text(Task::DESCRIPTION),
        "acceptance": task.text(Task::ACCEPTANCE),
        "design": task.text(Task::DESIGN),
        "labels": task.labels(),
        "parent_id": r.name_in(task, Task::PARENT),
        "sprint": task.text(Task::SPRINT),
        "holder_session": task.state().holder().map(|holder| r.name(holder)),
        "review_requested_by_session": r.name_in(task, Task::REVIEW_REQUESTED_BY),
        "closed_by_session": r.name_in(task, Task::CLOSED_BY),
        "reviewed_at": task.get(Task::REVIEWED_AT), "closed_at": task.state().closed_at(),
        "deleted_at": task.get(Task::DELETED_AT),
        "created_branch": task.text(Task::CREATED_BRANCH),
        "defer_until": task.text(Task::DEFER_UNTIL),
        "due_date": task.text(Task::DUE_DATE),
        "change": task.change(),
        "delta": task.get(Task::DELTA),
        "renamed_from": task.text(Task::RENAMED_FROM),
        "not_work": task.get(Task::NOT_WORK),
        "stand_in": task.get(Task::STAND_IN),
        "checks": task.keys(Task::CHECKS).collect::<Value>(),
        "rejection": task.text(Task::REJECTION),
        "metadata": task.fields.at(&Task::METADATA.slot()),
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
        "type": entry.type_word(),
        "timestamp": entry.at,
    });
    merged(
        always,
        present(json!({ "work_session_id": entry.log().map(|log| &log.work_session), "state": entry.state })),
    )
}

/// A handoff, as `handoff` and `export` give it.
pub fn handoff(r: &Reader, entry: &Entry) -> Value {
    let ids =
        json!({ "id": entry.alias, "issue_id": r.name(entry.subject), "session_id": r.name(entry.session) });
    merged(ids, present(handoff_content(entry)))
}

fn handoff_content(entry: &Entry) -> Value {
    let handoff = entry.handoff().cloned().unwrap_or_default();
    json!({
        "timestamp": entry.at,
        "note": entry.text,
        "automatic": entry.is_automatic(),
        "done": handoff.done,
        "remaining": handoff.remaining,
        "decisions": handoff.decisions,
        "uncertain": handoff.uncertain,
        "blockers": handoff.blockers,
        "duration_seconds": handoff.duration_seconds, "branch": handoff.branch,
        "commit": entry.commit.as_str(),
        "dirty_count": handoff.dirty_count.unwrap_or(0),
        "dirty_files": handoff.dirty_files(),
    })
}

/// An entry inside a task's context.
pub fn entry(r: &Reader, entry: &Entry) -> Value {
    let always = json!({
        "id": entry.alias,
        "message": entry.text,
        "type": entry.type_word(),
        "session": r.name(entry.session),
        "timestamp": entry.at,
    });
    let when_set = json!({
        "state": entry.state,
        "resolution": entry.resolution,
        "owner": entry.owner(),
        "commit": entry.commit.as_str(),
    });
    merged(always, present(when_set))
}

pub fn checkpoint(r: &Reader, entry: &Entry) -> Value {
    let state = State::of(entry);
    json!({
        "id": entry.alias,
        "issue_id": r.name(entry.subject),
        "type": entry.type_word(),
        "message": entry.text,
        "session": r.name(entry.session),
        "timestamp": entry.at,
        "commit": entry.commit.as_str(),
        "branch": state.branch,
        "file_count": state.files,
        "skipped": state.skipped,
        "skipped_count": state.skipped_count,
        "commit_count": state.commits,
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
pub fn file(task: &Task, path: &str, link: &FileLink) -> Value {
    json!({
        "id": ids::lengthened("ifl_", ids::derived(&format!("{} {path}", task.id)), 16),
        "issue_id": task.name,
        "file_path": path,
        "role": link.role,
        "linked_sha": link.sha,
        "linked_at": link.linked_at.map(|at| at.to_string()).unwrap_or_default(),
    })
}

pub fn note(note: &Note) -> Value {
    let always = json!({
        "id": note.name,
        "title": note.text(Note::TITLE),
        "content": note.text(Note::CONTENT),
        "created_at": note.created_at,
        "updated_at": note.updated_at,
        "pinned": note.flag(Note::PINNED),
        "archived": note.flag(Note::ARCHIVED),
    });
    merged(always, present(json!({ "deleted_at": note.get(Note::DELETED_AT) })))
}

/// Events hold no paths, so the worktree given is the one that the command runs in.
pub fn work_session(r: &Reader, group: &WorkSession) -> Value {
    let always = json!({
        "id": group.name,
        "name": group.text(WorkSession::NAME),
        "session_id": r.name_in(group, WorkSession::SESSION),
        "status": if group.get(WorkSession::ENDED_AT).is_some() { "ended" } else { "active" },
        "issues": group.keys(WorkSession::TASKS).into_iter().map(|id| r.name(id)).collect::<Value>(),
        "started_at": group.created_at,
        "start_sha": group.text(WorkSession::START_SHA),
        "worktree_id": ids::lengthened("wt_", ids::derived(&r.app.worktree_key()), 12),
        "worktree_root": r.app.worktree_key(),
        "repo_root": r.app.home.root.to_string_lossy(),
    });
    merged(
        always,
        present(
            json!({ "ended_at": group.get(WorkSession::ENDED_AT), "end_sha": group.text(WorkSession::END_SHA) }),
        ),
    )
}

/// A plan's two keys.
pub fn plan(story: &Story) -> Value {
    let step = |step: &Entry| json!({ "id": step.alias, "text": step.text, "status": step.state, "result": step.resolution });
    json!({ "plan": story.plan().into_iter().map(step).collect::<Value>(), "next_step": story.next_step() })
}

/// `tree` is the worktree's hash, without which `stale` is null.
pub fn evidence(r: &Reader, (entry, run): (&Entry, &Evidence), tree: Option<&str>) -> Value {
    json!({
        "id": entry.alias,
        "command": entry.text,
        "exit_code": run.exit_code,
        "stale": tree.map(|tree| run.is_stale(tree)),
        "duration_ms": run.duration_ms,
        "folder": run.folder,
        "output": run.output,
        "tree": run.tree,
        "commit": entry.commit.as_str(),
        "session": r.name(entry.session),
        "timestamp": entry.at,
    })
}

pub fn ephemeral(note: &crate::model::session::Ephemeral) -> Value {
    json!({ "message": note.text, "type": note.category, "timestamp": note.at })
}
