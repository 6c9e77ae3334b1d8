use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::args::{Reason, changed, each_task};
use crate::cli::{Ctx, Reply};
use crate::model::values::Status;
use crate::work::checkpoints;
use crate::work::workflow::status;

/// Set a task aside as blocked; the reason becomes an open blocker
#[derive(clap::Args)]
#[command(after_help = "Example: td block td-1a2b3c --reason \"Needs the API key\"")]
pub struct Block {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
}

pub fn run(ctx: &Ctx, args: Block) -> Result<Reply> {
    checkpoints::before_move(&ctx.app, &args.ids, Status::Blocked);
    each_task(ctx, &args.ids, |w, task| {
        status::block(w, task, args.reason.get())?;
        changed(ctx, w, "blocked", task, json!({ "reason": args.reason.get().unwrap_or("") }))
    })
}

/// Resolve all of a task's blockers, and lift the status blocked
#[derive(clap::Args)]
#[command(after_help = "Example: td unblock td-1a2b3c")]
pub struct Unblock {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
}

pub fn unblock(ctx: &Ctx, args: Unblock) -> Result<Reply> {
    each_task(ctx, &args.ids, |w, task| {
        status::unblock(w, task, args.reason.get())?;
        changed(ctx, w, "unblocked", task, Value::Null)
    })
}
