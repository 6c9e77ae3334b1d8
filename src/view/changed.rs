//! What was done to a task, in a line or a few.

use super::AsText;
use super::memory;
use super::rows::{self, mention};
use super::text::{clip, hanging, line, say, shout};
use crate::api::Changed;
use crate::api::tasks::edit::Date;
use crate::api::workflow::claims::{Claimed, Offer, Unstarted};
use crate::api::workflow::review::{Judged, Rejected, Submitted};
use crate::api::workflow::status::{Because, Closed, Moved};
use crate::model::task::Task;

/// `DUE SET td-1a2b3c`
fn headline<More>(changed: &Changed<More>) -> String {
    format!("{} {}", shout(changed.action), changed.id)
}

impl AsText for Changed {
    fn text(&self) -> String {
        headline(self)
    }
}

impl AsText for Changed<Because> {
    fn text(&self) -> String {
        headline(self)
    }
}

impl AsText for Changed<Rejected> {
    fn text(&self) -> String {
        headline(self)
    }
}

impl AsText for Changed<Date> {
    fn text(&self) -> String {
        let (Date::DueDate(date) | Date::DeferUntil(date)) = &self.more;
        format!("{} {date}", headline(self)).trim_end().into()
    }
}

impl AsText for Changed<Claimed> {
    fn text(&self) -> String {
        let mut out = format!("{} (session: {})\n", headline(self), self.more.session);
        for blocker in &self.more.blockers {
            say!(
                out,
                "Open blocker: {} (when it is gone: td resolve {})",
                line(&blocker.message),
                blocker.id
            );
        }
        for needed in &self.more.waits_for {
            say!(out, "Waits for: {}", mention(needed));
        }
        out
    }
}

impl AsText for Option<Offer> {
    fn text(&self) -> String {
        let Some(offer) = self else {
            return "Nothing is ready to start.".into();
        };
        let row = rows::table(&[(offer.task.facts.clone(), offer.reason.clone())], None);
        let Some(claim) = &offer.claim else {
            return row;
        };
        format!("{}{row}{}", claim.text(), first_facts(offer))
    }
}

/// What someone who has just claimed a task must know, before anything that its page has.
fn first_facts(offer: &Offer) -> String {
    const MOST_DEAD_ENDS: usize = 8;
    const MOST_BYTES: usize = 2000;
    let mut out = String::new();
    let criteria = offer.task.text(Task::ACCEPTANCE);
    let shown = &criteria[..criteria.floor_char_boundary(MOST_BYTES)];
    if !shown.is_empty() {
        say!(out, "ACCEPTANCE CRITERIA:\n  {}", hanging(shown, 2));
    }
    for check in offer.task.keys(Task::CHECKS) {
        say!(out, "Required check: {}", line(check));
    }
    if !offer.dead_ends.is_empty() {
        say!(out, "DEAD ENDS (do not repeat):");
    }
    for dead_end in offer.dead_ends.iter().take(MOST_DEAD_ENDS) {
        say!(out, "  - {}", clip(dead_end, 300));
    }
    if shown.len() < criteria.len() || offer.dead_ends.len() > MOST_DEAD_ENDS {
        say!(
            out,
            "Some of this is cut; `td context {}` has it all.",
            offer.task.name
        );
    }
    if !offer.memories.is_empty() {
        say!(out, "{}:", memory::MEMORIES);
    }
    for told in offer.memories.iter().map(memory::unasked) {
        say!(out, "  - {}{}{}", line(&told.label), told.text, told.remark);
    }
    out
}

impl AsText for Unstarted {
    fn text(&self) -> String {
        if self.claims.is_empty() {
            return "No such claims.".into();
        }
        let mut out = String::new();
        for (task, holder) in &self.claims {
            say!(
                out,
                "{} {} ({})",
                shout(self.action),
                task.name,
                line(&holder.describe())
            );
        }
        if !self.forced {
            say!(out, "Add --force to do it.");
        }
        out
    }
}

impl AsText for Changed<Closed> {
    fn text(&self) -> String {
        let how = if self.issue.is_given_up() {
            " (won't do)"
        } else {
            ""
        };
        headline(self) + how + &consequences(&self.more.moved)
    }
}

impl AsText for Changed<Submitted> {
    fn text(&self) -> String {
        format!("{} (session: {})", headline(self), self.more.session)
    }
}

impl AsText for Changed<Judged> {
    fn text(&self) -> String {
        match &self.more {
            Judged::Approved {
                reviewer, moved, ..
            } => {
                format!(
                    "{} (reviewer: {reviewer}){}",
                    headline(self),
                    consequences(moved)
                )
            }
            Judged::Recorded { reviewer, decision } => {
                format!("{} ({decision}, reviewer: {reviewer})", headline(self))
            }
        }
    }
}

fn consequences(moved: &Moved) -> String {
    let lists = [
        ("Closed with it", &moved.cascaded_parents),
        ("No longer waiting", &moved.unblocked_dependents),
    ];
    lists
        .iter()
        .filter(|(_, ids)| !ids.is_empty())
        .map(|(what, ids)| format!("\n{what}: {}", ids.join(", ")))
        .collect()
}
