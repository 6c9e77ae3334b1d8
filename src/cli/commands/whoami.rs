use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::engine::session;
use crate::model::session::Session;
use crate::view::briefing::session_line;
use crate::view::text::{line, when};

/// Show your session, and the tasks that it has written to
#[derive(clap::Args)]
#[command(after_help = "Example: td whoami")]
pub struct Whoami {}

pub fn run(ctx: &Ctx, _: Whoami) -> Result<Reply> {
    ctx.app.read(|r| {
        let session = session::own(r)?;
        let touched: Vec<_> =
            r.store.tasks_touched_by(session.id)?.into_iter().map(|id| r.name(id)).collect();
        let (agent, branch) = (session.text(Session::AGENT), &r.app.head().branch);
        let json = || {
            json!({
                "action": "whoami",
                "session": session.name,
                "name": session.text(Session::NAME),
                "agent": agent,
                "branch": branch,
                "started": session.created_at,
                "issues_touched": touched,
            })
        };
        let tasks =
            if touched.is_empty() { String::new() } else { format!("\nWrote to: {}", touched.join(" ")) };
        Ok(ctx.reply(json, || {
            format!(
                "{}, {}, started {}{tasks}",
                session_line(&session),
                line(agent),
                when(session.created_at)
            )
        }))
    })
}
