//! OpenCode's messages, as its database and `opencode export` hold them.

use serde::Deserialize;
use serde_json::Value;

use super::calls::{self, see_called, see_finished};
use super::{Conversation, See, failure, see_prompt, see_said};
use crate::model::harness::Harness;
use crate::model::observation::{Call, Observation, Outcome, Usage};
use crate::store::OpenCodeMessage;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    info: Info,
    parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    id: String,
    role: String,
    /// True for the summary of a compaction. A user message keeps something else here.
    summary: Value,
    tokens: Value,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    r#type: String,
    text: String,
    synthetic: bool,
    ignored: bool,
    tool: String,
    #[serde(rename = "callID")]
    call_id: String,
    state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    status: String,
    input: Value,
    output: String,
    error: String,
    metadata: Value,
}

pub fn conversation(id: String, messages: impl IntoIterator<Item = Message>) -> Conversation {
    let mut observations = Vec::new();
    for message in messages {
        message.see(&mut |observation| observations.push(observation));
    }
    Conversation {
        harness: Harness::OpenCode,
        id,
        transcript: None,
        read_to: 0,
        observations,
    }
}

impl Message {
    pub fn of_row(row: OpenCodeMessage) -> serde_json::Result<Message> {
        let info = serde_json::from_str(&row.data)?;
        // A part of an unknown shape costs only itself.
        let parts = row
            .parts
            .iter()
            .filter_map(|part| serde_json::from_str(part).ok());
        Ok(Message {
            info: Info { id: row.id, ..info },
            parts: parts.collect(),
        })
    }

    fn see(&self, see: See) {
        let info = &self.info;
        if info.role == "user" {
            let typed: Vec<_> = self.parts.iter().filter_map(Part::words).collect();
            return see_typed(&typed.join("\n"), see);
        }
        if info.summary != true {
            for part in &self.parts {
                see_said(part.words().unwrap_or(""), see);
                part.see_call(see);
            }
        }
        see_tokens(&info.id, &info.tokens, None, see);
        if !info.error.is_null() {
            see_error(&info.error, see);
        } else if info.summary == true {
            see(Observation::Compacted);
        }
    }
}

impl Part {
    fn words(&self) -> Option<&str> {
        (self.r#type == "text" && !self.synthetic && !self.ignored).then_some(&self.text)
    }

    fn see_call(&self, see: See) {
        let state = &self.state;
        if let Some(call) = calls::call_of(&self.tool, &state.input) {
            match state.status.as_str() {
                "completed" => {
                    let outcome = outcome_of(&call, state.metadata["exit"].as_i64(), &state.output);
                    see_finished(&self.call_id, call, outcome, see);
                }
                "error" => see_finished(&self.call_id, call, Outcome::Unfinished, see),
                _ => see_called(&self.call_id, call, see),
            }
        }
        if let Some((_, typed)) = state.error.split_once("with the following feedback: ") {
            see_prompt(typed, see);
        }
    }
}

/// Of a tool that ran to its end. A command that was aborted has no exit code.
pub fn outcome_of(call: &Call, exit_code: Option<i64>, output: &str) -> Outcome {
    match (call, exit_code) {
        (Call::Command(_), Some(code)) => {
            calls::exited(code, &super::noise::without_additions(output))
        }
        (Call::Command(_), None) => Outcome::Unfinished,
        _ => calls::succeeded(),
    }
}

/// `opencode run` puts quotes round an argument that has a space, and escapes those in it.
pub fn see_typed(text: &str, see: See) {
    let quoted = text
        .trim()
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match quoted {
        Some(inner) if inner.contains(' ') && !inner.replace("\\\"", "").contains('"') => {
            see_prompt(&inner.replace("\\\"", "\""), see);
        }
        _ => see_prompt(text, see),
    }
}

pub fn see_tokens(id: &str, tokens: &Value, window: Option<u64>, see: See) {
    let sum = |counts: &[&Value]| {
        counts
            .iter()
            .filter_map(|count| count.as_u64())
            .fold(0, u64::saturating_add)
    };
    let input = sum(&[
        &tokens["input"],
        &tokens["cache"]["read"],
        &tokens["cache"]["write"],
    ]);
    if input > 0 {
        see(Observation::Answered(Usage {
            id: id.into(),
            input,
            output: sum(&[&tokens["output"], &tokens["reasoning"]]),
            window,
        }));
    }
}

pub fn see_error(error: &Value, see: See) {
    // The person stops a turn with the first, and OpenCode answers the second by compacting.
    if !matches!(
        error["name"].as_str(),
        Some("MessageAbortedError" | "ContextOverflowError")
    ) {
        let data = &error["data"];
        see(failure(&format!(
            "{} {} {}",
            error["name"], data["statusCode"], data["message"]
        )));
    }
}
