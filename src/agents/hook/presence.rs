//! What a hook records before its turn: that it ran, who is there, and who no longer is.

use anyhow::Result;

use super::payload::{Moment, Payload};
use crate::agents::Harness;
use crate::api::Client;
use crate::api::admin::hook_runs::NoteHookRun;
use crate::api::sessions::callers::{NoteDeadHolders, NoteWindow, Sight};

/// `child` is the subagent that the event is about.
pub fn note(
    client: &Client,
    child: Option<&Client>,
    payload: &Payload,
    moment: Moment,
) -> Result<()> {
    client.execute(NoteHookRun {
        harness: payload.harness,
    })?;
    let sight = match moment {
        Moment::Start | Moment::Prompt => Sight::Arriving,
        Moment::End => Sight::Leaving,
        _ => Sight::Working,
    };
    if let Some(id) = payload.conversation() {
        client.execute(NoteWindow {
            conversation: &format!("{} {id}", payload.harness),
            is_subagent: false,
            sight,
        })?;
    }
    // Only Codex's subagents call td under an id of their own, and from a sandbox.
    if payload.harness == Harness::Codex
        && let Some((child, id)) = child.zip(payload.subagent())
    {
        child.execute(NoteWindow {
            conversation: &format!("{} {id}", payload.harness),
            is_subagent: true,
            sight: match moment {
                Moment::SubagentStart => Sight::Arriving,
                Moment::SubagentStop => Sight::Leaving,
                _ => Sight::Working,
            },
        })?;
    }
    // A command that was refused a dead holder's task then succeeds when it is tried again.
    if sight == Sight::Arriving || payload.tool_input("command").is_some_and(mentions_td) {
        client.execute(NoteDeadHolders)?;
    }
    Ok(())
}

fn mentions_td(command: &str) -> bool {
    command
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| word == "td")
}
