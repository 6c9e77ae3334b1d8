//! What the page says of a conversation.

use serde_json::json;

use super::conversation::{Conversation, REQUEST, assert_no_hook_failed, project};
use crate::world::{assert_has, assert_lacks, column};

#[test]
fn a_successor_has_all_that_the_conversation_showed() {
    let world = project();
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.tool(
        "ExitPlanMode",
        json!({ "plan": "Round once, at the end." }),
        Ok(json!({ "plan": "Round once, at the end." })),
    );
    let todos = json!([{ "content": "Round the sum", "status": "completed" }, { "content": "Cover refunds", "status": "in_progress" }]);
    agent.tool("TodoWrite", json!({ "todos": todos }), Ok(json!({})));
    agent.write("total.py", "total = round(0)\n");
    agent.run("echo 'rate = 1' > rates.py");
    agent.run("test -e rates.pyc || { echo 'no cache'; exit 3; }");
    agent.prompt("Leave tax.py alone");
    agent.run("echo 'FAIL refunds: 9.99 != 10.00'; exit 1");
    agent.run("touch rates.pyc");
    agent.run("test -e rates.pyc || { echo 'no cache'; exit 3; }");
    agent.say("Refunds round the other way; I will look at their sign.");

    let successor = world.worktree("next").as_agent("next");
    let page = successor.td(&["resume"]);
    assert_has(
        &page,
        &[
            REQUEST,
            "Leave tax.py alone",
            "Round once, at the end.",
            "[completed] Round the sum",
            "[in_progress] Cover refunds",
            "look at their sign",
            "its output ends: FAIL refunds: 9.99 != 10.00",
            "total.py, rates.py",
        ],
    );
    assert_lacks(&page, &["no cache", "DECISIONS"]);
    assert_eq!(successor.read("total.py"), "total = round(0)\n");
    assert_eq!(successor.read("rates.py"), "rate = 1\n");
    let captured = &successor.json(&["context"])["captured"];
    assert_eq!(captured["prompts"], json!(["Leave tax.py alone"]));
    assert_eq!(
        column(&captured["failed_commands"], "output"),
        ["FAIL refunds: 9.99 != 10.00"]
    );
    assert_no_hook_failed(&world);
}

#[test]
fn a_crowded_page_keeps_beginnings_and_what_was_logged_and_context_has_it_all() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let request = format!(
        "{REQUEST} {} The very end.",
        "More background. ".repeat(900)
    );
    let agent = Conversation::begin(&world, "first", &request);
    agent.run(&format!(
        "td start {id}; td log --decision 'Use Decimal, since floats drift'"
    ));
    for turn in 0..12 {
        agent.prompt(&format!("Constraint {turn}. {}", "And so on. ".repeat(200)));
        agent.run(&format!("seq 1000; exit 1 # run {turn}"));
    }
    agent.say(&format!("Nearly there. {}", "Details. ".repeat(500)));
    let page = world.as_agent("next").td(&["resume", &id, "--force"]);
    assert!(page.len() <= 8000, "{page}");
    assert_has(
        &page,
        &[
            REQUEST,
            "Constraint 11.",
            "Constraint 2.",
            "Use Decimal",
            "Nearly there.",
            "# run 11",
            "999 | 1000",
            &format!("`td context {id}` shows all"),
        ],
    );
    assert_has(&world.td(&["context", &id]), &[&request, "Constraint 0."]);
}

#[test]
fn the_first_request_outlasts_those_who_only_carry_on() {
    let world = project();
    let first = Conversation::begin(&world, "first", REQUEST);
    first.write("total.py", "half\n");
    first.run("grep -c whole total.py");
    let id = first.work();
    first.end();
    let second = Conversation::begin(&world, "second", "Carry on.");
    second.run("td resume");
    let before = world.show(&id)["captured"].take();
    assert_eq!(
        [&before["request"], &before["prompts"][0]],
        [REQUEST, "Carry on."]
    );
    assert_eq!(
        column(&before["failed_commands"], "command"),
        ["grep -c whole total.py"]
    );
    second.write("total.py", "whole\n");
    second.run("cd . && grep -c whole  total.py 2>&1");
    assert_eq!(world.show(&id)["captured"]["failed_commands"], json!([]));
}

#[test]
fn a_broken_or_huge_transcript_costs_only_what_it_would_have_added() {
    let world = project();
    let agent = Conversation::unhooked(&world, "first");
    agent.record("user", json!({ "content": REQUEST }));
    agent.append(b"\xff\xfe not JSON\n{\"type\":\"new-kind\"}\n");
    agent.append(
        format!(
            "{}\n",
            json!({ "type": "progress", "data": "x".repeat(1000) })
        )
        .repeat(5000),
    );
    agent.write("total.py", "half\n");
    agent.say("Half is done.");
    agent.append(r#"{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"Now the re"#);
    let id = agent.work();
    assert_eq!(
        world.show(&id)["captured"]["last_words"],
        json!(["Half is done."])
    );
    agent.hook("Stop", json!({}));
    agent.append("st.\"}]}}\n");
    assert_has(&world.td(&["context", &id]), &[REQUEST, "Now the rest."]);
    std::fs::remove_file(&agent.transcript).unwrap();
    assert_has(
        &world.as_agent("next").td(&["resume"]),
        &[REQUEST, "Half is done."],
    );
    assert_no_hook_failed(&world);
}

#[test]
fn a_conversation_that_no_hook_saw_is_resumed_from_its_transcript() {
    let world = crate::world::World::new();
    world.commit("Begin");
    let settings = world.outside("claude");
    let agent = Conversation::unhooked(&world, "unseen").filed_under(&settings);
    let world = world.with("CLAUDE_CONFIG_DIR", settings.to_str().unwrap());
    assert_has(
        &world.fails(&["resume", "--from", "claude"]),
        &["not_found"],
    );
    std::fs::create_dir_all(agent.transcript.parent().unwrap()).unwrap();
    agent.record("user", json!({ "content": REQUEST }));
    agent.write("total.py", "half\n");
    agent.run("echo 'FAIL refunds'; exit 1");
    agent.say("Refunds are next.");
    assert!(!world.exists(".td"));

    let resumed = world.json(&["resume", "--from", "claude"]);
    assert_eq!(resumed["title"], REQUEST);
    let page = world.td(&["resume", "--from", agent.transcript.to_str().unwrap()]);
    assert_has(
        &page,
        &[
            resumed["id"].as_str().unwrap(),
            REQUEST,
            "FAIL refunds",
            "Refunds are next.",
            "total.py",
        ],
    );
    let elsewhere = world.worktree("next").as_agent("next");
    elsewhere.td(&["resume"]);
    assert_eq!(elsewhere.read("total.py"), "half\n");
    assert_has(
        &world.fails(&["resume", "--from", "total.py"]),
        &["invalid_input"],
    );
}

#[test]
fn each_transcript_gives_its_own_page_however_it_was_saved() {
    let world = project().as_agent("next");
    let save = |name, text: String| match name {
        "plain" => text.into_bytes(),
        "marked" => format!("\u{feff}{text}").into_bytes(),
        _ => format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    };
    for name in ["plain", "marked", "wide"] {
        let agent = Conversation::unhooked(&world, name);
        let request = format!("Round the {name} totals");
        agent.record("user", json!({ "content": request }));
        agent.say("Half is done.");
        let text = std::fs::read_to_string(&agent.transcript).unwrap();
        std::fs::write(&agent.transcript, save(name, text)).unwrap();
        let resumed = world.json(&["resume", "--from", agent.transcript.to_str().unwrap()]);
        assert_eq!(resumed["captured"]["request"], request);
        assert_eq!(resumed["captured"]["prompts"], json!([]));
        assert_eq!(resumed["captured"]["last_words"], json!(["Half is done."]));
    }
}

#[test]
fn stats_count_each_answers_tokens_once() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    assert_eq!(world.json(&["stats"]).get("tokens"), None);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.answer("Looking.", 1000);
    agent.write("total.py", "half\n");
    agent.run(&format!("td start {id}"));
    let usage = json!({ "input_tokens": 20, "cache_read_input_tokens": 1980, "output_tokens": 30 });
    for text in ["One answer,", "in two lines."] {
        agent.record(
            "assistant",
            json!({ "id": "same", "content": [{ "type": "text", "text": text }], "usage": usage }),
        );
        agent.hook("Stop", json!({}));
    }
    let tokens = &world.json(&["stats"])["tokens"];
    assert_eq!(
        tokens["by_task"],
        json!([{ "id": id, "input": 3000, "output": 40 }])
    );
    assert_eq!(
        tokens["by_session"][0]["id"],
        agent.shell.json(&["whoami"])["session"]
    );
    assert_has(&world.td(&["stats"]), &[&format!("{id}  3000 in, 40 out")]);
}
