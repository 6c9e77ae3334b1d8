//! What applying a plan has done.

use super::AsText;
use super::text::{line, say};
use crate::api::tasks::apply::{Effect, PlanApplied};
use crate::model::task::Task;

impl AsText for PlanApplied {
    fn text(&self) -> String {
        let (created, updated) = (self.created.len(), self.updated.len());
        let unchanged = self.rows.len() - created - updated;
        let verb = if self.dry_run {
            "WOULD APPLY"
        } else {
            "APPLIED"
        };
        let mut out =
            format!("{verb}: {created} created, {updated} updated, {unchanged} unchanged\n");
        for (_, row) in self
            .rows
            .iter()
            .filter(|(_, row)| row.effect != Effect::Unchanged)
        {
            let is_new = row.effect == Effect::Created;
            let id = if is_new && self.dry_run {
                "new"
            } else {
                &row.task.name
            };
            let remark = row
                .earlier
                .as_ref()
                .map(|earlier| what_changed(earlier, &row.task))
                .unwrap_or_default();
            say!(
                out,
                "{}{id} {}{remark}",
                "  ".repeat(row.depth.min(10) + 1),
                line(row.task.title())
            );
        }
        out
    }
}

/// What shows that an item was taken for the wrong task.
fn what_changed(earlier: &Task, task: &Task) -> String {
    let mut remarks = vec!["updated".to_owned()];
    if !task.is_unfinished() {
        remarks.push("closed".into());
    }
    if earlier.parent() != task.parent() {
        remarks.push("moved".into());
    }
    if earlier.title() != task.title() {
        remarks.push(format!("was: {}", line(earlier.title())));
    }
    format!(" ({})", remarks.join("; "))
}
