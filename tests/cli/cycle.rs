//! Start, log, hand off, and pick the work up as another agent.

use serde_json::json;

use crate::world::{World, assert_has, assert_lacks, column};

#[test]
fn a_second_agent_continues_from_the_context_alone() {
    let alice = World::new();
    let bob = alice.as_agent("bob");
    alice.td(&["usage", "--new-session"]);
    alice.td(&["session", "First shift"]);
    let epic = alice.create("Offline notes", &["-t", "epic"]);
    let id = alice.create(
        "Queue edits",
        &[
            "--parent",
            &epic,
            "-d",
            "Keep a queue",
            "--acceptance",
            "No edit is lost",
        ],
    );
    assert_has(
        &alice.td(&["start", &id]),
        &[&format!("STARTED {id} (session: ses_")],
    );
    assert_eq!(
        alice.td(&["log", "Wrote the queue"]),
        format!("LOGGED {id}\n")
    );
    assert_eq!(
        alice.td(&["log", "--decision", "Append only"]),
        format!("LOGGED {id} [decision]\n")
    );
    alice.td(&["log", "--blocker", "No server schema yet"]);
    alice.td(&["log", "--tried", "One file per edit"]);
    alice.td(&["log", "--hypothesis", "fsync is the cost"]);
    alice.td(&["log", "--result", "It is the lock"]);
    alice.write("queue.rs", "fn main() {}\n");
    assert_has(
        &bob.fails(&["start", &id]),
        &["invalid_input", "held by", "First shift", "idle", "--force"],
    );
    let flags = [
        "--done",
        "Queue",
        "--remaining",
        "Replay",
        "--decision",
        "Retry twice",
        "--uncertain",
        "Size limit?",
    ];
    assert_has(
        &alice.td(&[&["handoff", id.as_str()], &flags[..]].concat()),
        &[&format!("HANDOFF RECORDED {id}")],
    );

    let page = bob.td(&["context", &id]);
    let facts = [
        "Keep a queue",
        "No edit is lost",
        "Offline notes",
        "Wrote the queue",
        "Append only",
        "One file per edit",
    ];
    assert_has(&page, &facts);
    assert_has(
        &page,
        &[
            "fsync is the cost",
            "It is the lock",
            "done: Queue",
            "Replay",
            "Retry twice",
            "Size limit?",
            "queue.rs",
        ],
    );
    assert_has(
        &bob.sh(&format!("td context {id} | grep -i blocker"))
            .ok()
            .out,
        &["No server schema yet"],
    );
    assert_has(
        &bob.sh(&format!("td context {id} | grep -i session"))
            .ok()
            .out,
        &["ses_", "First shift", "started 20", "worked "],
    );

    let started = bob.td(&["start", &id]);
    let resolve = started
        .split("td resolve ")
        .nth(1)
        .unwrap()
        .trim_end_matches([')', '\n']);
    bob.td(&["resolve", resolve, "It arrived"]);
    assert_eq!(
        bob.sh(&format!("td context {id} | grep -i blocker"))
            .ok()
            .out,
        "Blockers: none\n"
    );
    assert_has(
        &bob.td(&["context"]),
        &["No server schema yet -> It arrived"],
    );

    let context = bob.json(&["context", &id]);
    assert_eq!(context["remaining"], json!(["Replay"]));
    assert_eq!(
        (&context["blocked"], &context["blockers"]),
        (&json!(false), &json!([]))
    );
    assert_eq!(column(&context["sessions"], "name"), ["First shift", ""]);
    assert_eq!(column(&context["ancestors"], "id"), [epic]);
    let handoff = &context["handoffs"][0];
    assert_eq!(
        (&handoff["branch"], &handoff["dirty_files"]),
        (&json!("main"), &json!(["queue.rs"]))
    );
    assert_eq!(handoff["commit"], alice.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(
        (&handoff["note"], &handoff["blockers"]),
        (&json!(""), &json!([]))
    );
    assert_eq!(context["git"]["dirty_files"], 1);
    alice.assert_sound();
}

#[test]
fn a_shell_loop_works_through_a_feature() {
    let world = World::new().without("TD_SESSION_ID");
    let feature = world.create("Export notes", &["-t", "feature"]);
    let tasks = [
        world.create("Write CSV", &["--parent", &feature]),
        world.create("Write JSON", &["--parent", &feature]),
    ];
    let ran = world.sh(&format!(
        r#"for task in $(td list --parent {feature} --filter "status=open"); do
            td context $task; td start $task; td log "On $task"; td log --blocker "Waiting"
            td handoff $task --done "Some" --remaining "More"
        done"#
    ));
    assert_has(&ran.ok().err, &["--format table"]);
    for task in &tasks {
        assert_has(
            &world.td(&["context", task]),
            &[&format!("On {task}"), "handed off"],
        );
    }
    assert_eq!(
        world.td(&["list", "--parent", &feature, "--filter", "not blocked"]),
        ""
    );
    assert_eq!(world.ids(&["list", "--filter", "not blocked"]), [feature]);
}

#[test]
fn a_session_that_vanishes_leaves_its_log() {
    let world = World::new();
    let id = world.create("Speed up login", &[]);
    world.td(&["start", &id]);
    world.td(&["log", "--decision", "Cache tokens"]);
    world.td(&["log", "--tried", "A bigger pool"]);
    assert_has(
        &world.as_agent("bob").td(&["context", &id]),
        &["Cache tokens", "A bigger pool", "no handoff was left"],
    );
}

#[test]
fn what_remains_follows_the_handoffs() {
    let world = World::new();
    let id = world.create("Port the parser", &[]);
    let remaining = || world.show(&id)["remaining"].clone();
    world.td(&["handoff", &id, "--remaining", "Lexer"]);
    world.td(&[
        "handoff",
        &id,
        "--done",
        "Lexer",
        "--remaining",
        "Grammar",
        "--remaining",
        "Errors",
    ]);
    assert_eq!(
        world
            .td(&["context", &id])
            .lines()
            .filter(|line| line.contains("Lexer"))
            .collect::<Vec<_>>(),
        ["    done: Lexer"]
    );
    assert_lacks(&world.td(&["context", &id]), &["carried over"]);

    world.td(&["handoff", &id, "--done", "Grammar"]);
    assert_eq!(remaining(), json!(["Errors"]));
    world.td(&["handoff", &id, "Ran out of time"]);
    assert_has(
        &world.td(&["context", &id]),
        &[
            "carried over",
            "perhaps done",
            "- Errors",
            "note: Ran out of time",
        ],
    );
    world.td(&["handoff", &id, "--remaining", "none"]);
    assert_eq!(remaining(), json!([]));
}

#[test]
fn blockers_end_by_unblock_or_close_and_never_stop_start() {
    let world = World::new();
    let id = world.create("Call the API", &[]);
    world.td(&["log", &id, "--blocker", "No key"]);
    world.td(&["handoff", &id, "--blocker", "No quota"]);
    assert_eq!(
        column(&world.show(&id)["blockers"], "message"),
        ["No key", "No quota"]
    );
    assert_has(
        &world.td(&["start", &id]),
        &["No key", "No quota", "td resolve lg-"],
    );
    world.td(&["unblock", &id]);
    assert_eq!(
        (&world.show(&id)["blocked"], &world.show(&id)["status"]),
        (&json!(false), &json!("in_progress"))
    );

    world.td(&["block", &id, "--reason", "Legal review"]);
    assert_has(&world.fails(&["start", &id]), &["td unblock", "--force"]);
    world.td(&["close", &id]);
    world.td(&["reopen", &id]);
    assert_eq!(world.show(&id)["blockers"], json!([]));
    world.assert_sound();
}

#[test]
fn a_handoff_on_stdin_keeps_each_item_as_typed() {
    let world = World::new();
    let id = world.create("Fix the parser", &[]);
    let text = "\u{feff}## Done\r\n* Fixed bug: null in parse()\r\n* see #12, `a, b` and \"c\"\r\n\
                REMAINING:\r\n1. Tests\r\nDecision:\r\n  - Keep it\r\n";
    let handoff = &world.piped(&["handoff", &id, "--json"], text).ok().json()["handoff"];
    assert_eq!(
        handoff["done"],
        json!(["Fixed bug: null in parse()", "see #12, `a, b` and \"c\""])
    );
    assert_eq!(
        (&handoff["remaining"], &handoff["decisions"]),
        (&json!(["Tests"]), &json!(["Keep it"]))
    );

    world
        .piped(&["handoff", &id], "Stopped halfway, tests are red.\n")
        .ok();
    assert_eq!(
        world.show(&id)["handoff"]["note"],
        "Stopped halfway, tests are red."
    );
    assert_has(
        &world
            .sh(&format!(
                "echo 'remaining: Unread' > more; td handoff {id} --done x < more"
            ))
            .ok()
            .err,
        &["stdin was not read"],
    );
    world.td(&[
        "handoff",
        &id,
        "remaining:\n- As an argument",
        "--done",
        "@@types/node",
    ]);
    assert_eq!(
        (
            &world.show(&id)["handoff"]["done"],
            &world.show(&id)["remaining"]
        ),
        (&json!(["@types/node"]), &json!(["As an argument"]))
    );
    world.write("left.txt", "- One\n- Two\n");
    world
        .piped(
            &["handoff", &id, "--done", "-", "--remaining", "@left.txt"],
            "Three\n",
        )
        .ok();
    assert_eq!(
        (
            &world.show(&id)["handoff"]["done"],
            &world.show(&id)["remaining"]
        ),
        (&json!(["Three"]), &json!(["One", "Two"]))
    );
}

#[test]
fn the_briefing_puts_live_state_first_and_stays_small() {
    let world = World::new();
    let long = "Очень длинный заголовок ".repeat(8);
    let id = world.create(&long, &[]);
    world
        .sh(&format!("for n in $(seq 30); do td create '{long}'; done"))
        .ok();
    let others = world.ids(&["list"]);
    for task in &others[1..8] {
        world.td(&["update", task, "--status", "in_review"]);
    }
    for task in &others[8..15] {
        world.td(&["start", task]);
    }
    let items: String = (0..20).map(|n| format!("- Step {n} {long}\n")).collect();
    world.td(&["session", &long]);
    world
        .piped(
            &["handoff", &id],
            format!(
                "remaining:\n{items}blockers:\n{}",
                items.replace("Step", "Snag")
            ),
        )
        .ok();
    world.td(&["start", &id]);
    world.td(&["log", &long]);
    let briefing = world.td(&["usage"]);
    assert!(
        briefing.len() < 2000,
        "{} bytes:\n{briefing}",
        briefing.len()
    );
    let places = [
        id.as_str(),
        "Step 0",
        "Snag 0",
        "AWAITING REVIEW",
        "READY",
        "td handoff",
    ]
    .map(|part| briefing.find(part).unwrap());
    assert!(places.is_sorted(), "{briefing}");
    assert_has(
        &briefing,
        &[&format!("of 20; td context {id}"), "of 16; td ready"],
    );
}

#[test]
fn current_survives_a_new_session_and_falls_back_to_unfinished_work() {
    let alice = World::new();
    let (here, there) = (
        alice.create("Work in main", &[]),
        alice.create("Work on the side", &[]),
    );
    alice.td(&["start", &here]);
    alice.td(&["handoff", "--remaining", "The last step"]);
    let before = alice.json(&["current"])["session"].clone();
    alice.td(&["usage", "--new-session"]);
    assert_ne!(alice.json(&["current"])["session"], before);
    assert_has(
        &alice.td(&["current"]),
        &[&format!("Current: {here}"), "The last step"],
    );

    let side = alice.worktree("side");
    side.as_agent("bob").td(&["start", &there]);
    let stranger = side.as_agent("carol").td(&["current"]);
    assert_has(&stranger, &["THIS WORKTREE", &there]);
    assert_lacks(&stranger, &[&here]);
    assert_has(
        &alice.worktree("empty").as_agent("carol").td(&["current"]),
        &["THIS STORE", &here, &there],
    );
    assert_has(
        &alice.td(&["ws", "current"]),
        &[alice.json(&["current"])["session"].as_str().unwrap()],
    );
}

#[test]
fn markdown_and_children_are_shown_on_request() {
    let world = World::new();
    let id = world.create("Style the page", &["-d", "Use **bold** type"]);
    let child = world.create("Pick a font", &["--parent", &id]);
    assert_has(
        &world.td(&["context", &id, "--render-markdown"]),
        &["Use bold type"],
    );
    assert_has(
        &world.td(&["context", &id, "--children"]),
        &["Use **bold** type", &child],
    );
    assert_has(&world.td(&["show", &id, "--long"]), &["Created: 20"]);
}
