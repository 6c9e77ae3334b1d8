use anyhow::Result;

use crate::api::Changed;
use crate::api::data::OneOrMany;
use crate::api::workflow::status;
use crate::cli::answers::answers;
use crate::cli::args::Reason;
use crate::cli::{Ctx, Reply};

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

answers!(Block: OneOrMany<Changed<status::Because>>);

pub fn run(ctx: &Ctx, args: Block) -> Result<Reply> {
    ctx.answer(status::Block {
        id: args.ids.into(),
        reason: args.reason.text,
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

answers!(Unblock: OneOrMany<Changed>);

pub fn unblock(ctx: &Ctx, args: Unblock) -> Result<Reply> {
    ctx.answer(status::Unblock {
        id: args.ids.into(),
        reason: args.reason.text,
    })
}
