//! The `tasks` index, and what it derives from parents and dependencies.
//!
//! A merged history may hold cycles of either, so every walk here remembers where it has been.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Row, params, params_from_iter};

use super::Store;
use crate::model::figures;
use crate::model::ids::TaskId;
use crate::model::record::Record;
use crate::model::session::label_key;
use crate::model::task::Task;
use crate::model::values::TaskType;

/// What an edit changed that other tasks' readiness depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Moved {
    /// It became finished, or unfinished.
    finished: bool,
    /// It became an OpenSpec change, or ceased to be one.
    change: bool,
    /// It was blocked or deferred, or freed from that.
    parking: bool,
}

impl Moved {
    pub(super) const EVERYTHING: Moved = Moved {
        finished: true,
        change: true,
        parking: true,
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

// The column `offered`.
const WITHHELD: u8 = 0;
const OFFERED: u8 = 1;
/// Only to its assignee, or only once an ancestor's deferral has ended.
const RESTRICTED: u8 = 2;

/// As a time to wait until, it comes after every date.
const UNTIL_UNBLOCKED: &str = "unblocked";

/// Until when a task keeps those under it out of the queue. Empty when it does not.
fn parking(task: &Task) -> &str {
    if task.is_stuck() {
        UNTIL_UNBLOCKED
    } else if task.is_unfinished() {
        task.text(Task::DEFER_UNTIL)
    } else {
        ""
    }
}

/// Until when `ancestors` keep a task out of the queue. One that waits for the task itself does not.
fn parked_until(task: &Task, ancestors: &[Task]) -> String {
    let mut below = HashSet::from([task.id]);
    let mut until = "";
    for above in ancestors {
        let waits_for_it = above.keys(Task::DEPENDS).any(|id| below.contains(&id));
        if !waits_for_it {
            until = until.max(parking(above));
        }
        below.insert(above.id);
    }
    until.into()
}

/// What a task's readiness owes to its dependencies and its ancestors.
#[derive(Clone, Default, PartialEq)]
struct Restraints {
    waiting: bool,
    parked_until: String,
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
    offered: u8,
    defer: String,
}

struct Indexed {
    group: Group,
    blockers: i64,
    restraints: Restraints,
    is_change: bool,
    parent: Option<TaskId>,
}

impl Indexed {
    fn is_unfinished(&self) -> bool {
        self.group.deleted != DELETED && self.group.status != "closed"
    }

    /// As `parking` was when the row was written.
    fn parking(&self) -> &str {
        if !self.is_unfinished() {
            ""
        } else if self.group.status == "blocked" || self.blockers > 0 {
            UNTIL_UNBLOCKED
        } else {
            &self.group.defer
        }
    }

    /// The parent, if this is one of its unfinished children.
    fn open_under(&self) -> Option<TaskId> {
        self.parent
            .filter(|_| self.group.deleted == 0 && self.is_unfinished())
    }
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
        restraints: Restraints {
            waiting: row.get(8)?,
            parked_until: row.get(9)?,
        },
        is_change: row.get(10)?,
        parent: row.get(11)?,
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
        restraints: Option<Restraints>,
    ) -> Result<Moved> {
        let before = self.indexed(record.id)?;
        let restraints = restraints
            .or(before.as_ref().map(|row| row.restraints.clone()))
            .unwrap_or_default();
        let task = Task {
            blockers: blockers
                .or(before.as_ref().map(|row| row.blockers))
                .unwrap_or(0),
            waiting: restraints.waiting,
            ..Task::from(record.clone())
        };
        let group = Group {
            status: task.status().to_string(),
            task_type: task.task_type().to_string(),
            priority: task.priority().to_string(),
            deleted: hiding(&task),
            blocked: task.is_blocked(),
            offered: self.offer(&task, &restraints.parked_until)?,
            defer: task.text(Task::DEFER_UNTIL).into(),
        };
        self.write_row(&task, &group, &restraints.parked_until)?;
        if before.as_ref().is_none_or(|row| row.group != group) {
            self.count(&group, 1)?;
            if let Some(row) = &before {
                self.count(&row.group, -1)?;
            }
        }
        let decides_needs = |group: &Group| {
            (
                group.deleted,
                group.status == "closed",
                group.status == "blocked",
            )
        };
        // A new task needs something only if it is blocked, or through the entries that its refold then indexes.
        let have_needs_changed = match &before {
            Some(row) => decides_needs(&row.group) != decides_needs(&group),
            None => group.status == "blocked",
        };
        if have_needs_changed {
            self.index_needs(task.id)?;
        }
        let was_unfinished = before.as_ref().is_some_and(Indexed::is_unfinished);
        if was_unfinished && !task.is_unfinished() {
            self.forget_worked(task.id)?;
        }
        let was_open_under = before.as_ref().and_then(Indexed::open_under);
        let is_open_under = task
            .parent()
            .filter(|_| group.deleted == 0 && task.is_unfinished());
        if was_open_under != is_open_under {
            self.note_child(was_open_under, false)?;
            self.note_child(is_open_under, true)?;
        }
        Ok(Moved {
            finished: was_unfinished != task.is_unfinished(),
            parking: before.as_ref().map_or("", Indexed::parking) != parking(&task),
            change: before.is_some_and(|row| row.is_change) != task.change().is_some(),
        })
    }

    fn offer(&self, task: &Task, parked_until: &str) -> Result<u8> {
        let is_withheld = !task.is_available()
            || task.is_loose()
            || parked_until == UNTIL_UNBLOCKED
            || self.is_container(task)?
            || (task.yields_to_children() && self.has_unfinished_children(task.id)?);
        Ok(if is_withheld {
            WITHHELD
        } else if task.has(Task::ASSIGNED_TO) || !parked_until.is_empty() {
            RESTRICTED
        } else {
            OFFERED
        })
    }

    /// A parent has gained an unfinished child, or lost one, which may decide whether it is offered.
    fn note_child(&self, parent: Option<TaskId>, has_gained: bool) -> Result<()> {
        let Some(id) = parent else { return Ok(()) };
        let may_change = self.indexed(id)?.is_some_and(|row| {
            row.is_unfinished() && has_gained == (row.group.offered != WITHHELD)
        });
        if may_change && let Some(parent) = self.task(id)? {
            self.index_task(&parent, None)?;
        }
        Ok(())
    }

    fn write_row(&self, task: &Task, group: &Group, parked_until: &str) -> Result<()> {
        // A deleted task's row does not follow its parent, so it must not depend on it.
        let is_counted =
            !task.is_deleted() && task.task_type() != TaskType::Epic && !self.is_container(task)?;
        self.run(
            "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
                task.state().closed_at(),
                label_key(task.text(Task::ASSIGNED_TO)),
                parked_until,
                is_counted,
                figures::completed_at(task)
            ],
        )?;
        Ok(())
    }

    fn indexed(&self, id: TaskId) -> Result<Option<Indexed>> {
        self.one(
            "SELECT status, type, priority, deleted, blocked, offered, defer, blockers, waiting, parked_until,
             change IS NOT NULL, parent FROM tasks WHERE id = ?1",
            [id],
            read_indexed,
        )
    }

    pub(super) fn unindex_task(&self, id: TaskId) -> Result<()> {
        let Some(row) = self.indexed(id)? else {
            return Ok(());
        };
        self.count(&row.group, -1)?;
        self.run("DELETE FROM tasks WHERE id = ?1", [id])?;
        self.index_needs(id)?;
        self.note_child(row.open_under(), false)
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
        let is_under_a_change = self
            .step_up(parent)?
            .is_some_and(|(_, is_change)| is_change);
        Ok(is_under_a_change)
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
        } else if moved.finished {
            roots = self.dependents(edited)?;
        }
        if rewired || moved.parking {
            roots.push(edited);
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
        // These were capabilities, and their parent may have ceased to be a change.
        let sql = "SELECT t.id FROM tasks t JOIN tasks p ON p.id = t.parent
                   WHERE t.type = 'feature' AND t.deleted = 0 AND NOT t.is_counted AND p.change IS NULL";
        for task in self.tasks(self.column(sql, [])?)? {
            self.index_task(&task, None)?;
        }
        self.rewait(&self.column(
            "SELECT subject FROM items WHERE field = ?1 UNION SELECT id FROM tasks t
             WHERE waiting OR parked_until != '' OR (status != 'closed' AND (blocked OR defer != '')
                AND EXISTS (SELECT 1 FROM tasks WHERE parent = t.id))",
            [Task::DEPENDS.name()],
        )?)
    }

    /// Recomputes the `Restraints` in the trees under `roots`.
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
                let ancestors = self.ancestors(&task)?;
                let restraints = Restraints {
                    waiting: !self.waits_below(&task, &ancestors)?.is_empty(),
                    parked_until: parked_until(&task, &ancestors),
                };
                if self
                    .indexed(id)?
                    .is_some_and(|row| row.restraints != restraints)
                {
                    self.index_with(&task, None, Some(restraints))?;
                }
            }
        }
        Ok(())
    }

    /// The unfinished tasks that `task` waits for: its own dependencies, then its ancestors'.
    /// An ancestor that depends on part of its own tree does not hold that tree up.
    pub fn waits_for(&self, task: &Task) -> Result<Vec<Task>> {
        self.waits_below(task, &self.ancestors(task)?)
    }

    fn waits_below(&self, task: &Task, ancestors: &[Task]) -> Result<Vec<Task>> {
        let mut found: Vec<Task> = Vec::new();
        for (height, holder) in std::iter::once(task).chain(ancestors).enumerate() {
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
