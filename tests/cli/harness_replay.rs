//! A conversation in each harness's published format, through the commands that `td setup` wrote.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::world::{World, assert_has};

/// Each step but `shell` returns the context that the model is given.
trait Conversation {
    fn start(&mut self) -> String;
    fn shell(&mut self, command: &str) -> String;
    fn compact(&mut self) -> String;
}

/// A stand-in for a harness's process, which answers a line with a line. Dropping it kills it.
struct Process(Child, BufReader<ChildStdout>);

impl Process {
    fn spawn(command: &mut Command) -> Process {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Process(child, answers)
    }

    fn ask(&mut self, line: &str) -> String {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
        let mut answer = String::new();
        self.1.read_line(&mut answer).unwrap();
        answer
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Hooked {
    world: World,
    harness: &'static str,
    id: &'static str,
    process: Process,
}

impl Hooked {
    fn new(world: &World, harness: &'static str, id: &'static str) -> Hooked {
        let program = world.outside(harness).to_str().unwrap().to_owned();
        world
            .sh(&format!("ln -sf \"$(command -v bash)\" '{program}'"))
            .ok();
        Hooked {
            world: world.clone(),
            harness,
            id,
            process: Process::spawn(&mut world.command(&program)),
        }
    }

    fn run(&mut self, variables: &str, command: &str, input: &str) -> String {
        self.world.write("../script", command);
        self.world.write("../input", input);
        let code = self.process.ask(&format!(
            "{variables} sh -e ../script <../input >../output 2>../errors; echo $?"
        ));
        assert_eq!(code, "0\n", "{command}: {}", self.world.read("../errors"));
        self.world.read("../output")
    }

    /// The answer of the one hook that the settings have for this event.
    fn fire(&mut self, event: &str, mut payload: Value) -> Value {
        let file = if matches!(self.harness, "claude" | "gemini") {
            "settings"
        } else {
            "hooks"
        };
        let settings: Value =
            serde_json::from_str(&self.world.read(&format!(".{}/{file}.json", self.harness)))
                .unwrap();
        let entry = &settings["hooks"][event][0];
        if let Some(matcher) = entry["matcher"].as_str() {
            assert!(
                matcher.split('|').any(|tool| payload["tool_name"] == tool),
                "{matcher} misses {payload}"
            );
        }
        payload["hook_event_name"] = event.into();
        payload["transcript_path"] = Value::Null;
        let handler = if self.harness == "cursor" {
            payload["conversation_id"] = self.id.into();
            payload["cursor_version"] = "3.0.0".into();
            payload["workspace_roots"] = json!([self.world.dir]);
            entry
        } else {
            payload["session_id"] = self.id.into();
            payload["cwd"] = json!(self.world.dir);
            &entry["hooks"][0]
        };
        let answer = self.run(
            "",
            handler["command"].as_str().expect(event),
            &payload.to_string(),
        );
        if answer.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&answer).unwrap()
        }
    }

    fn context(&mut self, event: &str, payload: Value) -> String {
        let answer = self.fire(event, payload);
        let text = if self.harness == "cursor" {
            &answer["additional_context"]
        } else {
            assert_eq!(answer["hookSpecificOutput"]["hookEventName"], event);
            &answer["hookSpecificOutput"]["additionalContext"]
        };
        text.as_str()
            .unwrap_or_else(|| panic!("no context after {event}: {answer}"))
            .into()
    }
}

impl Conversation for Hooked {
    fn start(&mut self) -> String {
        match self.harness {
            "cursor" => self.context("sessionStart", json!({ "is_background_agent": false })),
            _ => self.context("SessionStart", json!({ "source": "startup" })),
        }
    }

    fn shell(&mut self, command: &str) -> String {
        let (variable, tool, after) = match self.harness {
            "claude" => ("CLAUDE_CODE_SESSION_ID", "Bash", "PostToolUse"),
            "codex" => ("CODEX_THREAD_ID", "Bash", "PostToolUse"),
            "cursor" => ("CURSOR_CONVERSATION_ID", "Shell", "postToolUse"),
            _ => ("GEMINI_CLI", "run_shell_command", "AfterTool"),
        };
        let call = json!({ "tool_name": tool, "tool_input": { "command": command } });
        let value = if self.harness == "gemini" {
            "1"
        } else {
            self.id
        };
        let output = self.run(&format!("{variable}={value}"), command, "");
        self.fire(after, call);
        output
    }

    fn compact(&mut self) -> String {
        let (before, after, payload) = match self.harness {
            "gemini" => ("PreCompress", "BeforeAgent", json!({ "prompt": "Go on" })),
            "cursor" => ("preCompact", "postToolUse", json!({ "tool_name": "Read" })),
            _ => ("PreCompact", "SessionStart", json!({ "source": "compact" })),
        };
        self.fire(before, json!({ "trigger": "auto" }));
        self.context(after, payload)
    }
}

struct OpenCode(Process);

impl OpenCode {
    fn new(world: &World, version: &str, id: &str) -> OpenCode {
        let program = world.outside("opencode").to_str().unwrap().to_owned();
        world
            .sh(&format!("ln -sf \"$(command -v node)\" '{program}'"))
            .ok();
        let host = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/opencode_host.mjs");
        OpenCode(Process::spawn(
            world.command(&program).args([host, version, id]),
        ))
    }

    fn step(&mut self, name: &str, text: &str) -> String {
        serde_json::from_str(&self.0.ask(&json!([name, text]).to_string())).unwrap()
    }
}

impl Conversation for OpenCode {
    fn start(&mut self) -> String {
        self.step("start", "")
    }

    fn shell(&mut self, command: &str) -> String {
        self.step("shell", command)
    }

    fn compact(&mut self) -> String {
        self.step("compact", "")
    }
}

fn project(harness: &str) -> (World, String) {
    let world = World::new().without("TD_SESSION_ID");
    world.td(&["setup", harness]);
    world.td(&["config", "set", "checkpoint.interval_seconds", "0"]);
    let id = world.as_agent("planner").create("Parse quoted fields", &[]);
    world.commit("Set up");
    (world, id)
}

fn replay<C: Conversation>(harness: &str, open: impl Fn(&World, &'static str) -> C) {
    let (world, id) = project(harness);
    let mut first = open(&world, "conversation-1");
    assert_has(&first.start(), &["Parse quoted fields"]);
    first.shell("td next --start; td plan add 'Write the lexer' 'Handle doubled quotes'");
    first.shell("td log --decision 'Scan bytes, because quotes are ASCII'; echo one > lexer.rs");
    assert_has(&first.compact(), &[&id, "Write the lexer", "Scan bytes"]);
    first.shell("td plan done; td log --decision 'Keep line endings as they are'");
    first.shell("echo two >> lexer.rs; echo More >> README.md");
    drop(first);

    world.sh("git checkout -q .; rm lexer.rs").ok();
    let mut second = open(&world, "conversation-2");
    let wanted = [
        &id,
        "Parse quoted fields",
        "Handle doubled quotes",
        "Scan bytes",
        "Keep line endings",
    ];
    assert_has(&second.start(), &wanted);
    assert_has(&second.shell("td resume"), &wanted);
    assert_eq!(
        [world.read("lexer.rs"), world.read("README.md")],
        ["one\ntwo\n", "A project\nMore\n"]
    );
}

#[test]
fn claude_loses_nothing() {
    replay("claude", |world, id| Hooked::new(world, "claude", id));
}

#[test]
fn codex_loses_nothing() {
    replay("codex", |world, id| Hooked::new(world, "codex", id));
}

#[test]
fn gemini_loses_nothing() {
    replay("gemini", |world, id| Hooked::new(world, "gemini", id));
}

#[test]
fn cursor_loses_nothing() {
    replay("cursor", |world, id| Hooked::new(world, "cursor", id));
}

#[test]
#[ignore = "needs Node"]
fn opencode_loses_nothing() {
    for version in ["1", "2"] {
        replay("opencode", |world, id| OpenCode::new(world, version, id));
    }
}

#[test]
#[ignore = "needs Node"]
fn opencode_briefs_a_subagent_and_hands_off_at_exit() {
    for version in ["1", "2"] {
        let (world, id) = project("opencode");
        let mut agent = OpenCode::new(&world, version, "parent");
        agent.start();
        agent.shell("td next --start; td plan add 'Write the lexer'");
        assert_has(
            &agent.step("subagent", "The grammar is regular"),
            &[&id, "Write the lexer"],
        );
        agent.step("end", "");
        let reader = world.as_agent("reader");
        assert_has(&reader.td(&["context", &id]), &["The grammar is regular"]);
        assert_has(
            &reader.show(&id)["handoff"].to_string(),
            &["Write the lexer"],
        );
    }
}
