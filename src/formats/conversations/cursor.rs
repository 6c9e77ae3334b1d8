//! Cursor's transcripts and tool results.

use serde::Deserialize;
use serde_json::Value;

use super::calls::{self, see_finished};
use super::{See, failure, noise, see_prompt, see_said, text_at, words_of};
use crate::model::observation::{Call, Outcome};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    role: String,
    message: Message,
    status: String,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Value,
}

pub fn read(line: &str, see: See) -> serde_json::Result<()> {
    let line: Line = serde_json::from_str(line)?;
    let content = &line.message.content;
    let text = words_of(content, "\n");
    match line.role.as_str() {
        "user" => see_prompt(noise::inside(&text, "user_query").unwrap_or(&text), see),
        "assistant" => {
            see_said(&text, see);
            let blocks = content.as_array().into_iter().flatten();
            for call in
                blocks.filter_map(|block| calls::call_of(block["name"].as_str()?, &block["input"]))
            {
                // The transcript has no results.
                let outcome = match call {
                    Call::Command(_) | Call::Plan(_) => Outcome::Unfinished,
                    _ => calls::succeeded(),
                };
                see_finished("", call, outcome, see);
            }
        }
        _ if line.status == "error" && !line.error.to_string().contains("aborted") => {
            see(failure(&line.error.to_string()));
        }
        _ => {}
    }
    Ok(())
}

/// How the call of a `postToolUse` or `postToolUseFailure` payload ended.
pub fn outcome_of(call: &Call, payload: &Value, has_failed: bool) -> Outcome {
    let is_command = matches!(call, Call::Command(_));
    if has_failed {
        let is_stopped =
            payload["is_interrupt"] == true || payload["failure_type"] == "permission_denied";
        if is_stopped || !is_command {
            return Outcome::Unfinished;
        }
        return calls::failed(
            None,
            text_at(payload, &["error_message", "error"]).unwrap_or(""),
        );
    }
    if !is_command {
        return calls::succeeded();
    }
    let result = match &payload["tool_output"] {
        // Output that is not JSON has no exit code.
        Value::String(json) => serde_json::from_str(json).unwrap_or_default(),
        other => other.clone(),
    };
    let streams: Vec<_> = ["output", "stdout", "stderr"]
        .iter()
        .filter_map(|key| text_at(&result, &[key]))
        .map(str::trim_end)
        .collect();
    result["exitCode"]
        .as_i64()
        .map_or(Outcome::Unfinished, |code| {
            calls::exited(code, &streams.join("\n"))
        })
}
