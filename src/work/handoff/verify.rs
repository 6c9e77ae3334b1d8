//! Checking a task's record against the repository. Nothing is changed, and no stored command is run.

use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::documents::CHANGES;
use crate::engine::{App, Reader};
use crate::model::checkpoint::State;
use crate::model::entry::{Entry, EntryKind};
use crate::model::error::{Refusal, some_of};
use crate::model::lack::Kind;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::repo::Repo;
use crate::work::checkpoints::{self, Heads, Missing, Mode, Restored};
use crate::work::sessions::focus;
use crate::work::specs::{changes, render};
use crate::work::tasks::files::{self, Drift};
use crate::work::workflow::evidence;

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    pub kind: &'static str,
    pub message: String,
}

impl Finding {
    fn new(kind: &'static str, message: String) -> Finding {
        Finding { kind, message }
    }
}

/// Whether the record answers what a reader with no other knowledge would ask.
#[derive(Serialize, JsonSchema)]
pub struct ColdRead {
    pub state: bool,
    pub last_decision: bool,
    pub reason: bool,
    pub ruled_out: bool,
    pub next_step: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Verification")]
pub struct Verdict {
    pub id: String,
    pub ok: bool,
    /// Whether all of the work is here, or can be restored here.
    pub complete: bool,
    pub missing: Vec<Missing>,
    pub findings: Vec<Finding>,
    pub cold_read: ColdRead,
}

/// What is read of a task before the repository is compared with it.
struct Record {
    task: Task,
    story: Story,
    /// The hash of the worktree's content, which says whether evidence is stale.
    tree_hash: String,
    /// The OpenSpec change that the task is part of.
    change: Option<Task>,
    /// The paths that td writes itself, whose changes are not work.
    generated: Vec<String>,
}

impl Record {
    fn read(r: &Reader, id: Option<&str>) -> Result<Record> {
        let task = focus::task_or_current(r, id)?;
        let story = r.story(task.id)?;
        let change = r.store.tasks(changes::containing(r, [task.id])?)?.pop();
        let tree_hash = evidence::tree_for(r, &story)?.unwrap_or_default();
        Ok(Record {
            task,
            story,
            tree_hash,
            change,
            generated: evidence::generated(r)?,
        })
    }

    fn has_fresh_evidence(&self) -> bool {
        self.story
            .latest_runs()
            .iter()
            .any(|(_, run)| !run.is_stale(&self.tree_hash))
    }
}

pub fn verify(app: &App, id: Option<&str>) -> Result<Verdict> {
    let record = app.read(|r| Record::read(r, id))?;
    let Record { task, story, .. } = &record;
    let mut findings = changed_links(app, task);
    findings.extend(bad_evidence(&record));
    findings.extend(document_drift(app, &record)?);

    let mut missing = Vec::new();
    if let Some(repo) = app.worktree() {
        let code = code(app, task, story)?;
        findings.extend(missing_parts(repo, story, &code));
        findings.extend(restore_trouble(&code));
        if task.is_unfinished() && !record.has_fresh_evidence() {
            findings.extend(unrecorded_work(app, repo, &record, &code)?);
        }
        missing = code.lacking;
    }
    Ok(Verdict {
        id: task.name.clone(),
        ok: findings.is_empty(),
        complete: missing.is_empty(),
        missing,
        findings,
        cold_read: cold_read(task, story),
    })
}

fn changed_links(app: &App, task: &Task) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, link) in task.items(Task::FILES) {
        match files::drift(app, path, &link) {
            Drift::Unchanged => {}
            drift => findings.push(Finding::new(
                "file_changed",
                format!("the linked file {path} is {drift}"),
            )),
        }
    }
    findings
}

fn bad_evidence(record: &Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (entry, run) in record.story.latest_runs() {
        if !run.passed() {
            let message = format!(
                "`{}` last exited with {}; if it was a mistake, `td resolve {}`",
                entry.text, run.exit_code, entry.alias
            );
            findings.push(Finding::new("evidence_failing", message));
        } else if run.is_stale(&record.tree_hash) {
            let message = format!(
                "`{}` passed, but is stale: the files have changed since",
                entry.text
            );
            findings.push(Finding::new("evidence_stale", message));
        }
    }
    findings
}

fn document_drift(app: &App, record: &Record) -> Result<Option<Finding>> {
    let Some(name) = record.change.as_ref().and_then(Task::change) else {
        return Ok(None);
    };
    if !app.root().join(CHANGES).join(name).exists() {
        return Ok(None);
    }
    let only_check = render::Options {
        check: true,
        force: false,
    };
    let Err(error) = render::render(app, &render::Which::Named(&[name.into()]), only_check) else {
        return Ok(None);
    };
    let drift = error.downcast::<Refusal>()?;
    Ok(Some(Finding::new(
        "document_drift",
        format!("{}; {}", drift.message, drift.hint),
    )))
}

/// What resuming the task here would come to.
struct Code {
    state: Option<Entry>,
    /// `None` for a finished task, which nobody resumes.
    preview: Option<Restored>,
    lacking: Vec<Missing>,
}

impl Code {
    /// The state, unless it is only the commit that some other entry was written on.
    fn checkpoint(&self) -> Option<&Entry> {
        self.state
            .as_ref()
            .filter(|state| state.kind() == EntryKind::Checkpoint)
    }

    /// Whether the worktree has the state, and has changed none of its files since.
    fn is_here_as_saved(&self) -> bool {
        self.preview
            .as_ref()
            .is_some_and(|preview| preview.present && preview.newer.is_empty())
    }
}

fn code(app: &App, task: &Task, story: &Story) -> Result<Code> {
    let Heads { state, missing } = app.read(|r| checkpoints::heads(r, task.id, story))?;
    if !task.is_unfinished() {
        return Ok(Code {
            state,
            preview: None,
            lacking: Vec::new(),
        });
    }
    let preview = state
        .as_ref()
        .map(|state| checkpoints::preview(app, state, Mode::Resume))
        .transpose()?;
    let preview = preview.map(|preview| preview.report());
    let lacking = preview
        .iter()
        .flat_map(|preview| preview.missing.clone())
        .chain(missing)
        .collect();
    Ok(Code {
        state,
        preview,
        lacking,
    })
}

fn missing_parts(repo: &Repo, story: &Story, code: &Code) -> Vec<Finding> {
    let mut findings = Vec::new();
    let lost = entries_on_lost_commits(repo, story, code);
    for entry in &lost {
        let message = format!(
            "commit {} of {} is on no branch here",
            entry.commit, entry.alias
        );
        findings.push(Finding::new("commit_missing", message));
    }
    for part in &code.lacking {
        let kind = match part.kind {
            // The findings above have said it.
            Kind::Commit if !lost.is_empty() => continue,
            Kind::OtherHead => "two_heads",
            _ => "incomplete",
        };
        findings.push(Finding::new(
            kind,
            format!("{}; run `{}`", part.message, part.command),
        ));
    }
    findings
}

fn entries_on_lost_commits<'a>(repo: &Repo, story: &'a Story, code: &'a Code) -> Vec<&'a Entry> {
    // A checkpoint keeps its own commits, so once there is one the commits of other entries do not matter.
    if let Some(checkpoint) = code.checkpoint() {
        let is_lost = code
            .preview
            .as_ref()
            .is_some_and(|preview| preview.missing_commit.is_some());
        return if is_lost {
            vec![checkpoint]
        } else {
            Vec::new()
        };
    }
    let mut entries: Vec<_> = [story.last_handoff(), story.last_placed()]
        .into_iter()
        .flatten()
        .collect();
    entries.retain(|entry| !entry.commit.is_empty() && !repo.reaches(&entry.commit));
    entries.dedup_by(|next, entry| next.commit == entry.commit);
    entries
}

/// What someone who resumed the task here would have to sort out.
fn restore_trouble(code: &Code) -> Vec<Finding> {
    let (Some(saved), Some(preview)) = (&code.state, &code.preview) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    let clashing = [&preview.conflicts[..], &preview.in_the_way].concat();
    if !clashing.is_empty() {
        let message = format!(
            "checkpoint {} would conflict in {}",
            saved.alias,
            clashing.join(", ")
        );
        findings.push(Finding::new("checkpoint_conflict", message));
    }
    if let Some(operation) = State::of(saved).operation {
        let message = format!(
            "{} was taken in the middle of a {}",
            saved.alias, operation.kind
        );
        findings.push(Finding::new("operation_under_way", message));
    }
    findings
}

/// The commits and edits that came after the last entry or checkpoint.
fn unrecorded_work(app: &App, repo: &Repo, record: &Record, code: &Code) -> Result<Vec<Finding>> {
    let Record {
        story, generated, ..
    } = record;
    let checkpoint = code.checkpoint();
    let Some(last) = story.last_placed().or(checkpoint) else {
        return Ok(Vec::new());
    };
    let is_work = |path: &String| {
        !generated
            .iter()
            .any(|ours| Path::new(path).starts_with(ours))
    };
    let mut findings = Vec::new();

    let saved_commit = checkpoint.map(|checkpoint| checkpoint.commit.as_str());
    let since = repo
        .since(last.commit.as_str(), saved_commit.as_slice())
        .unwrap_or_default();
    // Committing just what a handoff saved is no new work.
    let saved = match story.handoffs().next_back() {
        Some((_, handoff)) if code.is_here_as_saved() => handoff.dirty_files(),
        _ => &[],
    };
    if since
        .files
        .iter()
        .any(|path| is_work(path) && !saved.contains(path))
    {
        let message = format!(
            "commits after the last entry ({}): {}",
            since.commits.len(),
            since.commits[0]
        );
        findings.push(Finding::new("unrecorded_work", message));
    }

    let mut dirty = match checkpoint {
        Some(checkpoint) => checkpoints::differs(app, checkpoint)?,
        None => repo.changes()?.keys().map(ToString::to_string).collect(),
    };
    dirty.retain(is_work);
    if !dirty.is_empty() {
        let message = format!(
            "no checkpoint holds the edits to {}; run `td checkpoint`",
            some_of(&dirty)
        );
        findings.push(Finding::new("unrecorded_work", message));
    }
    Ok(findings)
}

fn cold_read(task: &Task, story: &Story) -> ColdRead {
    const REASONS: &[&str] = &[
        "because",
        "since",
        "so that",
        " so ",
        " as ",
        " for ",
        " to ",
        "due to",
        "otherwise",
        ":",
        ";",
        "(",
        "因为",
    ];
    let decision = story
        .decisions()
        .next_back()
        .map(|entry| entry.text.to_lowercase());
    let is_account = |entry: &Entry| entry.kind() == EntryKind::Log && entry.transition().is_none();
    ColdRead {
        state: story.written_handoffs().next().is_some()
            || story.0.iter().any(is_account)
            || !story.plan().is_empty(),
        last_decision: decision.is_some(),
        reason: decision.is_some_and(|text| REASONS.iter().any(|word| text.contains(word))),
        ruled_out: story.0.iter().any(Entry::is_dead_end),
        next_step: story.next_step().is_some() || !task.is_unfinished(),
    }
}
