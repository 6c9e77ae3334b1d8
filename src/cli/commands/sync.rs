use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::json::merged;
use crate::view::text::{counted, line, say, when};
use crate::work::sync::{self, Options, Outcome, SetAside};

/// Exchange events with a git remote. It touches no branch, index or worktree
#[derive(clap::Args)]
#[command(after_help = "Example: td sync --checkpoints", args_conflicts_with_subcommands = true)]
pub struct Sync {
    #[command(subcommand)]
    action: Option<Action>,
    /// By default origin, or the only remote
    remote: Option<String>,
    /// Also publish the uncommitted work and unpushed commits of unfinished tasks
    #[arg(long)]
    checkpoints: bool,
    /// As --checkpoints, even in the clear and with a likely secret in them
    #[arg(long)]
    allow_secrets: bool,
    /// Replace td's refs on the remote, so that they hold no text that was redacted
    #[arg(long)]
    rewrite: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what is unsent, without using the network
    Status { remote: Option<String> },
}

pub fn run(ctx: &Ctx, args: Sync) -> Result<Reply> {
    if let Some(Action::Status { remote }) = args.action {
        let status = sync::status(&ctx.app, remote.as_deref())?;
        let (events, checkpoints) =
            (counted(status.unsent as usize, "event"), counted(status.unsent_checkpoints, "checkpoint"));
        let last =
            status.last_sync.map_or("never synced".into(), |time| format!("last synced {}", when(time)));
        let text = format!(
            "{}: {events} and {checkpoints} unsent; {last}\n{}",
            line(&status.remote),
            set_aside(&status.set_aside)
        );
        return Ok(ctx.reply(|| json!(status), || text));
    }
    if args.rewrite {
        sync::rewrite(&ctx.app, args.remote.as_deref())?;
        ctx.app.notice(
            "the remote's refs were replaced; \
             the old objects stay on the host and in each clone until git prunes them",
        );
    }
    let outcome = sync::sync(
        &ctx.app,
        Options {
            remote: args.remote.as_deref(),
            checkpoints: args.checkpoints || args.allow_secrets,
            allow_secrets: args.allow_secrets,
            may_only_receive: true,
        },
    )?;
    Ok(ctx.reply(|| merged(json!({ "action": "synced" }), json!(outcome)), || summary(&outcome)))
}

fn set_aside(batches: &[SetAside]) -> String {
    batches
        .iter()
        .map(|SetAside { batch, reason }| format!("Batch {batch} is set aside: {}\n", line(reason)))
        .collect()
}

pub fn summary(outcome: &Outcome) -> String {
    let work = Some(outcome.checkpoints_sent)
        .filter(|count| *count > 0)
        .map(|count| format!(" and {}", counted(count, "checkpoint")));
    let (received, sent) = (counted(outcome.received, "event"), outcome.sent);
    let mut out = format!(
        "SYNCED {}: received {received}, sent {sent}{}\n",
        line(&outcome.remote),
        work.unwrap_or_default()
    );
    if let Some(why) = &outcome.not_sent {
        say!(out, "Could not send, so your events stay here: {}", line(why));
    }
    if outcome.conflicts > 0 {
        say!(out, "{} to look at: `td conflicts`", counted(outcome.conflicts, "conflict"));
    }
    out + &set_aside(&outcome.set_aside)
}
