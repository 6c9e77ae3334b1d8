//! `td hook HARNESS`: what happens at each moment of an agent's conversation.
//!
//! A hook must never disturb the agent: it exits 0 in time, and says nothing but the context that it gives.

mod brief;
mod lessons;
mod marks;
mod pace;
mod payload;
mod presence;
mod turn;

pub use payload::Answer;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use payload::{Moment, Payload};
use turn::Turn;

use super::Harness;
use crate::api::sessions::callers::IsInnerHarness;
use crate::api::{Client, Env, Form};
use crate::input;
use crate::model::error::invalid;
use crate::model::session::Caller;
use crate::view::text::safe;

const MOST_PAYLOAD_BYTES: usize = 256 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(9);
/// Codex allows three seconds at exit.
const TIME_LIMIT_AT_EXIT: Duration = Duration::from_millis(2700);

/// Reads the event on stdin, and returns the answer for stdout, if there is one.
pub fn run(here: Client, named: Harness) -> Option<Answer> {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let payload = or_record(&here, read(named))?;
    let moment = payload.moment()?;
    let folder = payload
        .folder()
        .map(Path::new)
        .filter(|folder| folder.is_dir())
        .unwrap_or(here.place().cwd);
    let client = or_record(&here, open(folder, named, &payload, None))?;
    if !client.place().has_store() || is_run_twice(&client, named, &payload) {
        return None;
    }
    let context = or_record(&client, act(&client, named, &payload, moment))??;
    Some(payload.answer(safe(&context).into()))
}

/// A hook's failure goes to `td errors`, and nowhere else.
fn or_record<T>(client: &Client, result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| client.record_failure(error))
        .ok()
}

fn read(named: Harness) -> Result<Payload> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(
        &mut input::decoded(&input::stdin_bytes(MOST_PAYLOAD_BYTES)?[..]),
        &mut bytes,
    )?;
    let value = serde_json::from_str(&String::from_utf8_lossy(&bytes));
    Ok(Payload::new(
        named,
        value.map_err(|error| {
            invalid(
                format!("the payload is not JSON: {error}"),
                "check the hook's command",
            )
        })?,
    ))
}

/// The client that the conversation's own shell commands would get, or those of its `subagent`.
fn open(
    folder: &Path,
    named: Harness,
    payload: &Payload,
    subagent: Option<&str>,
) -> Result<Client> {
    let client = Client::open(
        Some(folder),
        Env::of_process()?,
        &["hook", named.as_str()],
        Form::Text,
    )?;
    let has_own_conversation = matches!(payload.harness, Harness::Codex | Harness::OpenCode);
    let caller = match (payload.agent().zip(payload.conversation()), subagent) {
        (Some((agent, _)), Some(id)) if has_own_conversation => Caller::in_conversation(agent, id),
        (Some((agent, id)), None) => Caller::in_conversation(agent, id),
        _ => None,
    };
    Ok(match (caller, subagent) {
        (Some(caller), _) => client.with_caller(caller),
        (None, Some(id)) => {
            let parent = open(folder, named, payload, None)?;
            let parent = parent.caller();
            client.with_caller(Caller::new(
                parent.agent.clone(),
                &parent.key,
                Some(id),
                None,
                false,
            ))
        }
        (None, None) => client,
    })
}

/// Whether this is Cursor running Claude Code's hook, when it has one of its own for td.
fn is_run_twice(client: &Client, named: Harness, payload: &Payload) -> bool {
    named != payload.harness
        && std::fs::read_to_string(client.place().root.join(".cursor/hooks.json"))
            .is_ok_and(|hooks| hooks.contains("td hook cursor"))
}

/// Ends the process quietly at the limit. A transaction that is cut off leaves nothing behind.
fn limit_time(client: &Client, limit: Duration) {
    let record = client.failure_recorder();
    std::thread::spawn(move || {
        std::thread::sleep(limit);
        record("it ran out of time, and was stopped");
        std::process::exit(0);
    });
}

fn act(
    client: &Client,
    named: Harness,
    payload: &Payload,
    moment: Moment,
) -> Result<Option<String>> {
    limit_time(
        client,
        if moment == Moment::End {
            TIME_LIMIT_AT_EXIT
        } else {
            TIME_LIMIT
        },
    );
    let child = payload
        .subagent()
        .map(|id| open(client.place().cwd, named, payload, Some(id)))
        .transpose()?;
    // The work is worth saving even if this fails.
    or_record(
        client,
        presence::note(client, child.as_ref(), payload, moment),
    );
    // The session goes on in the harness that started this one.
    let moment = if moment == Moment::End && client.execute(IsInnerHarness)? {
        Moment::TurnEnd
    } else {
        moment
    };
    let mut turn = Turn::of(client, payload, moment)?;
    turn.child = child;
    turn.act()
}
