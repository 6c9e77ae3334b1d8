//! Checking a task's record against the repository. Nothing is changed, and no stored command is run.

use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::App;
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

pub fn verify(app: &App, id: Option<&str>) -> Result<Verdict> {
    let (task, story, tree, change, generated) = app.read(|r| {
        let task = focus::task_or_current(r, id)?;
        let story = r.story(task.id)?;
        let change = r.store.tasks(changes::containing(r, [task.id])?)?.pop();
        Ok((
            task,
            story.clone(),
            evidence::tree_for(r, &story)?.unwrap_or_default(),
            change,
            evidence::generated(r)?,
        ))
    })?;
    let mut findings = Vec::new();
    let mut found = |kind, message: String| findings.push(Finding { kind, message });
    for (path, link) in task.items(Task::FILES) {
        match files::drift(app, path, &link) {
            Drift::Unchanged => {}
            drift => found("file_changed", format!("the linked file {path} is {drift}")),
        }
    }
    let runs = story.latest_runs();
    for (entry, run) in &runs {
        if !run.passed() {
            found(
                "evidence_failing",
                format!(
                    "`{}` last exited with {}; if it was a mistake, `td resolve {}`",
                    entry.text, run.exit_code, entry.alias
                ),
            );
        } else if run.is_stale(&tree) {
            found(
                "evidence_stale",
                format!("`{}` passed, but is stale: the files have changed since", entry.text),
            );
        }
    }
    if let Some(name) = change
        .as_ref()
        .and_then(Task::change)
        .filter(|name| app.root().join(crate::documents::CHANGES).join(name).exists())
    {
        let checked = render::render(
            app,
            &render::Which::Named(&[name.into()]),
            render::Options { check: true, force: false },
        );
        if let Err(error) = checked {
            let drift = error.downcast::<Refusal>()?;
            found("document_drift", format!("{}; {}", drift.message, drift.hint));
        }
    }
    let mut missing = Vec::new();
    if let Some(repo) = app.worktree() {
        let Code { state, preview, lacking } = code(app, &task, &story)?;
        missing = lacking;
        let head = state.as_ref().filter(|state| state.kind() == EntryKind::Checkpoint);
        // A checkpoint keeps its own commits, and is what counts once there is one.
        let named = if head.is_some() { Vec::new() } else { vec![story.last_handoff(), story.last_placed()] };
        let mut named: Vec<_> = named.into_iter().flatten().collect();
        named.retain(|entry| !entry.commit.is_empty() && !repo.reaches(entry.commit.as_str()));
        named.extend(
            head.filter(|_| preview.as_ref().is_some_and(|preview| preview.missing_commit.is_some())),
        );
        named.dedup_by(|next, entry| next.commit == entry.commit);
        for entry in &named {
            found(
                "commit_missing",
                format!("commit {} of {} is on no branch here", entry.commit.as_str(), entry.alias),
            );
        }
        for part in missing.iter().filter(|part| part.kind != Kind::Commit || named.is_empty()) {
            let kind = if part.kind == Kind::OtherHead { "two_heads" } else { "incomplete" };
            found(kind, format!("{}; run `{}`", part.message, part.command));
        }
        if let Some((saved, preview)) = state.as_ref().zip(preview.as_ref()) {
            let clashing = [&preview.conflicts[..], &preview.in_the_way].concat();
            if !clashing.is_empty() {
                found(
                    "checkpoint_conflict",
                    format!("checkpoint {} would conflict in {}", saved.alias, clashing.join(", ")),
                );
            }
            if let Some(operation) = State::of(saved).operation {
                found(
                    "operation_under_way",
                    format!("{} was taken in the middle of a {}", saved.alias, operation.kind),
                );
            }
        }
        let is_recorded = runs.iter().any(|(_, run)| !run.is_stale(&tree));
        if task.is_unfinished() && !is_recorded {
            let present = preview.is_some_and(|preview| preview.present && preview.newer.is_empty());
            unrecorded(app, repo, &story, head, present, &generated)?
                .into_iter()
                .for_each(|message| found("unrecorded_work", message));
        }
    }
    Ok(Verdict {
        id: task.name.clone(),
        ok: findings.is_empty(),
        complete: missing.is_empty(),
        missing,
        findings,
        cold_read: cold_read(&task, &story),
    })
}

/// What resuming the task here would come to.
struct Code {
    state: Option<Entry>,
    /// `None` for a finished task, which nobody resumes.
    preview: Option<Restored>,
    lacking: Vec<Missing>,
}

fn code(app: &App, task: &Task, story: &Story) -> Result<Code> {
    let Heads { state, missing } = app.read(|r| checkpoints::heads(r, task.id, story))?;
    if !task.is_unfinished() {
        return Ok(Code { state, preview: None, lacking: Vec::new() });
    }
    let preview = state.as_ref().map(|state| checkpoints::preview(app, state, Mode::Resume)).transpose()?;
    let preview = preview.map(|preview| preview.report());
    let lacking = preview.iter().flat_map(|preview| preview.missing.clone()).chain(missing).collect();
    Ok(Code { state, preview, lacking })
}

/// The commits and edits that came after the last entry or checkpoint.
fn unrecorded(
    app: &App,
    repo: &Repo,
    story: &Story,
    checkpoint: Option<&Entry>,
    present: bool,
    generated: &[String],
) -> Result<Vec<String>> {
    let Some(last) = story.last_placed().or(checkpoint) else { return Ok(Vec::new()) };
    let is_work = |path: &String| !generated.iter().any(|ours| Path::new(path).starts_with(ours));
    let mut messages = Vec::new();
    let saved_commit = checkpoint.map(|checkpoint| checkpoint.commit.as_str());
    let since = repo.since(last.commit.as_str(), saved_commit.as_slice()).unwrap_or_default();
    // Committing just what a handoff saved is no new work.
    let saved = match story.handoffs().next_back() {
        Some((_, handoff)) if present => handoff.dirty_files(),
        _ => &[],
    };
    if since.files.iter().any(|path| is_work(path) && !saved.contains(path)) {
        messages.push(format!(
            "commits after the last entry ({}): {}",
            since.commits.len(),
            since.commits[0]
        ));
    }
    let mut dirty = match checkpoint {
        Some(checkpoint) => checkpoints::differs(app, checkpoint)?,
        None => repo.changes()?.keys().map(ToString::to_string).collect(),
    };
    dirty.retain(is_work);
    if !dirty.is_empty() {
        messages.push(format!("no checkpoint holds the edits to {}; run `td checkpoint`", some_of(&dirty)));
    }
    Ok(messages)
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
    let decision = story.decisions().next_back().map(|entry| entry.text.to_lowercase());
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
