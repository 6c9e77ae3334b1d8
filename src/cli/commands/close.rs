use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::args::{Reason, changed, each_task};
use crate::cli::{Ctx, Reply};
use crate::model::values::Status;
use crate::work::checkpoints;
use crate::work::workflow::closing::{self, Consequences};
use crate::work::workflow::status;

/// Finish a task
#[derive(clap::Args)]
#[command(after_help = "Example: td close td-1a2b3c -m \"Merged\"")]
pub struct Close {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
    /// Close your own work although review is required; the reason is recorded
    #[arg(long, value_name = "REASON")]
    self_close_exception: Option<String>,
    /// Go on without the evidence that the task requires; the reason is recorded
    #[arg(long, value_name = "REASON")]
    skip_check: Option<String>,
    /// Set every review rule aside; the reason is recorded
    #[arg(long, value_name = "REASON")]
    admin: Option<String>,
}

pub fn run(ctx: &Ctx, args: Close) -> Result<Reply> {
    let how = closing::Close {
        reason: args.reason.get(),
        exception: args.self_close_exception.as_deref(),
        admin: args.admin.as_deref(),
        skip_check: args.skip_check.as_deref(),
    };
    checkpoints::before_move(&ctx.app, &args.ids, Status::Closed);
    each_task(ctx, &args.ids, |w, task| {
        let moved = closing::close(w, task, how)?;
        if !ctx.json {
            return Ok(Reply::Text(format!("CLOSED {}{}", task.name, consequences(&moved))));
        }
        let more = json!({
            "session": w.name(w.session()?),
            "cascaded_parents": moved.parents,
            "unblocked_dependents": moved.unblocked,
        });
        changed(ctx, w, "closed", task, more)
    })
}

pub fn consequences(moved: &Consequences) -> String {
    let lists = [("Closed with it", &moved.parents), ("No longer waiting", &moved.unblocked)];
    lists
        .iter()
        .filter(|(_, ids)| !ids.is_empty())
        .map(|(what, ids)| format!("\n{what}: {}", ids.join(", ")))
        .collect()
}

/// Open a closed task again
#[derive(clap::Args)]
#[command(after_help = "Example: td reopen td-1a2b3c -m \"It came back\"")]
pub struct Reopen {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
}

pub fn reopen(ctx: &Ctx, args: Reopen) -> Result<Reply> {
    each_task(ctx, &args.ids, |w, task| {
        status::reopen(w, task, args.reason.get())?;
        changed(ctx, w, "reopened", task, Value::Null)
    })
}
