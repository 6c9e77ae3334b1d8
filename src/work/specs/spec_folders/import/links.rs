//! The dependencies that a tasks.md states or implies.

use anyhow::Result;

use super::{Importer, Placed};
use crate::model::error::{Reason, unless_refused};
use crate::model::task::Task;
use crate::work::tasks::dependencies;

impl Importer<'_> {
    /// Links that were added or removed in td stay so. What a file states wins over what its order implies.
    pub(super) fn link(&mut self, placed: &mut [Placed]) -> Result<()> {
        let (w, items) = (self.w, &self.folder.items);
        let ids: Vec<_> = placed.iter().map(|one| one.id).collect();
        let mut before = Vec::new();
        for (item, one) in items.iter().zip(placed) {
            let needs = item
                .stated_needs
                .iter()
                .chain(&item.implied_needs)
                .map(|at| ids[*at]);
            let old = std::mem::replace(&mut one.source.depends, needs.collect());
            for gone in old
                .iter()
                .filter(|needed| !one.source.depends.contains(needed))
            {
                w.remove_item(one.id, Task::DEPENDS, *gone)?;
            }
            if old != one.source.depends {
                self.note(one.id, "depends")?;
            }
            before.push(old);
        }
        // From the last to the first, so that the search for a cycle ends at once.
        let backwards = || items.iter().enumerate().rev();
        let stated = backwards().map(|(at, item)| (at, &item.stated_needs, true));
        let implied = backwards().map(|(at, item)| (at, &item.implied_needs, false));
        for (at, needs, is_stated) in stated.chain(implied) {
            for needed in needs
                .iter()
                .map(|needed| ids[*needed])
                .filter(|needed| !before[at].contains(needed))
            {
                let (waiter, needed) = (w.load(ids[at])?, w.load(needed)?);
                if unless_refused(dependencies::add(w, &waiter, &needed), &[Reason::Cycle])?
                    .is_none()
                {
                    w.remove_item(waiter.id, Task::DEPENDS, needed.id)?;
                    if is_stated {
                        self.notice(&format!(
                            "{} does not wait for {}, as that would make a cycle",
                            waiter.name, needed.name
                        ));
                    }
                }
            }
        }
        if !self.folder.unknown_ids.is_empty() {
            self.notice(&format!(
                "no task has these ids, so nothing waits for them: {}",
                self.folder.unknown_ids.join(", ")
            ));
        }
        Ok(())
    }
}
