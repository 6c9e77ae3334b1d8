use anyhow::Result;

use crate::api::data::EventData;
use crate::api::tasks::history;
use crate::cli::answers::answers;
use crate::cli::layout::{limit, say_if_cut};
use crate::cli::{Ctx, Reply};
use crate::view::history::Trail;
use crate::view::lists::footer;

/// Show who changed what and when, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example: td history td-1a2b3c")]
pub struct History {
    /// A task, note, board or session; by default the whole store
    id: Option<String>,
    /// Only what happened in this time, as 2h or 7d, or from this date on
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    since: Option<String>,
    /// How many of the latest events; 0 is all. By default 50, and all in JSON or for one task
    #[arg(short = 'n', long)]
    limit: Option<usize>,
}

pub fn run(ctx: &Ctx, args: History) -> Result<Reply> {
    let request = history::History {
        limit: limit(args.limit, ctx.json || args.id.is_some()),
        id: args.id,
        since: args.since,
    };
    if ctx.json {
        let count = ctx.stream_json(request)?;
        say_if_cut(ctx, count.shown, count.total, "events");
        return Ok(Reply::Printed);
    }
    let mut trail = Trail::default();
    let count = ctx.stream(request, |event| {
        trail.add(&event);
        Ok(())
    })?;
    Ok(Reply::Text(
        trail.text + &footer(count.shown, count.total, "events"),
    ))
}

answers!(History: Vec<EventData>);
