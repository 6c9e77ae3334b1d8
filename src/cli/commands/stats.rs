use anyhow::Result;

use super::audit::{self, Errors, Security};
use crate::cli::{Ctx, Reply};
use crate::view;
use crate::work::reports::stats::{self, By};

/// Show throughput, time to completion, handoffs, interruptions and time blocked
#[derive(clap::Args)]
#[command(after_help = "Example: td stats --by agent --since 30d", args_conflicts_with_subcommands = true)]
pub struct Stats {
    /// week (the default), day, month, epic or agent
    #[arg(long, value_name = "GROUPING")]
    by: Option<String>,
    /// Count from this date (2026-01-31, this_month), or this far back (12h, 30d, 2w)
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    since: Option<String>,
    #[command(subcommand)]
    list: Option<List>,
}

#[derive(clap::Subcommand)]
enum List {
    Errors(Errors),
    Security(Security),
}

pub fn run(ctx: &Ctx, args: Stats) -> Result<Reply> {
    match args.list {
        Some(List::Errors(args)) => audit::errors(ctx, args),
        Some(List::Security(args)) => audit::security(ctx, args),
        None => ctx.app.read(|r| {
            let by = args.by.as_deref().map_or(Ok(By::Week), str::parse)?;
            let since = args.since.as_deref().map(|typed| stats::since(r, typed)).transpose()?;
            let stats = stats::gather(r, by, since)?;
            Ok(ctx.reply(
                || view::stats::json(&stats),
                || view::stats::text(&stats, ctx.width().map(usize::from)),
            ))
        }),
    }
}
