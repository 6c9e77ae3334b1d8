//! An issue of the Go td, from its export or its store. Our own export is that format with more keys.

use anyhow::Result;

use super::item::{Happening, Incoming, Item, Link, Role, Who, labels};
use super::object::Object;
use crate::model::entry::{
    EntryBody, EntryKind, EntryState, HandoffList, Log, StoredEntry, Transition,
};
use crate::model::fields::{self, Property, Values};
use crate::model::ids::Kind;
use crate::model::task::{FileLink, Task};
use crate::model::values::{LogType, Priority, Status, TaskType};

/// How the log of each change of status begins.
const TRANSITIONS: &[(&str, Transition)] = &[
    ("Started work", Transition::Start),
    ("Started", Transition::Start),
    ("Stopped work", Transition::Unstart),
    ("Submitted for review", Transition::Review),
    ("Approved", Transition::Approve),
    ("Rejected", Transition::Reject),
    ("Blocked", Transition::Block),
    ("Unblocked", Transition::Unblock),
    ("Auto-unblocked", Transition::Unblock),
    ("Closed", Transition::Close),
    ("Reopened", Transition::Reopen),
];

pub fn exported(element: Object) -> Result<Item> {
    task(element).map(Item::from)
}

/// Reads `{issue, logs, handoffs, dependencies, files}`, or an issue alone.
pub fn task(mut element: Object) -> Result<Incoming> {
    let mut issue = if element.0.contains_key("issue") {
        element.object("issue")?
    } else {
        std::mem::take(&mut element)
    };
    // Our export states what otherwise has to be inferred from the logs.
    let is_ours = issue.0.contains_key("version");
    issue.discard(&["version", "blocked"]);
    let status = issue.word("status")?.unwrap_or(Status::Open);
    let fields = task_fields(&mut issue, &mut element, status)?;
    let mut task = Incoming::new(
        Kind::Task,
        issue.required("id")?,
        issue.time("created_at")?,
        fields,
    );
    task.odd_status = issue.peek("status").into();
    task.updated_at = issue.time("updated_at")?;
    let implementer = Who::session(issue.text("implementer_session")?);
    task.people
        .push((Task::IMPLEMENTER.slot(), implementer.clone()));
    for (field, key) in [
        (Task::CREATOR, "creator_session"),
        (Task::REVIEWER, "reviewer_session"),
        (Task::REVIEW_REQUESTED_BY, "review_requested_by_session"),
        (Task::CLOSED_BY, "closed_by_session"),
    ] {
        task.people
            .push((field.slot(), Who::session(issue.text(key)?)));
    }
    task.links = links(&mut issue, &mut element)?;
    task.history = history(&mut element, is_ours)?;
    if is_ours {
        task.people.push((
            Task::HOLDER.slot(),
            Who::session(issue.text("holder_session")?),
        ));
        take_own_keys(&mut task, &mut issue, &mut element)?;
    } else {
        infer(&mut task, status, implementer);
    }
    issue.0.extend(element.rest());
    task.fields = task.fields.with_items(Task::METADATA, issue.metadata());
    Ok(task)
}

fn task_fields(issue: &mut Object, element: &mut Object, status: Status) -> Result<Values> {
    let names = match issue.peek("labels") {
        "" if issue
            .0
            .get("labels")
            .is_some_and(|labels| labels.is_array()) =>
        {
            issue.texts("labels")?
        }
        _ => issue.text("labels")?.split(',').map(String::from).collect(),
    };
    let fields = Values::new()
        .with(Task::TITLE, issue.required("title")?)
        .with(Task::STATUS, status)
        .with(Task::TYPE, issue.word("type")?.unwrap_or(TaskType::Task))
        .with(
            Task::PRIORITY,
            issue.word("priority")?.unwrap_or(Priority::P2),
        )
        .with(Task::POINTS, issue.number("points")?)
        .with(Task::MINOR, issue.flag("minor")?)
        .with(Task::DESCRIPTION, issue.text("description")?)
        .with(Task::ACCEPTANCE, issue.text("acceptance")?)
        .with(Task::SPRINT, issue.text("sprint")?)
        .with_items(Task::LABELS, labels(names))
        .with(Task::CREATED_BRANCH, issue.text("created_branch")?)
        .with(Task::REVIEWED_AT, issue.time("reviewed_at")?)
        .with(Task::CLOSED_AT, issue.time("closed_at")?)
        .with(Task::DELETED_AT, issue.time("deleted_at")?)
        .with(Task::DUE_DATE, issue.date("due_date")?)
        .with(Task::DEFER_UNTIL, issue.date("defer_until")?)
        .with(Task::DEFER_COUNT, issue.number("defer_count")?)
        .with_items(
            Task::FILES,
            element
                .objects("files")?
                .into_iter()
                .map(file)
                .collect::<Result<Vec<_>>>()?,
        );
    Ok(fields)
}

/// What our own export adds to the Go td's.
fn take_own_keys(task: &mut Incoming, issue: &mut Object, element: &mut Object) -> Result<()> {
    let texts = [
        Task::DESIGN.slot(),
        Task::CHANGE.slot(),
        Task::CAPABILITY.slot(),
        Task::REJECTION.slot(),
        Task::WONT_DO.slot(),
        Task::DELTA.slot(),
        Task::RENAMED_FROM.slot(),
    ];
    for field in texts {
        task.fields.insert_at(&field, issue.text(field.field())?);
    }
    let checks = issue
        .texts("checks")?
        .into_iter()
        .map(|check| (check, true));
    let own = Values::new()
        .with_items(Task::CHECKS, checks)
        .with(Task::NOT_WORK, issue.flag("not_work")?)
        .with_items(
            Task::IMPLEMENTERS,
            element
                .object("implementers")?
                .0
                .into_iter()
                .map(|(actor, _)| (actor, true)),
        );
    task.fields = std::mem::take(&mut task.fields).and(own);
    for field in fields::with(Property::Settable) {
        if let Some(value) = issue.0.shift_remove(field.field()) {
            task.fields.insert_at(&field, value);
        }
    }
    Ok(())
}

fn file(mut row: Object) -> Result<(String, FileLink)> {
    let role = Some(row.text("role")?)
        .filter(|role| !role.is_empty())
        .unwrap_or("implementation".into());
    let link = FileLink {
        role,
        sha: row.text("linked_sha")?,
        linked_at: row.time("linked_at")?,
    };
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
        links.push(Link::new(
            Role::Related(link.required("kind")?),
            link.required("target")?,
        ));
    }
    Ok(links)
}

fn history(element: &mut Object, is_ours: bool) -> Result<Vec<Happening>> {
    let mut handoffs = element.objects("handoffs")?;
    handoffs.extend(Some(element.object("handoff")?).filter(|only| !only.0.is_empty()));
    let logs = element
        .objects("logs")?
        .into_iter()
        .map(|row| log(row, is_ours));
    let comments = element.objects("comments")?.into_iter().map(comment);
    let mut history = logs
        .chain(handoffs.into_iter().map(handoff))
        .chain(comments)
        .collect::<Result<Vec<_>>>()?;
    history.sort_by_key(|entry| entry.at);
    Ok(history)
}

/// An entry whose details are all of the row that is left.
pub fn entry(
    kind: EntryKind,
    mut row: Object,
    time: &str,
    mut body: StoredEntry,
) -> Result<Happening> {
    let id = row.text("id")?;
    let at = row.time(time)?;
    let by = Who::session(row.text("session_id")?);
    let mark = |mut mark: Object| {
        Ok((
            mark.number("part")?,
            mark.required("state")?.as_str().into(),
            mark.text("text")?,
        ))
    };
    let marks = row
        .objects("marks")?
        .into_iter()
        .map(mark)
        .collect::<Result<_>>()?;
    row.discard(&["issue_id", "alias", "type", "text", "state"]);
    body.details.extend(row.rest());
    Ok(Happening {
        marks,
        ..Happening::new(Some(kind), &id, at, by, body)
    })
}

pub fn log(mut row: Object, is_ours: bool) -> Result<Happening> {
    let text = row.text("message")?;
    let category = row.text("type")?;
    let known = LogType::named(&category);
    let mut body = StoredEntry::new(
        &text,
        &EntryBody::Log(Log::of(known.unwrap_or(LogType::Progress))),
    );
    if !category.is_empty() && known.is_none() {
        body.type_word = category;
    }
    let transition = if is_ours {
        None
    } else {
        transition(&body).map(Transition::as_str)
    };
    let body = body
        .with("transition", transition)
        .with("work_session", row.text("work_session_id")?);
    entry(EntryKind::Log, row, "timestamp", body)
}

fn transition(log: &StoredEntry) -> Option<&'static Transition> {
    let text = match log.type_word.as_str() {
        // These begin with the agent's name in brackets.
        "security" => log.text.split_once("] ")?.1,
        "progress" | "blocker" => &log.text,
        _ => return None,
    };
    let begins = |words: &str| {
        text.strip_prefix(words)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':') || rest.starts_with(" ("))
    };
    TRANSITIONS
        .iter()
        .find(|(words, _)| begins(words))
        .map(|(_, transition)| transition)
}

fn handoff(mut row: Object) -> Result<Happening> {
    let mut body = StoredEntry {
        text: row.text("note")?,
        ..StoredEntry::default()
    };
    for list in HandoffList::ALL.iter().map(|list| list.as_str()) {
        body = body.with(
            list,
            Some(row.texts(list)?).filter(|items| !items.is_empty()),
        );
    }
    entry(EntryKind::Handoff, row, "timestamp", body)
}

fn comment(mut row: Object) -> Result<Happening> {
    let body = StoredEntry {
        text: row.text("text")?,
        ..StoredEntry::default()
    };
    entry(EntryKind::Comment, row, "created_at", body)
}

pub fn transition_of(entry: &Happening) -> Option<Transition> {
    match entry.body.body(entry.kind.as_ref()?) {
        EntryBody::Log(log) => log.transition,
        _ => None,
    }
}

/// Works out from the logs what the Go td does not store: open blockers, the claim, and a rejection.
fn infer(task: &mut Incoming, status: Status, implementer: Who) {
    resolve_blockers(task, status);
    let last_act = task
        .history
        .iter()
        .rfind(|entry| entry.kind != Some(EntryKind::Comment));
    let is_held = status == Status::InProgress
        && last_act.is_none_or(|entry| entry.kind != Some(EntryKind::Handoff));
    task.people.push((
        Task::HOLDER.slot(),
        if is_held {
            implementer.clone()
        } else {
            Who::Nobody
        },
    ));
    task.fields
        .insert(Task::REJECTION, standing_rejection(&task.history, status));
    let starters = task
        .history
        .iter()
        .filter(|entry| transition_of(entry) == Some(Transition::Start));
    task.implementers = starters
        .map(|entry| entry.by.clone())
        .chain([implementer])
        .collect();
}

/// Marks as resolved each blocker that a later change of status, or the end of the task, has cleared.
fn resolve_blockers(task: &mut Incoming, status: Status) {
    let is_unfinished = status != Status::Closed && !task.fields.has(Task::DELETED_AT);
    let mut is_cleared = !is_unfinished;
    for entry in task.history.iter_mut().rev() {
        let is_lifted =
            transition_of(entry) == Some(Transition::Block) && status != Status::Blocked;
        if entry.body.state == EntryState::Open && (is_cleared || is_lifted) {
            entry.marks.push((0, EntryState::Resolved, String::new()));
        }
        is_cleared |= is_lifted
            || matches!(
                transition_of(entry),
                Some(
                    Transition::Unblock
                        | Transition::Close
                        | Transition::Approve
                        | Transition::Reopen
                )
            );
    }
}

/// The reason of the last rejection, unless the task has been submitted or closed since.
fn standing_rejection(history: &[Happening], status: Status) -> Option<&str> {
    use Transition::{Approve, Close, Reject, Review};
    let last = history.iter().rfind(|entry| {
        matches!(
            transition_of(entry),
            Some(Reject | Review | Close | Approve)
        )
    })?;
    if transition_of(last) != Some(Reject) || status >= Status::InReview {
        return None;
    }
    Some(
        last.body
            .text
            .strip_prefix("Rejected: ")
            .unwrap_or(&last.body.text),
    )
}
