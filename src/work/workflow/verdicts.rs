//! Approving and rejecting work that is in review.

use std::collections::HashSet;

use anyhow::Result;

use super::closing::{self, Consequences};
use super::transitions;
use crate::engine::{Reader, Writer};
use crate::model::entry::{Entry, EntryBody, Review, Transition, Verdict};
use crate::model::error::{Reason, invalid, refuse, unless_refused};
use crate::model::ids::TaskId;
use crate::model::review::{self, Attestation, Mode};
use crate::model::task::{Approval, Task};
use crate::model::values::{Status, check_text};
use crate::query::{Expr, Sort};
use crate::work::tasks::{entries, listing};

/// The tasks in review, by what the caller can do about them.
#[derive(Default)]
pub struct Queue {
    pub awaiting: Vec<Task>,
    /// Approved already, so that anyone may finish them.
    pub ready_to_close: Vec<Task>,
    pub own: Vec<Task>,
    pub total: usize,
}

impl Queue {
    pub fn ids(&self, with_approved: bool) -> Vec<TaskId> {
        self.awaiting
            .iter()
            .chain(self.ready_to_close.iter().filter(|_| with_approved))
            .map(|task| task.id)
            .collect()
    }
}

pub fn queue(r: &Reader) -> Result<Queue> {
    let (page, mode) = (listing::with_status(r, Status::InReview, None)?, r.app.config()?.review()?.mode);
    let mut queue = Queue { total: page.total, ..Queue::default() };
    let with_reason = Attestation { reason: Some(String::new()), ..Attestation::default() };
    for task in page.tasks(r)? {
        let who = closing::involvement(r, &task)?;
        if who.implemented {
            queue.own.push(task.clone());
        }
        if task.is_approved() {
            queue.ready_to_close.push(task);
        } else if unless_refused(review::may_approve(&task, mode, who, &with_reason), &[Reason::OwnWork])?
            .is_some()
        {
            queue.awaiting.push(task);
        }
    }
    Ok(queue)
}

/// Gives `judge` each task that awaits the caller's review.
pub fn each_awaiting<T>(w: &Writer, judge: impl Fn(&Writer, &Task) -> Result<T>) -> Result<Vec<T>> {
    let mut judged = Vec::new();
    for task in queue(w)?.awaiting {
        // An epic may have closed with its last child.
        let task = w.load(task.id)?;
        judged.extend(task.is_unfinished().then(|| judge(w, &task)).transpose()?);
    }
    if judged.is_empty() {
        w.app.notice("nothing awaits your review");
    }
    Ok(judged)
}

/// The tasks that pass `filter` and that the caller may approve, or with `with_approved` close.
pub fn reviewable(r: &Reader, filter: Expr, sort: Sort, with_approved: bool) -> Result<Vec<TaskId>> {
    let allowed: HashSet<_> = queue(r)?.ids(with_approved).into_iter().collect();
    let in_review = listing::page(r, Expr::all([filter, Expr::status(Status::InReview)]), sort, None)?;
    Ok(in_review.ids.into_iter().filter(|id| allowed.contains(id)).collect())
}

fn require_in_review(task: &Task, verb: &str) -> Result<()> {
    if task.status() == Status::InReview {
        return Ok(());
    }
    let id = &task.name;
    let next = if task.status() == Status::Closed { "reopen" } else { "review" };
    Err(refuse(
        Reason::WrongStatus,
        format!("cannot {verb} {id}: it is {}, not in review", task.status()),
        format!("run `td {next} {id}` first"),
    ))
}

fn verdict(
    w: &Writer,
    task: &Task,
    verdict: Verdict,
    says: &Attestation,
    self_review: bool,
) -> Result<Entry> {
    let review = Review {
        verdict,
        requested_by: task.get(Task::REVIEW_REQUESTED_BY),
        reviewed_by: says.reviewed_by.clone().unwrap_or_default(),
        self_review,
    };
    w.enter(task.id, says.reason.as_deref().unwrap_or(""), EntryBody::Review(review))
}

fn record_approval(w: &Writer, task: &Task, says: &Attestation) -> Result<()> {
    if let Some(name) = &says.reviewed_by {
        check_text("reviewer's name", name)?;
        if name.chars().count() > 120 {
            return Err(invalid("the reviewer's name is over 120 characters", "put the rest in -m"));
        }
    }
    let who = closing::involvement(w, task)?;
    let exception = review::may_approve(task, w.app.config()?.review()?.mode, who, says)?;
    if exception {
        let grounds = match &says.reviewed_by {
            Some(name) => format!("Approved by its implementer, as reviewed by {name}"),
            None if who.implemented => "Self-review".into(),
            None => "Approved by its creator".into(),
        };
        entries::exception(
            w,
            task,
            &says.reason.as_ref().map_or(grounds.clone(), |why| format!("{grounds}: {why}")),
        )?;
    }
    let entry = verdict(
        w,
        task,
        Verdict::Approved,
        says,
        exception && who.implemented && says.reviewed_by.is_none(),
    )?;
    w.set(task.id, Task::REVIEWER, w.session()?)?;
    w.set(task.id, Task::REVIEWED_AT, w.now.time)?;
    w.set(task.id, Task::APPROVAL, Approval { review: entry.event, session: w.session()? }).map(drop)
}

pub fn approve(w: &Writer, task: &Task, says: &Attestation) -> Result<Consequences> {
    let reason = says.reason.as_deref();
    if task.status() == Status::Closed {
        return entries::no_change(w, task, "is already closed", reason).map(|()| Consequences::default());
    }
    require_in_review(task, "approve")?;
    if !task.is_approved() {
        record_approval(w, task, says)?;
    } else if reason.is_none() && task.get(Task::REVIEWER) != Some(w.session()?) {
        return Err(invalid(
            format!("{} was approved by {}", task.name, w.name_in(task, Task::REVIEWER)),
            "to close it on that approval, say why with -m REASON",
        ));
    }
    closing::finish(w, task, Transition::Approve, "Approved", reason)
}

/// Records a verdict and leaves the task in review.
pub fn record(w: &Writer, task: &Task, approved: bool, says: &Attestation) -> Result<()> {
    require_in_review(task, "review")?;
    let mode = w.app.config()?.review()?.mode;
    if !matches!(mode, Mode::Trusted | Mode::Delegated) {
        return Err(invalid(
            format!("the {mode} review mode has no --record-only"),
            "approve or reject the task outright",
        ));
    }
    if approved {
        record_approval(w, task, says)?;
        return transitions::log(
            w,
            task,
            Transition::Approve,
            "Review recorded, approved",
            says.reason.as_deref(),
        );
    }
    verdict(w, task, Verdict::ChangesRequested, says, false)?;
    w.unset(task.id, Task::APPROVAL)?;
    transitions::log(
        w,
        task,
        Transition::Reject,
        "Review recorded, changes requested",
        says.reason.as_deref(),
    )
}

/// Sends a task back. It is offered again with the reason, whether or not its author is still there.
pub fn reject(w: &Writer, task: &Task, reason: Option<&str>) -> Result<()> {
    require_in_review(task, "reject")?;
    verdict(
        w,
        task,
        Verdict::ChangesRequested,
        &Attestation { reason: reason.map(String::from), ..Attestation::default() },
        false,
    )?;
    w.set(task.id, Task::STATUS, Status::Open)?;
    w.set(task.id, Task::REJECTION, reason.unwrap_or("no reason was given"))?;
    w.unset(task.id, Task::IMPLEMENTER)?;
    w.unset(task.id, Task::REVIEWER)?;
    w.unset(task.id, Task::REVIEWED_AT)?;
    w.unset(task.id, Task::REVIEW_REQUESTED_BY)?;
    transitions::log(w, task, Transition::Reject, "Rejected", reason)?;
    let followed = |above: &&Task| above.flag(Task::FOLLOWS_CHILDREN) && above.status() == Status::InReview;
    for epic in w.store.ancestors(task)?.iter().take_while(followed) {
        super::status::reopen(w, epic, Some(&format!("{} was rejected", task.name)))?;
    }
    Ok(())
}
