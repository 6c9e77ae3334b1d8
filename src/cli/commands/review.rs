use anyhow::Result;

use crate::api::Changed;
use crate::api::data::OneOrMany;
use crate::api::workflow::review;
use crate::cli::answers::answers;
use crate::cli::args::Reason;
use crate::cli::layout::{Layout, truncate};
use crate::cli::{Ctx, Reply};
use crate::model::entry::Verdict;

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

answers!(Review: OneOrMany<Changed<review::Submitted>>);

pub fn run(ctx: &Ctx, args: Review) -> Result<Reply> {
    let Review {
        ids,
        reason,
        skip_check,
        minor,
    } = args;
    ctx.answer(review::Submit {
        id: ids.into(),
        reason: reason.text,
        skip_check,
        minor,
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
    /// Approve without the evidence that the task requires; the reason is recorded
    #[arg(long, value_name = "REASON")]
    skip_check: Option<String>,
}

answers!(Approve: OneOrMany<Changed<review::Judged>>);

pub fn approve(ctx: &Ctx, args: Approve) -> Result<Reply> {
    let Approve {
        ids,
        all,
        reason,
        self_review,
        reviewed_by,
        record_only,
        decision,
        skip_check,
    } = args;
    let request_changes =
        decision.is_some_and(|word| Verdict::from(word.as_str()) == Verdict::ChangesRequested);
    ctx.answer(review::Approve {
        id: ids.into(),
        all,
        reason: reason.text,
        self_review,
        reviewed_by,
        record_only,
        request_changes,
        skip_check,
    })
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

answers!(Reject: OneOrMany<Changed<review::Rejected>>);

pub fn reject(ctx: &Ctx, args: Reject) -> Result<Reply> {
    ctx.answer(review::Reject {
        id: args.ids.into(),
        reason: args.reason.text,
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

answers!(Reviewable: review::Queue);

pub fn reviewable(ctx: &Ctx, args: Reviewable) -> Result<Reply> {
    if !ctx.json {
        let select = review::Reviewable {
            include_approved: args.include_approved,
        };
        return args.layout.print(ctx, select, |task| {
            task.is_approved().then(|| "approved".into())
        });
    }
    let mut queue = ctx.execute(review::ShowQueue {})?;
    for tasks in [&mut queue.awaiting, &mut queue.ready_to_close] {
        truncate(ctx, tasks, args.layout.limit, "tasks");
    }
    Reply::json(&queue)
}
