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
use crate::model::time::Time;
use crate::model::values::{LogType, Priority, Status, TaskType};

/// The date of a task that was deferred without one.
const INDEFINITELY: &str = "9999-12-31";

pub fn line(mut record: Object) -> Result<Item> {
    match record.peek("_type") {
        "memory" => {
            let title = record.required("key")?;
            let content = record.text("value")?;
            // A memory has no id, so one whose text changed is a further note.
            let alias = alias_for(Kind::Note, &format!("{title}\n{content}"));
            Ok(Incoming::new(
                Kind::Note,
                alias,
                None,
                Values::new()
                    .with(Note::TITLE, title)
                    .with(Note::CONTENT, content),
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
    let created_at = record.time("created_at")?;
    let updated_at = record.time("updated_at")?;
    let closed_at = record.time("closed_at")?;
    let deleted_at = record.time("deleted_at")?;
    let status: Option<Status> = record.word("status")?;
    // Empty when the status is one of td's.
    let own_status = record.peek("status").to_owned();
    let id = record.text("id")?;
    let is_tombstone = own_status == "tombstone";
    if is_tombstone && record.peek("title").trim().is_empty() {
        record.0.insert("title".into(), "(deleted)".into());
    }
    let status = status.unwrap_or(match own_status.as_str() {
        "hooked" => Status::InProgress,
        "tombstone" | "completed" => Status::Closed,
        _ => Status::Open,
    });
    let task_type = task_type(&mut record)?;
    let priority = priority(&mut record)?;
    let mut defer_until = record.date("defer_until")?;
    if own_status == "deferred" && defer_until.is_empty() {
        defer_until = INDEFINITELY.into();
    }
    let title = record.required("title")?;
    let alias = if id.trim().is_empty() {
        alias_for(Kind::Task, &title)
    } else {
        id
    };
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
    let mut task = Incoming {
        updated_at,
        ..Incoming::new(Kind::Task, alias, created_at, fields)
    };
    if status == Status::Open && own_status != "deferred" {
        task.odd_status = own_status;
    }
    let assignee = Who::author(record.peek("assignee").into());
    task.people = vec![
        (
            Task::CREATOR.slot(),
            Who::author(record.text("created_by")?),
        ),
        (
            Task::IMPLEMENTER.slot(),
            if status == Status::Open {
                Who::Nobody
            } else {
                assignee
            },
        ),
    ];
    for row in record.objects("comments")? {
        task.history.push(comment(row)?);
    }
    task.history
        .extend(log(record.text("notes")?, "Notes", None, updated_at));
    let closing_time = closed_at.or(updated_at);
    task.history.extend(log(
        record.text("close_reason")?,
        "Closed",
        Some(Transition::Close),
        closing_time,
    ));
    task.links = links(&mut record)?;
    task.fields = task.fields.with_items(Task::METADATA, record.metadata());
    Ok(task)
}

fn task_type(record: &mut Object) -> Result<TaskType> {
    Ok(record
        .word("issue_type")?
        .unwrap_or(match record.peek("issue_type") {
            "enhancement" | "feat" | "user-story" | "user_story" => TaskType::Feature,
            "milestone" | "ms" => TaskType::Epic,
            _ => TaskType::Task,
        }))
}

fn priority(record: &mut Object) -> Result<Priority> {
    match record.text("priority")?.as_str() {
        // Some releases left out a priority of zero.
        "" => Ok(Priority::P0),
        text => text
            .trim_end_matches(".0")
            .parse()
            .map_err(|_| malformed(format!("priority {text:?} is not 0 to 4"))),
    }
}

fn comment(mut row: Object) -> Result<Happening> {
    let id = row.text("id")?;
    let at = row.time("created_at")?;
    let by = Who::author(row.text("author")?);
    let text = row.text("text")?;
    row.discard(&["issue_id", "alias", "type", "state"]);
    let body = StoredEntry {
        text,
        details: row.rest(),
        ..StoredEntry::default()
    };
    Ok(Happening::new(Some(EntryKind::Comment), &id, at, by, body))
}

/// A field that td lacks, as a log entry. `None` when the field is empty.
fn log(
    text: String,
    label: &str,
    transition: Option<Transition>,
    at: Option<Time>,
) -> Option<Happening> {
    if text.is_empty() {
        return None;
    }
    let log = Log {
        transition,
        ..Log::of(LogType::Progress)
    };
    let body = StoredEntry::new(&format!("{label}: {text}"), &EntryBody::Log(log));
    // Known by its text alone, since its time moves whenever the record changes.
    Some(Happening {
        at,
        ..Happening::new(Some(EntryKind::Log), "", None, Who::Nobody, body)
    })
}

fn links(record: &mut Object) -> Result<Vec<Link>> {
    let mut links = Vec::new();
    let mut details = Vec::new();
    for mut edge in record.objects("dependencies")? {
        let target = edge.required("depends_on_id")?;
        let kind = edge.text("type")?;
        let at = edge.time("created_at")?;
        let by = Who::author(edge.text("created_by")?);
        let roles = match kind.as_str() {
            "" | "blocks" => vec![Role::Depends],
            "parent-child" => vec![Role::Parent],
            "conditional-blocks" => vec![Role::Depends, Role::Related(kind.clone())],
            _ => vec![Role::Related(kind.clone())],
        };
        links.extend(roles.into_iter().map(|role| Link {
            target: target.clone(),
            role,
            at,
            by: by.clone(),
        }));
        edge.0
            .retain(|key, value| key != "issue_id" && value != "{}");
        let mut more = edge.rest();
        if !more.is_empty() {
            more.extend(object([("kind", kind.into()), ("target", target.into())]));
            details.push(Value::from(more));
        }
    }
    record.0.insert("link_details".into(), details.into());
    let parent = record.text("parent")?;
    if !parent.is_empty()
        && !links
            .iter()
            .any(|link| matches!(link.role, Role::Parent) && link.target == parent)
    {
        links.push(Link::new(Role::Parent, parent));
    }
    for (key, kind) in [
        ("replies_to", "replies-to"),
        ("duplicate_of", "duplicates"),
        ("superseded_by", "supersedes"),
    ] {
        let target = Some(record.text(key)?).filter(|target| !target.is_empty());
        links.extend(target.map(|target| Link::new(Role::Related(kind.into()), target)));
    }
    links.extend(
        record
            .texts("relates_to")?
            .into_iter()
            .map(|id| Link::new(Role::Related("relates-to".into()), id)),
    );
    Ok(links)
}
