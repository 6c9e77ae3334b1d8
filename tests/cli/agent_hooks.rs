//! `td hook HARNESS`: what each event saves and says.

use serde_json::{Value, json};

use crate::world::{World, assert_has, assert_lacks, column};

/// A Claude Code conversation that has started a task.
fn conversation() -> (World, String) {
    let world = World::new()
        .without("TD_SESSION_ID")
        .with("CLAUDE_CODE_SESSION_ID", "talk");
    let id = world.create("Port the lexer", &[]);
    world.td(&["start", &id]);
    (world, id)
}

/// Sends an event, and returns the context that came back.
#[track_caller]
pub fn hook(world: &World, harness: &str, event: &str, mut payload: Value) -> String {
    payload["hook_event_name"] = event.into();
    payload
        .as_object_mut()
        .unwrap()
        .entry("session_id")
        .or_insert("talk".into());
    let ran = world
        .without("CLAUDE_CODE_SESSION_ID")
        .piped(&["hook", harness], payload.to_string())
        .ok();
    assert_eq!(ran.err, "");
    let answer = if ran.out.is_empty() {
        Value::Null
    } else {
        ran.json()
    };
    answer["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .or(answer["additional_context"].as_str())
        .unwrap_or("")
        .into()
}

fn count(world: &World, id: &str, key: &str) -> usize {
    world.show(id)[key].as_array().unwrap().len()
}

#[test]
fn compaction_keeps_the_claim_and_exit_frees_it() {
    let (world, id) = conversation();
    world.td(&[
        "handoff",
        "The written account",
        "--remaining",
        "Update the manual",
    ]);
    world
        .sh(&format!(
            "td start {id}; td plan add Numbers Strings; td plan done; td log 'Halfway in'"
        ))
        .ok();
    world
        .sh("td log --decision 'No regex'; td run -- true; echo x > lexer.rs")
        .ok();
    hook(&world, "claude", "PreCompact", json!({ "trigger": "auto" }));
    let events = world.event_count();
    hook(&world, "claude", "PreCompact", json!({ "trigger": "auto" }));
    assert_eq!(world.event_count(), events);
    let context = world.show(&id);
    let handoff = &context["handoff"];
    assert_eq!(
        (
            &handoff["automatic"],
            &handoff["done"],
            &handoff["dirty_files"]
        ),
        (&json!(true), &json!(["Numbers"]), &json!(["lexer.rs"]))
    );
    assert_eq!(
        context["remaining"],
        json!(["Strings", "Update the manual"])
    );
    assert_has(
        handoff["note"].as_str().unwrap(),
        &["Halfway in", "`true` passed"],
    );
    assert_eq!(context["holder_session"], handoff["session"]);
    let given = hook(
        &world,
        "claude",
        "SessionStart",
        json!({ "source": "compact" }),
    );
    assert_has(
        &given,
        &[
            handoff["session"].as_str().unwrap(),
            "NEXT STEP: Strings",
            "No regex",
            "The written account",
        ],
    );
    assert_has(&world.td(&["trace"]), &["\"compaction\"", "\"handoff\""]);
    assert_has(&world.td(&["undo"]), &["UNDONE evidence"]);

    world.write("lexer.rs", "more");
    hook(&world, "claude", "SessionEnd", json!({}));
    let events = world.event_count();
    hook(&world, "claude", "SessionEnd", json!({}));
    assert_eq!(
        (world.event_count(), count(&world, &id, "handoffs")),
        (events, 3)
    );
    let next = world.with("CLAUDE_CODE_SESSION_ID", "next");
    assert_has(
        &hook(
            &next,
            "claude",
            "SessionStart",
            json!({ "session_id": "next" }),
        ),
        &[&id, "[next] Strings", "No regex"],
    );
    next.sh("rm lexer.rs; td resume").ok();
    assert_eq!(next.read("lexer.rs"), "more");
    world.assert_sound();
}

#[test]
fn a_resumed_conversation_is_alive_again() {
    let (world, id) = conversation();
    hook(&world, "claude", "SessionEnd", json!({}));
    assert_eq!(count(&world, &id, "handoffs"), 0);
    hook(
        &world,
        "claude",
        "SessionStart",
        json!({ "source": "resume" }),
    );
    world.td(&["resume"]);
    assert_has(&world.as_agent("bob").fails(&["start", &id]), &["held by"]);
}

#[test]
fn every_changing_tool_is_saved_unless_an_interval_is_set() {
    let (world, id) = conversation();
    let edit = |text: &str, event, tool: &str| {
        world.write("lexer.rs", text);
        hook(&world, "claude", event, json!({ "tool_name": tool }));
        count(&world, &id, "checkpoints")
    };
    assert_eq!(
        [
            edit("a", "PostToolUse", "Read"),
            edit("a", "PostToolUse", "Edit"),
            edit("b", "PostToolUseFailure", "Bash")
        ],
        [0, 1, 2]
    );
    world.td(&["config", "set", "checkpoint.interval_seconds", "600"]);
    assert_eq!(
        [
            edit("c", "PostToolUse", "Edit"),
            edit("d", "PostToolUse", "Edit")
        ],
        [3, 3]
    );
    assert_has(
        &world
            .worktree("other")
            .as_agent("bob")
            .td(&["resume", &id, "--force"]),
        &["s ago", "later edits"],
    );
    world.td(&["start", &id, "--force"]);
    assert_eq!([edit("d", "Stop", ""), edit("d", "Stop", "")], [5, 5]);
}

#[test]
fn a_subagent_gets_the_context_and_leaves_its_last_message() {
    let (world, id) = conversation();
    world.td(&["log", "--decision", "No regex"]);
    let agent = json!({ "agent_id": "a1", "agent_type": "Explore", "last_assistant_message": "Three callers" });
    assert_has(
        &hook(&world, "claude", "SubagentStart", agent.clone()),
        &[&id, "No regex"],
    );
    hook(&world, "claude", "SubagentStop", agent.clone());
    let events = world.event_count();
    hook(&world, "claude", "SubagentStop", agent);
    let context = world.show(&id);
    assert_eq!(
        (world.event_count(), column(&context["sessions"], "name")),
        (events, vec!["".into(), "Explore".into()])
    );
    assert_eq!(
        (&context["logs"][2]["message"], &context["holder_session"]),
        (&json!("Three callers"), &context["sessions"][0]["id"])
    );
}

#[test]
fn context_that_a_harness_cannot_take_after_compaction_comes_next() {
    let world = World::new();
    let id = world.create("Port the lexer", &[]);
    world.td(&["start", &id]);
    for step in 0..3 {
        world.td(&["log", &format!("Step {step}")]);
        hook(
            &world,
            "gemini",
            "PreCompress",
            json!({ "trigger": "auto" }),
        );
    }
    assert_eq!(count(&world, &id, "handoffs"), 1);
    assert_has(&hook(&world, "gemini", "BeforeAgent", json!({})), &[&id]);
    assert_eq!(hook(&world, "gemini", "BeforeAgent", json!({})), "");

    let cursor = json!({ "cursor_version": "3", "tool_name": "Read" });
    hook(&world, "claude", "preCompact", cursor.clone());
    assert_has(
        &hook(&world, "cursor", "postToolUse", cursor.clone()),
        &[&id],
    );
    world.write(".cursor/hooks.json", "td hook cursor");
    assert_eq!(hook(&world, "claude", "sessionStart", cursor), "");
}

#[test]
fn a_long_record_fits_the_harness_with_live_state_first() {
    let (world, id) = conversation();
    let items: String = (0..300)
        .map(|n| format!("- Item {n} {}\n", "很长的文字 ".repeat(20)))
        .collect();
    world
        .piped(
            &["handoff"],
            format!("decisions:\n{items}remaining:\n- The next thing\nblockers:\n- No key\n"),
        )
        .ok();
    let given = hook(&world, "claude", "SessionStart", json!({}));
    assert!(given.len() < 10_000, "{}", given.len());
    assert_has(
        &given[..given.floor_char_boundary(2000)],
        &[&id, "The next thing", "No key"],
    );
    assert_has(&given, &["Left out"]);
    hook(
        &world,
        "claude",
        "SubagentStart",
        json!({ "agent_id": "a1" }),
    );
    assert_has(&world.td(&["trace"]), &["\"truncation\"", "\"spawn\""]);
}

#[test]
fn bad_payloads_harm_nothing_and_no_store_means_silence() {
    let huge =
        json!({ "hook_event_name": "PostToolUse", "session_id": 7, "tool_response": "x".repeat(10 << 20) })
            .to_string();
    let payloads = [
        "",
        "{",
        "[]",
        "null",
        "\u{1b}",
        r#"{"hook_event_name":"Later"}"#,
        r#"{"hook_event_name":"SessionEnd","cwd":"/absent"}"#,
        &huge,
    ];
    let (empty, (world, _)) = (World::new(), conversation());
    let events = world.event_count();
    for (payload, harness) in payloads.iter().zip(
        ["claude", "codex", "gemini", "cursor", "opencode"]
            .iter()
            .cycle(),
    ) {
        for place in [&empty, &world.as_agent("stranger")] {
            let ran = place.piped(&["hook", harness], payload).ok();
            assert_eq!((ran.out.as_str(), ran.err.as_str()), ("", ""));
        }
    }
    assert_eq!(hook(&empty, "claude", "SessionStart", json!({})), "");
    assert!(!empty.exists(".td") && world.event_count() == events);
    let checkup = world.td(&["doctor"]);
    assert_has(&checkup, &["td hook codex failed", "not JSON"]);
    assert_lacks(&checkup, &["\u{1b}"]);
}

#[test]
fn undo_passes_over_what_td_did_on_its_own() {
    let (world, id) = conversation();
    world.td(&["log", "My own entry"]);
    world.write("lexer.rs", "x");
    hook(&world, "claude", "Stop", json!({}));
    hook(&world, "claude", "PreCompact", json!({ "trigger": "auto" }));
    hook(&world, "claude", "SessionEnd", json!({}));
    assert_has(&world.td(&["undo"]), &["UNDONE log"]);
    assert_eq!(
        (
            count(&world, &id, "checkpoints"),
            &world.show(&id)["handoff"]["automatic"]
        ),
        (1, &json!(true))
    );

    let bob = world.as_agent("bob");
    bob.td(&["start", &id]);
    bob.td(&["usage", "--new-session"]);
    assert_has(&bob.fails(&["undo"]), &["nothing to undo"]);
}
