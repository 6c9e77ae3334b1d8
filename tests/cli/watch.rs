//! `td watch`.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde_json::Value;

use crate::world::{World, assert_has};

fn since(world: &World, cursor: &str) -> Vec<Value> {
    let lines = world.td(&["watch", "--since", cursor, "--once", "--json"]);
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn each_step_has_a_type_and_a_cursor_to_go_on_from() {
    let (world, bob) = World::new().and_agent("bob");
    let id = world.create("Parse the labels", &[]);
    world.td(&["start", &id]);
    world.td(&["log", "--blocker", "No key\n9 forged line"]);
    world.td(&["unblock", &id]);
    world.td(&["handoff", &id, "--done", "All"]);
    world.td(&["review", &id]);
    bob.td(&["approve", &id]);
    let all = since(&world, "0");
    for wanted in [
        "create", "start", "blocker", "handoff", "review", "verdict", "approve", "close",
    ] {
        let found: Vec<_> = all
            .iter()
            .filter(|line| line["type"] == wanted)
            .map(|line| &line["task"])
            .collect();
        assert_eq!(found, [&id], "{wanted}");
    }
    assert_eq!(since(&world, &all[3]["cursor"].to_string()), all[4..]);
    assert_eq!(
        world.td(&["watch", "--since=0", "--once"]).lines().count(),
        all.len()
    );
    assert_has(
        &world.run(&["watch", "--since=9999"]).err,
        &["past this store's last event"],
    );
}

#[test]
fn catching_up_has_no_limit() {
    let world = World::new();
    let id = world.create("Parse the labels", &[]);
    let steps: Vec<_> = (0..600).map(|step| format!("Step {step}")).collect();
    world.td(&["plan", "add", "-i", &id]
        .into_iter()
        .chain(steps.iter().map(String::as_str))
        .collect::<Vec<_>>());
    assert_eq!(
        since(&world, "0")
            .iter()
            .filter(|line| line["type"] == "step")
            .count(),
        600
    );
}

#[test]
fn it_waits_for_a_store_holds_no_lock_and_ends_with_its_reader() {
    let world = World::new();
    let mut watcher = world.spawn(&["watch", "--json"]);
    let mut notes = BufReader::new(watcher.stderr.take().unwrap()).lines();
    assert_has(&notes.next().unwrap().unwrap(), &["waiting"]);
    assert!(!world.exists(".td"));
    let id = world.create("Parse the labels", &[]);
    world.td(&["close", &id]);
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(r#""type":"close""#)));
    // Each of the watcher's looks holds a lock for a moment, and SQLite does not wait for every kind.
    let is_busy = || -> bool {
        world
            .db()
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
            .unwrap()
    };
    assert!((0..5).any(|_| {
        std::thread::sleep(Duration::from_millis(70));
        !is_busy()
    }));
    drop(lines);
    assert!(watcher.wait().unwrap().success());
    assert!(notes.next().is_none());
}
