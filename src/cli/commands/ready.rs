use anyhow::Result;

use super::list::Narrow;
use crate::api::tasks::filter;
use crate::api::tasks::lists::{self, Listed};
use crate::api::workflow::claims;
use crate::cli::answers::answers;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};
use crate::model::task::Task;
use crate::view::rows;

// Which of the ready tasks are wanted.
#[derive(clap::Args)]
struct Among {
    #[command(flatten)]
    narrow: Narrow,
    /// Only tasks anywhere under this one
    #[arg(long, alias = "epic", value_name = "ID")]
    parent: Option<String>,
    /// Only tasks that this query selects
    #[arg(short, long, value_name = "QUERY")]
    filter: Option<String>,
}

impl From<Among> for filter::Among {
    fn from(
        Among {
            narrow,
            parent,
            filter,
        }: Among,
    ) -> filter::Among {
        filter::Among {
            narrow: narrow.into(),
            parent,
            filter,
        }
    }
}

/// List what anyone could take up now: open, handed off or rejected, and not blocked or deferred
#[derive(clap::Args)]
#[command(after_help = "Example: td ready -t bug")]
pub struct Ready {
    #[command(flatten)]
    among: Among,
    #[command(flatten)]
    layout: Layout,
}

answers!(Ready: Vec<Listed>);

pub fn run(ctx: &Ctx, args: Ready) -> Result<Reply> {
    args.layout.print(
        ctx,
        lists::Ready {
            among: args.among.into(),
        },
        Task::offer_reason,
    )
}

/// Show the most urgent ready task
#[derive(clap::Args)]
#[command(after_help = "Example: td next --start")]
pub struct Next {
    /// Claim it in the same step, so that no other agent gets it
    #[arg(long)]
    start: bool,
    /// With --start, win the claim on the remote first
    #[arg(long, requires = "start")]
    sync: bool,
    #[command(flatten)]
    among: Among,
}

answers!(Next: Option<claims::Offer>);

pub fn next(ctx: &Ctx, args: Next) -> Result<Reply> {
    ctx.answer(claims::Next {
        among: args.among.into(),
        start: args.start,
        sync: args.sync,
    })
}

/// List the tasks whose status is blocked, or that have an open blocker
#[derive(clap::Args)]
#[command(after_help = "Example: td blocked")]
pub struct Blocked {
    #[command(flatten)]
    layout: Layout,
}

answers!(Blocked: Vec<Listed>);

pub fn blocked(ctx: &Ctx, args: Blocked) -> Result<Reply> {
    args.layout.print(ctx, lists::Blocked {}, rows::remark)
}

/// List the tasks that are in review
#[derive(clap::Args)]
#[command(after_help = "Example: td in-review")]
pub struct InReview {
    #[command(flatten)]
    layout: Layout,
}

answers!(InReview: Vec<Listed>);

pub fn in_review(ctx: &Ctx, args: InReview) -> Result<Reply> {
    args.layout.print(ctx, lists::InReview {}, rows::remark)
}
