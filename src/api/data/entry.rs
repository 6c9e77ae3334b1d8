//! Entries in JSON.

use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::Reader;
use crate::model::checkpoint::State;
use crate::model::entry::{Entry, Evidence, Handoff};
use crate::model::freshness::Freshness;
use crate::model::session::Ephemeral;
use crate::model::story::Story;
use crate::model::time::Time;
use crate::model::values::is_default;

/// A log entry, as `log` and `export` give it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Log")]
pub struct LogData {
    pub id: String,
    pub issue_id: String,
    pub session_id: String,
    pub message: String,
    #[serde(rename = "type")]
    pub type_word: String,
    pub timestamp: Time,
    #[serde(skip_serializing_if = "is_default")]
    pub work_session_id: String,
    #[serde(skip_serializing_if = "is_default")]
    pub state: String,
}

impl LogData {
    pub(in crate::api) fn of(r: &Reader, issue_id: &str, entry: &Entry) -> LogData {
        LogData {
            id: entry.alias.clone(),
            issue_id: issue_id.into(),
            session_id: r.name(entry.session),
            message: entry.text.clone(),
            type_word: entry.type_word().into(),
            timestamp: entry.at,
            work_session_id: entry
                .log()
                .map(|log| log.work_session.clone())
                .unwrap_or_default(),
            state: entry.state.to_string(),
        }
    }
}

/// A handoff, as `handoff` and `export` give it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Handoff")]
pub struct HandoffData {
    id: String,
    issue_id: String,
    session_id: String,
    timestamp: Time,
    #[serde(skip_serializing_if = "is_default")]
    note: String,
    automatic: bool,
    #[serde(skip_serializing_if = "is_default")]
    done: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    remaining: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    decisions: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    uncertain: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    blockers: Vec<String>,
    duration_seconds: i64,
    #[serde(skip_serializing_if = "is_default")]
    branch: String,
    #[serde(skip_serializing_if = "is_default")]
    commit: String,
    dirty_count: usize,
    #[serde(skip_serializing_if = "is_default")]
    dirty_files: Vec<String>,
}

impl HandoffData {
    pub(in crate::api) fn of(r: &Reader, entry: &Entry, handoff: &Handoff) -> HandoffData {
        HandoffData {
            id: entry.alias.clone(),
            issue_id: r.name(entry.subject),
            session_id: r.name(entry.session),
            timestamp: entry.at,
            note: entry.text.clone(),
            automatic: handoff.automatic,
            done: handoff.done.clone(),
            remaining: handoff.remaining.clone(),
            decisions: handoff.decisions.clone(),
            uncertain: handoff.uncertain.clone(),
            blockers: handoff.blockers.clone(),
            duration_seconds: handoff.duration_seconds,
            branch: handoff.branch.clone(),
            commit: entry.commit.clone(),
            dirty_count: handoff.dirty_count.unwrap_or(0),
            dirty_files: handoff.dirty_files().to_vec(),
        }
    }
}

/// An entry inside a task's context.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Entry")]
pub struct EntryData {
    pub id: String,
    pub message: String,
    #[serde(rename = "type")]
    pub type_word: String,
    pub session: String,
    pub timestamp: Time,
    #[serde(skip_serializing_if = "is_default")]
    pub state: String,
    #[serde(skip_serializing_if = "is_default")]
    pub resolution: String,
    #[serde(skip_serializing_if = "is_default")]
    pub owner: String,
    #[serde(skip_serializing_if = "is_default")]
    pub commit: String,
}

impl EntryData {
    pub(in crate::api) fn of(r: &Reader, entry: &Entry) -> EntryData {
        EntryData {
            id: entry.alias.clone(),
            message: entry.text.clone(),
            type_word: entry.type_word().into(),
            session: r.name(entry.session),
            timestamp: entry.at,
            state: entry.state.to_string(),
            resolution: entry.resolution.clone(),
            owner: entry.owner().into(),
            commit: entry.commit.clone(),
        }
    }

    pub(in crate::api) fn all<'a>(
        r: &Reader,
        entries: impl Iterator<Item = &'a Entry>,
    ) -> Vec<EntryData> {
        entries.map(|entry| EntryData::of(r, entry)).collect()
    }
}

/// It keeps its entry, which its text is made from.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Checkpoint")]
pub struct CheckpointData {
    id: String,
    issue_id: String,
    #[serde(rename = "type")]
    type_word: String,
    message: String,
    session: String,
    timestamp: Time,
    commit: String,
    branch: String,
    file_count: usize,
    /// The first few files that it leaves out.
    skipped: Vec<String>,
    skipped_count: usize,
    commit_count: usize,
    #[serde(skip)]
    pub entry: Entry,
}

impl CheckpointData {
    pub(in crate::api) fn of(r: &Reader, entry: &Entry) -> CheckpointData {
        let state = State::of(entry);
        CheckpointData {
            id: entry.alias.clone(),
            issue_id: r.name(entry.subject),
            type_word: entry.type_word().into(),
            message: entry.text.clone(),
            session: r.name(entry.session),
            timestamp: entry.at,
            commit: state.commit,
            branch: state.branch,
            file_count: state.files,
            skipped: state.skipped,
            skipped_count: state.skipped_count,
            commit_count: state.commits,
            entry: entry.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Comment")]
pub struct CommentData {
    pub id: String,
    pub issue_id: String,
    pub session_id: String,
    pub text: String,
    pub created_at: Time,
}

impl CommentData {
    pub(in crate::api) fn of(r: &Reader, entry: &Entry) -> CommentData {
        CommentData {
            id: entry.alias.clone(),
            issue_id: r.name(entry.subject),
            session_id: r.name(entry.session),
            text: entry.text.clone(),
            created_at: entry.at,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct PlanData {
    plan: Vec<StepData>,
    /// The first pending step, else the first thing that a handoff left.
    next_step: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Step")]
struct StepData {
    id: String,
    text: String,
    status: String,
    result: String,
}

impl PlanData {
    pub(in crate::api) fn of(story: &Story) -> PlanData {
        let step = |step: &Entry| StepData {
            id: step.alias.clone(),
            text: step.text.clone(),
            status: step.state.to_string(),
            result: step.resolution.clone(),
        };
        PlanData {
            plan: story.plan().into_iter().map(step).collect(),
            next_step: story.next_step(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Evidence")]
pub struct EvidenceData {
    id: String,
    command: String,
    pub exit_code: i64,
    /// Whether the files have changed since. Null when the worktree was not looked at.
    stale: Option<bool>,
    duration_ms: i64,
    folder: String,
    output: String,
    tree: String,
    commit: String,
    session: String,
    timestamp: Time,
}

impl EvidenceData {
    pub(in crate::api) fn of(
        r: &Reader,
        entry: &Entry,
        run: &Evidence,
        freshness: Option<&Freshness>,
    ) -> EvidenceData {
        EvidenceData {
            id: entry.alias.clone(),
            command: entry.text.clone(),
            exit_code: run.exit_code,
            stale: freshness.map(|freshness| run.elsewhere || freshness.is_stale(run)),
            duration_ms: run.duration_ms,
            folder: run.folder.clone(),
            output: run.output.clone(),
            tree: run.tree.clone(),
            commit: entry.commit.clone(),
            session: r.name(entry.session),
            timestamp: entry.at,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "EphemeralLog")]
pub struct EphemeralData {
    message: String,
    #[serde(rename = "type")]
    type_word: String,
    timestamp: Time,
}

impl EphemeralData {
    pub(in crate::api) fn of(note: &Ephemeral) -> EphemeralData {
        EphemeralData {
            message: note.text.clone(),
            type_word: note.category.clone(),
            timestamp: note.at,
        }
    }
}
