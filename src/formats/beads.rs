//! A line of a beads `issues.jsonl`.

use anyhow::Result;
use serde_json::Value;

use super::item::{Happening, Incoming, Item, Link, Role, Who, alias_for, labels};
use super::malformed;
use super::object::{Object, object};
use crate::model::entry::{EntryBody, EntryKind, Log, StoredEntry, Transition};
use crate::model::fields::Values;
use crate::model::ids::Kind;
use crate::model::note::Note;
use crate::model::task::Task;
use crate::model::values::{LogType, Priority, Status, TaskType};

/// The date of a task that was deferred without one.
const INDEFINITELY: &str = "9999-12-31";

pub fn line(mut record: Object) -> Result<Item> {
    match record.peek("_type") {
        "memory" => {
            let (title, content) = (record.required("key")?, record.text("value")?);
            // A memory has no id, so one whose text changed is a further note.
            let alias = alias_for(Kind::Note, &format!("{title}\n{content}"));
            Ok(Incoming::new(
                Kind::Note,
                alias,
                None,
                Values::new().with(Note::TITLE, title).with(Note::CONTENT, content),
            )
            .into())
        }
        _ => task(record).map(Item::from),
    }
}

fn task(mut record: Object) -> Result<Incoming> {
    record.discard(&["dependency_count", "dependent_count", "comment_count"]);
    if record.peek("_type") == "issue" {
        record.discard(&["_type"]);
    }
    let (created_at, updated_at) = (record.time("created_at")?, record.time("updated_at")?);
    let (closed_at, deleted_at) = (record.time("closed_at")?, record.time("deleted_at")?);
    let status: Option<Status> = record.word("status")?;
    let (own_status, id) = (record.peek("status").to_owned(), record.text("id")?);
    let is_tombstone = own_status == "tombstone";
    if is_tombstone && record.peek("title").trim().is_empty() {
        record.0.insert("title".into(), "(deleted)".into());
    }
    let status = status.unwrap_or(match own_status.as_str() {
        "hooked" => Status::InProgress,
        "tombstone" => Status::Closed,
        _ => Status::Open,
    });
    let task_type = record.word("issue_type")?.unwrap_or(match record.peek("issue_type") {
        "enhancement" | "feat" | "user-story" | "user_story" => TaskType::Feature,
        "milestone" | "ms" => TaskType::Epic,
        _ => TaskType::Task,
    });
    let priority = match record.text("priority")?.as_str() {
        // Some releases left out a priority of zero.
        "" => Priority::P0,
        text => text
            .trim_end_matches(".0")
            .parse()
            .map_err(|_| malformed(format!("priority {text:?} is not 0 to 4")))?,
    };
    let mut defer_until = record.date("defer_until")?;
    if own_status == "deferred" && defer_until.is_empty() {
        defer_until = INDEFINITELY.into();
    }
    let title = record.required("title")?;
    let alias = if id.trim().is_empty() { alias_for(Kind::Task, &title) } else { id };
    let fields = Values::new()
        .with(Task::TITLE, title)
        .with(Task::STATUS, status)
        .with(Task::TYPE, task_type)
        .with(Task::PRIORITY, priority)
        .with(Task::DESCRIPTION, record.text("description")?)
        .with(Task::ACCEPTANCE, record.text("acceptance_criteria")?)
        .with(Task::DESIGN, record.text("design")?)
        .with_items(Task::LABELS, labels(record.texts("labels")?))
        .with(Task::CLOSED_AT, closed_at)
        .with(
            Task::DELETED_AT,
            deleted_at.or(is_tombstone.then(|| updated_at.or(created_at).unwrap_or_default())),
        )
        .with(Task::DUE_DATE, record.date("due_at")?)
        .with(Task::DEFER_UNTIL, defer_until);
    let mut task = Incoming { updated_at, ..Incoming::new(Kind::Task, alias, created_at, fields) };
    if status == Status::Open && own_status != "deferred" {
        task.odd_status = own_status;
    }
    let assignee = Who::author(record.peek("assignee").into());
    task.people = vec![
        (Task::CREATOR.slot(), Who::author(record.text("created_by")?)),
        (Task::IMPLEMENTER.slot(), if status == Status::Open { Who::Nobody } else { assignee }),
    ];
    for mut comment in record.objects("comments")? {
        let (id, at, by) =
            (comment.text("id")?, comment.time("created_at")?, Who::author(comment.text("author")?));
        let text = comment.text("text")?;
        comment.discard(&["issue_id", "alias", "type", "state"]);
        let body = StoredEntry { text, details: comment.rest(), ..StoredEntry::default() };
        task.history.push(Happening::new(Some(EntryKind::Comment), &id, at, by, body));
    }
    for (key, label, transition, at) in [
        ("notes", "Notes", None, updated_at),
        ("close_reason", "Closed", Some(Transition::Close), closed_at.or(updated_at)),
    ] {
        let text = record.text(key)?;
        if !text.is_empty() {
            let log = Log { transition, ..Log::of(LogType::Progress) };
            let body = StoredEntry::new(&format!("{label}: {text}"), &EntryBody::Log(log));
            // Known by its text alone, since its time moves whenever the record changes.
            task.history
                .push(Happening { at, ..Happening::new(Some(EntryKind::Log), "", None, Who::Nobody, body) });
        }
    }
    task.links = links(&mut record)?;
    task.fields = task.fields.with_items(Task::METADATA, record.metadata());
    Ok(task)
}

fn links(record: &mut Object) -> Result<Vec<Link>> {
    let (mut links, mut details) = (Vec::new(), Vec::new());
    for mut edge in record.objects("dependencies")? {
        let (target, kind) = (edge.required("depends_on_id")?, edge.text("type")?);
        let (at, by) = (edge.time("created_at")?, Who::author(edge.text("created_by")?));
        let roles = match kind.as_str() {
            "" | "blocks" => vec![Role::Depends],
            "parent-child" => vec![Role::Parent],
            "conditional-blocks" => vec![Role::Depends, Role::Related(kind.clone())],
            _ => vec![Role::Related(kind.clone())],
        };
        links.extend(roles.into_iter().map(|role| Link { target: target.clone(), role, at, by: by.clone() }));
        edge.0.retain(|key, value| key != "issue_id" && value != "{}");
        let mut more = edge.rest();
        if !more.is_empty() {
            more.extend(object([("kind", kind.into()), ("target", target.into())]));
            details.push(Value::from(more));
        }
    }
    record.0.insert("link_details".into(), details.into());
    let parent = record.text("parent")?;
    if !parent.is_empty()
        && !links.iter().any(|link| matches!(link.role, Role::Parent) && link.target == parent)
    {
        links.push(Link::new(Role::Parent, parent));
    }
    for (key, kind) in
        [("replies_to", "replies-to"), ("duplicate_of", "duplicates"), ("superseded_by", "supersedes")]
    {
        let target = Some(record.text(key)?).filter(|target| !target.is_empty());
        links.extend(target.map(|target| Link::new(Role::Related(kind.into()), target)));
    }
    links.extend(
        record.texts("relates_to")?.into_iter().map(|id| Link::new(Role::Related("relates-to".into()), id)),
    );
    Ok(links)
}
