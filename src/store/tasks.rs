//! Selecting tasks.

use anyhow::Result;
use rusqlite::Row;

use super::{Store, filter, records};
use crate::model::ids::{SessionId, TaskId};
use crate::model::session;
use crate::model::task::Task;
use crate::model::time::Now;
use crate::model::values::Status;
use crate::query::{Expr, Sort};

/// Which tasks, in what order, and how many.
#[derive(Clone, Debug)]
pub struct Selection {
    pub filter: Expr,
    pub sort: Sort,
    pub limit: Option<usize>,
}

const CAPTURED_TITLE: &str = "iif(t.deleted = 2,
    (SELECT title FROM captures WHERE task = t.id AND title != '' ORDER BY began_at LIMIT 1), NULL)";

/// The id and the label of its holder, with a space between them.
const HOLDER: &str = "iif(t.holder IS NULL, NULL,
    (SELECT name || ' ' || ifnull(fields ->> 'name', '') FROM records WHERE id = t.holder))";

fn select(rest: &str) -> String {
    format!(
        "SELECT {}, t.blockers, t.waiting, {CAPTURED_TITLE}, {HOLDER} FROM {rest}",
        records::COLUMNS
    )
}

/// The index row is found first, and the record only for the rows that are wanted.
fn from_tasks(condition: &str) -> String {
    select(&format!(
        "tasks t CROSS JOIN records r ON r.id = t.id WHERE {condition}"
    ))
}

fn read(row: &Row) -> rusqlite::Result<Task> {
    let holder = row.get_ref(12)?.as_str_or_null()?;
    Ok(Task {
        held_by: holder
            .and_then(|holder| holder.split_once(' '))
            .map(|(id, label)| session::labelled(id, label)),
        record: records::read(row)?,
        blockers: row.get(9)?,
        waiting: row.get(10)?,
        captured_title: row.get(11)?,
    })
}

impl Store {
    pub fn task(&self, id: TaskId) -> Result<Option<Task>> {
        self.one(&from_tasks("t.id = ?1"), [id], read)
    }

    /// The children that are not deleted, oldest first.
    pub fn children(&self, parent: TaskId) -> Result<Vec<Task>> {
        self.all(
            &from_tasks("t.parent = ?1 AND +t.deleted = 0 ORDER BY +t.created_at, t.id"),
            [parent],
            read,
        )
    }

    /// Whether every child's status passes `test`. It stops at the first that does not.
    pub fn all_children(&self, parent: TaskId, test: impl Fn(Status) -> bool) -> Result<bool> {
        let mut statuses = self
            .conn
            .prepare_cached("SELECT status FROM tasks WHERE parent = ?1 AND +deleted = 0")?;
        for status in statuses.query_map([parent], |row| row.get::<_, String>(0))? {
            if !test(status?.parse()?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Up to `most` children that are not deleted, in no order.
    pub fn child_ids(&self, parent: TaskId, most: usize) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT id FROM tasks WHERE parent = ?1 AND +deleted = 0 LIMIT ?2",
            (parent, most as i64),
        )
    }

    pub fn has_unfinished_children(&self, parent: TaskId) -> Result<bool> {
        let sql = "SELECT 1 FROM tasks INDEXED BY tasks_open_children
                   WHERE parent = ?1 AND deleted = 0 AND status != 'closed' LIMIT 1";
        Ok(self.value::<i64>(sql, [parent])?.is_some())
    }

    /// Whether some task would be ready but for its assignee, or for an ancestor's deferral.
    pub fn has_restricted_offers(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM tasks INDEXED BY tasks_restricted WHERE offered = 2 LIMIT 1";
        Ok(self.value::<i64>(sql, [])?.is_some())
    }

    /// The unfinished tasks that a session holds, last changed first.
    pub fn claims(&self, session: SessionId) -> Result<Vec<Task>> {
        self.all(
            &from_tasks("t.holder = ?1 ORDER BY t.updated_at DESC"),
            [session],
            read,
        )
    }

    /// The unfinished work without a task that a session holds, last changed first.
    pub fn loose_claims(&self, session: SessionId) -> Result<Vec<Task>> {
        let sql = from_tasks("t.holder = ?1 AND t.deleted = 2 ORDER BY t.updated_at DESC");
        self.all(&sql, [session], read)
    }

    /// The tasks, deleted ones too, that have one of `Planned::marks`.
    pub fn planned_with(&self, mark: &str) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT subject FROM items WHERE field = ?1 AND key = ?2",
            (Task::PLAN_MARKS.name(), mark),
        )
    }

    /// The tasks, deleted ones too, that were imported from a Spec Kit or Kiro folder.
    pub fn sourced_from(&self, folder: &str) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT subject FROM items WHERE field = ?1 AND key = ?2",
            (Task::SOURCED.name(), folder),
        )
    }

    /// The tasks, deleted ones too, that follow a GitHub issue.
    pub fn adopted(&self) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT DISTINCT subject FROM items WHERE field = ?1",
            [Task::ISSUE.name()],
        )
    }

    pub fn spec_folders(&self) -> Result<Vec<String>> {
        self.column(
            "SELECT DISTINCT key FROM items WHERE field = ?1 ORDER BY key",
            [Task::SOURCED.name()],
        )
    }

    pub fn has_spec_folders(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM items WHERE field = ?1 LIMIT 1";
        Ok(self.value::<i64>(sql, [Task::SOURCED.name()])?.is_some())
    }

    /// Every session that holds a task. It steps from one to the next, so many claims cost no more than few.
    pub fn holders(&self) -> Result<Vec<SessionId>> {
        self.column(
            "WITH RECURSIVE holders (id) AS (
                SELECT min(holder) FROM tasks WHERE holder IS NOT NULL
                UNION ALL SELECT (SELECT min(holder) FROM tasks WHERE holder > holders.id)
                FROM holders WHERE id IS NOT NULL
             ) SELECT id FROM holders WHERE id IS NOT NULL",
            [],
        )
    }

    /// The ids that a selection yields, in its order.
    pub fn select_ids(&self, selection: &Selection, now: &Now) -> Result<Vec<TaskId>> {
        let sql = filter::select(selection, now);
        self.column(&sql.text, sql.params()?)
    }

    /// As `select_ids`, in one pass over every task, and with the status of each.
    pub fn sweep(&self, selection: &Selection, now: &Now) -> Result<Vec<(TaskId, String)>> {
        let sql = filter::sweep(selection, now);
        self.all(&sql.text, sql.params()?, |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// The unfinished work that is no task, the latest first.
    pub fn loose_work(&self) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT id FROM tasks INDEXED BY tasks_loose WHERE deleted = 2 AND status != 'closed'
             ORDER BY updated_at DESC",
            [],
        )
    }

    /// The unfinished tasks that wait for a dependency.
    pub fn waiting_ids(&self) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT id FROM tasks WHERE waiting AND deleted = 0 AND status != 'closed'",
            [],
        )
    }

    /// The tasks with these ids, less any that this store does not have.
    pub fn tasks(&self, ids: impl IntoIterator<Item = TaskId>) -> Result<Vec<Task>> {
        ids.into_iter()
            .filter_map(|id| self.task(id).transpose())
            .collect()
    }

    pub fn count_tasks(&self, filter: &Expr, now: &Now) -> Result<usize> {
        let sql = filter::count(filter, now);
        Ok(self.value::<i64>(&sql.text, sql.params()?)?.unwrap_or(0) as usize)
    }
}
