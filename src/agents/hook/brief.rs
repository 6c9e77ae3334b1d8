//! The context that a hook gives an agent.

use anyhow::Result;

use super::lessons;
use crate::api::Client;
use crate::api::handoff::context::{NoteCutPage, Page, ShowPlain};
use crate::api::handoff::usage::{Situation, Usage};
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::tokens::estimate;
use crate::view::{briefing, budget, memory, news};

/// Under Codex's 2,500 tokens, and at four bytes each under the 10,000 characters of Claude Code and Cursor.
const TOKENS: usize = 2300;
/// Enough to name the task, however much comes before its page.
const LEAST_ROOM: usize = 100;

/// The briefing, then the context of the caller's task or else of the newest one left in this worktree.
pub fn brief(client: &Client) -> Result<String> {
    let Some(state) = client.execute(Usage::default())?.facts else {
        return Ok(String::new());
    };
    lessons::forget_told(client);
    let mut lead = briefing::usage(&state, true);
    lead.extend(
        client
            .take_notices()
            .iter()
            .take(3)
            .map(|notice| format!("{notice}\n")),
    );
    lead.extend(
        news_from_others(client)
            .iter()
            .map(|news| format!("{news}\n")),
    );
    match task_to_show(&state.situation) {
        Some(task) => page(client, task.id, &format!("{lead}\n")),
        None => Ok(lead),
    }
}

/// Each line says that it is from td, since it comes in the middle of something else.
pub fn news_from_others(client: &Client) -> Vec<String> {
    let lines = news::lines(&client.take_news());
    lines.iter().map(|line| format!("[td] {line}")).collect()
}

fn task_to_show(situation: &Situation) -> Option<&Task> {
    let in_hand = situation
        .current
        .as_ref()
        .map(|(task, _)| task)
        .or(situation.others.first());
    if in_hand.is_some() || !situation.unfinished.here {
        return in_hand;
    }
    // Nobody asked for loose work to be kept, so a new conversation is only told that it is there.
    situation
        .unfinished
        .tasks
        .first()
        .map(|(task, _)| task)
        .filter(|task| !task.is_loose())
}

/// `lead`, then as much of the task's context as fits.
pub fn page(client: &Client, task: TaskId, lead: &str) -> Result<String> {
    let room = TOKENS.saturating_sub(estimate(lead)).max(LEAST_ROOM);
    let Page { mut context, now } = client.execute(ShowPlain { task })?;
    let lessons = &mut context.lessons;
    let told = lessons
        .notes
        .extract_if(.., |note| lead.contains(&memory::lesson(note)));
    lessons.total -= told.count();
    let page = budget::page(&context, &now, "", room)?;
    if !page.left_out.is_empty() {
        client.execute(NoteCutPage { task, budget: room })?;
    }
    Ok(format!("{lead}{}", page.text))
}
