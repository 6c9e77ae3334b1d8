use anyhow::Result;
use serde_json::json;

use crate::cli::layout::{footer, truncate};
use crate::cli::{Ctx, Reply};
use crate::engine::{Reader, session};
use crate::model::session::chosen_name;
use crate::model::time::{Span, span};
use crate::view::briefing::session_line;
use crate::view::rows;
use crate::view::text::line;
use crate::work::sessions::succession;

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
    /// Take idle sessions that hold nothing off the list; their work keeps their names
    Cleanup {
        /// How long they must have been idle
        #[arg(long, default_value = "7d", value_name = "TIME")]
        older_than: String,
        /// Do it; without this, only show what would be done
        #[arg(short, long)]
        force: bool,
    },
}

fn cleanup(ctx: &Ctx, older_than: &str, force: bool) -> Result<Reply> {
    let Span(seconds) = older_than.parse()?;
    let (free, holding) = match force {
        false => ctx.app.read(|r| succession::idle(r, seconds))?,
        true => ctx.app.write(|w| succession::clean_up(w, seconds))?,
    };
    let [free, held] =
        [free, holding].map(|sessions| sessions.into_iter().map(|session| session.name).collect::<Vec<_>>());
    let json = || {
        json!({
            "action": if force { "cleaned_sessions" } else { "would_cleanup_sessions" },
            "older_than": older_than, "forced": force,
            "count": free.len(), "sessions": free, "held_count": held.len(), "held": held,
        })
    };
    let (done, next) = if force { ("CLEANED UP", "") } else { ("WOULD CLEAN UP", " Add --force to do it.") };
    Ok(ctx.reply(json, || {
        format!("{done} {} sessions; {} more are kept for their claims.{next}", free.len(), held.len())
    }))
}

pub fn run(ctx: &Ctx, args: Session) -> Result<Reply> {
    match args.action {
        Some(Action::List { limit }) => {
            return ctx.app.read(|r| list(ctx, r, limit));
        }
        Some(Action::Cleanup { older_than, force }) => return cleanup(ctx, &older_than, force),
        None => {}
    }
    if args.new || args.label.is_some() {
        ctx.app.write(|w| {
            if args.new {
                succession::renew(w)?;
            }
            args.label.as_ref().map_or(Ok(()), |label| succession::label(w, label))
        })?;
    }
    let session = ctx.app.read(session::own)?;
    Ok(ctx.reply(
        || json!({ "action": "session", "session": session.name, "name": session.text(crate::model::session::Session::NAME) }),
        || session_line(&session),
    ))
}

fn list(ctx: &Ctx, r: &Reader, limit: Option<usize>) -> Result<Reply> {
    let (own, mut all) = (session::own(r)?.id, succession::all(r)?);
    let total = truncate(ctx, &mut all, limit, "sessions");
    if ctx.json {
        return ctx.stream(all.iter().map(|(session, active)| {
            Ok(json!({
                "session": session.name,
                "name": session.text(crate::model::session::Session::NAME),
                "agent": session.text(crate::model::session::Session::AGENT),
                "branch": session.text(crate::model::session::Session::BRANCH),
                "current": session.id == own,
                "started_at": session.created_at,
                "ended_at": session.get(crate::model::session::Session::ENDED_AT),
                "last_activity": active,
                "age_seconds": r.now.time.seconds_since(*active),
            }))
        }));
    }
    let cells = all.iter().map(|(session, active)| {
        let (agent, idle) =
            (session.text(crate::model::session::Session::AGENT), span(r.now.time.seconds_since(*active)));
        let state = if session.has_ended() { "ended, active" } else { "active" };
        [
            line(&session.name).into(),
            line(chosen_name(agent).unwrap_or(agent)).into_owned() + &rows::quoted_label(session),
            line(session.text(crate::model::session::Session::BRANCH)).into(),
            format!("{state} {idle} ago{}", if session.id == own { " (you)" } else { "" }),
        ]
    });
    let out = match ctx.width() {
        Some(width) => rows::aligned(cells, width),
        None => cells.map(|cells| cells.join("  ") + "\n").collect(),
    };
    Ok(Reply::Text(out + &footer(all.len(), total, "sessions")))
}
