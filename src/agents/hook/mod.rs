//! `td hook HARNESS`: what happens at each moment of an agent's conversation.
//!
//! A hook must never disturb the agent: it exits 0 in time, and says nothing but the context that it gives.

mod brief;
mod marks;
mod pace;
mod payload;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::Harness;
use crate::engine::{App, failures};
use crate::input;
use crate::model::error::invalid;
use crate::model::session::Caller;
use crate::view::text::safe;
use crate::work::checkpoints::Occasion;
use crate::work::handoff::{autosave, subagents};
use crate::work::specs::render;
use brief::{brief, page};
use marks::Mark;
use pace::Pace;
use payload::{Moment, Payload};

const MOST_PAYLOAD_BYTES: usize = 256 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(9);
/// Codex allows three seconds at exit.
const TIME_LIMIT_AT_EXIT: Duration = Duration::from_millis(2700);
/// Gemini announces a compression before nearly every turn, so it is believed only this often.
const GEMINI_COMPRESSION_GAP: Duration = Duration::from_secs(600);

/// Reads the event on stdin, and returns the answer for stdout, if there is one.
pub fn run(here: &App, named: Harness) -> Option<Value> {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let failed = |app: &App, error: anyhow::Error| {
        failures::record(app, &["hook", named.as_str()], &format!("{error:#}"))
    };
    let payload = read(named).map_err(|error| failed(here, error)).ok()?;
    let moment = payload.moment()?;
    let folder = payload.folder().map(Path::new).filter(|folder| folder.is_dir()).unwrap_or(&here.cwd);
    let app = open(folder, &payload, None).map_err(|error| failed(here, error)).ok()?;
    if !app.home.local.join(crate::store::FILE_NAME).exists() || is_run_twice(&app, named, &payload) {
        return None;
    }
    let context = act(&app, &payload, moment).map_err(|error| failed(&app, error)).ok()??;
    Some(payload.answer(&safe(&context)))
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
            invalid(format!("the payload is not JSON: {error}"), "check the hook's command")
        })?,
    ))
}

/// The app as the conversation's own shell commands would find it, or as those of its `subagent`.
fn open(folder: &Path, payload: &Payload, subagent: Option<&str>) -> Result<App> {
    let app = App::at(Some(folder), crate::engine::Env::of_process()?, crate::api::upkeep::UPKEEP)?;
    let conversation = payload.agent().zip(payload.conversation());
    let caller = match (conversation, subagent) {
        (Some((agent, _)), Some(id)) if matches!(payload.harness, Harness::Codex | Harness::OpenCode) => {
            Caller::in_conversation(agent, id)
        }
        (Some((agent, id)), None) => Caller::in_conversation(agent, id),
        _ => None,
    };
    Ok(match (caller, subagent) {
        (Some(caller), _) => app.with_caller(caller),
        (None, Some(id)) => {
            let parent = open(folder, payload, None)?;
            app.with_caller(Caller::new(
                parent.caller().agent.clone(),
                &parent.caller().key,
                Some(id),
                None,
                false,
            ))
        }
        (None, None) => app,
    })
}

/// Whether this is Cursor running Claude Code's hook, when it has one of its own for td.
fn is_run_twice(app: &App, named: Harness, payload: &Payload) -> bool {
    named != payload.harness
        && std::fs::read_to_string(app.root().join(".cursor/hooks.json"))
            .is_ok_and(|hooks| hooks.contains("td hook cursor"))
}

/// Ends the process quietly at the limit. A transaction that is cut off leaves nothing behind.
fn limit_time(app: &App, harness: Harness, limit: Duration) {
    let (local, env) = (app.home.local.clone(), app.env.clone());
    std::thread::spawn(move || {
        std::thread::sleep(limit);
        failures::record_in(
            &local,
            env.time(),
            &["hook", harness.as_str()],
            "it ran out of time, and was stopped",
            String::new(),
        );
        std::process::exit(0);
    });
}

fn act(app: &App, payload: &Payload, moment: Moment) -> Result<Option<String>> {
    let harness = payload.harness;
    // These two harnesses cannot give context after a compaction, so it is owed until they next can.
    let owed = Mark::of(app, "owed");
    let can_repay =
        matches!((harness, moment), (Harness::Gemini, Moment::Prompt) | (Harness::Cursor, Moment::AfterTool));
    let repay = can_repay && owed.take();
    let pace = Pace::of(app)?;
    let edited = if moment == Moment::AfterTool { payload.edited(app) } else { Vec::new() };
    let is_due = payload.may_change_files() && pace.allows(&edited);
    if !repay && (moment == Moment::Prompt || (moment == Moment::AfterTool && !is_due)) {
        return Ok(None);
    }
    limit_time(app, harness, if moment == Moment::End { TIME_LIMIT_AT_EXIT } else { TIME_LIMIT });
    let child = payload.subagent().map(|id| open(&app.cwd, payload, Some(id))).transpose()?;
    let save = || {
        let occasion = Occasion::Hook { edited: &edited, spaced: pace.is_spaced() };
        let cost = autosave::checkpoint(app, occasion)?;
        let childs_cost = child.as_ref().map_or(Ok(None), |child| autosave::checkpoint(child, occasion))?;
        pace.note_look(cost.max(childs_cost));
        Ok::<_, anyhow::Error>(())
    };
    let trigger = payload.text(&["trigger"]).unwrap_or("");
    let context = match moment {
        Moment::Start => {
            marks::forget_old(app);
            autosave::return_to_session(app)?;
            // Gemini drops what a hook says after /clear.
            if harness == Harness::Gemini && payload.text(&["source"]) == Some("clear") {
                owed.set(Duration::ZERO);
            }
            Some(brief(app)?)
        }
        Moment::Prompt => Some(brief(app)?),
        Moment::AfterTool => {
            is_due.then(save).transpose().and_then(|_| repay.then(|| brief(app)).transpose())?
        }
        Moment::TurnEnd => save().map(|()| None)?,
        Moment::BeforeCompaction => {
            let (is_rumour, believed) =
                (harness == Harness::Gemini && trigger == "auto", Mark::of(app, "compression"));
            if is_rumour && believed.is_running(GEMINI_COMPRESSION_GAP) {
                return is_due.then(save).transpose().map(|_| None);
            }
            if autosave::before_compaction(app, (!is_rumour).then_some(trigger))? && is_rumour {
                believed.set(GEMINI_COMPRESSION_GAP);
            }
            if matches!(harness, Harness::Gemini | Harness::Cursor) {
                owed.set(Duration::ZERO);
            }
            None
        }
        Moment::End => autosave::exit(app).map(|()| None)?,
        Moment::SubagentStart | Moment::SubagentStop => {
            let Some(child) = &child else { return Ok(None) };
            let role = payload.text(&["agent_type", "subagent_type"]).unwrap_or("subagent");
            if moment == Moment::SubagentStop {
                subagents::finish(app, child, role, payload.text(&["last_assistant_message", "summary"]))?;
                return save().map(|()| None);
            }
            let task = subagents::begin(app, child, role)?.filter(|_| harness != Harness::Cursor);
            let lead =
                "You are a subagent working on this td task. `td log ID TEXT` records what you find.\n";
            task.map(|task| page(app, task, lead)).transpose()?
        }
    };
    if matches!(moment, Moment::BeforeCompaction | Moment::End) {
        render::keep_live(app);
    }
    Ok(context)
}
