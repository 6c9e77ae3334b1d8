//! The answers to logging, planning and handing off.

use super::text::{counted, hanging, line, say};
use super::{AsText, checkpoints, facts};
use crate::api::handoff::current::HandoffNeed;
use crate::api::handoff::handoffs::HandedOff;
use crate::api::handoff::log::{Logged, LoggedEntry, Resolved};
use crate::api::handoff::steps::{Plan, PlanEdited};
use crate::api::handoff::verify::{ColdRead, Verdict};
use crate::api::handoff::wait::{Ending, Outcome};
use crate::model::entry::{Entry, Handoff, HandoffList};
use crate::model::steps::is_pending;
use crate::model::values::LogType;

impl AsText for Logged {
    fn text(&self) -> String {
        let id = &self.id;
        match &self.entry {
            LoggedEntry::Ephemeral { .. } => format!("LOGGED {id} [ephemeral]"),
            LoggedEntry::Kept {
                category: LogType::Progress,
                ..
            } => format!("LOGGED {id}"),
            LoggedEntry::Kept {
                category,
                log,
                is_open: true,
            } => {
                format!(
                    "LOGGED {id} [{category}] (open until: td resolve {})",
                    log.id
                )
            }
            LoggedEntry::Kept { category, .. } => format!("LOGGED {id} [{category}]"),
        }
    }
}

impl AsText for Resolved {
    fn text(&self) -> String {
        if self.entry == self.id {
            return format!("RETIRED {}", self.id);
        }
        format!("RESOLVED {} on {}", self.entry, self.id)
    }
}

impl AsText for Outcome {
    fn text(&self) -> String {
        let mut out = match self.action {
            Ending::Answered => format!("ANSWERED {}", self.entry.as_deref().unwrap_or("")),
            Ending::Closed => format!("CLOSED {}", self.id),
            Ending::WontDo => format!("WON'T DO {}", self.id),
        };
        if !self.by.is_empty() {
            out += &format!(" by {}", line(&self.by));
        }
        if !self.answer.is_empty() {
            out += &format!(": {}", hanging(&self.answer, 2));
        }
        out
    }
}

impl AsText for Plan {
    fn text(&self) -> String {
        let steps = self.steps.plan();
        if steps.is_empty() {
            return format!(
                "{} has no plan; add steps with `td plan add STEP…`",
                self.id
            );
        }
        let next = steps.iter().position(|step| is_pending(step));
        let mut out = String::new();
        for (place, step) in steps.iter().enumerate() {
            let shown = facts::step(place, step, Some(place) == next);
            say!(out, "{}{}", shown.label, hanging(&shown.text, 4));
        }
        out
    }
}

impl AsText for PlanEdited {
    fn text(&self) -> String {
        let next = self
            .plan
            .top_step()
            .map_or("No step is pending.".into(), |step| {
                format!("Next: {}", line(&step.text))
            });
        format!(
            "PLAN {} {} {}. {next}",
            self.id,
            self.action,
            self.steps.join(" ")
        )
    }
}

impl AsText for HandedOff {
    fn text(&self) -> String {
        let mut out = format!("HANDOFF RECORDED {} ({})\n", self.id, tally(&self.entry));
        if let Some(saved) = &self.checkpoint {
            say!(
                out,
                "CHECKPOINT {} ({})",
                saved.entry.alias,
                checkpoints::files(&saved.entry)
            );
        }
        if let Some(outcome) = &self.sync {
            out += &outcome.text();
        } else if self.synced == Some(false) {
            say!(
                out,
                "NOT SENT: it is stored here; run `td sync --checkpoints` later"
            );
        }
        out
    }
}

/// `2 done, 1 decision, a note`
fn tally(entry: &Entry) -> String {
    let mut parts = Vec::new();
    for (list, items) in entry.handoff().into_iter().flat_map(Handoff::lists) {
        match list {
            _ if items.is_empty() => {}
            HandoffList::Decisions => parts.push(counted(items.len(), "decision")),
            HandoffList::Blockers => parts.push(counted(items.len(), "blocker")),
            _ => parts.push(format!("{} {list}", items.len())),
        }
    }
    if !entry.text.is_empty() {
        parts.push("a note".into());
    }
    if parts.is_empty() {
        "nothing remains".into()
    } else {
        parts.join(", ")
    }
}

impl AsText for HandoffNeed {
    fn text(&self) -> String {
        let Some(first) = self.in_progress_issues.first() else {
            return "No handoff is needed.".into();
        };
        format!(
            "HANDOFF NEEDED for {}: run `td handoff {first} --done … --remaining …`",
            self.in_progress_issues.join(", ")
        )
    }
}

impl AsText for Verdict {
    fn text(&self) -> String {
        let mut out = format!(
            "{} {}\n",
            if self.ok { "VERIFIED" } else { "NOT VERIFIED" },
            self.id
        );
        for finding in &self.findings {
            say!(out, "  {}: {}", finding.kind, line(&finding.message));
        }
        let ColdRead {
            state,
            last_decision,
            reason,
            ruled_out,
            next_step,
        } = self.cold_read;
        let answers = [
            (state, "the state (td handoff)"),
            (last_decision, "the last decision (td log --decision)"),
            (reason || !last_decision, "the reason for the last decision"),
            (ruled_out, "what was ruled out (td log --tried)"),
            (next_step, "the next step (td plan add)"),
        ];
        let missing: Vec<_> = answers
            .iter()
            .filter(|(given, _)| !given)
            .map(|(_, what)| *what)
            .collect();
        if missing.is_empty() {
            return out
                + "A cold reader learns the state, the last decision and why, \
                   what was ruled out, and the next step.";
        }
        format!(
            "{out}A cold reader would not learn: {}.",
            missing.join("; ")
        )
    }
}
