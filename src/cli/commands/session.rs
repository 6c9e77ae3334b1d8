use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::model::time::span;
use crate::view::briefing::session_line;
use crate::view::text::{line, say};
use crate::work::{Reader, sessions};

/// Show, label or renew your session, or list them all
#[derive(clap::Args)]
#[command(after_help = "Example: td session \"Parser rewrite\"", args_conflicts_with_subcommands = true)]
pub struct Session {
    #[command(subcommand)]
    action: Option<Action>,
    /// A label for the session, shown wherever its work is
    label: Option<String>,
    /// End this session and start its successor
    #[arg(long)]
    new: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the sessions, the most recently active first
    #[command(alias = "ls")]
    List {
        /// How many; 0 is all. By default 50, and all in JSON
        #[arg(short = 'n', long)]
        limit: Option<usize>,
    },
}

pub fn run(ctx: &Ctx, args: Session) -> Result<Reply> {
    if let Some(Action::List { limit }) = args.action {
        return ctx.app.read(|r| list(ctx, r, super::list::limit(limit, ctx.json)));
    }
    if args.new || args.label.is_some() {
        ctx.app.write(|w| {
            if args.new {
                sessions::renew(w)?;
            }
            args.label.as_ref().map_or(Ok(()), |label| sessions::label(w, label))
        })?;
    }
    let session = ctx.app.read(sessions::own)?;
    Ok(ctx.reply(
        || json!({ "action": "session", "session": session.name, "name": session.text("name") }),
        || session_line(&session),
    ))
}

fn list(ctx: &Ctx, r: &Reader, limit: Option<usize>) -> Result<Reply> {
    let (own, mut all) = (sessions::own(r)?.id, sessions::all(r)?);
    let total = all.len();
    all.truncate(limit.unwrap_or(total));
    if ctx.json {
        return ctx.stream(all.iter().map(|(session, active)| {
            Ok(json!({
                "session": session.name,
                "name": session.text("name"),
                "agent": session.text("agent"),
                "branch": session.text("branch"),
                "current": session.id == own,
                "started_at": session.created_at,
                "ended_at": session.time("ended_at"),
                "last_activity": active,
                "age_seconds": r.now.time.seconds_since(*active),
            }))
        }));
    }
    let mut out = String::new();
    for (session, active) in &all {
        let state = if session.time("ended_at").is_some() { "ended, last active" } else { "last active" };
        let (agent, branch, idle) = (
            line(session.text("agent")),
            line(session.text("branch")),
            span(r.now.time.seconds_since(*active)),
        );
        say!(
            out,
            "{}  {agent}  {branch}  {state} {idle} ago{}",
            session_line(session),
            if session.id == own { "  (you)" } else { "" }
        );
    }
    Ok(Reply::Text(out + &super::list::footer(all.len(), total, "sessions")))
}
