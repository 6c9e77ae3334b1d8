//! The context that a hook gives an agent.

use anyhow::Result;

use crate::engine::App;
use crate::model::ids::TaskId;
use crate::model::tokens::estimate;
use crate::view::{briefing, budget};
use crate::work;
use crate::work::handoff::context;

/// Under Codex's 2,500 tokens, and at four bytes each under the 10,000 characters of Claude Code and Cursor.
const TOKENS: usize = 2300;

/// The briefing, then the context of the caller's task or else of the newest one left in this worktree.
pub fn brief(app: &App) -> Result<String> {
    let state = app.read(|r| work::handoff::briefing::gather(r, briefing::MOST_ROWS))?;
    let mut lead = briefing::usage(&state, true);
    lead.extend(app.take_notices().iter().take(3).map(|notice| format!("{notice}\n")));
    let situation = &state.situation;
    let left_here =
        situation.unfinished.tasks.first().filter(|_| situation.unfinished.here).map(|(task, _)| task);
    match situation.current.as_ref().map(|(task, _)| task).or(situation.others.first()).or(left_here) {
        Some(task) => page(app, task.id, &format!("{lead}\n")),
        None => Ok(lead),
    }
}

/// `lead`, then as much of the task's context as fits.
pub fn page(app: &App, task: TaskId, lead: &str) -> Result<String> {
    let room = TOKENS.saturating_sub(estimate(lead));
    let page = app.read(|r| budget::page(&context::gather(r, r.load(task)?, false)?, &r.now, "", room))?;
    if !page.left_out.is_empty() {
        context::note_truncation(app, task, room);
    }
    Ok(format!("{lead}{}", page.text))
}
