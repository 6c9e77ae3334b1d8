use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::tempdir;

use super::find::newest_under;
use super::{at_path, noise, of_payload, read_on, window_of};
use crate::model::harness::Harness::{self, Claude, Codex, Cursor, Gemini, OpenCode};
use crate::model::observation::{Call, Observation, Outcome};

/// A line for each observation.
fn told(seen: &[Observation]) -> Vec<String> {
    let line = |seen: &Observation| match seen {
        Observation::Prompt(text) => format!("> {text}"),
        Observation::Said(text) => format!("< {text}"),
        Observation::Called { id, call } => match call {
            Call::Command(line) => format!("{id}$ {line}"),
            Call::Edit(paths) => format!("{id} edit {}", paths.join(" ")),
            Call::Plan(text) => format!("{id} plan {text}"),
            other => format!("{id} {}", json!(other)),
        },
        Observation::Returned { id, outcome } => match outcome {
            Outcome::Succeeded { text } => format!("{id} ok {text}"),
            Outcome::Failed { exit_code, output } => format!("{id} failed {exit_code:?} {output}"),
            Outcome::Unfinished => format!("{id} unfinished"),
        },
        Observation::Answered(usage) => {
            format!("tokens {} {} {:?}", usage.input, usage.output, usage.window)
        }
        other => format!("{other:?}"),
    };
    seen.iter().map(|seen| line(seen).trim().into()).collect()
}

fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn follow(path: &Path, from: u64, most_bytes: u64) -> (Vec<String>, u64) {
    let mut seen = Vec::new();
    let next = read_on(path, from, most_bytes, &mut |observation| {
        seen.push(observation)
    });
    (told(&seen), next)
}

fn read(lines: &[Value]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, jsonl(lines)).unwrap();
    follow(file.path(), 0, u64::MAX).0
}

fn hook(harness: Harness, event: &str, fields: Value) -> Vec<String> {
    told(&of_payload(
        harness,
        &with(fields, "hook_event_name", event),
    ))
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

fn user(content: impl Into<Value>) -> Value {
    json!({ "type": "user", "message": { "content": content.into() } })
}

fn tool(id: &str, name: &str, input: Value) -> Value {
    let block = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
    json!({ "type": "assistant", "message": { "content": [block] } })
}

fn result(id: &str, text: &str, is_error: bool) -> Value {
    user(
        json!([{ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error }]),
    )
}

fn event(payload: Value) -> Value {
    json!({ "type": "event_msg", "payload": payload })
}

fn item(item: Value) -> Value {
    event(json!({ "type": "item_completed", "item": item }))
}

fn function(id: &str, name: &str, arguments: Value) -> Value {
    let call = json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string() });
    json!({ "type": "response_item", "payload": call })
}

fn output(id: &str, text: &str) -> Value {
    json!({ "type": "response_item", "payload": { "type": "function_call_output", "call_id": id, "output": text } })
}

#[test]
fn a_prompt_is_only_what_the_person_typed() {
    let kept = [
        (
            "<ide_opened_file>a.rs</ide_opened_file>Sort it\n<system-reminder>Hm</system-reminder>",
            "Sort it",
        ),
        (
            "<hook_context>Session ses_1</hook_context>\n\nSort it",
            "Sort it",
        ),
        (
            "<command-name>/fix</command-name>\n<command-args>the sort</command-args>",
            "/fix the sort",
        ),
        ("/fix the sort", "/fix the sort"),
        ("/etc/hosts", "/etc/hosts"),
        (
            "Why is <system-reminder> in a < b?",
            "Why is <system-reminder> in a < b?",
        ),
        (
            "Do this\n\nIf you need specific details from before exiting plan mode, see x",
            "Do this",
        ),
    ];
    for (message, typed) in kept {
        assert_eq!(noise::prompt(message).as_deref(), Some(typed));
    }
    let dropped = [
        "/clear",
        "<command-name>/clear</command-name><command-args></command-args>",
        "<local-command-stdout>Bye</local-command-stdout>",
        "[Request interrupted by user]",
        "<task-notification>Done</task-notification>",
        "Session ses_1\nCOMMANDS:\n  td resume",
    ];
    for message in dropped {
        assert_eq!(noise::prompt(message), None, "{message}");
    }
}

#[test]
fn claude_code_gives_words_calls_and_failures() {
    let usage = json!({ "input_tokens": 2, "cache_read_input_tokens": 40, "output_tokens": 7 });
    let blocks =
        json!([{ "type": "thinking", "thinking": "Hm" }, { "type": "text", "text": "On it" }]);
    let seen = read(&[
        user("Sort it"),
        with(user("A skill"), "isMeta", true),
        with(user("Look around"), "isSidechain", true),
        json!({ "type": "assistant", "message": { "id": "m", "content": blocks, "usage": usage } }),
        tool("a", "Bash", json!({ "command": "make" })),
        result(
            "a",
            "Exit code 2\nno rule\n<system-reminder>Hm</system-reminder>",
            true,
        ),
        result(
            "b",
            "The user doesn't want this. To go on, the user said:\nKeep it",
            true,
        ),
        with(
            result("c", "", false),
            "toolUseResult",
            json!({ "task": { "id": "4" } }),
        ),
        with(
            result("d", "", false),
            "toolUseResult",
            json!({ "answers": { "Order?": "By name" } }),
        ),
        with(
            result("e", "", false),
            "toolUseResult",
            json!({ "backgroundTaskId": "1" }),
        ),
        json!({ "type": "system", "subtype": "compact_boundary" }),
        json!({ "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit", "message": {} }),
    ]);
    let wanted = [
        "> Sort it",
        "< On it",
        "tokens 42 7 None",
        "a$ make",
        "a failed Some(2) no rule",
        "b unfinished",
        "> Keep it",
        "c ok 4",
        "d ok",
        "> By name (asked: Order?)",
        "e unfinished",
        "Compacted",
        "Failed(\"rate_limit\")",
    ];
    assert_eq!(seen, wanted);
}

#[test]
fn counts_of_tokens_in_an_unknown_shape_do_not_cost_the_words() {
    let content = json!([{ "type": "text", "text": "Half is done." }]);
    let message = json!({ "id": "m", "content": content, "usage": { "input_tokens": "12" } });
    let claude = json!({ "type": "assistant", "message": message });
    let gemini = json!({ "type": "gemini", "id": "m", "model": "pro", "content": "Half is done.", "tokens": { "input": 1.5 } });
    for line in [claude, gemini] {
        assert_eq!(read(&[line]), ["< Half is done."]);
    }
}

#[test]
fn a_queued_prompt_is_given_once() {
    let enqueue =
        |text| json!({ "type": "queue-operation", "operation": "enqueue", "content": text });
    let leave = |how| json!({ "type": "queue-operation", "operation": how });
    let attached = json!({ "attachment": { "type": "queued_command", "prompt": "Two" }, "type": "attachment" });
    let seen = read(&[
        enqueue("One"),
        leave("dequeue"),
        user("One"),
        enqueue("Two"),
        leave("remove"),
        attached,
        enqueue("Three"),
        leave("remove"),
    ]);
    assert_eq!(seen, ["> One", "> Two", "> Three"]);
}

#[test]
fn codex_gives_a_turn_once_in_either_form() {
    let call = function("a", "exec_command", json!({ "cmd": "make" }));
    let ended = "Process exited with code 2\nOutput:\nno rule\n";
    let message = json!({ "type": "message", "role": "user", "content": [{ "text": "Sort it" }] });
    let shown = json!({ "type": "response_item", "payload": message });
    let wanted = ["> Sort it", "a$ make", "a failed Some(2) no rule"];
    let old = [
        shown.clone(),
        event(json!({ "type": "user_message", "message": "Sort it" })),
        call.clone(),
        output("a", ended),
    ];
    assert_eq!(read(&old), wanted);
    let new = [
        shown,
        item(json!({ "type": "UserMessage", "content": [{ "text": "Sort it" }] })),
        call.clone(),
        item(
            json!({ "type": "CommandExecution", "id": "a", "command": ["sh", "-lc", "make"], "exit_code": 2, "aggregated_output": "no rule" }),
        ),
        output("a", ended),
    ];
    assert_eq!(read(&new), wanted);
    let slow = [
        call,
        output("a", "Process running with session ID 9\nOutput:\n"),
        function("b", "write_stdin", json!({ "session_id": 9 })),
        output("b", ended),
    ];
    assert_eq!(
        read(&slow),
        [
            "a$ make",
            "a unfinished",
            "a$ make",
            "a failed Some(2) no rule"
        ]
    );
}

#[test]
fn codex_gives_its_limits() {
    let info = json!({ "last_token_usage": { "input_tokens": 9, "output_tokens": 1 }, "model_context_window": 50 });
    let limits =
        json!({ "primary": { "used_percent": 12.0 }, "secondary": { "used_percent": 93.5 } });
    let seen = read(&[
        event(json!({ "type": "token_count", "info": info, "rate_limits": limits })),
        event(json!({ "type": "task_complete", "error": { "message": "status 429" } })),
        event(json!({ "type": "task_complete", "error": { "message": "request a429b broke" } })),
    ]);
    assert_eq!(
        seen,
        [
            "tokens 9 1 Some(50)",
            "Allowance(93)",
            "Failed(\"rate_limit\")",
            "Failed(\"api_error\")"
        ]
    );
}

#[test]
fn gemini_gives_a_call_once_and_a_kept_history_never() {
    let says = |who, text| json!({ "id": "m", "type": who, "content": [{ "text": text }] });
    let runs = |status| {
        let response = json!({ "output": "Output: no rule\nExit Code: 2\nProcess Group PGID: 5" });
        let result = json!([{ "functionResponse": { "response": response } }]);
        let call = json!({ "id": "a", "name": "run_shell_command", "args": { "command": "make" }, "status": status, "result": result });
        json!({ "id": "m", "type": "gemini", "content": "", "toolCalls": [call] })
    };
    let touched = json!({ "$set": { "lastUpdated": "now" } });
    let removed = json!({ "$patch": { "removeIds": ["m"] } });
    let seen = read(&[
        says("user", "Sort it"),
        touched.clone(),
        runs("scheduled"),
        runs("success"),
        runs("success"),
        says("user", "Sort it"),
        removed.clone(),
        says("user", "A summary"),
        says("gemini", "Got it. Thanks for the additional context!"),
        says("user", "Sort it"),
        removed,
        says("user", "Go on"),
        touched,
    ]);
    assert_eq!(
        seen,
        [
            "> Sort it",
            "a$ make",
            "a failed Some(2) no rule",
            "Compacted",
            "> Go on"
        ]
    );
}

#[test]
fn cursor_gives_calls_without_results() {
    let blocks = json!([
        { "type": "text", "text": "On it" },
        { "type": "tool_use", "name": "Shell", "input": { "command": "make" } },
        { "type": "tool_use", "name": "StrReplace", "input": { "path": "a.rs" } },
    ]);
    let seen = read(&[
        json!({ "role": "user", "message": { "content": [{ "text": "<user_query>\nSort it\n</user_query>" }] } }),
        json!({ "role": "assistant", "message": { "content": blocks } }),
    ]);
    assert_eq!(
        seen,
        [
            "> Sort it",
            "< On it",
            "$ make",
            "unfinished",
            "edit a.rs",
            "ok"
        ]
    );
}

#[test]
fn a_payload_tells_how_a_command_ended() {
    let make = json!({ "tool_name": "Bash", "tool_input": { "command": "make" } });
    let ended =
        |harness, event, key, value: Value| hook(harness, event, with(make.clone(), key, value));
    let failed = ["$ make", "failed Some(2) no rule"];
    assert_eq!(
        ended(
            Claude,
            "PostToolUseFailure",
            "error",
            json!("Exit code 2\nno rule")
        ),
        failed
    );
    assert_eq!(
        ended(
            Gemini,
            "AfterTool",
            "tool_response",
            json!({ "llmContent": "Output: no rule\nExit Code: 2" })
        ),
        failed
    );
    assert_eq!(
        ended(
            Cursor,
            "postToolUse",
            "tool_output",
            json!(r#"{"exitCode":2,"stderr":"no rule"}"#)
        ),
        failed
    );
    assert_eq!(
        ended(
            OpenCode,
            "PostToolUse",
            "tool_response",
            json!({ "exit_code": 2, "output": "no rule" })
        ),
        failed
    );
    assert_eq!(
        ended(Claude, "PostToolUseFailure", "is_interrupt", json!(true)),
        ["$ make", "unfinished"]
    );
    assert!(ended(Codex, "PostToolUse", "tool_response", json!("no rule")).is_empty());
    assert_eq!(
        ended(Claude, "PostToolUse", "agent_id", json!("child")),
        ["$ make", "ok"]
    );
}

#[test]
fn a_payload_gives_only_the_main_conversations_words() {
    let prompt = json!({ "prompt": "Sort it" });
    assert_eq!(
        hook(Codex, "UserPromptSubmit", prompt.clone()),
        ["> Sort it"]
    );
    assert_eq!(
        hook(
            OpenCode,
            "UserPromptSubmit",
            json!({ "prompt": r#""Sort \"it\"""# })
        ),
        ["> Sort \"it\""]
    );
    assert!(
        hook(
            Codex,
            "UserPromptSubmit",
            with(prompt.clone(), "agent_id", "child")
        )
        .is_empty()
    );
    assert!(
        hook(
            Claude,
            "UserPromptSubmit",
            with(prompt, "source", "schedule_wakeup")
        )
        .is_empty()
    );
    let todo = json!({ "agent_id": "child", "tool_name": "TaskCreate", "tool_input": { "subject": "Look" } });
    assert!(hook(Claude, "PostToolUse", todo).is_empty());
    let error = json!({ "error": "overloaded", "last_assistant_message": "API Error" });
    assert_eq!(
        hook(Claude, "StopFailure", error),
        ["Failed(\"overloaded\")"]
    );
    assert_eq!(
        window_of(
            Claude,
            &json!({ "context_window": { "context_window_size": 9 } })
        ),
        Some(9)
    );
}

#[test]
fn reading_goes_on_from_the_last_complete_line() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("t.jsonl");
    assert_eq!(follow(&path, 7, 999), (vec![], 7));
    assert_eq!(follow(folder.path(), 0, 999), (vec![], 0));
    let whole = format!(
        "{}not JSON\n[]\n{}",
        jsonl(&[user("One")]),
        jsonl(&[user("Two")])
    );
    fs::write(&path, &whole[..whole.len() - 5]).unwrap();
    let (seen, next) = follow(&path, 0, 999);
    assert_eq!(seen, ["> One"]);
    fs::write(&path, &whole).unwrap();
    assert_eq!(
        follow(&path, next, 999),
        (vec!["> Two".into()], whole.len() as u64)
    );
    fs::write(&path, jsonl(&[user("New")])).unwrap();
    assert_eq!(follow(&path, whole.len() as u64, 999).0, ["> New"]);
}

#[test]
fn of_a_long_transcript_the_request_the_plan_and_the_end_are_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = jsonl(&[
        user("First"),
        tool("a", "Bash", json!({ "command": "make" })),
        tool("p", "ExitPlanMode", json!({ "plan": "Sort" })),
        result("p", "", false),
        user("Middle ".repeat(900)),
        user("Last"),
    ]);
    fs::write(&file, &text).unwrap();
    let (seen, next) = follow(file.path(), 0, 2000);
    assert_eq!(seen, ["> First", "p plan Sort", "p ok", "> Last"]);
    assert_eq!(next, text.len() as u64);
    assert_eq!(follow(file.path(), 1, 2000).0, ["> Last"]);
}

#[test]
fn a_whole_file_is_read_in_any_form() {
    let rollout = jsonl(&[
        json!({ "type": "session_meta", "payload": { "id": "one" } }),
        event(json!({ "type": "user_message", "message": "Sort it" })),
    ]);
    let chat =
        json!({ "sessionId": "one", "messages": [{ "type": "user", "content": "Sort it" }] });
    let parts = json!([{ "type": "text", "text": "Sort it" }, { "type": "text", "text": "Go", "synthetic": true }]);
    let export = json!({ "info": { "id": "one" }, "messages": [{ "info": { "role": "user" }, "parts": parts }] });
    let files = [
        (
            Codex,
            "r.jsonl.zst",
            zstd::encode_all(rollout.as_bytes(), 0).unwrap(),
        ),
        (Gemini, "chat.json", format!("{chat:#}").into()),
        (OpenCode, "export.json", export.to_string().into()),
        (Claude, "one.jsonl", user("Sort it").to_string().into()),
    ];
    let folder = tempdir().unwrap();
    for (harness, name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
        let found = at_path(&folder.path().join(name)).unwrap();
        assert_eq!((found.harness, found.id.as_str()), (harness, "one"));
        assert_eq!(told(&found.observations), ["> Sort it"]);
    }
    fs::write(folder.path().join("notes"), "{}\nHello").unwrap();
    let error = at_path(&folder.path().join("notes")).unwrap_err();
    assert!(error.to_string().contains("holds no conversation"));
}

/// Each file is newer than the one before.
fn write_in_order(folder: &Path, files: &[(&str, Vec<Value>)]) {
    fs::create_dir_all(folder).unwrap();
    for (seconds, (name, lines)) in (1..).zip(files) {
        fs::write(folder.join(name), jsonl(lines)).unwrap();
        let file = fs::File::options()
            .write(true)
            .open(folder.join(name))
            .unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
            .unwrap();
    }
}

fn newest_id(data: &Path, harness: Harness) -> anyhow::Result<String> {
    Ok(newest_under(data, harness, &[Path::new("/my/app")], &|id| id == "own")?.id)
}

#[test]
fn the_newest_conversation_is_not_the_callers() {
    let data = tempdir().unwrap();
    assert!(
        newest_id(data.path(), Claude)
            .unwrap_err()
            .to_string()
            .contains("/my/app")
    );
    let resume = tool(
        "a",
        "Bash",
        json!({ "command": "cd . && td resume --from claude" }),
    );
    let files = [
        ("older.jsonl", vec![user("Sort it")]),
        (
            "wanted.jsonl",
            vec![user("Go on"), resume.clone(), result("a", "", false)],
        ),
        ("own.jsonl", vec![user("Go on")]),
        ("resuming.jsonl", vec![user("Go on"), resume]),
        ("cleared.jsonl", vec![user("/clear")]),
    ];
    write_in_order(&data.path().join("-my-app"), &files);
    assert_eq!(newest_id(data.path(), Claude).unwrap(), "wanted");
}

#[test]
fn the_newest_conversation_is_a_main_one_of_this_folder() {
    let data = tempdir().unwrap();
    let rollout = |header: Value| {
        vec![
            json!({ "type": "session_meta", "payload": header }),
            event(json!({ "type": "user_message", "message": "Go" })),
        ]
    };
    let files = [
        (
            "a.jsonl",
            rollout(json!({ "id": "wanted", "cwd": "/my/app" })),
        ),
        (
            "b.jsonl",
            rollout(json!({ "id": "child", "cwd": "/my/app", "source": { "subagent": "review" } })),
        ),
        (
            "c.jsonl",
            rollout(json!({ "id": "elsewhere", "cwd": "/my/site" })),
        ),
    ];
    write_in_order(&data.path().join("2026/01/02"), &files);
    assert_eq!(newest_id(data.path(), Codex).unwrap(), "wanted");

    let database = rusqlite::Connection::open(data.path().join("opencode.db")).unwrap();
    let rows = r#"
        CREATE TABLE session (id, parent_id, directory, time_updated);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, time_created, data);
        INSERT INTO session VALUES
            ('wanted', NULL, '/my/app', 1), ('child', 'wanted', '/my/app', 2), ('elsewhere', NULL, '/my/site', 3);
        INSERT INTO message SELECT id, id, 1, '{"role":"user"}' FROM session;
        INSERT INTO part SELECT id, id, 1, '{"type":"text","text":"Go"}' FROM session;"#;
    database.execute_batch(rows).unwrap();
    assert_eq!(newest_id(data.path(), OpenCode).unwrap(), "wanted");
}
