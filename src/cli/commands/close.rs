use anyhow::Result;

use crate::api::Changed;
use crate::api::data::OneOrMany;
use crate::api::workflow::status;
use crate::cli::answers::answers;
use crate::cli::args::Reason;
use crate::cli::{Ctx, Reply};

/// Finish a task
#[derive(clap::Args)]
#[command(after_help = "Example: td close td-1a2b3c -m \"Merged\"")]
pub struct Close {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    reason: Reason,
    /// Give it up, from any status: it leaves the spec, and does not count as done
    #[arg(long, alias = "wontfix", value_name = "REASON")]
    wont_do: Option<String>,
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

answers!(Close: OneOrMany<Changed<status::Closed>>);

pub fn run(ctx: &Ctx, args: Close) -> Result<Reply> {
    let Close {
        ids,
        reason,
        self_close_exception,
        skip_check,
        admin,
        wont_do,
    } = args;
    ctx.answer(status::Close {
        id: ids.into(),
        reason: reason.text,
        self_close_exception,
        skip_check,
        admin,
        wont_do,
    })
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

answers!(Reopen: OneOrMany<Changed>);

pub fn reopen(ctx: &Ctx, args: Reopen) -> Result<Reply> {
    ctx.answer(status::Reopen {
        id: args.ids.into(),
        reason: args.reason.text,
    })
}
