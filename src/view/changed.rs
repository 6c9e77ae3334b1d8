//! What was done to a task, in a line or a few.

use super::rows::{self, mention};
use super::text::{line, say, shout};
use super::{AsText, joined};
use crate::api::Changed;
use crate::api::tasks::edit::Date;
use crate::api::workflow::claims::{Claimed, Offer, Unstarted};
use crate::api::workflow::review::{Judged, Rejected, Submitted};
use crate::api::workflow::status::{Because, Closed, Moved};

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
        joined(offer.claim.iter().map(AsText::text).chain([row]))
    }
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
        headline(self) + &consequences(&self.more.moved)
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
