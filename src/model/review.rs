//! Who may finish a task. Every route to `closed` asks here.

use anyhow::Result;
use serde_json::Value;

use super::error::{Reason, refuse};
use super::fields::{Property, Slot};
use super::task::Task;
use super::values::{Status, words};

words!(Mode, "review mode", {
    Trusted => "trusted",
    Delegated => "delegated",
    Balanced => "balanced",
    Strict => "strict",
});

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Whether an implementer is kept from closing their own work.
    pub required: bool,
    pub mode: Mode,
}

/// What the caller has had to do with a task, in any of their sessions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Involvement {
    pub implemented: bool,
    pub created: bool,
    /// Logged or handed off on it, or sent it to review.
    pub touched: bool,
}

/// What an approver says for themselves.
#[derive(Clone, Debug, Default)]
pub struct Attestation {
    pub reason: Option<String>,
    pub self_review: bool,
    pub reviewed_by: Option<String>,
}

/// Whether the approval is an exception that must be put on record.
pub fn may_approve(task: &Task, mode: Mode, who: Involvement, says: &Attestation) -> Result<bool> {
    let id = &task.name;
    let refused =
        |why: &str, hint: String| Err(refuse(Reason::OwnWork, format!("cannot approve {id}: {why}"), hint));
    let another = || format!("have another agent run `td approve {id}`");
    match mode {
        _ if task.flag(Task::MINOR) => Ok(false),
        Mode::Trusted if who.implemented => match says {
            Attestation { reviewed_by: Some(_), .. }
            | Attestation { self_review: true, reason: Some(_), .. } => Ok(true),
            _ => refused(
                "you implemented it",
                format!("{}; or add --reviewed-by NAME, or --self-review with -m REASON", another()),
            ),
        },
        _ if who.implemented => refused("you implemented it", another()),
        Mode::Trusted | Mode::Delegated => Ok(false),
        _ if who.touched => refused("you worked on it", another()),
        _ if !who.created => Ok(false),
        Mode::Balanced if task.has(Task::IMPLEMENTERS) => match says.reason {
            Some(_) => Ok(true),
            None => refused("you created it", "say why it is sound, with -m REASON".into()),
        },
        _ => refused("you created it", another()),
    }
}

/// The rule for closing without an approval. `excepted` is a stated reason to set it aside.
pub fn may_close(task: &Task, policy: Policy, who: Involvement, excepted: bool) -> Result<()> {
    let id = &task.name;
    if task.flag(Task::MINOR) {
        return Ok(());
    }
    if task.status() == Status::InReview {
        return Err(refuse(
            Reason::WrongStatus,
            format!("cannot close {id}: it is in review"),
            format!("run `td approve {id}`, or `td reject {id}`"),
        ));
    }
    if policy.required && who.implemented && !excepted {
        return Err(refuse(
            Reason::ReviewRequired,
            format!("cannot close {id}: you implemented it, and review is required"),
            format!("run `td review {id}`; or close it with --self-close-exception REASON"),
        ));
    }
    Ok(())
}

/// Whether giving a field this value makes a recorded approval stale. Closing is what the approval is for.
pub fn lapses_approval(slot: &Slot, value: &Value) -> bool {
    let closes = slot.is_in(Task::STATUS) && value == Status::Closed.as_str();
    slot.is(Property::LapsesApproval) && !closes
}
