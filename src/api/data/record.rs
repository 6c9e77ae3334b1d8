//! Linked files, notes and work sessions in JSON.

use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::Reader;
use crate::model::ids;
use crate::model::note::Note;
use crate::model::task::{FileLink, Task};
use crate::model::time::Time;
use crate::model::values::is_default;
use crate::model::work_session::WorkSession;

/// One of a task's linked files.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "File")]
pub struct FileData {
    id: String,
    issue_id: String,
    pub file_path: String,
    pub role: String,
    linked_sha: String,
    /// Empty when that is not known.
    linked_at: String,
}

impl FileData {
    pub(in crate::api) fn of(task: &Task, path: &str, link: FileLink) -> FileData {
        FileData {
            id: ids::lengthened("ifl_", ids::derived(&format!("{} {path}", task.id)), 16),
            issue_id: task.name.clone(),
            file_path: path.into(),
            role: link.role,
            linked_sha: link.sha,
            linked_at: link.linked_at.map(|at| at.to_string()).unwrap_or_default(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Note")]
pub struct NoteData {
    pub id: String,
    pub title: String,
    pub content: String,
    created_at: Time,
    updated_at: Time,
    pub pinned: bool,
    pub archived: bool,
    #[serde(skip_serializing_if = "is_default")]
    deleted_at: Option<Time>,
    /// A lesson's text is its title.
    #[serde(skip_serializing_if = "is_default")]
    pub lesson: bool,
    /// The files that a lesson is about.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<String>,
    /// Why it was retired.
    #[serde(skip_serializing_if = "is_default")]
    pub retired: String,
}

impl NoteData {
    pub(in crate::api) fn of(note: &Note) -> NoteData {
        NoteData {
            id: note.name.clone(),
            title: note.text(Note::TITLE).into(),
            content: note.text(Note::CONTENT).into(),
            created_at: note.created_at,
            updated_at: note.updated_at,
            pinned: note.flag(Note::PINNED),
            archived: note.flag(Note::ARCHIVED),
            deleted_at: note.get(Note::DELETED_AT),
            lesson: note.flag(Note::LESSON),
            files: note.keys(Note::GLOBS).map(String::from).collect(),
            retired: note
                .text_if_set(Note::RETIREMENT)
                .filter(|_| !note.is_standing())
                .unwrap_or("")
                .into(),
        }
    }
}

/// Events hold no paths, so the worktree given is the one that the command runs in.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WorkSession")]
pub struct WorkSessionData {
    pub id: String,
    pub name: String,
    session_id: String,
    /// `active` or `ended`.
    pub status: &'static str,
    pub issues: Vec<String>,
    pub started_at: Time,
    start_sha: String,
    worktree_id: String,
    worktree_root: String,
    repo_root: String,
    #[serde(skip_serializing_if = "is_default")]
    ended_at: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    end_sha: String,
}

impl WorkSessionData {
    pub(in crate::api) fn of(r: &Reader, group: &WorkSession) -> WorkSessionData {
        WorkSessionData {
            id: group.name.clone(),
            name: group.text(WorkSession::NAME).into(),
            session_id: r.name_in(group, WorkSession::SESSION),
            status: if group.has(WorkSession::ENDED_AT) {
                "ended"
            } else {
                "active"
            },
            issues: group
                .keys(WorkSession::TASKS)
                .map(|id| r.name(id))
                .collect(),
            started_at: group.created_at,
            start_sha: group.text(WorkSession::START_SHA).into(),
            worktree_id: ids::lengthened("wt_", ids::derived(&r.app.worktree_key()), 12),
            worktree_root: r.app.worktree_key(),
            repo_root: r.app.home.root.to_string_lossy().into(),
            ended_at: group.get(WorkSession::ENDED_AT),
            end_sha: group.text(WorkSession::END_SHA).into(),
        }
    }
}
