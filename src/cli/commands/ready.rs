use anyhow::Result;
use serde_json::{Value, json};

use super::list::Narrow;
use super::start::started;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::query::{self, Expr, Flag, Sort, comparison};
use crate::view::{json, rows};
use crate::work::sync;
use crate::work::tasks::listing;
use crate::work::workflow::claims;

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

impl Among {
    fn filter(&self, r: &Reader) -> Result<Expr> {
        let under =
            self.parent.as_ref().map(|id| comparison("epic", "=", &r.task(id)?.name, r)).transpose()?;
        let query =
            self.filter.as_ref().map(|text| query::parse(text, r)).transpose()?.map(|query| query.filter);
        Ok(Expr::all([self.narrow.filter(r)?].into_iter().chain(under).chain(query)))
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

pub fn run(ctx: &Ctx, args: Ready) -> Result<Reply> {
    ctx.app.read(|r| {
        args.layout.print(
            ctx,
            r,
            &listing::ready(r, &args.among.filter(r)?, args.layout.rows(ctx))?,
            listing::offer_reason,
        )
    })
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

pub fn next(ctx: &Ctx, args: Next) -> Result<Reply> {
    let pick = |r: &Reader| {
        Ok::<_, anyhow::Error>(listing::ready(r, &args.among.filter(r)?, Some(1))?.tasks(r)?.pop())
    };
    let nothing = || ctx.reply(|| Value::Null, || "Nothing is ready to start.".into());
    let offer = |r: &Reader, task: &Task, reason: Option<String>| {
        ctx.reply(
            || json::merged(json::task(r, task), json::present(json!({ "reason": reason }))),
            || rows::table(&[(task.clone(), reason.clone())], None),
        )
    };
    if !args.start {
        return ctx.app.read(|r| {
            Ok(pick(r)?.map_or_else(nothing, |task| offer(r, &task, listing::offer_reason(&task))))
        });
    }
    let won = args.sync.then(|| sync::claim_next(&ctx.app, |r| args.among.filter(r))).transpose()?;
    ctx.app.write(|w| {
        let Some(task) = won.map_or_else(|| pick(w), |won| Ok(w.store.tasks(won)?.pop()))? else {
            return Ok(nothing());
        };
        if won.is_none() {
            claims::take_up(w, &task, claims::Start::default())?;
        }
        let offered = offer(w, &w.load(task.id)?, listing::offer_reason(&task).filter(|_| won.is_none()));
        Ok(if ctx.json { offered } else { ctx.joined(vec![started(ctx, w, &task, &Value::Null)?, offered]) })
    })
}

/// List the tasks whose status is blocked
#[derive(clap::Args)]
#[command(after_help = "Example: td blocked")]
pub struct Blocked {
    #[command(flatten)]
    layout: Layout,
}

pub fn blocked(ctx: &Ctx, args: Blocked) -> Result<Reply> {
    ctx.app.read(|r| {
        let page = listing::with_status(r, Status::Blocked, args.layout.rows(ctx))?;
        let all = listing::page(
            r,
            Expr::all([Expr::Is(Flag::Unfinished), Expr::Is(Flag::Blocked)]),
            Sort::PRIORITY,
            Some(0),
        )?;
        if all.total > page.total {
            r.app.notice(format!(
                "{} more wait for a blocker or a dependency; see `td list blocked`",
                all.total - page.total
            ));
        }
        args.layout.print(ctx, r, &page, rows::remark)
    })
}

/// List the tasks that are in review
#[derive(clap::Args)]
#[command(after_help = "Example: td in-review")]
pub struct InReview {
    #[command(flatten)]
    layout: Layout,
}

pub fn in_review(ctx: &Ctx, args: InReview) -> Result<Reply> {
    ctx.app.read(|r| {
        args.layout.print(
            ctx,
            r,
            &listing::with_status(r, Status::InReview, args.layout.rows(ctx))?,
            rows::remark,
        )
    })
}
