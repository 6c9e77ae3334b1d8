use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::args::{Reason, changed, each_task, typed};
use crate::cli::{Ctx, Reply};
use crate::engine::{Reader, Writer};
use crate::model::error::invalid;
use crate::model::ids::SessionId;
use crate::model::task::Task;
use crate::model::time::Span;
use crate::model::values::Status;
use crate::view::json;
use crate::view::rows::mention;
use crate::view::text::{line, say};
use crate::work::workflow::claims;
use crate::work::{checkpoints, sync};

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

pub fn run(ctx: &Ctx, args: Start) -> Result<Reply> {
    let (git, how) = (git_state(ctx), claims::Start { force: args.force, reason: args.reason.get() });
    if args.sync {
        let [id] = &args.ids[..] else {
            return Err(invalid("--sync claims one task", "run it once for each"));
        };
        let task = sync::claim(&ctx.app, id, how)?;
        return ctx.app.write(|w| started(ctx, w, &w.load(task)?, &git));
    }
    let claim = if args.ids.len() == 1 { claims::take_up } else { claims::start };
    each_task(ctx, &args.ids, |w, task| {
        claim(w, task, how)?;
        started(ctx, w, task, &git)
    })
}

/// Only JSON describes the worktree, and git is asked before the write lock is taken.
fn git_state(ctx: &Ctx) -> Value {
    let Some(dirty) = ctx.app.repo.as_ref().filter(|_| ctx.json).and_then(|repo| repo.dirty().ok()) else {
        return Value::Null;
    };
    let (head, untracked) = (ctx.app.head(), dirty.iter().filter(|file| file.untracked).count());
    json!({
        "branch": head.branch,
        "commit_sha": head.commit,
        "is_clean": dirty.is_empty(),
        "modified": dirty.len() - untracked,
        "untracked": untracked,
    })
}

/// The answer to a claim, with whatever stands in the task's way.
pub fn started(ctx: &Ctx, w: &Writer, task: &Task, git: &Value) -> Result<Reply> {
    let session = w.name(w.session()?);
    let story = if task.blockers > 0 { w.story(task.id)? } else { Default::default() };
    if ctx.json {
        let blockers: Value = story.open_blockers().map(|entry| json::entry(w, entry)).collect();
        return changed(
            ctx,
            w,
            "started",
            task,
            json!({ "session": session, "git": git, "blockers": blockers }),
        );
    }
    let mut out = format!("STARTED {} (session: {session})\n", task.name);
    for blocker in story.open_blockers() {
        say!(out, "Open blocker: {} (when it is gone: td resolve {})", line(&blocker.text), blocker.alias);
    }
    for needed in if task.waiting { w.store.waits_for(task)? } else { Vec::new() } {
        say!(out, "Waits for: {}", mention(&needed));
    }
    Ok(Reply::Text(out))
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

fn unstart_many(ctx: &Ctx, args: &Unstart) -> Result<Reply> {
    let session = |r: &Reader| args.session.as_ref().map(|typed| r.find::<SessionId>(typed)).transpose();
    let idle = args.stale.map_or(0, |idle| idle.0);
    let held = match args.force {
        false => ctx.app.read(|r| claims::held(r, session(r)?, idle))?,
        true => ctx.app.write(|w| claims::unstart_held(w, session(w)?, idle, args.reason.get()))?,
    };
    let action = if args.force { "unstarted" } else { "would_unstart" };
    let mut out = String::new();
    for (task, holder) in &held {
        say!(out, "{} {} ({})", action.replace('_', " ").to_uppercase(), task.name, line(&holder.describe()));
    }
    out += if held.is_empty() {
        "No such claims."
    } else if args.force {
        ""
    } else {
        "Add --force to do it."
    };
    let ids: Vec<_> = held.iter().map(|(task, _)| &task.name).collect();
    Ok(ctx.reply(
        || json!({ "action": action, "count": ids.len(), "forced": args.force, "issues": ids }),
        || out,
    ))
}

pub fn unstart(ctx: &Ctx, args: Unstart) -> Result<Reply> {
    if args.session.is_some() || args.stale.is_some() {
        return unstart_many(ctx, &args);
    }
    checkpoints::before_move(&ctx.app, &args.ids, Status::Open);
    each_task(ctx, &args.ids, |w, task| {
        claims::unstart(w, task, args.reason.get())?;
        changed(ctx, w, "unstarted", task, Value::Null)
    })
}
