use anyhow::Result;

use crate::api::admin::audit::{Failure, ListExceptions, ListFailures};
use crate::api::data::LogData;
use crate::cli::answers::answers;
use crate::cli::layout::truncate;
use crate::cli::{Ctx, Reply};
use crate::view;
use crate::view::lists::table;

/// List the times that a rule was set aside: self-reviews and exceptions
#[derive(clap::Args)]
#[command(after_help = "Example: td security")]
pub struct Security {}

pub fn security(ctx: &Ctx, _: Security) -> Result<Reply> {
    ctx.show(&ctx.execute(ListExceptions {})?, |all| {
        table(all, all.len(), "exceptions", view::admin::exception)
    })
}

/// List the writes that failed on this machine, newest first
#[derive(clap::Args)]
#[command(after_help = "Example: td errors -n 5")]
pub struct Errors {
    /// How many; 0 is all. By default 50, and all in JSON
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Empty the list
    #[arg(long)]
    clear: bool,
}

pub fn errors(ctx: &Ctx, args: Errors) -> Result<Reply> {
    let mut all = ctx.execute(ListFailures { clear: args.clear })?;
    let total = truncate(ctx, &mut all, args.limit, "errors");
    ctx.show(&all, |all| {
        table(all, total, "errors", view::admin::failure)
    })
}

answers!(Errors: Vec<Failure>);

answers!(Security: Vec<LogData>);
