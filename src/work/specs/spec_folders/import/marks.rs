//! The statuses that follow from the marks in the boxes.

use std::collections::HashSet;

use anyhow::Result;

use super::{Importer, Placed};
use crate::model::error::some_of;
use crate::model::ids::TaskId;
use crate::model::sourced::Part;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::work::specs::importing;
use crate::work::specs::spec_folders::here;
use crate::work::workflow::status;

impl Importer<'_> {
    /// Children come before their parents, so that no parent closes over open work.
    pub(super) fn take_marks(&mut self, placed: &mut [Placed]) -> Result<()> {
        let (w, here) = (self.w, here(self.w));
        let mut behind = Vec::new();
        for (item, Placed { id, source }) in self.folder.items.iter().zip(placed).rev() {
            let task = w.load(*id)?;
            if item.mark.is_none() || task.is_deleted() {
                continue;
            }
            let is_closed = task.status() == Status::Closed;
            match (item.is_ticked(), source.ticked_in.as_ref()) {
                (true, None)
                    if !is_closed
                        && source
                            .emptied_in
                            .as_ref()
                            .is_some_and(|place| *place != here) =>
                {
                    behind.push(task.name.clone());
                }
                (true, None) => {
                    source.emptied_in = None;
                    if !is_closed {
                        self.close(&task)?;
                    }
                    source.closed_by_tick = !is_closed;
                    source.ticked_in = Some(here.clone());
                }
                (false, Some(place)) if is_closed && *place != here => {
                    behind.push(task.name.clone())
                }
                (false, Some(_)) => {
                    if is_closed {
                        status::reopen(w, &task, Some("Its box in tasks.md was emptied"))?;
                        self.note(*id, "reopened")?;
                    }
                    source.closed_by_tick = false;
                    source.ticked_in = None;
                    source.emptied_in = Some(here.clone());
                }
                (true, Some(_)) | (false, None) => {}
            }
            let now = w.load(*id)?;
            let status = match (source.was_begun, item.is_begun()) {
                (false, true) if now.status() == Status::Open => Some(Status::InProgress),
                (true, false) if now.is_handed_off() && !now.has(Task::IMPLEMENTERS) => {
                    Some(Status::Open)
                }
                _ => None,
            };
            if let Some(status) = status {
                w.set(*id, Task::STATUS, status)?;
                self.note(*id, "status")?;
            }
            source.was_begun = item.is_begun();
        }
        if !behind.is_empty() {
            self.notice(&format!(
                "{} stay as they are, as their boxes were changed in another worktree or branch; use `td close` or `td reopen`",
                some_of(&behind)
            ));
        }
        Ok(())
    }

    /// A box that is ticked when td first sees it is just closed. A later tick goes through the rules for closing.
    fn close(&mut self, task: &Task) -> Result<()> {
        if self.fresh.contains(&task.id) {
            self.w.set(task.id, Task::STATUS, Status::Closed)?;
            return self
                .w
                .set(task.id, Task::CLOSED_AT, self.w.now.time)
                .map(drop);
        }
        importing::close_ticked(self.w, task, &self.folder.path)?;
        self.note(task.id, "closed")
    }

    /// A heading has no box, so a new one is closed if its tasks are, and an old one opens again for open work.
    pub(super) fn settle_groups(&mut self, root: TaskId, placed: &[Placed]) -> Result<()> {
        let w = self.w;
        let headings = placed
            .iter()
            .rev()
            .filter(|one| one.source.part == Part::Heading)
            .map(|one| one.id);
        let mut with_news: HashSet<_> = self
            .report
            .taken
            .iter()
            .filter(|taken| ["created", "reopened"].contains(&taken.what.as_str()))
            .map(|taken| taken.id.clone())
            .collect();
        for id in headings.chain([root]) {
            let task = w.load(id)?;
            let below = w.store.tasks(w.store.subtree(id)?.into_iter().skip(1))?;
            let is_open_news = |task: &Task| task.is_unfinished() && with_news.contains(&task.name);
            if self.fresh.contains(&id)
                && !below.is_empty()
                && !below.iter().any(Task::is_unfinished)
            {
                self.close(&task)?;
            } else if task.status() == Status::Closed && below.iter().any(is_open_news) {
                status::reopen(w, &task, Some("tasks.md has open work under it"))?;
                self.note(id, "reopened")?;
                with_news.insert(task.name.clone());
            }
        }
        Ok(())
    }
}
