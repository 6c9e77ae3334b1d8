use serde_json::json;

use super::{entry_id, finished};
use crate::agent_hooks::hook;
use crate::world::{World, assert_has, assert_lacks, column};

const DEAD_END: &str = "Raising the websocket ping interval did not stop reconnect storms";

fn with_history() -> World {
    let world = World::new();
    finished(
        &world,
        "Tune the gateway",
        &format!("td log --tried '{DEAD_END}'"),
    );
    finished(
        &world,
        "Export invoices",
        "td log --decision 'Totals round half to even'",
    );
    world
}

#[test]
fn taking_up_a_task_brings_what_bears_on_it_and_nothing_else() {
    let world = with_history();
    let id = world.create("Fix flaky websocket reconnects in the chat client", &[]);
    let offer = world.td(&["next", "--start"]);
    let start = hook(&world, "claude", "SessionStart", json!({}));
    for page in [offer, world.td(&["resume", &id]), start] {
        assert_has(
            &page,
            &[
                "FROM OTHER TASKS:",
                &format!("dead end: {DEAD_END} (in: Tune the gateway)"),
            ],
        );
        assert_lacks(&page, &["Totals"]);
    }
    assert_eq!(
        column(&world.json(&["resume", &id])["memories"], "text"),
        [DEAD_END]
    );
    assert_lacks(&world.td(&["context", &id]), &[DEAD_END]);

    let unrelated = world.create("Fix the export of the logo, which does not work", &[]);
    assert_lacks(&world.td(&["next", "--start"]), &["FROM OTHER"]);
    assert_lacks(&world.td(&["resume", &unrelated]), &["FROM OTHER"]);
}

#[test]
fn there_are_at_most_three_and_none_is_superseded_or_on_the_page_already() {
    let world = with_history();
    let parent = world.create("The chat", &[]);
    world.td(&[
        "log",
        &parent,
        "--decision",
        "A websocket reconnects at once",
    ]);
    let id = world.create("Websocket reconnects", &["--parent", &parent]);
    let other = world.create("Hosting", &[]);
    let old = entry_id(
        &world,
        &[&other, "--decision", "Websocket reconnects are off"],
    );
    world.td(&["log", &other, "--decision", "Polling", "--supersedes", &old]);
    let page = world.td(&["resume", &id]);
    assert_eq!(page.matches("reconnects at once").count(), 1);
    assert_lacks(&page, &["are off"]);
    for number in 0..6 {
        finished(
            &world,
            "Some work",
            &format!("td log --finding 'Websocket reconnect fact {number}'"),
        );
    }
    assert_eq!(
        column(&world.json(&["resume", &id])["memories"], "task").len(),
        3
    );
}

#[test]
fn a_shared_file_brings_a_memory_unless_every_task_changes_it() {
    let world = World::new();
    let change = |file: &str| format!("echo $$ >> {file}; git add -A; git commit -qm Work");
    finished(
        &world,
        "Earlier work",
        &format!("{}; td log --decision 'Order matters'", change("table.rs")),
    );
    for _ in 0..9 {
        finished(
            &world,
            "Routine",
            &format!("{}; td log --decision 'Pinned it'", change("deps.lock")),
        );
    }
    let named = world.create("Something new", &["-d", "Begin in table.rs and deps.lock."]);
    let working = world.create("Something else", &[]);
    let script = format!(
        "td start {working}; echo x >> deps.lock; {}; td handoff Half",
        change("table.rs")
    );
    world.sh(&script).ok();
    for id in [working, named] {
        let memories = &world.json(&["resume", &id])["memories"];
        assert_eq!(column(memories, "text"), ["Order matters"]);
        assert_has(&column(memories, "reason")[0], &["file: table.rs"]);
    }
}

#[test]
fn a_repeat_of_any_tasks_dead_end_draws_the_warning() {
    let world = with_history();
    world.td(&["start", &world.create("Unrelated work", &[])]);
    let warning = |args: &[&str]| world.run(args).ok().err;
    assert_has(
        &warning(&["log", "--hypothesis", DEAD_END]),
        &["resembles a dead end", DEAD_END],
    );
    assert_has(
        &warning(&["plan", "add", "Raise the websocket ping interval"]),
        &[DEAD_END],
    );
    assert_eq!(
        warning(&[
            "log",
            "--hypothesis",
            "Jitter may stop the reconnect storms"
        ]),
        ""
    );
    assert_eq!(warning(&["plan", "add", "Document the websocket"]), "");
}
