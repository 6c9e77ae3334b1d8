use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::work_session::WorkSession;
use crate::query::Expr;
use crate::view::briefing::{self, MOST_ROWS};
use crate::view::json;
use crate::work;
use crate::work::handoff::work_sessions;
use crate::work::sessions::succession;
use crate::work::tasks::listing;
use crate::work::workflow::verdicts;

/// Brief an agent: its task, what is ready, and the commands it needs
#[derive(clap::Args)]
#[command(after_help = "Example: td usage --new-session")]
pub struct Usage {
    /// End this session and start its successor, which inherits its claims
    #[arg(long)]
    new_session: bool,
    /// Leave out the commands
    #[arg(short, long, alias = "compact")]
    quiet: bool,
}

pub fn run(ctx: &Ctx, args: Usage) -> Result<Reply> {
    if args.new_session {
        ctx.app.write(succession::renew)?;
    }
    ctx.app.read(|r| {
        if ctx.json {
            as_json(r)
        } else {
            Ok(Reply::Text(briefing::usage(&work::handoff::briefing::gather(r, MOST_ROWS)?, !args.quiet)))
        }
    })
}

fn as_json(r: &Reader) -> Result<Reply> {
    let situation = work::handoff::briefing::situation(r, None)?;
    let (queue, group) = (verdicts::queue(r)?, work_sessions::active(r)?);
    let tagged = group.iter().flat_map(|group| group.keys(WorkSession::TASKS)).map(|id| r.name(id));
    Ok(Reply::Json(json!({
        "session": situation.session.name,
        "focused": situation.current.as_ref().map(|(task, _)| json::task(r, task)),
        "in_progress": json::tasks(r, &r.store.claims(situation.session.id)?),
        "ready": json::tasks(r, &listing::ready(r, &Expr::all([]), None)?.tasks(r)?),
        "reviewable": json::tasks(r, &queue.awaiting),
        "ready_to_close": json::tasks(r, &queue.ready_to_close),
        "work_session": group.as_ref().map(|group| json::work_session(r, group)),
        "ws_issues": tagged.collect::<Vec<_>>(),
    })))
}
