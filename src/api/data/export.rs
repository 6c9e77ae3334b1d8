//! A task as an element of the Go td's export, with further keys for what only this td has.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::task::TaskJson;
use super::{CommentData, FileData, HandoffData, LogData};
use crate::engine::Reader;
use crate::model::entry::{Entry, EntryKind, EntryState, Handoff};
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::values::is_default;

#[derive(Serialize, JsonSchema)]
pub struct ExportedTask {
    issue: Issue,
    logs: Vec<Marked<ExportedLog>>,
    handoffs: Vec<Marked<ExportedHandoff>>,
    dependencies: Vec<Dependency>,
    files: Vec<FileData>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comments: Vec<CommentData>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<Link>,
    /// By the UUID of each session that worked on it.

    #[serde(skip_serializing_if = "is_default")]
    implementers: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct Issue {
    #[serde(flatten)]
    task: TaskJson,
    #[serde(skip_serializing_if = "is_default")]
    capability: String,
}

#[derive(Serialize, JsonSchema)]
struct ExportedLog {
    #[serde(flatten)]
    log: LogData,
    /// Whatever else was stored with it, so that an import loses nothing.
    #[serde(flatten)]
    details: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct ExportedHandoff {
    #[serde(flatten)]
    handoff: HandoffData,
    #[serde(skip_serializing_if = "is_default")]
    nothing_remains: bool,
}

#[derive(Serialize, JsonSchema)]
struct Marked<T> {
    #[serde(flatten)]
    entry: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
}

/// A part of an entry that was resolved or superseded.
#[derive(Serialize, JsonSchema)]
struct Mark {
    part: i64,
    state: String,
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Dependency {
    issue_id: String,
    depends_on_id: String,
    relation_type: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Link {
    kind: String,
    target: String,
}

impl ExportedTask {
    pub(in crate::api) fn of(r: &Reader, task: &Task) -> Result<ExportedTask> {
        let story = r.story(task.id)?;
        let log = |entry| Ok(Marked::of(&story, entry, ExportedLog::of(r, task, entry)?));
        let handoff = |(entry, handoff): (&Entry, &Handoff)| {
            Marked::of(
                &story,
                entry,
                ExportedHandoff {
                    handoff: HandoffData::of(r, entry, handoff),
                    nothing_remains: handoff.nothing_remains,
                },
            )
        };
        let dependency = |id| Dependency {
            issue_id: task.name.clone(),
            depends_on_id: r.name(id),
            relation_type: "depends_on",
        };
        let links = task.items(Task::LINKS).flat_map(|(id, kinds)| {
            kinds.into_iter().map(move |kind| Link {
                kind,
                target: r.name(id),
            })
        });
        Ok(ExportedTask {
            issue: Issue {
                task: TaskJson::of(r, task),
                capability: task.text(Task::CAPABILITY).into(),
            },
            logs: story
                .of_kind(EntryKind::Log)
                .map(log)
                .collect::<Result<_>>()?,
            handoffs: story.handoffs().map(handoff).collect(),
            dependencies: task.dependencies().into_iter().map(dependency).collect(),
            files: task
                .items(Task::FILES)
                .map(|(path, link)| FileData::of(task, path, link))
                .collect(),
            comments: story
                .of_kind(EntryKind::Comment)
                .map(|entry| CommentData::of(r, entry))
                .collect(),
            links: links.collect(),
            implementers: task
                .fields
                .items_at(&Task::IMPLEMENTERS.slot())
                .map(|(key, value)| (key.into(), value.clone()))
                .collect(),
        })
    }
}

impl ExportedLog {
    fn of(r: &Reader, task: &Task, entry: &Entry) -> Result<ExportedLog> {
        let log = LogData::of(r, &task.name, entry);
        let mut details = entry.stored_details().clone();
        if !details.is_empty() {
            let given = serde_json::to_value(&log)?;
            details.retain(|key, _| key != "work_session" && given.get(key).is_none());
        }
        Ok(ExportedLog { log, details })
    }
}

impl<T> Marked<T> {
    fn of(story: &Story, entry: &Entry, data: T) -> Marked<T> {
        let parts = std::iter::once(entry).chain(story.parts_of(entry));
        let marked =
            parts.filter(|part| !matches!(part.state, EntryState::Standing | EntryState::Open));
        Marked {
            entry: data,
            marks: marked
                .map(|part| Mark {
                    part: part.part,
                    state: part.state.to_string(),
                    text: part.resolution.clone(),
                })
                .collect(),
        }
    }
}
