//! Each harness's hook payloads as one set of moments, and context in the shape that it reads.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agents::Harness;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Start,
    /// The user has sent a prompt.
    Prompt,
    AfterTool,
    /// An event that only carries words or usage.
    Message,
    TurnEnd,
    /// The model's service failed, and that ended the turn.
    Failure,
    BeforeCompaction,
    End,
    SubagentStart,
    SubagentStop,
}

/// Tools that change no file. Any other may, as one from an MCP server can.
const READERS: &[&str] = &[
    "read",
    "grep",
    "glob",
    "ls",
    "list",
    "webfetch",
    "websearch",
    "todowrite",
    "todoread",
    "read_file",
    "read_many_files",
    "list_directory",
    "grep_search",
    "search_file_content",
    "web_fetch",
    "google_web_search",
    "update_plan",
    "taskcreate",
    "taskupdate",
    "write_todos",
    "tracker_create_task",
    "tracker_update_task",
    "exitplanmode",
    "askuserquestion",
    "view_image",
];

/// Tools that change the one file that they name, and nothing else.
const EDITORS: &[&str] = &[
    "edit",
    "multiedit",
    "write",
    "notebookedit",
    "write_file",
    "replace",
];
const PATH_KEYS: [&str; 3] = ["file_path", "filePath", "notebook_path"];
/// The lines of an `apply_patch` call that name a file.
const PATCH_HEADINGS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// Context for the agent, in the shape that its harness reads.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Answer {
    #[serde(rename = "additional_context")]
    AdditionalContext(String),
    HookSpecificOutput {
        hook_event_name: String,
        additional_context: String,
    },
    /// Gemini lets a hook change the arguments of the tool that starts a subagent.
    #[serde(rename = "hookSpecificOutput")]
    ToolInput {
        hook_event_name: String,
        #[serde(rename = "tool_input")]
        tool_input: Value,
    },
}

pub struct Payload {
    pub harness: Harness,
    value: Value,
}

impl Payload {
    /// Cursor also runs Claude Code's hooks, with its own payloads.
    pub fn new(named: Harness, value: Value) -> Payload {
        Payload {
            harness: if value["cursor_version"].is_string() {
                Harness::Cursor
            } else {
                named
            },
            value,
        }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The first of these keys that holds a text.
    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter()
            .find_map(|key| self.value[key].as_str().filter(|text| !text.is_empty()))
    }

    pub fn event(&self) -> &str {
        self.text(&["hook_event_name"]).unwrap_or("")
    }

    pub fn moment(&self) -> Option<Moment> {
        Some(match self.event().to_ascii_lowercase().as_str() {
            "sessionstart" => Moment::Start,
            "beforeagent" | "userpromptsubmit" | "beforesubmitprompt" => Moment::Prompt,
            "posttooluse" | "posttoolusefailure" | "aftertool" | "afterfileedit" => {
                Moment::AfterTool
            }
            "afteragentresponse" | "assistantmessage" | "postcompact" => Moment::Message,
            "stop" | "afteragent" => Moment::TurnEnd,
            "stopfailure" => Moment::Failure,
            "precompact" | "precompress" => Moment::BeforeCompaction,
            "sessionend" => Moment::End,
            "subagentstart" => Moment::SubagentStart,
            "beforetool" if self.subagent_prompt().is_some() => Moment::SubagentStart,
            "subagentstop" => Moment::SubagentStop,
            _ => return None,
        })
    }

    pub fn conversation(&self) -> Option<&str> {
        self.text(&["parent_conversation_id", "conversation_id", "session_id"])
    }

    /// The main conversation's transcript. A subagent's payload may name its own, which has its id in the name.
    pub fn transcript(&self) -> Option<&str> {
        let path = self.text(&["transcript_path"])?;
        let mut parts = path.rsplit(['/', '\\']);
        let name = parts.next()?;
        let is_subagents = parts.next() == Some("subagents")
            || self
                .text(&["agent_id", "subagent_id"])
                .is_some_and(|id| name.contains(id));
        (!is_subagents).then_some(path)
    }

    pub fn folder(&self) -> Option<&str> {
        self.text(&["cwd"])
            .or(self.value["workspace_roots"][0].as_str())
    }

    /// Cursor's stop event has no id, so there a subagent goes by what it was asked to do.
    pub fn subagent(&self) -> Option<&str> {
        self.text(if self.harness == Harness::Cursor {
            &["task", "subagent_type"]
        } else {
            &["agent_id"]
        })
    }

    /// One of the tool's arguments, if it is a text.
    pub fn tool_input(&self, key: &str) -> Option<&str> {
        self.value["tool_input"][key].as_str()
    }

    /// What Gemini is about to ask of a subagent. It has no other event for one.
    fn subagent_prompt(&self) -> Option<&str> {
        if self.event() != "BeforeTool" || self.text(&["tool_name"]) != Some("invoke_agent") {
            return None;
        }
        self.tool_input("prompt")
    }

    pub fn may_change_files(&self) -> bool {
        self.text(&["tool_name"]).is_none_or(|tool| {
            !READERS
                .iter()
                .any(|reader| tool.eq_ignore_ascii_case(reader))
        })
    }

    /// All the files that the tool changed, if it names them. Otherwise none.
    pub fn edited(&self) -> Vec<String> {
        let tool = self.text(&["tool_name"]).unwrap_or("").to_ascii_lowercase();
        let input = &self.value["tool_input"];
        let paths: Vec<_> = if tool == "apply_patch" {
            let patch = input["command"]
                .as_str()
                .or(input["patchText"].as_str())
                .unwrap_or("");
            let named = |line| {
                PATCH_HEADINGS
                    .iter()
                    .find_map(|heading| str::strip_prefix(line, heading))
            };
            patch.lines().filter_map(named).collect()
        } else if EDITORS.contains(&tool.as_str()) {
            Vec::from_iter(PATH_KEYS.iter().find_map(|key| input[key].as_str()))
        } else if self.event().eq_ignore_ascii_case("afterFileEdit") {
            Vec::from_iter(self.text(&PATH_KEYS))
        } else {
            Vec::new()
        };
        paths.into_iter().map(String::from).collect()
    }

    /// The name that the harness's shell commands go by in `engine::caller`. Gemini gives them no
    /// conversation id, so there hooks and commands are both known by the agent's process.
    pub fn agent(&self) -> Option<&'static str> {
        match self.harness {
            Harness::Claude => Some("claude-code"),
            Harness::Gemini => None,
            other => Some(other.as_str()),
        }
    }

    pub fn answer(&self, context: String) -> Answer {
        if self.harness == Harness::Cursor {
            return Answer::AdditionalContext(context);
        }
        if let Some(prompt) = self.subagent_prompt() {
            // Gemini checks these arguments on their own, so the unchanged ones must be there too.
            let mut tool_input = self.value["tool_input"].clone();
            tool_input["prompt"] =
                format!("{}\n\nYOUR ASSIGNMENT:\n{prompt}", context.trim_end()).into();
            return Answer::ToolInput {
                hook_event_name: self.event().into(),
                tool_input,
            };
        }
        Answer::HookSpecificOutput {
            hook_event_name: self.event().into(),
            additional_context: context,
        }
    }
}
