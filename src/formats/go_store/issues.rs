//! An issue, gathered from its tables into the form of the export, and then given what the export lacks.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Reading;
use super::audit::{action, attach, review, trace};
use crate::formats::go;
use crate::formats::item::{Incoming, Who};
use crate::formats::object::{Object, object};
use crate::model::entry::HandoffList;
use crate::model::task::Task;
use crate::model::values::Status;

impl Reading<'_> {
    pub(super) fn task(&self, mut issue: Object) -> Result<Option<Incoming>> {
        let id = issue.peek("id").to_owned();
        let of_issue = [("issue_id", id.as_str())];
        if issue.peek("title").trim().is_empty() {
            // Unlike a file, a store cannot be corrected in an editor.
            issue.0.insert("title".into(), "(untitled)".into());
        }
        let mut logs = self.db.rows("logs", &of_issue)?;
        for tag in self.rows("work_session_issues", &of_issue)? {
            logs.extend(self.shared_logs(tag.peek("work_session_id"))?);
        }
        let mut handoffs = self.db.rows("handoffs", &of_issue)?;
        for (column, list) in handoffs.iter_mut().flatten() {
            if HandoffList::named(column).is_some() {
                *list = handoff_list(list.as_str().unwrap_or(""));
            }
        }
        let mut files = self.db.rows("issue_files", &of_issue)?;
        for path in files
            .iter_mut()
            .filter_map(|file| file.get_mut("file_path"))
        {
            if let Some(inside) = self
                .root
                .and_then(|root| Path::new(path.as_str()?).strip_prefix(root).ok())
            {
                *path = inside.to_string_lossy().into();
            }
        }
        let mut task = go::task(Object(object([
            ("issue", issue.0.into()),
            ("logs", logs.into()),
            ("handoffs", handoffs.into()),
            ("files", files.into()),
            ("comments", self.db.rows("comments", &of_issue)?.into()),
            (
                "dependencies",
                self.db.rows("issue_dependencies", &of_issue)?.into(),
            ),
        ])))?;
        for (_, holder) in task
            .people
            .iter_mut()
            .filter(|(field, _)| field.is_in(Task::HOLDER))
        {
            *holder = self.successors.get(holder).unwrap_or(holder).clone();
        }
        for snapshot in self.rows("git_snapshots", &of_issue)? {
            attach(snapshot, &mut task.history)?;
        }
        let may_stand = task.fields.get(Task::STATUS) >= Some(Status::InReview);
        for row in self.rows("issue_reviews", &of_issue)? {
            task.history.push(review(row, may_stand)?);
        }
        for row in self.rows("issue_session_history", &of_issue)? {
            if row.peek("action") == "started" {
                task.implementers
                    .push(Who::session(row.peek("session_id").into()));
            }
            task.history.push(trace("issue_session_history", row)?);
        }
        for row in self.rows("action_log", &of_issue)? {
            task.history.push(action(row)?);
        }
        Ok(Some(task))
    }
}

/// A column that should hold a JSON list of texts. Anything else is kept as one item.
fn handoff_list(stored: &str) -> Value {
    match serde_json::from_str::<Option<Vec<String>>>(stored) {
        Ok(items) => items.into(),
        Err(_) if stored.trim().is_empty() => Value::Null,
        Err(_) => vec![stored].into(),
    }
}
