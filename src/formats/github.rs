//! An issue as `gh issue list --json` prints it, with whichever fields were asked for, or as the API gives it.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::item::{Happening, Incoming, Item, Who, labels};
use super::object::Object;
use crate::model::entry::{EntryKind, StoredEntry};
use crate::model::error::invalid;
use crate::model::fields::Values;
use crate::model::ids::Kind;
use crate::model::task::Task;
use crate::model::values::{Priority, Status, TaskType};

pub fn issue(mut issue: Object) -> Result<Item> {
    let in_url = issue
        .peek("url")
        .rsplit('/')
        .next()
        .and_then(|last| last.parse().ok());
    let number = Some(issue.number("number")?)
        .filter(|number| *number > 0)
        .or(in_url);
    let incomplete = || {
        invalid(
            "the issue lacks its number or its title",
            "run `gh issue list \
             --json number,title,body,state,labels,author,comments,createdAt,updatedAt,closedAt`",
        )
    };
    let number = number.ok_or_else(incomplete)?;
    if !issue.0.contains_key("title") {
        return Err(incomplete());
    }
    let names = issue
        .objects_or("labels", Some("name"))?
        .into_iter()
        .map(|mut label| label.required("name"));
    let labels = labels(names.collect::<Result<Vec<_>>>()?);
    let task_type = labels
        .iter()
        .find_map(|(label, _)| match label.to_lowercase().as_str() {
            "enhancement" => Some(TaskType::Feature),
            label => label.parse().ok(),
        });
    let priority = labels
        .iter()
        .map(|(label, _)| label)
        .filter(|label| label.starts_with(['p', 'P']))
        .find_map(|label| label.parse().ok());
    let closed_at = issue.time("closedAt")?;
    let state = issue.text("state")?;
    let seems_closed = if state.is_empty() {
        closed_at.is_some()
    } else {
        !state.eq_ignore_ascii_case("open")
    };
    let is_closed = issue.flag("closed")? || seems_closed;
    let fields = Values::new()
        .with(Task::TITLE, issue.required("title")?)
        .with(
            Task::STATUS,
            if is_closed {
                Status::Closed
            } else {
                Status::Open
            },
        )
        .with(Task::TYPE, task_type.unwrap_or(TaskType::Task))
        .with(Task::PRIORITY, priority.unwrap_or(Priority::P2))
        .with(Task::DESCRIPTION, issue.text("body")?)
        .with(
            Task::SPRINT,
            issue
                .0
                .get("milestone")
                .and_then(|milestone| milestone["title"].as_str()),
        )
        .with_items(Task::LABELS, labels)
        .with(Task::CLOSED_AT, if is_closed { closed_at } else { None });
    let mut task = Incoming::new(
        Kind::Task,
        format!("gh-{number}"),
        issue.time("createdAt")?,
        fields,
    );
    task.updated_at = issue.time("updatedAt")?;
    task.people
        .push((Task::CREATOR.slot(), author(&mut issue)?));
    for mut comment in issue.objects("comments")? {
        let body = StoredEntry {
            text: comment.text("body")?,
            ..StoredEntry::default()
        }
        .with("url", comment.text("url")?);
        let id = comment.text("id")?;
        let at = comment.time("createdAt")?;
        task.history.push(Happening::new(
            Some(EntryKind::Comment),
            &id,
            at,
            author(&mut comment)?,
            body,
        ));
    }
    task.fields = task.fields.with_items(Task::METADATA, issue.metadata());
    Ok(task.into())
}

fn author(written: &mut Object) -> Result<Who> {
    Ok(Who::author(written.object("author")?.text("login")?))
}

#[derive(Deserialize)]
pub struct Issue {
    pub number: u64,
    pub id: Option<u64>,
    pub html_url: String,
    title: String,
    body: Option<String>,
    state: String,
    state_reason: Option<String>,
    #[serde(default)]
    labels: Vec<Value>,
    user: Option<User>,
    milestone: Option<Value>,
    created_at: Option<String>,
    closed_at: Option<String>,
    /// The API gives pull requests as issues too.
    pub pull_request: Option<Value>,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    node_id: Option<String>,
    #[serde(default)]
    pub html_url: String,
    #[serde(default)]
    pub body: String,
    user: Option<User>,
    author_association: Option<String>,
    created_at: Option<String>,
    /// A td wrote it.
    #[serde(skip)]
    pub is_tds: bool,
}

impl Comment {
    /// Its author, if that is a person with no rights in the repository.
    pub fn outsider(&self) -> Option<&str> {
        let association = self.author_association.as_deref()?;
        let login = self.user.as_ref()?.login.as_str();
        let is_inside = ["OWNER", "MEMBER", "COLLABORATOR"].contains(&association);
        (!is_inside && !login.ends_with("[bot]")).then_some(login)
    }
}

#[derive(Deserialize)]
struct User {
    login: String,
}

fn login(user: &Option<User>) -> Value {
    json!({ "login": user.as_ref().map(|user| &user.login) })
}

impl Issue {
    pub fn is_closed(&self) -> bool {
        self.state == "closed"
    }

    /// Why it was closed without being done.
    pub fn given_up(&self) -> Option<String> {
        let reason = self.state_reason.as_deref()?;
        ["not_planned", "duplicate"]
            .contains(&reason)
            .then(|| reason.replace('_', " "))
    }

    /// The same item that `gh issue list` would lead to, so that adopting and importing meet in one task.
    pub fn item(&self, comments: &[&Comment], with_state: bool) -> Result<Item> {
        let comments = comments.iter().map(|comment| {
            json!({
                "id": comment.node_id.clone().unwrap_or(comment.id.to_string()),
                "url": comment.html_url,
                "body": comment.body.replace("\r\n", "\n"),
                "author": login(&comment.user),
                "createdAt": comment.created_at,
            })
        });
        let listed = json!({
            "number": self.number,
            "url": self.html_url,
            "title": self.title,
            "body": self.body.as_ref().map(|body| body.replace("\r\n", "\n")),
            "state": if with_state { self.state.as_str() } else { "open" },
            "labels": self.labels,
            "author": login(&self.user),
            "milestone": self.milestone.as_ref().map(|milestone| json!({ "title": milestone["title"] })),
            "createdAt": self.created_at,
            "closedAt": self.closed_at,
            "comments": Vec::from_iter(comments),
        });
        issue(Object(serde_json::from_value(listed)?))
    }
}
