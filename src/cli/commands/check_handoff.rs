use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::engine::session;
use crate::model::session::Session;
use crate::work::handoff::work_sessions;

/// Exit 1 while your session holds a task that it has not handed off
#[derive(clap::Args)]
#[command(after_help = "With --json the exit code is 0, and the answer is `needs_handoff`.\n\n\
                  Example: td check-handoff --quiet")]
pub struct CheckHandoff {
    /// Print nothing
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(ctx: &Ctx, args: CheckHandoff) -> Result<Reply> {
    ctx.app.read(|r| {
        let session = session::own(r)?;
        let held: Vec<_> = r.store.claims(session.id)?.iter().map(|task| task.name.clone()).collect();
        if ctx.json {
            return Ok(Reply::Json(json!({
                "needs_handoff": !held.is_empty(),
                "session": session.name,
                "focused_issue": r.name_in(&session, Session::FOCUS),
                "active_work_session": work_sessions::active(r)?.map(|group| group.name).unwrap_or_default(),
                "in_progress_count": held.len(),
                "in_progress_issues": held,
            })));
        }
        let text = match held.first() {
            _ if args.quiet => String::new(),
            None => "No handoff is needed.".into(),
            Some(id) => format!(
                "HANDOFF NEEDED for {}: run `td handoff {id} --done … --remaining …`",
                held.join(", ")
            ),
        };
        Ok(Reply::Text(text).failing_if(!held.is_empty()))
    })
}
