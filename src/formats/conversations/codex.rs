//! Codex's transcripts.
//!
//! A turn is written twice: as what the model saw, and as events. Words are taken from the events alone,
//! which have no injected instructions. A call is taken from whichever line has it first.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::calls::{self, see_called, see_finished, see_returned};
use super::{See, failure, see_prompt, see_said, words_of};
use crate::model::observation::{Call, Observation, Outcome, Usage};

#[derive(Deserialize)]
struct Line<T> {
    payload: T,
}

/// The first line of a transcript.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: String,
    pub cwd: String,
    source: Value,
    parent_thread_id: Option<String>,
}

impl Header {
    pub fn of(line: &str) -> serde_json::Result<Header> {
        serde_json::from_str(line).map(|line: Line<Header>| line.payload)
    }

    pub fn is_subagent(&self) -> bool {
        self.parent_thread_id.is_some() || self.source.get("subagent").is_some()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: String,
    name: String,
    namespace: Option<String>,
    call_id: Option<String>,
    arguments: Value,
    input: Value,
    action: Value,
    output: Value,
    message: Value,
    error: Value,
    codex_error_info: Value,
    item: Item,
    info: Option<Counts>,
    rate_limits: Option<Limits>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: String,
    id: String,
    content: Value,
    text: Value,
    command: Value,
    status: Option<String>,
    exit_code: Option<i64>,
    aggregated_output: Option<String>,
    changes: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    total_token_usage: Tokens,
    last_token_usage: Tokens,
    model_context_window: Option<u64>,
}

/// The input includes what was cached.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct Limits {
    primary: Option<Limit>,
    secondary: Option<Limit>,
}

#[derive(Deserialize)]
struct Limit {
    used_percent: Option<f64>,
}

#[derive(Default)]
pub struct Reader {
    /// The calls that have not returned, by id.
    open: HashMap<String, Call>,
    returned: HashSet<String>,
    /// The commands that outlived their call, by process number, each with that call's id.
    running: HashMap<u64, (String, Call)>,
    /// The process that each `write_stdin` call waits for.
    polls: HashMap<String, u64>,
}

impl Reader {
    pub fn read(&mut self, line: &str, see: See) -> serde_json::Result<()> {
        let Line::<Payload> { payload } = serde_json::from_str(line)?;
        let id = payload.call_id.as_deref().unwrap_or("");
        match payload.r#type.as_str() {
            "user_message" => see_prompt(&words_of(&payload.message, "\n"), see),
            "agent_message" => see_said(&words_of(&payload.message, "\n"), see),
            "item_completed" => self.item(&payload.item, see),
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                self.call(id, &payload, see)?
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.output(id, &words_of(&payload.output, "\n"), see);
            }
            "token_count" => count(&payload, see),
            "error" => see(failure(&format!(
                "{} {}",
                payload.codex_error_info, payload.message
            ))),
            "task_complete" | "turn_complete" if !payload.error.is_null() => {
                see(failure(&payload.error.to_string()));
            }
            _ => {}
        }
        Ok(())
    }

    fn call(&mut self, id: &str, payload: &Payload, see: See) -> serde_json::Result<()> {
        if payload
            .namespace
            .as_ref()
            .is_some_and(|name| name.starts_with("mcp"))
        {
            return Ok(());
        }
        let call = match payload.arguments.as_str() {
            Some(arguments) if payload.name == "write_stdin" => {
                let process = serde_json::from_str::<Value>(arguments)?["session_id"].as_u64();
                self.polls
                    .extend(process.map(|process| (id.into(), process)));
                None
            }
            Some(arguments) => calls::call_of(&payload.name, &serde_json::from_str(arguments)?),
            None => calls::call_of(&payload.name, &payload.input)
                .or_else(|| calls::command(&payload.action)),
        };
        if let Some(call) = call {
            self.open.insert(id.into(), call.clone());
            see_called(id, call, see);
        }
        Ok(())
    }

    fn output(&mut self, id: &str, output: &str, see: See) {
        if self.returned.remove(id) {
            return;
        }
        let outcome = outcome_of(output);
        if let Some(process) = self.polls.remove(id) {
            if outcome != Outcome::Unfinished
                && let Some((id, call)) = self.running.remove(&process)
            {
                see_finished(&id, call, outcome, see);
            }
            return;
        }
        let process = output.lines().take(5).find_map(|line| {
            line.strip_prefix("Process running with session ID ")?
                .parse()
                .ok()
        });
        if let (Some(call), Some(process)) = (self.open.remove(id), process) {
            self.running.insert(process, (id.into(), call));
        }
        see_returned(id, outcome, see);
    }

    fn item(&mut self, item: &Item, see: See) {
        let is_completed = item.status.as_deref() == Some("completed");
        match item.r#type.as_str() {
            "UserMessage" => see_prompt(&words_of(&item.content, ""), see),
            "AgentMessage" => see_said(&words_of(&item.content, ""), see),
            "Plan" => see_said(&words_of(&item.text, ""), see),
            "CommandExecution" => {
                let output = item.aggregated_output.as_deref().unwrap_or("");
                let outcome = match item.exit_code {
                    // A command that was declined or killed has the code -1.
                    Some(code) if code >= 0 => calls::exited(code, output),
                    _ => Outcome::Unfinished,
                };
                let written = item.command.as_str().map(|line| Call::Command(line.into()));
                if let Some(call) = written.or_else(|| calls::command_of_words(&item.command)) {
                    self.finish(&item.id, call, outcome, see);
                }
            }
            "FileChange" => {
                let mut paths = Vec::new();
                for (path, change) in item.changes.as_object().into_iter().flatten() {
                    paths.push(path.clone());
                    paths.extend(change["move_path"].as_str().map(String::from));
                }
                let outcome = if is_completed {
                    calls::succeeded()
                } else {
                    Outcome::Unfinished
                };
                self.finish(&item.id, Call::Edit(paths), outcome, see);
            }
            _ => {}
        }
    }

    fn finish(&mut self, id: &str, call: Call, outcome: Outcome, see: See) {
        self.running.retain(|_, (running, _)| running != id);
        if self.open.remove(id).is_none() {
            see_called(id, call, see);
        }
        self.returned.insert(id.into());
        see_returned(id, outcome, see);
    }
}

/// A tool's result as the model is told it: a few lines about the process, `Output:`, and the output.
pub fn outcome_of(result: &str) -> Outcome {
    if result == "Plan updated" || result.starts_with("Success.") {
        return calls::succeeded();
    }
    // The oldest versions answer in JSON.
    if result.starts_with("{\"output\"")
        && let Ok(result) = serde_json::from_str::<Value>(result)
        && let Some(code) = result["metadata"]["exit_code"].as_i64()
    {
        return calls::exited(code, result["output"].as_str().unwrap_or(""));
    }
    let (head, output) = result.split_once("\nOutput:").unwrap_or((result, ""));
    let code = head.lines().find_map(|line| {
        let code = line
            .strip_prefix("Exit code: ")
            .or(line.strip_prefix("Process exited with code "))?;
        code.parse().ok()
    });
    match code {
        Some(code) if code >= 0 => calls::exited(code, output),
        _ => Outcome::Unfinished,
    }
}

fn count(payload: &Payload, see: See) {
    if let Some(counts) = &payload.info
        && counts.last_token_usage.input_tokens > 0
    {
        // An answer has no id here, but no two leave the same totals.
        let total = &counts.total_token_usage;
        see(Observation::Answered(Usage {
            id: format!("{}+{}", total.input_tokens, total.output_tokens),
            input: counts.last_token_usage.input_tokens,
            output: counts.last_token_usage.output_tokens,
            window: counts.model_context_window,
        }));
    }
    let limits = payload
        .rate_limits
        .iter()
        .flat_map(|limits| [&limits.primary, &limits.secondary]);
    let nearest = limits
        .flatten()
        .filter_map(|limit| limit.used_percent)
        .reduce(f64::max);
    if let Some(percent) = nearest {
        see(Observation::Allowance(percent.clamp(0.0, 100.0) as u8));
    }
}
