//! What applying a plan has done.

use super::AsText;
use super::text::{line, say};
use crate::api::tasks::apply::{Effect, PlanApplied};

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
            let remark = if is_new { "" } else { " (updated)" };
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
