//! A scripted Claude Code conversation: its hooks' payloads, and its transcript.

use std::cell::Cell;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::World;

pub const REQUEST: &str = "Fix the rounding in the invoice total. Do not commit.";

pub struct Conversation {
    /// As the conversation's own shell finds it.
    pub shell: World,
    id: String,
    pub transcript: PathBuf,
    calls: Cell<u32>,
}

/// A repository with a commit and a store, in which nothing but its conversation names a caller.
pub fn project() -> World {
    let world = World::new().without("TD_SESSION_ID");
    world.write("total.py", "total = 0\n");
    world.commit("Begin");
    world.td(&["init"]);
    world
}

impl Conversation {
    /// No hook has run yet.
    pub fn unhooked(world: &World, id: &str) -> Conversation {
        Conversation {
            shell: world.with("CLAUDE_CODE_SESSION_ID", id),
            id: id.into(),
            transcript: world.outside(&format!("{id}.jsonl")),
            calls: Cell::new(0),
        }
    }

    /// Its transcript goes where Claude Code, with these settings, keeps those of the project's folder.
    pub fn filed_under(mut self, settings: &Path) -> Conversation {
        let project = self.shell.dir.to_str().unwrap();
        let folder = project.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.transcript = settings.join(format!("projects/{folder}/{}.jsonl", self.id));
        self
    }

    pub fn begin(world: &World, id: &str, request: &str) -> Conversation {
        let conversation = Conversation::unhooked(world, id);
        conversation.hook("SessionStart", json!({ "source": "startup" }));
        conversation.prompt(request);
        conversation
    }

    /// Returns the context that the hook gave.
    pub fn hook(&self, event: &str, mut payload: Value) -> String {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.id.as_str().into();
        payload["cwd"] = json!(self.shell.dir);
        payload["transcript_path"] = json!(self.transcript);
        let out = self
            .shell
            .piped(&["hook", "claude"], payload.to_string())
            .ok()
            .out;
        let answer: Value = serde_json::from_str(&out).unwrap_or_default();
        answer["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap_or("")
            .into()
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        let file = std::fs::File::options()
            .append(true)
            .create(true)
            .open(&self.transcript);
        file.unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn record(&self, role: &str, mut message: Value) {
        message["role"] = role.into();
        self.append(format!(
            "{}\n",
            json!({ "type": role, "sessionId": self.id, "cwd": self.shell.dir, "message": message })
        ));
    }

    pub fn prompt(&self, text: &str) -> String {
        let context = self.hook("UserPromptSubmit", json!({ "prompt": text }));
        self.record("user", json!({ "content": text }));
        context
    }

    /// In the middle of a turn, where no hook runs.
    pub fn say(&self, text: &str) {
        self.answer(text, 100);
    }

    /// `input` tokens were sent for it.
    pub fn answer(&self, text: &str, input: u64) {
        let usage = json!({ "input_tokens": input, "output_tokens": 10 });
        self.record("assistant", json!({ "id": self.next_id(), "content": [{ "type": "text", "text": text }], "usage": usage }));
    }

    fn next_id(&self) -> String {
        format!("id-{}", self.calls.replace(self.calls.get() + 1))
    }

    /// The call and its result go into the transcript around the hook, as they really do.
    pub fn tool(&self, name: &str, input: Value, result: Result<Value, &str>) -> String {
        let id = self.next_id();
        self.record(
            "assistant",
            json!({ "content": [{ "type": "tool_use", "id": id, "name": name, "input": input }] }),
        );
        let mut payload = json!({ "tool_use_id": id, "tool_name": name, "tool_input": input });
        let context = match &result {
            Ok(response) => {
                payload["tool_response"] = response.clone();
                self.hook("PostToolUse", payload)
            }
            Err(error) => {
                payload["error"] = (*error).into();
                self.hook("PostToolUseFailure", payload)
            }
        };
        let block = json!({ "type": "tool_result", "tool_use_id": id, "is_error": result.is_err(), "content": result.err().unwrap_or("ok") });
        self.record("user", json!({ "content": [block] }));
        context
    }

    pub fn write(&self, path: &str, content: &str) -> String {
        self.shell.write(path, content);
        self.tool(
            "Write",
            json!({ "file_path": self.shell.dir.join(path) }),
            Ok(json!({})),
        )
    }

    pub fn run(&self, command: &str) -> String {
        let ran = self.shell.sh(command);
        let error = format!("Exit code {}\n{}{}", ran.code.unwrap(), ran.out, ran.err);
        let result = if ran.code == Some(0) {
            Ok(json!({ "stdout": ran.out, "stderr": ran.err }))
        } else {
            Err(error.as_str())
        };
        self.tool("Bash", json!({ "command": command }), result)
    }

    pub fn end(&self) {
        self.hook("SessionEnd", json!({ "reason": "other" }));
    }

    /// The id of the work that it has in hand.
    pub fn work(&self) -> String {
        self.shell.json(&["current"])["focused"]["issue"]["id"]
            .as_str()
            .unwrap()
            .into()
    }
}

pub fn assert_no_hook_failed(world: &World) {
    assert_eq!(world.json(&["errors"]), json!([]));
}
