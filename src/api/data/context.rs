//! A task's whole context in JSON.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::task::TaskJson;
use super::{
    BriefTask, CheckpointData, CodeData, CommentData, EntryData, EphemeralData, EvidenceData,
    NoteData, PlanData,
};
use crate::api::memory::recall::MemoryData;
use crate::engine::Reader;
use crate::model::captured::Captured;
use crate::model::checkpoint::{State, kept};
use crate::model::entry::{Entry, EntryBody, EntryKind, Handoff, Verdict};
use crate::model::ids::TaskId;
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::is_default;
use crate::work::handoff::context::Context;
use crate::work::workflow::evidence;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Context")]
pub struct ContextData {
    #[serde(flatten)]
    task: TaskJson,
    #[serde(flatten)]
    plan: PlanData,
    #[serde(flatten)]
    unset: UnsetKeys,
    #[serde(flatten)]
    code: CodeData,
    remaining: Vec<String>,
    /// The newest handoff did not name what remains, so that may be done.
    remaining_carried_over: bool,
    blockers: Vec<EntryData>,
    questions: Vec<EntryData>,
    decisions: Vec<EntryData>,
    /// The questions that were answered. Each answer is its `resolution`.
    rulings: Vec<EntryData>,
    dead_ends: Vec<EntryData>,
    /// The decisions and dead ends of related tasks.
    inherited: Vec<Inherited>,
    evidence: Vec<EvidenceData>,
    ephemeral: Vec<EphemeralData>,
    /// The newest of `handoffs`.
    handoff: Option<ContextHandoff>,
    handoffs: Vec<ContextHandoff>,
    logs: Vec<EntryData>,
    comments: Vec<CommentData>,
    checkpoints: Vec<CheckpointData>,
    sessions: Vec<Stint>,
    /// The parent first.
    ancestors: Vec<BriefTask>,
    children: Vec<BriefTask>,
    dependencies: Vec<String>,
    waits_for: Vec<BriefTask>,
    documents: Vec<String>,
    /// The change that it is part of.
    feature_id: String,
    /// The capability that it is part of.
    spec_feature_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    git: Option<SinceStart>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    review_history: Vec<ReviewData>,
    #[serde(skip_serializing_if = "Option::is_none")]
    captured: Option<Captured>,
    /// On a resume: the first lessons and pinned notes, and how many there are if those are not all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lessons: Vec<NoteData>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lessons_total: Option<usize>,
    /// On a resume: what other tasks know that bears on this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    memories: Vec<MemoryData>,
}

/// A context always has these keys. A task gives those that are set, and this gives the rest as empty.
#[derive(Serialize, JsonSchema)]
struct UnsetKeys {
    #[serde(skip_serializing_if = "is_default")]
    description: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    acceptance: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    labels: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    parent_id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    review_requested_by_session: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    closed_by_session: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Inherited {
    issue_id: String,
    #[serde(flatten)]
    entry: EntryData,
}

/// Unlike a `Handoff`, it has every key.
#[derive(Clone, Serialize, JsonSchema)]
struct ContextHandoff {
    id: String,
    session: String,
    timestamp: Time,
    note: String,
    automatic: bool,
    done: Vec<String>,
    remaining: Vec<String>,
    decisions: Vec<String>,
    uncertain: Vec<String>,
    blockers: Vec<String>,
    duration_seconds: i64,
    branch: String,
    commit: String,
    dirty_count: usize,
    dirty_files: Vec<String>,
}

/// One session's work on the task.
#[derive(Serialize, JsonSchema)]
struct Stint {
    id: String,
    name: String,
    started_at: Time,
    duration_seconds: i64,
}

/// The worktree, compared with where work on the task last started.
#[derive(Serialize, JsonSchema)]
struct SinceStart {
    start_commit: String,
    start_branch: String,
    started_at: Time,
    current_commit: String,
    current_branch: String,
    commits_since_start: u64,
    dirty_files: usize,
    files_changed: u64,
    additions: u64,
    deletions: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Review")]
struct ReviewData {
    id: String,
    decision: String,
    summary: String,
    reviewer_session: String,
    reviewed_by: String,
    requested_by: String,
    self_review: bool,
    superseded: bool,
    created_at: Time,
}

impl ContextData {
    /// It runs git.
    pub(in crate::api) fn of(r: &Reader, context: &Context) -> Result<ContextData> {
        let Context {
            task,
            story,
            placement,
            lessons,
            ..
        } = context;
        let freshness = match &context.freshness {
            Some(freshness) => Some(freshness.clone()),
            None => evidence::freshness(r, task, story)?,
        };
        let handoffs: Vec<_> = story
            .handoffs()
            .map(|(entry, handoff)| ContextHandoff::of(r, entry, handoff))
            .collect();
        let briefs = |tasks: &[Task]| tasks.iter().map(BriefTask::of).collect();
        let name_of = |id: Option<TaskId>| id.map(|id| r.name(id)).unwrap_or_default();
        let inherited = |(task, entry): &(String, Entry)| Inherited {
            issue_id: task.clone(),
            entry: EntryData::of(r, entry),
        };
        let remaining = story.remaining();
        Ok(ContextData {
            captured: context.captured.clone(),
            lessons: lessons.notes.iter().map(NoteData::of).collect(),
            lessons_total: (lessons.total > lessons.notes.len()).then_some(lessons.total),
            memories: context.memories.iter().map(MemoryData::of).collect(),
            task: TaskJson::of(r, task),
            plan: PlanData::of(story),
            unset: UnsetKeys::of(r, task),
            code: CodeData::or_nothing(r, task),
            remaining: remaining.items,
            remaining_carried_over: remaining.carried_over,
            blockers: EntryData::all(r, story.open_blockers()),
            questions: EntryData::all(r, story.open_questions()),
            decisions: EntryData::all(r, story.decisions()),
            rulings: EntryData::all(r, story.0.iter().filter(|entry| entry.is_ruling())),
            dead_ends: EntryData::all(r, story.0.iter().filter(|entry| entry.is_dead_end())),
            inherited: context.inherited.iter().map(inherited).collect(),
            evidence: story
                .runs()
                .map(|(entry, run)| EvidenceData::of(r, entry, run, freshness.as_ref()))
                .collect(),
            ephemeral: context.ephemeral.iter().map(EphemeralData::of).collect(),
            handoff: handoffs.last().cloned(),
            handoffs,
            logs: EntryData::all(r, story.of_kind(EntryKind::Log)),
            comments: story
                .of_kind(EntryKind::Comment)
                .map(|entry| CommentData::of(r, entry))
                .collect(),
            checkpoints: kept(story)
                .map(|entry| CheckpointData::of(r, entry))
                .collect(),
            sessions: stints(context),
            ancestors: briefs(&context.ancestors),
            children: briefs(&r.store.children(task.id)?),
            dependencies: task.keys(Task::DEPENDS).map(|id| r.name(id)).collect(),
            waits_for: briefs(&context.waits_for),
            documents: placement.documents.clone(),
            feature_id: name_of(placement.change),
            spec_feature_id: name_of(placement.capability),
            git: since_start(r, context),
            review_history: reviews(r, context),
        })
    }
}

impl UnsetKeys {
    fn of(r: &Reader, task: &Task) -> UnsetKeys {
        let if_empty = |text: &str| text.is_empty().then(String::new);
        UnsetKeys {
            description: if_empty(task.text(Task::DESCRIPTION)),
            acceptance: if_empty(task.text(Task::ACCEPTANCE)),
            labels: task.labels().is_empty().then(Vec::new),
            parent_id: if_empty(&r.name_in(task, Task::PARENT)),
            review_requested_by_session: if_empty(&r.name_in(task, Task::REVIEW_REQUESTED_BY)),
            closed_by_session: if_empty(&r.name_in(task, Task::CLOSED_BY)),
        }
    }
}

impl ContextHandoff {
    fn of(r: &Reader, entry: &Entry, handoff: &Handoff) -> ContextHandoff {
        let Handoff {
            done,
            remaining,
            decisions,
            uncertain,
            blockers,
            branch,
            ..
        } = handoff.clone();
        ContextHandoff {
            id: entry.alias.clone(),
            session: r.name(entry.session),
            timestamp: entry.at,
            note: entry.text.clone(),
            automatic: handoff.automatic,
            done,
            remaining,
            decisions,
            uncertain,
            blockers,
            duration_seconds: handoff.duration_seconds,
            branch,
            commit: entry.commit.clone(),
            dirty_count: handoff.dirty_count.unwrap_or(0),
            dirty_files: handoff.dirty_files().to_vec(),
        }
    }
}

fn stints(context: &Context) -> Vec<Stint> {
    let stints = context.story.stints().into_iter().map(|stint| {
        let session = &context.sessions[&stint.session];
        Stint {
            id: session.name.clone(),
            name: session.text(Session::NAME).into(),
            started_at: stint.started_at,
            duration_seconds: stint.seconds,
        }
    });
    stints.collect()
}

fn since_start(r: &Reader, context: &Context) -> Option<SinceStart> {
    let tree = context.tree(r.app)?;
    let head = r.app.head();
    Some(SinceStart {
        start_commit: tree.start.commit.clone(),
        start_branch: State::of(tree.start).branch,
        started_at: tree.start.at,
        current_commit: head.commit.clone(),
        current_branch: head.branch.clone(),
        commits_since_start: tree.progress.commits,
        dirty_files: tree.dirty_files,
        files_changed: tree.progress.files,
        additions: tree.progress.additions,
        deletions: tree.progress.deletions,
    })
}

fn reviews(r: &Reader, context: &Context) -> Vec<ReviewData> {
    let mut reviews = Vec::new();
    let mut newest_stands = false;
    for entry in &context.story.0 {
        let EntryBody::Review(review) = &entry.body else {
            continue;
        };
        newest_stands = review.verdict != Verdict::Approved || context.task.is_approved();
        reviews.push(ReviewData {
            id: entry.alias.clone(),
            decision: review.verdict.to_string(),
            summary: entry.text.clone(),
            reviewer_session: r.name(entry.session),
            reviewed_by: review.reviewed_by.clone(),
            requested_by: review.requested_by.map(|id| r.name(id)).unwrap_or_default(),
            self_review: review.self_review,
            superseded: true,
            created_at: entry.at,
        });
    }
    if let Some(newest) = reviews.last_mut() {
        newest.superseded = !newest_stands;
    }
    reviews
}
