//! What one hook's payload tells.

use serde::Deserialize;
use serde_json::Value;

use super::calls::{self, see_finished};
use super::{
    See, claude, codex, cursor, failure, gemini, opencode, see_prompt, see_said, text_at, words_of,
};
use crate::model::harness::Harness;
use crate::model::observation::{Call, Observation, Outcome};

pub fn of_payload(harness: Harness, payload: &Value) -> Vec<Observation> {
    let mut seen = Vec::new();
    let see: See = &mut |observation| seen.push(observation);
    let event = text_at(payload, &["hook_event_name"])
        .unwrap_or("")
        .to_ascii_lowercase();
    let text = |keys| text_at(payload, keys).unwrap_or("");
    match event.as_str() {
        "posttooluse" | "aftertool" => after_tool(harness, payload, false, see),
        "posttoolusefailure" => after_tool(harness, payload, true, see),
        "afterfileedit" => {
            if let Some(call) = calls::edit(payload) {
                see_finished("", call, calls::succeeded(), see);
            }
        }
        _ if is_subagent(payload) => {}
        "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => match harness {
            _ if !matches!(text(&["source"]), "" | "user" | "sdk") => {}
            Harness::Gemini => gemini::see_typed(text(&["prompt"]), see),
            Harness::OpenCode => opencode::see_typed(text(&["prompt"]), see),
            _ => see_prompt(text(&["prompt"]), see),
        },
        "stop" if payload["status"] == "error" => see(failure(text(&["error_message", "error"]))),
        "stop" => see_said(text(&["last_assistant_message"]), see),
        "afteragent" if payload["prompt_response"] == "[no response text]" => {}
        "afteragent" => see_said(text(&["prompt_response"]), see),
        "afteragentresponse" => see_said(text(&["text"]), see),
        "assistantmessage" => {
            see_said(text(&["text"]), see);
            opencode::see_tokens(
                text(&["message_id"]),
                &payload["tokens"],
                window_of(harness, payload),
                see,
            );
        }
        "stopfailure" if payload["error"].is_object() => {
            opencode::see_error(&payload["error"], see)
        }
        "stopfailure" => see(claude::failure_of(
            payload["error"].as_str(),
            text(&["last_assistant_message"]),
        )),
        "postcompact" => see(Observation::Compacted),
        "sessionstart" if payload["source"] == "compact" => see(Observation::Compacted),
        _ => {}
    }
    seen
}

/// How many tokens the main conversation's context holds, if the payload says.
pub fn window_of(harness: Harness, payload: &Value) -> Option<u64> {
    if is_subagent(payload) {
        return None;
    }
    let holder = match harness {
        Harness::Cursor => payload,
        _ => &payload["context_window"],
    };
    holder["context_window_size"]
        .as_u64()
        .filter(|size| *size > 0)
}

fn is_subagent(payload: &Value) -> bool {
    text_at(
        payload,
        &["agent_id", "subagent_id", "parent_conversation_id"],
    )
    .is_some()
}

fn after_tool(harness: Harness, payload: &Value, has_failed: bool, see: See) {
    let tool = text_at(payload, &["tool_name"]).unwrap_or("");
    let is_main = !is_subagent(payload);
    if let Some(call) = calls::call_of(tool, &payload["tool_input"])
        && (is_main || matches!(call, Call::Command(_) | Call::Edit(_)))
        && let Some(outcome) = outcome_of(harness, &call, payload, has_failed)
    {
        see_finished(
            text_at(payload, &["tool_use_id"]).unwrap_or(""),
            call,
            outcome,
            see,
        );
    }
    if harness == Harness::Claude && is_main {
        claude::see_refusal(payload["error"].as_str().unwrap_or(""), see);
        claude_response(payload).see_answers(see);
    }
}

/// None where only the transcript can tell.
fn outcome_of(harness: Harness, call: &Call, payload: &Value, has_failed: bool) -> Option<Outcome> {
    let response = &payload["tool_response"];
    Some(match harness {
        Harness::Claude if payload["is_interrupt"] == true => Outcome::Unfinished,
        Harness::Claude if has_failed => {
            claude::outcome_of_error(payload["error"].as_str().unwrap_or(""))
        }
        Harness::Claude => claude_response(payload).outcome(),
        Harness::Codex => match call {
            Call::Command(_) => return None,
            Call::Edit(_) if response.is_string() => codex::outcome_of(&words_of(response, "")),
            _ => calls::succeeded(),
        },
        Harness::Gemini => {
            let result = words_of(&response["llmContent"], "");
            gemini::outcome_of(call, &result, !response["error"].is_null())
        }
        Harness::Cursor => cursor::outcome_of(call, payload, has_failed),
        Harness::OpenCode if has_failed => Outcome::Unfinished,
        Harness::OpenCode => {
            let output = response["output"].as_str().unwrap_or("");
            opencode::outcome_of(call, response["exit_code"].as_i64(), output)
        }
    })
}

/// A response of another shape says no more than that the tool succeeded.
fn claude_response(payload: &Value) -> claude::Response {
    claude::Response::deserialize(&payload["tool_response"]).unwrap_or_default()
}
