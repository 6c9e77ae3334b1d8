use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::entry::EntryKind;
use crate::model::values::Status;
use crate::query::Expr;
use crate::view::{self, json};
use crate::work::handoff::briefing;
use crate::work::tasks::listing;
use crate::work::workflow::verdicts;

/// Show what you were doing, or else the unfinished work here
#[derive(clap::Args)]
#[command(after_help = "Example: td current")]
pub struct Current {}

pub fn run(ctx: &Ctx, _: Current) -> Result<Reply> {
    ctx.app.read(|r| {
        if ctx.json {
            return as_json(r).map(Reply::Json);
        }
        let (in_review, ready) = (
            listing::with_status(r, Status::InReview, Some(0))?,
            listing::ready(r, &Expr::all([]), Some(0))?,
        );
        Ok(Reply::Text(view::briefing::current(
            &briefing::situation(r, Some(10))?,
            in_review.total,
            ready.total,
        )))
    })
}

fn as_json(r: &Reader) -> Result<Value> {
    let (situation, queue) = (briefing::situation(r, None)?, verdicts::queue(r)?);
    let focused = situation.current.as_ref().map(|(task, story)| {
        json!({
            "issue": json::task(r, task),
            "last_log": story.of_kind(EntryKind::Log).next_back().map(|entry| entry.at),
            "log_count": story.of_kind(EntryKind::Log).count(),
            "remaining": story.remaining().items,
            "blockers": story.open_blockers().map(|entry| json::entry(r, entry)).collect::<Value>(),
        })
    });
    let blocked = listing::with_status(r, Status::Blocked, None)?.tasks(r)?.into_iter().map(|task| {
        let needed: Vec<_> = task.dependencies().into_iter().map(|id| r.name(id)).collect();
        json!({ "issue": json::task(r, &task), "depends_on": needed })
    });
    Ok(json!({
        "session": situation.session.name,
        "focused": focused,
        "in_progress": json::tasks(r, &r.store.claims(situation.session.id)?),
        "unfinished": situation.unfinished.tasks.iter().map(|(task, _)| json::task(r, task)).collect::<Value>(),
        "in_review": {
            "implemented_by_you": json::tasks(r, &queue.own),
            "reviewable_by_you": json::tasks(r, &queue.awaiting),
            "ready_to_close": json::tasks(r, &queue.ready_to_close),
            "total": queue.total,
        },
        "blocked": blocked.collect::<Value>(),
        "ready_to_start": json::tasks(r, &listing::ready(r, &Expr::all([]), None)?.tasks(r)?),
    }))
}
