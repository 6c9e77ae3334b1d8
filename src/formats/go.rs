//! An issue of the Go td, from its export or its store. Our own export is that format with more keys.

use anyhow::Result;
use serde_json::json;

use super::item::{Happening, Incoming, Item, Link, Role, Who, labels};
use super::object::Object;
use crate::model::entry::{Body, HANDOFF_LISTS, state};
use crate::model::event::{Fields, fields, kind};
use crate::model::ids::Kind;
use crate::model::task::{HOLDER, IMPLEMENTER};
use crate::model::values::{LogType, Priority, Status, TaskType};

/// How the log of each change of status begins.
const TRANSITIONS: &[(&str, &str)] = &[
    ("Started work", "start"),
    ("Started", "start"),
    ("Stopped work", "unstart"),
    ("Submitted for review", "review"),
    ("Approved", "approve"),
    ("Rejected", "reject"),
    ("Blocked", "block"),
    ("Unblocked", "unblock"),
    ("Auto-unblocked", "unblock"),
    ("Closed", "close"),
    ("Reopened", "reopen"),
];

pub fn exported(element: Object) -> Result<Item> {
    task(element).map(Item::from)
}

/// Reads `{issue, logs, handoffs, dependencies, files}`, or an issue alone.
pub fn task(mut element: Object) -> Result<Incoming> {
    let mut issue =
        if element.0.contains_key("issue") { element.object("issue")? } else { std::mem::take(&mut element) };
    // Our export states what otherwise has to be inferred from the logs.
    let is_ours = issue.0.contains_key("version");
    issue.discard(&["version", "blocked"]);
    let status = issue.word("status")?.unwrap_or(Status::Open);
    let names = match issue.peek("labels") {
        "" if issue.0.get("labels").is_some_and(|labels| labels.is_array()) => issue.texts("labels")?,
        _ => issue.text("labels")?.split(',').map(String::from).collect(),
    };
    let fields = fields! {
        "title": issue.required("title")?,
        "status": status,
        "type": issue.word("type")?.unwrap_or(TaskType::Task),
        "priority": issue.word("priority")?.unwrap_or(Priority::P2),
        "points": issue.number("points")?,
        "minor": issue.flag("minor")?,
        "description": issue.text("description")?,
        "acceptance": issue.text("acceptance")?,
        "sprint": issue.text("sprint")?,
        "labels": labels(names),
        "created_branch": issue.text("created_branch")?,
        "reviewed_at": issue.time("reviewed_at")?,
        "closed_at": issue.time("closed_at")?,
        "deleted_at": issue.time("deleted_at")?,
        "due_date": issue.date("due_date")?,
        "defer_until": issue.date("defer_until")?,
        "defer_count": issue.number("defer_count")?,
        "files": element.objects("files")?.into_iter().map(file).collect::<Result<Fields>>()?,
    };
    let mut task = Incoming::new(Kind::Task, issue.required("id")?, issue.time("created_at")?, fields);
    task.odd_status = issue.peek("status").into();
    task.updated_at = issue.time("updated_at")?;
    let implementer = Who::session(issue.text("implementer_session")?);
    task.people.push((IMPLEMENTER, implementer.clone()));
    for (field, key) in [
        ("creator", "creator_session"),
        ("reviewer", "reviewer_session"),
        ("review_requested_by", "review_requested_by_session"),
        ("closed_by", "closed_by_session"),
    ] {
        task.people.push((field, Who::session(issue.text(key)?)));
    }
    task.links = links(&mut issue, &mut element)?;
    task.history = history(&mut element, is_ours)?;
    if is_ours {
        task.people.push((HOLDER, Who::session(issue.text("holder_session")?)));
        for field in ["design", "change", "capability", "rejection", "delta", "renamed_from"] {
            task.fields.insert(field.into(), issue.text(field)?.into());
        }
        let checks = issue.texts("checks")?.into_iter().map(|check| (check, true.into()));
        task.fields.insert("checks".into(), checks.collect::<Fields>().into());
        task.fields.insert("not_work".into(), issue.flag("not_work")?.into());
        task.fields.insert("implementers".into(), element.object("implementers")?.0.into());
    } else {
        infer(&mut task, status, implementer);
    }
    issue.0.extend(element.rest());
    task.fields.insert("metadata".into(), issue.metadata().into());
    Ok(task)
}

fn file(mut row: Object) -> Result<(String, serde_json::Value)> {
    let role = Some(row.text("role")?).filter(|role| !role.is_empty()).unwrap_or("implementation".into());
    let link = json!({ "role": role, "sha": row.text("linked_sha")?, "linked_at": row.time("linked_at")? });
    Ok((row.required("file_path")?, link))
}

fn links(issue: &mut Object, element: &mut Object) -> Result<Vec<Link>> {
    let parent = Some(issue.text("parent_id")?).filter(|parent| !parent.is_empty());
    let mut links = Vec::from_iter(parent.map(|parent| Link::new(Role::Parent, parent)));
    for mut edge in element.objects_or("dependencies", Some("depends_on_id"))? {
        let role = match edge.text("relation_type")?.as_str() {
            "" | "depends_on" => Role::Depends,
            other => Role::Related(other.into()),
        };
        links.push(Link::new(role, edge.required("depends_on_id")?));
    }
    for mut link in element.objects("links")? {
        links.push(Link::new(Role::Related(link.required("kind")?), link.required("target")?));
    }
    Ok(links)
}

fn history(element: &mut Object, is_ours: bool) -> Result<Vec<Happening>> {
    let mut handoffs = element.objects("handoffs")?;
    handoffs.extend(Some(element.object("handoff")?).filter(|only| !only.0.is_empty()));
    let logs = element.objects("logs")?.into_iter().map(|row| log(row, is_ours));
    let comments = element.objects("comments")?.into_iter().map(comment);
    let mut history =
        logs.chain(handoffs.into_iter().map(handoff)).chain(comments).collect::<Result<Vec<_>>>()?;
    history.sort_by_key(|entry| entry.at);
    Ok(history)
}

/// An entry whose details are all of the row that is left.
pub fn entry(kind: &'static str, mut row: Object, time: &str, mut body: Body) -> Result<Happening> {
    let (id, at, by) = (row.text("id")?, row.time(time)?, Who::session(row.text("session_id")?));
    let mark = |mut mark: Object| Ok((mark.number("part")?, mark.required("state")?, mark.text("text")?));
    let marks = row.objects("marks")?.into_iter().map(mark).collect::<Result<_>>()?;
    row.discard(&["issue_id", "alias", "type", "text", "state"]);
    body.detail.extend(row.rest());
    Ok(Happening { marks, ..Happening::new(kind, &id, at, by, body) })
}

pub fn log(mut row: Object, is_ours: bool) -> Result<Happening> {
    let (text, category) = (row.text("message")?, row.text("type")?);
    let mut body = Body::log(category.parse().unwrap_or(LogType::Progress), &text);
    if !category.is_empty() && category.parse::<LogType>().is_err() {
        body.category = category;
    }
    let transition = transition(&body).filter(|_| !is_ours);
    let body = body.with("transition", transition).with("work_session", row.text("work_session_id")?);
    entry(kind::LOG, row, "timestamp", body)
}

fn transition(log: &Body) -> Option<&'static str> {
    let text = match log.category.as_str() {
        // These begin with the agent's name in brackets.
        "security" => log.text.split_once("] ")?.1,
        "progress" | "blocker" => &log.text,
        _ => return None,
    };
    let begins = |words: &str| {
        text.strip_prefix(words)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':') || rest.starts_with(" ("))
    };
    TRANSITIONS.iter().find(|(words, _)| begins(words)).map(|(_, name)| *name)
}

fn handoff(mut row: Object) -> Result<Happening> {
    let mut body = Body { text: row.text("note")?, ..Body::default() };
    for list in HANDOFF_LISTS {
        body = body.with(list, Some(row.texts(list)?).filter(|items| !items.is_empty()));
    }
    entry(kind::HANDOFF, row, "timestamp", body)
}

fn comment(mut row: Object) -> Result<Happening> {
    let body = Body { text: row.text("text")?, ..Body::default() };
    entry(kind::COMMENT, row, "created_at", body)
}

pub fn transition_of(entry: &Happening) -> &str {
    entry.body.detail.get("transition").and_then(|name| name.as_str()).unwrap_or("")
}

/// Works out from the logs what the Go td does not store: open blockers, the claim, and a rejection.
fn infer(task: &mut Incoming, status: Status, implementer: Who) {
    let is_unfinished = status != Status::Closed && task.fields["deleted_at"].is_null();
    let mut is_cleared = !is_unfinished;
    for entry in task.history.iter_mut().rev() {
        let is_lifted = transition_of(entry) == "block" && status != Status::Blocked;
        if entry.body.state == state::OPEN && (is_cleared || is_lifted) {
            entry.marks.push((0, state::RESOLVED.into(), String::new()));
        }
        is_cleared |= is_lifted || matches!(transition_of(entry), "unblock" | "close" | "approve" | "reopen");
    }
    let last_act = task.history.iter().rfind(|entry| entry.kind != kind::COMMENT);
    let is_held = status == Status::InProgress && last_act.is_none_or(|entry| entry.kind != kind::HANDOFF);
    task.people.push((HOLDER, if is_held { implementer.clone() } else { Who::Nobody }));
    let verdict = task
        .history
        .iter()
        .rfind(|entry| matches!(transition_of(entry), "reject" | "review" | "close" | "approve"));
    let rejection = verdict
        .filter(|entry| transition_of(entry) == "reject" && status < Status::InReview)
        .map(|entry| entry.body.text.strip_prefix("Rejected: ").unwrap_or(&entry.body.text));
    task.fields.insert("rejection".into(), rejection.into());
    let starters = task.history.iter().filter(|entry| transition_of(entry) == "start");
    task.implementers = starters.map(|entry| entry.by.clone()).chain([implementer]).collect();
}
