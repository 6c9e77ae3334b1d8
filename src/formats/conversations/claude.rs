//! Claude Code's transcripts and tool results.

use std::collections::{HashSet, VecDeque};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::calls::{self, see_called, see_returned};
use super::{See, failure, noise, see_prompt, see_said, words_of};
use crate::model::observation::{Call, Observation, Outcome, Usage};

/// What comes before the words that a person typed when refusing a tool.
const REFUSAL_LEADS: [&str; 2] = ["the user said:\n", "reason for the rejection:"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    prompt_source: Option<&'a str>,
    origin: Value,
    error: Value,
    message: Message<'a>,
    tool_use_result: Option<&'a RawValue>,
    attachment: Attachment,
    operation: &'a str,
    content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    id: Option<&'a str>,
    model: Option<&'a str>,
    content: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "super::if_understood")]
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

/// A part of a message, or a whole `call-started` line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    r#type: &'a str,
    text: String,
    #[serde(alias = "tool_use_id", alias = "toolUseId")]
    id: &'a str,
    name: &'a str,
    input: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    r#type: String,
    prompt: Value,
    command_mode: Option<String>,
    is_meta: bool,
    origin: Value,
}

/// The result of a tool that did not fail: a payload's `tool_response`, or a line's `toolUseResult`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    interrupted: bool,
    background_task_id: Option<String>,
    success: Option<bool>,
    task: Value,
    plan: Option<String>,
    answers: serde_json::Map<String, Value>,
}

impl Response {
    pub fn outcome(&self) -> Outcome {
        if self.interrupted || self.background_task_id.is_some() || self.success == Some(false) {
            return Outcome::Unfinished;
        }
        let text = self
            .plan
            .clone()
            .unwrap_or_else(|| calls::id_of(&self.task["id"]));
        Outcome::Succeeded { text }
    }

    /// What the person chose in `AskUserQuestion`.
    pub fn see_answers(&self, see: See) {
        let answers: Vec<_> = self
            .answers
            .iter()
            .map(|(question, answer)| format!("{} (asked: {question})", words_of(answer, ", ")))
            .collect();
        see_prompt(&answers.join("\n"), see);
    }
}

/// An error without an exit code means that the tool never ran: it was refused, blocked or called wrongly.
pub fn outcome_of_error(error: &str) -> Outcome {
    let error = noise::without_additions(error);
    let (first, output) = error.split_once('\n').unwrap_or((&error, ""));
    let code = first
        .strip_prefix("Exit code ")
        .and_then(|code| code.trim().parse().ok());
    let is_interrupted = output
        .lines()
        .any(|line| line.starts_with("[Request interrupted by user"));
    if code.is_none() || is_interrupted {
        return Outcome::Unfinished;
    }
    calls::failed(code, output)
}

/// What the person typed when they refused a tool.
pub fn see_refusal(error: &str, see: See) {
    if !error.starts_with("The user doesn't want") && !error.starts_with("Permission for this") {
        return;
    }
    if let Some((_, typed)) = REFUSAL_LEADS.iter().find_map(|lead| error.split_once(lead)) {
        see_prompt(
            typed
                .split_once("\n\nNote: The user's next message")
                .map_or(typed, |(own, _)| own),
            see,
        );
    }
}

#[derive(Default)]
pub struct Reader {
    queue: VecDeque<String>,
    /// Prompts that left the queue in the middle of a turn. Older versions write no other line for them.
    dequeued: Vec<String>,
    called: HashSet<String>,
    /// The latest call to start. Its message may not be written until it ends.
    started: Option<(String, Call)>,
}

impl Reader {
    pub fn read(&mut self, text: &str, see: See) -> serde_json::Result<()> {
        let line: Line = serde_json::from_str(text)?;
        match line.r#type {
            _ if line.is_sidechain => {}
            "user" => user(&line, see)?,
            "assistant" => self.assistant(&line, see)?,
            "system" if line.subtype == Some("compact_boundary") => see(Observation::Compacted),
            "attachment" if line.attachment.r#type == "queued_command" => {
                self.queued(&line.attachment, see)
            }
            "queue-operation" => self.change_queue(&line),
            "call-started" => {
                let block: Block = serde_json::from_str(text)?;
                self.started = block.call().map(|call| (block.id.into(), call));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn see_running(&mut self, see: See) {
        if let Some((id, call)) = self.started.take()
            && !self.called.contains(&id)
        {
            see_called(&id, call, see);
        }
    }

    pub fn flush(&mut self, see: See) {
        for prompt in self.dequeued.drain(..) {
            see_prompt(&prompt, see);
        }
    }

    fn change_queue(&mut self, line: &Line) {
        let text = words_of(&line.content, "\n");
        match line.operation {
            "enqueue" => self.queue.push_back(text),
            "dequeue" => drop(self.queue.pop_front()),
            "remove" if text.is_empty() => self.dequeued.extend(self.queue.pop_front()),
            "remove" => {
                self.queue.retain(|queued| *queued != text);
                self.dequeued.push(text);
            }
            "popAll" => self.queue.clear(),
            _ => {}
        }
    }

    fn queued(&mut self, queued: &Attachment, see: See) {
        let text = words_of(&queued.prompt, "\n");
        self.dequeued.retain(|dequeued| *dequeued != text);
        let is_prompt = matches!(queued.command_mode.as_deref(), None | Some("prompt"));
        if is_prompt && !queued.is_meta && is_person(&queued.origin) {
            see_prompt(&text, see);
        }
    }

    fn assistant(&mut self, line: &Line, see: See) -> serde_json::Result<()> {
        self.flush(see);
        let message = &line.message;
        if line.is_api_error_message {
            see(failure_of(
                line.error.as_str(),
                &words_of(&value_of(message.content), "\n"),
            ));
            return Ok(());
        }
        if message.model == Some("<synthetic>") {
            return Ok(());
        }
        for block in message.blocks()? {
            if block.r#type == "text" {
                see_said(&block.text, see);
            } else if let Some(call) = block.call() {
                self.called.insert(block.id.into());
                see_called(block.id, call, see);
            }
        }
        if let (Some(id), Some(tokens)) = (message.id, &message.usage) {
            let sent = [
                tokens.input_tokens,
                tokens.cache_creation_input_tokens,
                tokens.cache_read_input_tokens,
            ];
            see(Observation::Answered(Usage {
                id: id.into(),
                input: sent.into_iter().flatten().fold(0, u64::saturating_add),
                output: tokens.output_tokens.unwrap_or(0),
                window: None,
            }));
        }
        Ok(())
    }
}

/// `cause` is the harness's own word for it, and `message` what it showed.
pub fn failure_of(cause: Option<&str>, message: &str) -> Observation {
    let is_word = |cause: &str| {
        cause.len() <= 40 && cause.bytes().all(|c| c.is_ascii_lowercase() || c == b'_')
    };
    match cause {
        None | Some("" | "unknown") => failure(message),
        Some(cause) if is_word(cause) => Observation::Failed(cause.into()),
        Some(cause) => failure(cause),
    }
}

fn user(line: &Line, see: See) -> serde_json::Result<()> {
    let mut texts = Vec::new();
    for block in line.message.blocks()? {
        match block.r#type {
            "tool_result" => result(&block, line.tool_use_result, see),
            "text" => texts.extend(noise::prompt(&block.text)),
            _ => {}
        }
    }
    let is_written_for_them =
        line.is_meta || line.is_compact_summary || line.prompt_source == Some("system");
    if !texts.is_empty() && !is_written_for_them && is_person(&line.origin) {
        see(Observation::Prompt(texts.join("\n")));
    }
    Ok(())
}

fn is_person(origin: &Value) -> bool {
    matches!(origin["kind"].as_str(), None | Some("human"))
}

fn result(block: &Block, response: Option<&RawValue>, see: See) {
    if block.is_error == Some(true) {
        let error = words_of(&value_of(block.content), "\n");
        see_returned(block.id, outcome_of_error(&error), see);
        return see_refusal(&error, see);
    }
    // A response of another shape is that of a tool which says no more than that it succeeded.
    let response: Response = response
        .and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default();
    see_returned(block.id, response.outcome(), see);
    response.see_answers(see);
}

/// Null if it is absent, or nested too deeply to read.
fn value_of(raw: Option<&RawValue>) -> Value {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default()
}

impl<'a> Message<'a> {
    fn blocks(&self) -> serde_json::Result<Vec<Block<'a>>> {
        let content = self.content.map_or("[]", RawValue::get);
        if !content.starts_with('"') {
            return serde_json::from_str(content);
        }
        Ok(vec![Block {
            r#type: "text",
            text: serde_json::from_str(content)?,
            ..Block::default()
        }])
    }
}

impl Block<'_> {
    fn call(&self) -> Option<Call> {
        calls::reader_of(self.name)?(&value_of(self.input))
    }
}
