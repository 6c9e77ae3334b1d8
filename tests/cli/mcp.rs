//! `td mcp`, spoken to over its pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::world::{Ran, TD, World, assert_has, assert_lacks, column};

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    pub fn of(command: &mut Command) -> Client {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client = Client {
            answers: BufReader::new(server.stdout.take().unwrap()),
            server,
        };
        let name = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": name });
        assert_eq!(
            client.ask("initialize", hello)["result"]["serverInfo"]["name"],
            "td"
        );
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    pub fn new(world: &World) -> Client {
        Client::of(world.command(TD).arg("mcp"))
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 0, "method": method, "params": params }));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = &self.ask(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )["result"];
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }

    pub fn structured(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )["result"]["structuredContent"]
            .take()
    }

    pub fn close(mut self) {
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn the_tools_are_few_and_every_argument_reaches_its_command() {
    let world = World::new();
    let mut client = Client::new(&world);
    let listed = client.ask("tools/list", json!({}));
    assert!(listed.to_string().len() < 8000, "{listed}");
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let sample = |(name, schema): (&String, &Value)| {
            let value = match (name.as_str(), schema["type"].as_str().unwrap()) {
                ("type", _) if tool["name"] == "log" => json!("lesson"),
                ("type", _) => json!("bug"),
                ("status", _) => json!("open"),
                ("plan", _) => json!("- A task"),
                ("action", _) => json!("done"),
                ("priority", _) => json!("P1"),
                (_, "integer") => json!(500),
                (_, "boolean") => json!(true),
                (_, "array") => json!(["td-ffffff"]),
                _ => json!("td-ffffff"),
            };
            (name.clone(), value)
        };
        let arguments = tool["inputSchema"]["properties"]
            .as_object()
            .unwrap()
            .iter()
            .map(sample)
            .collect();
        if let Err(text) = client.call(tool["name"].as_str().unwrap(), Value::Object(arguments)) {
            assert_has(&text, &["td-ffffff"]);
            assert_lacks(&text, &["--help"]);
        }
    }
    client.close();
    world.run(&["mcp"]).ok();
}

#[test]
fn text_is_never_a_flag_a_file_or_stdin() {
    let world = World::new();
    world.write("notes.txt", "the file's text");
    let id = world.create("Parse the labels", &[]);
    let mut client = Client::new(&world);
    client.call("start", json!({ "id": id })).unwrap();
    let texts = [
        "-",
        "@notes.txt",
        "@@x",
        "--json",
        "--help",
        "--work-dir=none",
        &id,
    ];
    for text in texts {
        assert_eq!(
            client.call("log", json!({ "text": text })).unwrap(),
            format!("LOGGED {id}")
        );
    }
    client.call("handoff", json!({ "done": texts })).unwrap();
    client.close();
    let task = world.show(&id);
    assert_eq!(task["handoff"]["done"], json!(texts));
    assert_eq!(column(&task["logs"], "message")[1..], texts);
}

#[test]
fn an_agent_keeps_a_plan_and_resolves_what_it_left_open() {
    let world = World::new();
    let [id, other] =
        ["Parse the labels", "Print the labels"].map(|title| world.create(title, &[]));
    let mut client = Client::new(&world);
    client.call("start", json!({ "id": id })).unwrap();
    for arguments in [
        json!({ "action": "add", "steps": [other, "--json", "Parse"] }),
        json!({ "action": "push", "steps": ["Lex"] }),
        json!({ "action": "fail", "reason": "Too slow" }),
        json!({ "action": "done", "steps": ["2"] }),
        json!({ "action": "drop", "steps": ["Parse"] }),
        json!({ "action": "add", "steps": ["Print"], "id": other }),
    ] {
        client.call("plan", arguments).unwrap();
    }
    let plan = &world.json(&["plan", &id])["plan"];
    assert_eq!(column(plan, "text"), ["Lex", &other, "--json", "Parse"]);
    assert_eq!(
        column(plan, "status"),
        ["failed", "done", "pending", "dropped"]
    );
    assert_has(
        &client.call("context", json!({})).unwrap(),
        &["Too slow", "[next] --json"],
    );
    assert_eq!(world.json(&["plan", &other])["next_step"], "Print");

    for kind in ["blocker", "question"] {
        let logged = client
            .call("log", json!({ "text": "Which key?", "type": kind }))
            .unwrap();
        let entry = logged.trim_end_matches(')').rsplit(' ').next().unwrap();
        client
            .call("resolve", json!({ "entry": entry, "text": "-" }))
            .unwrap();
    }
    client.close();
    let task = world.json(&["context", &id]);
    assert_eq!(
        (&task["blocked"], &task["questions"]),
        (&json!(false), &json!([]))
    );
}

#[test]
fn a_bad_call_says_why_and_the_server_goes_on() {
    let (world, bob) = World::new().and_agent("bob");
    let id = world.create("Parse the labels", &[]);
    let mut client = Client::new(&world);
    client.call("start", json!({ "id": id })).unwrap();
    let before = world.event_count();
    for (tool, arguments, cause) in [
        ("log", json!({}), "`text` is missing"),
        ("log", json!({ "text": 5 }), "give a string"),
        ("log", json!({ "txt": "x" }), "it takes text"),
        ("handoff", json!({}), "the handoff is empty"),
        (
            "handoff",
            json!({ "id": "two words", "note": "x" }),
            "one task id",
        ),
        ("handoff", json!({ "id": "word" }), "word"),
        (
            "plan",
            json!({ "action": "--help" }),
            "give one of add, push",
        ),
        ("plan", json!({ "action": "add" }), "no step was given"),
        ("close", json!({ "id": "" }), "hint:"),
    ] {
        assert_has(&client.call(tool, arguments).unwrap_err(), &[cause]);
    }
    assert_eq!(
        client.ask("tools/call", json!({ "name": "run" }))["error"]["code"],
        -32602
    );
    assert_eq!(world.event_count(), before);
    bob.td(&["start", &id, "--force"]);
    assert_has(
        &client.call("usage", json!({})).unwrap(),
        &["note: ", "no longer yours"],
    );
    client.close();
}

#[test]
fn a_call_is_in_the_session_of_its_conversation() {
    let world = World::new().without("TD_SESSION_ID");
    let mut client = Client::new(&world);
    for (key, variable) in [
        ("threadId", "CODEX_THREAD_ID"),
        ("ai.opencode/sessionID", "OPENCODE_SESSION_ID"),
    ] {
        let id = world.create(&format!("Work for {variable}"), &[]);
        client.ask(
            "tools/call",
            json!({ "name": "start", "arguments": { "id": id }, "_meta": { key: "c1" } }),
        );
        assert_has(
            &world.with(variable, "c1").td(&["log", "From the shell"]),
            &[&id],
        );
        world
            .with(variable, "c2")
            .fails(&["log", "From another conversation"]);
    }
    client.close();
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_follows_claude_to_its_newest_conversation() {
    let world = World::new().without("TD_SESSION_ID");
    let [old, new, child] =
        ["Old work", "New work", "A subagent's work"].map(|title| world.create(title, &[]));
    let claude = world.outside("claude");
    std::os::unix::fs::symlink("/bin/sh", &claude).unwrap();
    let script = format!(
        "td start {old} >&2; CLAUDE_CODE_SESSION_ID=new td start {new} >&2
         TD_CONTEXT_ID=child td start {child} >&2; td mcp; exit $?"
    );
    let mut command = world
        .with("CLAUDE_CODE_SESSION_ID", "old")
        .command(claude.to_str().unwrap());
    let mut client = Client::of(command.args(["-c", &script]).stderr(Stdio::null()));
    assert_has(
        &client
            .call("log", json!({ "text": "After a clear" }))
            .unwrap(),
        &[&new],
    );
    client.close();
}

#[test]
#[ignore = "needs the packages of tests/scripts/requirements.txt"]
fn the_official_client_drives_a_whole_cycle() {
    let world = World::new();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts/mcp_cycle.py");
    let ran = Ran::of(world.command("python3").arg(script).output().unwrap()).ok();
    assert_eq!(world.show(ran.out.trim())["status"], "closed");
}

#[test]
fn structured_content_is_what_the_command_line_prints() {
    let world = World::new();
    let id = world.create("Parse the labels", &["--labels", "core"]);
    world.create("Print the labels", &["--type", "bug"]);
    let mut client = Client::new(&world);
    let updated = client.structured(
        "update",
        json!({ "id": id, "priority": "P0", "description": "By hand", "labels": ["lexer"] }),
    );
    assert_eq!(
        [&updated["issue"]["priority"], &updated["issue"]["labels"]],
        [&json!("P0"), &json!(["lexer"])]
    );
    assert_eq!(
        client.structured("context", json!({ "id": id })),
        world.show(&id)
    );
    let row = json!({ "id": id, "title": "Parse the labels", "status": "open", "type": "task", "priority": "P0" });
    assert_eq!(
        client.structured("list", json!({ "limit": 1 })),
        json!({ "items": [row], "total": 2 })
    );
    assert_eq!(
        client
            .call("list", json!({ "filter": "type = bug" }))
            .unwrap(),
        world.td(&["list", "-t", "bug"]).trim_end()
    );
    assert_has(
        &client.structured("update", json!({ "id": id }))["notes"].to_string(),
        &["nothing changed"],
    );
    assert_eq!(
        client.structured("start", json!({ "id": "td-ffffff" }))["error"]["reason"],
        "not_found"
    );
    client.close();
}

#[test]
fn an_update_moves_a_task_by_the_usual_rules_and_saves_its_code() {
    let world = World::new();
    world.commit("Begin");
    let id = world.create("Parse the labels", &[]);
    world.td(&["start", &id]);
    world.write("lexer.rs", "half");
    let mut client = Client::new(&world);
    assert_eq!(
        client.structured("update", json!({ "id": id, "status": "blocked" }))["status"],
        "blocked"
    );
    assert_eq!(
        client.structured("update", json!({ "id": id, "status": "in_review" }))["error"]["reason"],
        "wrong_status"
    );
    client.close();
    assert_eq!(world.td(&["checkpoint", "cat", &id, "lexer.rs"]), "half");
}

#[test]
fn a_server_keeps_secrets_only_when_it_is_told_to() {
    let world = World::new();
    let id = world.create("Parse the labels", &[]);
    let text = "Uses postgres://admin:s3cr3tPassw0rd@db.example.com/app";
    for (flags, is_kept) in [(&[][..], false), (&["--no-redact"], true)] {
        let mut client = Client::of(world.command(TD).arg("mcp").args(flags));
        assert_eq!(
            client.structured("log", json!({ "id": id, "text": text }))["log"]["message"] == text,
            is_kept
        );
        client.close();
    }
}

#[test]
fn structured_lists_cost_about_as_much_as_their_text() {
    let (world, other) = World::new().and_agent("other");
    let ids = [0; 3].map(|_| {
        world.create(
            "Parse the labels",
            &["--description", &"word ".repeat(2000)],
        )
    });
    other.td(&["start", &ids[0]]);
    let mut client = Client::new(&world);
    for (tool, arguments) in [
        ("usage", json!({})),
        ("list", json!({})),
        ("search", json!({ "text": "word" })),
    ] {
        let json = client.structured(tool, arguments.clone()).to_string();
        assert_has(&json, &[&ids[0], &ids[1]]);
        assert!(
            json.len() < 3 * client.call(tool, arguments).unwrap().len(),
            "{json}"
        );
    }
    let claim = client.structured("update", json!({ "id": ids[0], "status": "in_progress" }));
    assert_eq!(claim["error"]["reason"], "held");
    client.close();
}
