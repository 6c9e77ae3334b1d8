use anyhow::Result;
use serde_json::{Value, json};

use super::close::consequences;
use crate::cli::args::{Reason, changed, each_task};
use crate::cli::layout::{Layout, limit, say_if_cut};
use crate::cli::{Ctx, Reply};
use crate::engine::Writer;
use crate::model::error::invalid;
use crate::model::review::Attestation;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::view::json;
use crate::work::checkpoints;
use crate::work::tasks::edit;
use crate::work::tasks::listing::Page;
use crate::work::workflow::{closing, verdicts};

/// Ask for a review of finished work, and of the open tasks under it
#[derive(clap::Args)]
#[command(after_help = "Example: td review td-1a2b3c -m \"See the new parser tests\"")]
pub struct Review {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
    /// Go on without the evidence that the task requires; the reason is recorded
    #[arg(long, value_name = "REASON")]
    skip_check: Option<String>,
    /// Mark it minor, so that anyone may approve it
    #[arg(long)]
    minor: bool,
}

pub fn run(ctx: &Ctx, args: Review) -> Result<Reply> {
    checkpoints::before_move(&ctx.app, &args.ids, Status::InReview);
    each_task(ctx, &args.ids, |w, task| {
        if args.minor {
            edit::set_minor(w, task, true)?;
        }
        closing::submit(w, task, args.reason.get(), args.skip_check.as_deref())?;
        let session = w.name(w.session()?);
        match ctx.json {
            true => changed(ctx, w, "review_requested", task, json!({ "session": session })),
            false => Ok(Reply::Text(format!("REVIEW REQUESTED {} (session: {session})", task.name))),
        }
    })
}

/// Accept work that is in review, and close it
#[derive(clap::Args)]
#[command(after_help = "Example: td approve td-1a2b3c -m \"Ran the tests\"")]
pub struct Approve {
    /// The tasks
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every task that `td reviewable` lists
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    #[command(flatten)]
    reason: Reason,
    /// Approve your own work, with a reason; it is recorded (trusted mode)
    #[arg(long)]
    self_review: bool,
    /// Approve your own work as reviewed by someone else; it is recorded (trusted mode)
    #[arg(long, value_name = "NAME")]
    reviewed_by: Option<String>,
    /// Record the verdict, and leave the task in review
    #[arg(long)]
    record_only: bool,
    /// The verdict to record
    #[arg(long, value_parser = ["approved", "changes_requested"])]
    decision: Option<String>,
}

pub fn approve(ctx: &Ctx, args: Approve) -> Result<Reply> {
    let decision = args.decision.as_deref().unwrap_or("approved");
    if decision != "approved" && !args.record_only {
        return Err(invalid("an approval cannot request changes", "add --record-only, or run `td reject`"));
    }
    let says = Attestation {
        reason: args.reason.get().map(String::from),
        self_review: args.self_review,
        reviewed_by: args.reviewed_by.clone(),
    };
    let one = |w: &Writer, task: &Task| {
        let me = w.name(w.session()?);
        if args.record_only {
            verdicts::record(w, task, decision == "approved", &says)?;
            return match ctx.json {
                true => {
                    changed(ctx, w, "review_recorded", task, json!({ "reviewer": me, "decision": decision }))
                }
                false => {
                    Ok(Reply::Text(format!("REVIEW RECORDED {} ({decision}, reviewer: {me})", task.name)))
                }
            };
        }
        let moved = verdicts::approve(w, task, &says)?;
        let reviewer = w.name_in(&w.record(task.id)?, Task::REVIEWER);
        let more = json!({
            "reviewer": reviewer,
            "closer": me,
            "cascaded_parents": moved.parents,
            "unblocked_dependents": moved.unblocked,
        });
        match ctx.json {
            true => changed(ctx, w, "approved", task, more),
            false => Ok(Reply::Text(format!(
                "APPROVED {} (reviewer: {reviewer}){}",
                task.name,
                consequences(&moved)
            ))),
        }
    };
    if !args.all {
        return each_task(ctx, &args.ids, one);
    }
    ctx.app.write(|w| Ok(ctx.listed(verdicts::each_awaiting(w, one)?)))
}

/// Send work back; it is offered again with the reason
#[derive(clap::Args)]
#[command(after_help = "Example: td reject td-1a2b3c -m \"Empty input panics\"")]
pub struct Reject {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
}

pub fn reject(ctx: &Ctx, args: Reject) -> Result<Reply> {
    each_task(ctx, &args.ids, |w, task| {
        verdicts::reject(w, task, args.reason.get())?;
        changed(
            ctx,
            w,
            "rejected",
            task,
            json!({ "session": w.name(w.session()?), "reason": args.reason.get().unwrap_or("") }),
        )
    })
}

/// List the tasks that you may approve
#[derive(clap::Args)]
#[command(after_help = "Example: td reviewable")]
pub struct Reviewable {
    /// Also those that are approved and not yet closed
    #[arg(long)]
    include_approved: bool,
    #[command(flatten)]
    layout: Layout,
}

pub fn reviewable(ctx: &Ctx, args: Reviewable) -> Result<Reply> {
    ctx.app.read(|r| {
        let queue = verdicts::queue(r)?;
        if ctx.json {
            let cut = |tasks: &[Task]| -> Value {
                let shown = limit(args.layout.limit, true).map_or(tasks.len(), |most| most.min(tasks.len()));
                say_if_cut(ctx, shown, tasks.len(), "tasks");
                json::tasks(r, &tasks[..shown])
            };
            return Ok(Reply::Json(
                json!({ "awaiting": cut(&queue.awaiting), "ready_to_close": cut(&queue.ready_to_close) }),
            ));
        }
        let page = Page::of(queue.ids(args.include_approved), args.layout.rows(ctx));
        args.layout.print(ctx, r, &page, |task| verdicts::is_approved(task).then(|| "approved".into()))
    })
}
