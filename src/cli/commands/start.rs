use anyhow::Result;

use crate::api::Changed;
use crate::api::data::OneOrMany;
use crate::api::workflow::claims;
use crate::cli::answers::answers;
use crate::cli::args::{Reason, typed};
use crate::cli::{Ctx, Reply};
use crate::model::time::Span;

/// Claim a task and make it your current one
#[derive(clap::Args)]
#[command(after_help = "Example: td start td-1a2b3c")]
pub struct Start {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Take it from its holder, or start it although its status is blocked
    #[arg(short, long)]
    force: bool,
    /// Win the claim on the remote first, so that no other machine gets it
    #[arg(long)]
    sync: bool,
    #[command(flatten)]
    reason: Reason,
}

answers!(Start: OneOrMany<Changed<claims::Claimed>>);

pub fn run(ctx: &Ctx, args: Start) -> Result<Reply> {
    let Start {
        ids,
        force,
        sync,
        reason,
    } = args;
    ctx.answer(claims::Start {
        id: ids.into(),
        force,
        sync,
        reason: reason.text,
    })
}

/// Give a task back: it is open again, and nobody's
#[derive(clap::Args)]
#[command(after_help = "Example: td unstart td-1a2b3c -m \"Picked the wrong one\"")]
pub struct Unstart {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every task that this session holds
    #[arg(long, conflicts_with = "ids")]
    session: Option<String>,
    /// Every task whose holder has been idle this long: 30m, 2h, 1d
    #[arg(long, value_name = "TIME", conflicts_with = "ids", value_parser = typed::<Span>)]
    stale: Option<Span>,
    /// Do it; without this, --session and --stale only show what they would do
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    reason: Reason,
}

answers!(Unstart: OneOrMany<Changed>, claims::Unstarted);

pub fn unstart(ctx: &Ctx, args: Unstart) -> Result<Reply> {
    let Unstart {
        ids,
        session,
        stale,
        force,
        reason,
    } = args;
    if session.is_none() && stale.is_none() {
        return ctx.answer(claims::Unstart {
            id: ids.into(),
            reason: reason.text,
        });
    }
    ctx.answer(claims::UnstartHeld {
        session,
        idle_seconds: stale.map_or(0, |idle| idle.0),
        force,
        reason: reason.text,
    })
}
