//! An issue as `gh issue list --json` prints it, with whichever fields were asked for.

use anyhow::Result;

use super::item::{Happening, Incoming, Item, Who, labels};
use super::object::Object;
use crate::model::entry::Body;
use crate::model::error::invalid;
use crate::model::event::{fields, kind};
use crate::model::ids::Kind;
use crate::model::values::{Priority, Status, TaskType};

pub fn issue(mut issue: Object) -> Result<Item> {
    let in_url = issue.peek("url").rsplit('/').next().and_then(|last| last.parse().ok());
    let number = Some(issue.number("number")?).filter(|number| *number > 0).or(in_url);
    let Some(number) = number.filter(|_| issue.0.contains_key("title")) else {
        return Err(invalid(
            "the issue lacks its number or its title",
            "run `gh issue list \
             --json number,title,body,state,labels,author,comments,createdAt,updatedAt,closedAt`",
        ));
    };
    let names = issue.objects_or("labels", Some("name"))?.into_iter().map(|mut label| label.required("name"));
    let labels = labels(names.collect::<Result<Vec<_>>>()?);
    let task_type = labels.keys().find_map(|label| match label.to_lowercase().as_str() {
        "enhancement" => Some(TaskType::Feature),
        label => label.parse().ok(),
    });
    let priority =
        labels.keys().filter(|label| label.starts_with(['p', 'P'])).find_map(|label| label.parse().ok());
    let (closed_at, state) = (issue.time("closedAt")?, issue.text("state")?);
    let is_closed = issue.flag("closed")?
        || if state.is_empty() { closed_at.is_some() } else { !state.eq_ignore_ascii_case("open") };
    let fields = fields! {
        "title": issue.required("title")?,
        "status": if is_closed { Status::Closed } else { Status::Open },
        "type": task_type.unwrap_or(TaskType::Task),
        "priority": priority.unwrap_or(Priority::P2),
        "description": issue.text("body")?,
        "sprint": issue.0.get("milestone").and_then(|milestone| milestone["title"].as_str()),
        "labels": labels,
        "closed_at": closed_at.filter(|_| is_closed),
    };
    let mut task = Incoming::new(Kind::Task, format!("gh-{number}"), issue.time("createdAt")?, fields);
    task.updated_at = issue.time("updatedAt")?;
    task.people.push(("creator", author(&mut issue)?));
    for mut comment in issue.objects("comments")? {
        let body = Body { text: comment.text("body")?, ..Body::default() }.with("url", comment.text("url")?);
        let (id, at) = (comment.text("id")?, comment.time("createdAt")?);
        task.history.push(Happening::new(kind::COMMENT, &id, at, author(&mut comment)?, body));
    }
    task.fields.insert("metadata".into(), issue.metadata().into());
    Ok(task.into())
}

fn author(written: &mut Object) -> Result<Who> {
    Ok(Who::author(written.object("author")?.text("login")?))
}
