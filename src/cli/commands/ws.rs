use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view::briefing::session_line;
use crate::view::rows::row;
use crate::view::text::{say, when};
use crate::work::sessions;

/// Show the current session
#[derive(clap::Args)]
#[command(after_help = "Example: td ws current")]
pub struct Ws {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show your session and its tasks
    Current,
}

pub fn run(ctx: &Ctx, args: Ws) -> Result<Reply> {
    let Action::Current = args.action;
    ctx.app.read(|r| {
        let (session, hand) = (sessions::own(r)?, sessions::hand(r)?);
        let mut out = format!("{}, started {}\n", session_line(&session), when(session.created_at));
        hand.current.iter().for_each(|task| say!(out, "Current: {}", row(task)));
        Ok(ctx.reply(|| json!({ "session": session.name, "name": session.text("name") }), || out))
    })
}
