//! Who is calling and whether they are alive: in sandboxes, inside other harnesses, and as subagents.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::world::{World, assert_has, assert_lacks, column};

const SANDBOX: &str = "unshare --user --map-root-user --pid --fork --mount-proc";

/// A shell under a harness's name, which lives until it is dropped.
pub struct Agent {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Agent {
    pub fn start(world: &World, harness: &str) -> Agent {
        let mut process = world
            .command(&program(world, harness))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Agent { process, output }
    }

    /// All that the script printed.
    pub fn run(&mut self, script: &str) -> String {
        let mut input = self.process.stdin.as_ref().unwrap();
        writeln!(input, "{{ {script}\n}} </dev/null 2>&1; echo; echo DONE").unwrap();
        let lines = (&mut self.output).lines().map(Result::unwrap);
        let lines: Vec<_> = lines.take_while(|line| line != "DONE").collect();
        lines.join("\n").trim().into()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn program(world: &World, harness: &str) -> String {
    let path = world.outside(harness);
    if !path.exists() {
        std::os::unix::fs::symlink("/bin/sh", &path).unwrap();
    }
    path.to_str().unwrap().into()
}

/// The command by which a harness reports an event.
fn hook(harness: &str, conversation: &str, event: &str) -> String {
    hook_with(harness, conversation, event, json!({}))
}

pub fn hook_with(harness: &str, conversation: &str, event: &str, mut payload: Value) -> String {
    payload["hook_event_name"] = event.into();
    payload["session_id"] = conversation.into();
    format!("echo '{payload}' | td hook {harness}")
}

/// A project with one task, and no name for its callers.
fn project() -> (World, String) {
    let world = World::new();
    let id = world.create("Port the lexer", &[]);
    (world.without("TD_SESSION_ID"), id)
}

fn can_sandbox(world: &World) -> bool {
    let can = world.sh(&format!("{SANDBOX} true")).code == Some(0);
    if !can {
        eprintln!("skipped: this machine cannot make a PID namespace");
    }
    can
}

fn rows(world: &World, table: &str) -> i64 {
    let sql = format!("SELECT count(*) FROM {table}");
    world.db().query_row(&sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_claim_made_in_a_sandbox_lasts_as_long_as_its_harness() {
    let (world, id) = project();
    if !can_sandbox(&world) {
        return;
    }
    // Codex's sandbox has a first process of that name, and Claude Code's shows no agent at all.
    for (harness, variable, first) in [
        ("codex", "CODEX_THREAD_ID", program(&world, "codex")),
        ("claude", "CLAUDE_CODE_SESSION_ID", "sh".into()),
    ] {
        let mut agent = Agent::start(&world, harness);
        agent.run(&hook(harness, "talk", "SessionStart"));
        let said = agent.run(&format!(
            "{variable}=talk {SANDBOX} {first} -c 'td start {id}; td log Halfway; true'"
        ));
        assert_has(&said, &["LOGGED"]);
        let bob = world.as_agent("bob");
        assert_has(&bob.fails(&["start", &id]), &["held by"]);
        drop(agent);
        assert_has(&bob.run(&["start", &id]).ok().err, &["gone"]);
        bob.td(&["unstart", &id]);
    }
}

#[test]
fn a_successor_in_a_sandbox_learns_from_its_hooks_that_the_holder_is_dead() {
    let (world, id) = project();
    if !can_sandbox(&world) {
        return;
    }
    let start = format!("CODEX_THREAD_ID=next {SANDBOX} td start {id}");
    let mut holder = Agent::start(&world, "claude");
    holder.run(&format!("CLAUDE_CODE_SESSION_ID=talk td start {id}"));
    let mut successor = Agent::start(&world, "codex");
    successor.run(&hook("codex", "next", "SessionStart"));
    drop(holder);
    assert_has(&successor.run(&start), &["held by"]);

    let command = json!({ "tool_name": "Bash", "tool_input": { "command": "td resume" } });
    successor.run(&hook_with("codex", "next", "PostToolUse", command));
    assert_has(&successor.run(&start), &["over from", "gone"]);
}

#[test]
fn a_holder_that_was_found_dead_is_alive_once_it_writes_again() {
    let (world, id) = project();
    if !can_sandbox(&world) {
        return;
    }
    let mut holder = Agent::start(&world, "claude");
    holder.run(&hook("claude", "talk", "SessionStart"));
    holder.run(&format!("CLAUDE_CODE_SESSION_ID=talk td start {id}"));
    drop(holder);
    world.sh(&hook("codex", "next", "SessionStart")).ok();
    assert_eq!(rows(&world, "dead_processes"), 1);
    let log = format!("CLAUDE_CODE_SESSION_ID=talk {SANDBOX} td log Back");
    world.sh(&log).ok();
    assert_has(&world.as_agent("bob").fails(&["start", &id]), &["held by"]);
}

#[test]
fn a_conversation_that_writes_nothing_leaves_nothing() {
    let (world, _) = project();
    let events = world.event_count();
    let mut agent = Agent::start(&world, "codex");
    agent.run(&hook("codex", "ancient", "SessionStart"));
    let watcher = world.db();
    watcher.execute("UPDATE windows SET at = 0", []).unwrap();
    agent.run(&hook("codex", "talk", "SessionStart"));
    agent.run(&hook("codex", "other", "SessionStart"));
    agent.run(&hook("codex", "other", "SessionEnd"));
    assert_eq!(rows(&world, "windows"), 1);

    let version = || -> i64 {
        let sql = "PRAGMA data_version";
        watcher.query_row(sql, [], |row| row.get(0)).unwrap()
    };
    let before = version();
    agent.run(&hook("codex", "talk", "SessionStart"));
    assert_eq!(version(), before);

    agent.run(&hook("codex", "talk", "SessionEnd"));
    assert_eq!(rows(&world, "windows"), 0);
    assert_eq!(world.event_count(), events);
}

#[test]
fn a_harness_started_by_another_is_not_taken_for_it() {
    for (outer, variable, inner, shared_name) in [
        ("claude", "CLAUDE_CODE_SESSION_ID", "gemini", None),
        ("codex", "CODEX_THREAD_ID", "claude", None),
        ("claude", "CLAUDE_CODE_SESSION_ID", "codex", Some("team")),
        ("claude", "CLAUDE_CODE_SESSION_ID", "claude", Some("team")),
    ] {
        let (mut world, id) = project();
        if let Some(name) = shared_name {
            world = world.as_agent(name);
        }
        let mut agent = Agent::start(&world, outer);
        agent.run(&hook(outer, "talk", "SessionStart"));
        agent.run(&format!("export {variable}=talk; td start {id}"));
        let script: [&str; 5] = [
            &hook(inner, "opinion", "SessionStart"),
            if inner == "claude" {
                "export CLAUDE_CODE_SESSION_ID=opinion"
            } else {
                ""
            },
            &format!("td log {id} 'Looks fine'"),
            &hook(inner, "opinion", "SessionEnd"),
            "true",
        ];
        world.write("../inner.sh", script.join("\n"));
        agent.run(&format!("{} ../inner.sh", program(&world, inner)));

        let bob = world.as_agent("bob");
        assert_has(&bob.fails(&["start", &id]), &["held by"]);
        let sessions = column(&bob.show(&id)["sessions"], "id");
        let expected = if shared_name.is_some() { 1 } else { 2 };
        assert_eq!(sessions.len(), expected, "{inner} in {outer}");
        agent.run(&hook(outer, "talk", "SessionEnd"));
        bob.td(&["start", &id]);
    }
}

#[test]
fn a_server_call_belongs_to_the_latest_conversation_of_its_process() {
    let (world, id) = project();
    let events = [
        hook("opencode", "first", "SessionStart"),
        hook("opencode", "second", "SessionStart"),
        hook("opencode", "first", "UserPromptSubmit"),
    ];
    let script = format!("{{ {}; }} >/dev/null; td mcp; exit $?", events.join("; "));
    let mut harness = world.command(&program(&world, "opencode"));
    let mut server = Client::of(harness.args(["-c", &script]));
    server.call("start", json!({ "id": id })).unwrap();
    let shell = world.with("OPENCODE_SESSION_ID", "first");
    assert_eq!(
        shell.show(&id)["holder_session"],
        shell.json(&["current"])["session"]
    );
}

#[test]
fn a_gemini_conversation_keeps_its_session_in_a_new_process() {
    let (world, id) = project();
    let session_after_start = |agent: &mut Agent, conversation| {
        agent.run(&hook("gemini", conversation, "SessionStart"));
        let current: Value = serde_json::from_str(&agent.run("td current --json")).unwrap();
        current["session"].clone()
    };
    let mut first = Agent::start(&world, "gemini");
    let session = session_after_start(&mut first, "talk");
    first.run(&format!("td start {id}"));
    first.run(&hook("gemini", "talk", "SessionEnd"));
    drop(first);
    for (conversation, is_same) in [("other", false), ("talk", true), ("talk", true)] {
        let mut agent = Agent::start(&world, "gemini");
        let found = session_after_start(&mut agent, conversation);
        assert_eq!(found == session, is_same, "{conversation}");
    }
}

#[test]
fn tools_that_write_say_that_they_destroy_nothing_and_reach_nowhere() {
    let listed = Client::new(&World::new()).ask("tools/list", json!({}));
    let hints = [
        json!({ "readOnlyHint": true }),
        json!({ "destructiveHint": false, "openWorldHint": false }),
    ];
    for tool in listed["result"]["tools"].as_array().unwrap() {
        assert!(hints.contains(&tool["annotations"]), "{tool}");
    }
}

/// A Claude Code conversation that has started the task.
fn at_work() -> (World, String) {
    let (world, id) = project();
    let world = world.with("CLAUDE_CODE_SESSION_ID", "talk");
    world.td(&["start", &id]);
    (world, id)
}

#[test]
fn the_summary_of_a_compaction_is_no_result() {
    let (world, id) = at_work();
    let summariser =
        json!({ "agent_id": "a1", "agent_type": "", "last_assistant_message": "So far, so good" });
    let stop = hook_with("claude", "talk", "SubagentStop", summariser);
    world.sh(&stop).ok();
    assert_lacks(&world.td(&["history", &id]), &["So far"]);
}

#[test]
fn a_subagents_own_worktree_is_a_second_head_until_the_parent_has_its_changes() {
    for parent_edits_first in [true, false] {
        let (parent, id) = at_work();
        let after_command = |world: &World, command: &str| {
            let tool = json!({ "tool_name": "Bash" });
            let event = hook_with("claude", "talk", "PostToolUse", tool);
            world.sh(&format!("{command}; {event}")).ok();
        };
        if parent_edits_first {
            after_command(&parent, "echo one > lexer.rs");
        }
        let folder = ".claude/worktrees/agent-a1";
        parent.git(&["worktree", "add", "-q", "-b", "agent-a1", folder]);
        let child = parent.at(folder);
        let agent = json!({ "agent_id": "a1", "agent_type": "general-purpose" });
        let start = hook_with("claude", "talk", "SubagentStart", agent);
        child.sh(&start).ok();
        after_command(&child, "echo first > tokens.rs");
        let saved = parent.show(&id)["checkpoints"].as_array().unwrap().len();
        assert_eq!(saved, 1 + usize::from(parent_edits_first));
        after_command(&parent, "echo two > lexer.rs");
        after_command(&child, "echo second > tokens.rs");

        let elsewhere = parent.worktree("elsewhere").as_agent("bob");
        let head = elsewhere.td(&["checkpoint", "diff", &id]);
        assert_has(&head, &["lexer.rs"]);
        assert_lacks(&head, &["tokens.rs", ".claude"]);
        assert_has(&parent.td(&["conflicts"]), &["agent-a1"]);

        after_command(&parent, "echo three > lexer.rs");
        after_command(&parent, &format!("cp {folder}/tokens.rs ."));
        assert_lacks(&parent.td(&["conflicts"]), &["agent-a1"]);
    }
}

#[test]
fn a_gemini_subagent_gets_the_context_in_its_prompt() {
    let world = World::new();
    let id = world.create("Port the lexer", &[]);
    let call = json!({
        "tool_name": "invoke_agent",
        "tool_input": { "agent_name": "generalist", "prompt": "Find the callers" },
    });
    let event = hook_with("gemini", "talk", "BeforeTool", call);
    assert_eq!(world.sh(&event).ok().out, "");
    world.td(&["start", &id]);
    world.td(&["log", "--decision", "No regex"]);
    let answer = world.sh(&event).ok().json();
    let input = &answer["hookSpecificOutput"]["tool_input"];
    assert_eq!(input["agent_name"], "generalist");
    let prompt = input["prompt"].as_str().unwrap();
    assert_has(prompt, &[&id, "No regex"]);
    assert!(prompt.ends_with("\nFind the callers"), "{prompt}");
}
