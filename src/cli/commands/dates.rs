use anyhow::Result;

use crate::api::Changed;
use crate::api::tasks::edit::{Date, DateKind, SetDate};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

// A task and a date.
#[derive(clap::Args)]
struct Dated {
    /// The task
    id: String,
    /// YYYY-MM-DD, today, tomorrow, next-week, next-month, a weekday, +2h, +3d, +1w or +1m
    #[arg(required_unless_present = "clear")]
    date: Option<String>,
    /// Remove the date
    #[arg(long, conflicts_with = "date")]
    clear: bool,
}

/// Hide a task from the lists until a date
#[derive(clap::Args)]
#[command(after_help = "Example: td defer td-1a2b3c next-week")]
pub struct Defer {
    #[command(flatten)]
    dated: Dated,
}

/// Say when a task is due
#[derive(clap::Args)]
#[command(after_help = "Example: td due td-1a2b3c friday")]
pub struct Due {
    #[command(flatten)]
    dated: Dated,
}

answers!(Defer: Changed<Date>);
answers!(Due: Changed<Date>);

pub fn defer(ctx: &Ctx, args: Defer) -> Result<Reply> {
    set(ctx, args.dated, DateKind::Defer)
}

pub fn due(ctx: &Ctx, args: Due) -> Result<Reply> {
    set(ctx, args.dated, DateKind::Due)
}

fn set(ctx: &Ctx, dated: Dated, kind: DateKind) -> Result<Reply> {
    ctx.answer(SetDate {
        id: vec![dated.id].into(),
        kind,
        date: dated.date,
    })
}
