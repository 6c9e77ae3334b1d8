//! The JSON of a task's whole context.

use serde_json::{Value, json};

use super::{
    brief, checkpoint, comment, entry, ephemeral, evidence, handoff_content, merged, plan, present, task,
};
use crate::engine::Reader;
use crate::model::checkpoint::{State, kept};
use crate::model::entry::{Entry, EntryBody, EntryKind};
use crate::model::session::Session;
use crate::model::task::Task;
use crate::work::handoff::context::Context;

pub fn context(r: &Reader, context: &Context) -> Value {
    let Context { task: subject, story, placement, .. } = context;
    let handoffs: Vec<_> = story
        .handoffs()
        .map(|(entry, _)| {
            merged(json!({ "id": entry.alias, "session": r.name(entry.session) }), handoff_content(entry))
        })
        .collect();
    let sessions = story.stints().into_iter().map(|stint| {
        let session = &context.sessions[&stint.session];
        json!({
            "id": session.name,
            "name": session.text(Session::NAME),
            "started_at": stint.started_at,
            "duration_seconds": stint.seconds,
        })
    });
    let entries =
        |entries: &mut dyn Iterator<Item = &Entry>| entries.map(|each| entry(r, each)).collect::<Value>();
    let briefs = |tasks: &[Task]| tasks.iter().map(brief).collect::<Value>();
    let inherited =
        context.inherited.iter().map(|(task, each)| merged(json!({ "issue_id": task }), entry(r, each)));
    let runs = story.runs().map(|run| evidence(r, run, context.tree_hash.as_deref()));
    let remaining = story.remaining();
    let always = json!({
        "description": subject.text(Task::DESCRIPTION),
        "acceptance": subject.text(Task::ACCEPTANCE),
        "labels": subject.labels(),
        "parent_id": r.name_in(subject, Task::PARENT),
        "review_requested_by_session": r.name_in(subject, Task::REVIEW_REQUESTED_BY),
        "closed_by_session": r.name_in(subject, Task::CLOSED_BY),
        "remaining": remaining.items,
        "remaining_carried_over": remaining.carried_over,
        "blockers": entries(&mut story.open_blockers()),
        "questions": entries(&mut story.open_questions()),
        "decisions": entries(&mut story.decisions()),
        "dead_ends": entries(&mut story.0.iter().filter(|each| each.is_dead_end())),
        "inherited": inherited.collect::<Value>(),
        "evidence": runs.collect::<Value>(),
        "ephemeral": context.ephemeral.iter().map(ephemeral).collect::<Value>(),
        "handoff": handoffs.last(),
        "handoffs": handoffs,
        "logs": entries(&mut story.of_kind(EntryKind::Log)),
        "comments": story.of_kind(EntryKind::Comment).map(|each| comment(r, each)).collect::<Value>(),
        "checkpoints": kept(story).map(|each| checkpoint(r, each)).collect::<Value>(),
        "sessions": sessions.collect::<Value>(),
        "ancestors": briefs(&context.ancestors),
        "children": briefs(&context.children),
        "dependencies": subject.dependencies().into_iter().map(|id| r.name(id)).collect::<Value>(),
        "waits_for": briefs(&context.waits_for),
        "documents": placement.documents,
        "feature_id": placement.change.map(|id| r.name(id)).unwrap_or_default(),
        "spec_feature_id": placement.capability.map(|id| r.name(id)).unwrap_or_default(),
    });
    let when_set = json!({ "git": git(r, context), "review_history": reviews(r, context) });
    [plan(story), always, present(when_set)].into_iter().fold(task(r, subject), merged)
}

fn git(r: &Reader, context: &Context) -> Option<Value> {
    let (tree, head) = (context.tree(r.app)?, r.app.head());
    Some(json!({
        "start_commit": tree.start.commit.as_str(),
        "start_branch": State::of(tree.start).branch,
        "started_at": tree.start.at,
        "current_commit": head.commit,
        "current_branch": head.branch,
        "commits_since_start": tree.progress.commits,
        "dirty_files": tree.dirty_files,
        "files_changed": tree.progress.files,
        "additions": tree.progress.additions,
        "deletions": tree.progress.deletions,
    }))
}

fn reviews(r: &Reader, context: &Context) -> Vec<Value> {
    let newest = context.story.of_kind(EntryKind::Review).next_back().map(|entry| entry.event);
    let stands = |entry: &Entry| {
        Some(entry.event) == newest && (entry.type_word() != "approved" || context.task.has(Task::APPROVAL))
    };
    let review = |entry: &Entry| {
        let review = match &entry.body {
            EntryBody::Review(review) => review.clone(),
            _ => Default::default(),
        };
        json!({
            "id": entry.alias,
            "decision": entry.type_word(),
            "summary": entry.text,
            "reviewer_session": r.name(entry.session),
            "reviewed_by": review.reviewed_by,
            "requested_by": review.requested_by.map(|id| r.name(id)).unwrap_or_default(),
            "self_review": review.self_review,
            "superseded": !stands(entry),
            "created_at": entry.at,
        })
    };
    context.story.of_kind(EntryKind::Review).map(review).collect()
}
