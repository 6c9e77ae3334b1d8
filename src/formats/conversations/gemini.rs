//! Gemini CLI's transcripts and tool results.
//!
//! A message is written again each time that it grows. When the history is replaced, as by a compression,
//! what is kept is written once more under new ids, and a `$patch` line then removes the old ones.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::calls::{self, see_called, see_finished};
use super::{See, failure, noise, see_prompt, see_said, words_of};
use crate::model::observation::{Call, Observation, Outcome, Usage};

/// What the model is made to answer to the summary of a compression.
const SUMMARY_ANSWER: &str = "Got it. Thanks for the additional context!";
/// The lines that may follow a command's output.
const FOOTERS: [&str; 4] = [
    "Exit Code: ",
    "Signal: ",
    "Background PIDs: ",
    "Process Group PGID: ",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    id: String,
    r#type: String,
    content: Value,
    model: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "super::if_understood")]
    tokens: Option<Tokens>,
    tool_calls: Vec<ToolCall>,
    #[serde(rename = "$patch")]
    patch: Option<IgnoredAny>,
}

/// The input includes what was cached.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    thoughts: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: String,
    name: String,
    args: Value,
    status: String,
    result: Value,
}

impl ToolCall {
    fn has_ended(&self) -> bool {
        matches!(self.status.as_str(), "success" | "error" | "cancelled")
    }
}

#[derive(Default)]
pub struct Reader {
    /// Words that are new unless a `$patch` comes next.
    held: Vec<Observation>,
    /// The calls of the last message, while any of them is running.
    running: Vec<ToolCall>,
    given: HashSet<String>,
}

impl Reader {
    pub fn read(&mut self, line: &str, see: See) -> serde_json::Result<()> {
        self.message(serde_json::from_str(line)?, see);
        Ok(())
    }

    pub fn message(&mut self, message: Message, see: See) {
        if message.patch.is_some() {
            if self.holds_summary() {
                see(Observation::Compacted);
            }
            return self.held.clear();
        }
        let text = words_of(&message.content, "");
        let is_bare =
            message.model.is_none() && message.tokens.is_none() && message.tool_calls.is_empty();
        match message.r#type.as_str() {
            "user" => see_typed(&text, &mut |prompt| self.held.push(prompt)),
            "gemini" if is_bare => see_said(&text, &mut |said| self.held.push(said)),
            "gemini" => {
                self.flush(see);
                see_said(&text, see);
                self.answer(message, see);
            }
            "error" if text.contains("API Error") => {
                self.flush(see);
                see(failure(&text));
            }
            _ => self.flush(see),
        }
    }

    fn holds_summary(&self) -> bool {
        self.held
            .iter()
            .any(|held| matches!(held, Observation::Said(text) if text == SUMMARY_ANSWER))
    }

    pub fn flush(&mut self, see: See) {
        if self.holds_summary() {
            self.held.clear();
            see(Observation::Compacted);
        }
        self.held.drain(..).for_each(see);
    }

    pub fn see_running(&mut self, see: See) {
        for tool in std::mem::take(&mut self.running) {
            self.see_call(&tool, see);
        }
    }

    fn answer(&mut self, message: Message, see: See) {
        if let Some(tokens) = message.tokens {
            see(Observation::Answered(Usage {
                id: message.id,
                input: tokens.input,
                output: tokens.output.saturating_add(tokens.thoughts),
                window: None,
            }));
        }
        self.running = message.tool_calls;
        // Until all have ended the message will be written again, perhaps for another hook to read.
        if self.running.iter().all(ToolCall::has_ended) {
            self.see_running(see);
        }
    }

    fn see_call(&mut self, tool: &ToolCall, see: See) {
        let Some(call) = calls::call_of(&tool.name, &tool.args) else {
            return;
        };
        if !tool.id.is_empty() && !self.given.insert(tool.id.clone()) {
            return;
        }
        if !tool.has_ended() {
            return see_called(&tool.id, call, see);
        }
        let response = &tool.result[0]["functionResponse"]["response"];
        let text = super::text_at(response, &["output", "error"]).unwrap_or("");
        let outcome = outcome_of(&call, text, tool.status != "success");
        see_finished(&tool.id, call, outcome, see);
    }
}

/// A user message's own words. A hint, typed while the agent works, comes wrapped in instructions.
pub fn see_typed(text: &str, see: See) {
    if text.starts_with("User steering update:") || text.starts_with("User hints:") {
        see_prompt(noise::inside(text, "user_input").unwrap_or(""), see);
    } else if text != "Please continue." && !text.starts_with("Here is the user's editor context") {
        see_prompt(text, see);
    }
}

/// `result` is what the model was told.
pub fn outcome_of(call: &Call, result: &str, is_error: bool) -> Outcome {
    let result = result
        .strip_prefix("<untrusted_context>\n")
        .unwrap_or(result);
    let result = result
        .rsplit_once("\n</untrusted_context>")
        .map_or(result, |(inner, _)| inner);
    match call {
        Call::Command(_) => outcome_of_command(result, is_error),
        _ if is_error => Outcome::Unfinished,
        Call::AddTodo(_) => {
            let created = result
                .strip_prefix("Created task ")
                .and_then(|rest| rest.split_once(':'));
            Outcome::Succeeded {
                text: created.map_or("", |(id, _)| id).into(),
            }
        }
        _ => calls::succeeded(),
    }
}

fn outcome_of_command(result: &str, is_error: bool) -> Outcome {
    // A command that was refused, cancelled or moved to the background has no such heading.
    let Some((_, mut output)) = result.split_once("Output: ") else {
        return Outcome::Unfinished;
    };
    let mut code = None;
    let mut is_killed = false;
    for footer in FOOTERS.into_iter().rev() {
        if let Some((before, last)) = output.rsplit_once('\n')
            && let Some(value) = last.strip_prefix(footer)
        {
            output = before;
            match footer {
                "Exit Code: " => code = value.trim().parse().ok(),
                "Signal: " => is_killed = !matches!(value, "(none)" | "0"),
                _ => {}
            }
        }
    }
    let output = output.strip_suffix("\nError: (none)").unwrap_or(output);
    let output = if output == "(empty)" { "" } else { output };
    match code {
        Some(code) if code != 0 => calls::failed(Some(code), output),
        _ if is_killed || is_error => Outcome::Unfinished,
        _ => calls::succeeded(),
    }
}
