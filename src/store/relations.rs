//! The `tasks` index, and what it derives from parents and dependencies.
//!
//! A merged history may hold cycles of either, so every walk here remembers where it has been.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Row, params, params_from_iter};

use super::Store;
use crate::model::ids::TaskId;
use crate::model::record::Record;
use crate::model::task::Task;
use crate::model::values::TaskType;

/// What an edit changed that other tasks' readiness depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Moved {
    /// It became finished, or unfinished.
    finished: bool,
    /// It became an OpenSpec change, or ceased to be one.
    change: bool,
}

impl Moved {
    pub(super) const EVERYTHING: Moved = Moved {
        finished: true,
        change: true,
    };
}

const DELETED: u8 = 1;
const LOOSE: u8 = 2;

/// The column `deleted` says why lists leave a task out. It is zero when they do not.
fn hiding(task: &Task) -> u8 {
    if task.is_deleted() {
        DELETED
    } else if task.is_loose() {
        LOOSE
    } else {
        0
    }
}

/// The columns that `task_counts` groups by.
#[derive(PartialEq)]
struct Group {
    status: String,
    task_type: String,
    priority: String,
    /// See `hiding`.
    deleted: u8,
    blocked: bool,
    offered: bool,
    defer: String,
}

struct Indexed {
    group: Group,
    blockers: i64,
    waiting: bool,
    is_change: bool,
}

fn read_indexed(row: &Row) -> rusqlite::Result<Indexed> {
    let group = Group {
        status: row.get(0)?,
        task_type: row.get(1)?,
        priority: row.get(2)?,
        deleted: row.get(3)?,
        blocked: row.get(4)?,
        offered: row.get(5)?,
        defer: row.get(6)?,
    };
    Ok(Indexed {
        group,
        blockers: row.get(7)?,
        waiting: row.get(8)?,
        is_change: row.get(9)?,
    })
}

impl Store {
    /// Writes a task's row of the index. `blockers` is given when that count may have changed.
    pub(super) fn index_task(
        &self,
        record: &Record<TaskId>,
        blockers: Option<i64>,
    ) -> Result<Moved> {
        self.index_with(record, blockers, None)
    }

    fn index_with(
        &self,
        record: &Record<TaskId>,
        blockers: Option<i64>,
        waiting: Option<bool>,
    ) -> Result<Moved> {
        let before = self.indexed(record.id)?;
        let task = Task {
            record: record.clone(),
            blockers: blockers
                .or(before.as_ref().map(|row| row.blockers))
                .unwrap_or(0),
            waiting: waiting
                .or(before.as_ref().map(|row| row.waiting))
                .unwrap_or(false),
            captured_title: None,
        };
        let group = Group {
            status: task.status().to_string(),
            task_type: task.task_type().to_string(),
            priority: task.priority().to_string(),
            deleted: hiding(&task),
            blocked: task.is_blocked(),
            offered: task.is_available() && !task.is_loose() && !self.is_container(&task)?,
            defer: task.text(Task::DEFER_UNTIL).into(),
        };
        self.write_row(&task, &group)?;
        if before.as_ref().is_none_or(|row| row.group != group) {
            self.count(&group, 1)?;
            if let Some(row) = &before {
                self.count(&row.group, -1)?;
            }
        }
        let was_unfinished = before
            .as_ref()
            .is_some_and(|row| row.group.deleted != DELETED && row.group.status != "closed");
        if was_unfinished && !task.is_unfinished() {
            self.forget_worked(task.id)?;
        }
        Ok(Moved {
            finished: was_unfinished != task.is_unfinished(),
            change: before.is_some_and(|row| row.is_change) != task.change().is_some(),
        })
    }

    fn write_row(&self, task: &Task, group: &Group) -> Result<()> {
        self.run(
            "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                task.id,
                group.status,
                group.task_type,
                group.priority,
                group.deleted,
                group.blocked,
                group.offered,
                group.defer,
                task.text(Task::DUE_DATE),
                task.parent(),
                task.holder(),
                task.change(),
                task.blockers,
                task.waiting,
                task.created_at,
                task.updated_at,
                task.state().closed_at()
            ],
        )?;
        Ok(())
    }

    fn indexed(&self, id: TaskId) -> Result<Option<Indexed>> {
        self.one(
            "SELECT status, type, priority, deleted, blocked, offered, defer, blockers, waiting, change IS NOT NULL
             FROM tasks WHERE id = ?1",
            [id],
            read_indexed,
        )
    }

    pub(super) fn unindex_task(&self, id: TaskId) -> Result<()> {
        if let Some(row) = self.indexed(id)? {
            self.count(&row.group, -1)?;
        }
        self.run("DELETE FROM tasks WHERE id = ?1", [id]).map(drop)
    }

    fn count(&self, group: &Group, by: i64) -> Result<()> {
        let Group {
            status,
            task_type,
            priority,
            deleted,
            blocked,
            offered,
            defer,
        } = group;
        let key = params![
            status, task_type, priority, deleted, blocked, offered, defer, by
        ];
        self.run(
            "INSERT INTO task_counts VALUES (?, ?, ?, ?, ?, ?, ?, ?8) ON CONFLICT DO UPDATE SET n = n + ?8",
            key,
        )?;
        if by < 0 {
            self.run(
                "DELETE FROM task_counts
                 WHERE (status, type, priority, deleted, blocked, offered, defer) = (?, ?, ?, ?, ?, ?, ?) AND n = 0",
                &key[..7],
            )?;
        }
        Ok(())
    }

    /// A change or a capability only groups other work, and an imported requirement or group is no work at all.
    pub fn is_container(&self, task: &Task) -> Result<bool> {
        if task.flag(Task::NOT_WORK) || task.change().is_some() {
            return Ok(true);
        }
        if task.task_type() != TaskType::Feature {
            return Ok(false);
        }
        let Some(parent) = task.parent() else {
            return Ok(false);
        };
        Ok(self
            .task(parent)?
            .is_some_and(|parent| task.is_capability_of(&parent)))
    }

    /// Brings the tasks that follow from an edited one up to date. `rewired` says that its parent or its
    /// dependencies changed.
    pub(super) fn spread(&self, edited: TaskId, moved: Moved, rewired: bool) -> Result<()> {
        if moved.change {
            for child in self.children(edited)? {
                self.index_task(&child, None)?;
            }
        }
        let mut roots = Vec::new();
        if rewired {
            // A dependency on a task inside one's own tree is not inherited, so a move concerns its dependents.
            for id in self.subtree(edited)? {
                roots.extend(self.dependents(id)?);
            }
            roots.push(edited);
        } else if moved.finished {
            roots = self.dependents(edited)?;
        }
        self.rewait(&roots)
    }

    /// Derives every task's readiness again, after subjects were refolded in any order.
    pub fn derive_all(&self) -> Result<()> {
        for change in self.column("SELECT id FROM tasks WHERE change IS NOT NULL", [])? {
            for child in self.children(change)? {
                self.index_task(&child, None)?;
            }
        }
        self.rewait(&self.column(
            "SELECT subject FROM items WHERE field = ?1 UNION SELECT id FROM tasks WHERE waiting",
            [Task::DEPENDS.name()],
        )?)
    }

    /// Recomputes `waiting` in the trees under `roots`.
    fn rewait(&self, roots: &[TaskId]) -> Result<()> {
        let mut seen = HashSet::new();
        for root in roots {
            if seen.contains(root) {
                continue;
            }
            for id in self.subtree(*root)? {
                if !seen.insert(id) {
                    continue;
                }
                let Some(task) = self.task(id)? else { continue };
                let waiting = !self.waits_for(&task)?.is_empty();
                if waiting != task.waiting {
                    self.index_with(&task, None, Some(waiting))?;
                }
            }
        }
        Ok(())
    }

    /// The unfinished tasks that `task` waits for: its own dependencies, then its ancestors'.
    /// An ancestor that depends on part of its own tree does not hold that tree up.
    pub fn waits_for(&self, task: &Task) -> Result<Vec<Task>> {
        let mut found: Vec<Task> = Vec::new();
        for (height, holder) in std::iter::once(task)
            .chain(&self.ancestors(task)?)
            .enumerate()
        {
            for id in holder.dependencies() {
                let Some(needed) = self.task(id)?.filter(Task::is_unfinished) else {
                    continue;
                };
                let inside = height > 0
                    && self
                        .ancestors(&needed)?
                        .iter()
                        .any(|above| above.id == holder.id);
                if !inside && !found.iter().any(|known| known.id == id) {
                    found.push(needed);
                }
            }
        }
        Ok(found)
    }

    /// Every task with a parent, and every dependency of an unfinished task: who waits, and for whom.
    pub fn edges(&self) -> Result<[Vec<(TaskId, TaskId)>; 2]> {
        let pairs = |sql, values: &[&str]| {
            self.all(sql, params_from_iter(values), |row| {
                Ok((row.get(0)?, row.get(1)?))
            })
        };
        Ok([
            pairs("SELECT id, parent FROM tasks WHERE parent IS NOT NULL", &[])?,
            pairs(
                "SELECT i.subject, unhex(i.key, '-') FROM items i CROSS JOIN tasks t ON t.id = i.subject
                 WHERE i.field = ?1 AND t.waiting AND t.status != 'closed' AND NOT t.deleted
                 AND unhex(i.key, '-') IS NOT NULL", &[Task::DEPENDS.name()])?, ])
    }

    /// The tasks that name `id` as a dependency.
    pub fn dependents(&self, id: TaskId) -> Result<Vec<TaskId>> {
        self.column(
            "SELECT subject FROM items WHERE field = ?1 AND key = ?2",
            (Task::DEPENDS.name(), id.to_string()),
        )
    }

    /// The parent first, the root last.
    pub fn ancestors(&self, task: &Task) -> Result<Vec<Task>> {
        let mut seen = HashSet::from([task.id]);
        let mut ancestors = Vec::new();
        let mut next = task.parent();
        while let Some(id) = next
            && seen.insert(id)
            && let Some(parent) = self.task(id)?
        {
            next = parent.parent();
            ancestors.push(parent);
        }
        Ok(ancestors)
    }

    /// `root` and everything under it, deleted tasks included, parents before their children.
    pub fn subtree(&self, root: TaskId) -> Result<Vec<TaskId>> {
        let mut found = vec![root];
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            // With one parent each, the only way back to a task already seen is through the root.
            found.extend(self.column::<TaskId>(
                "SELECT id FROM tasks WHERE parent = ?1 AND id != ?2",
                [*parent, root],
            )?);
            next += 1;
        }
        Ok(found)
    }
}
