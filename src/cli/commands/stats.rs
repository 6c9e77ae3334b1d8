use anyhow::Result;

use super::audit::{self, Errors, Security};
use crate::api::admin::audit::Failure;
use crate::api::data::LogData;
use crate::api::reports::stats::{ShowStats, StatsData};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view;

/// Show throughput, time to completion, handoffs, interruptions and time blocked
#[derive(clap::Args)]
#[command(
    after_help = "Example: td stats --by agent --since 30d",
    args_conflicts_with_subcommands = true
)]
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
        None => {
            let by = args.by.as_deref().map(str::parse).transpose()?;
            let stats = ctx.execute(ShowStats {
                by,
                since: args.since,
            })?;
            ctx.show(&stats, |stats| {
                view::stats::text(stats, ctx.width().map(usize::from))
            })
        }
    }
}

answers!(Stats { "" => StatsData, "errors" => Vec<Failure>, "security" => Vec<LogData> });
