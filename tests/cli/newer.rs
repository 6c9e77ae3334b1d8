//! Working beside a newer td, whose events and settings have words that this one does not know.

use serde_json::{Value, json};

use crate::world::{World, assert_has, assert_lacks};

/// Takes in an event about the task, as if another replica had written it. Returns the event's id.
fn receive(world: &World, task: &str, kind: &str, body: Value) -> String {
    let events = world.td(&["export", "--format", "events"]);
    let mut event: Value = events
        .lines()
        .find(|line| line.contains(task))
        .unwrap()
        .parse()
        .unwrap();
    let count = world.event_count();
    let id = format!("00000000-0000-4000-8000-{count:012}");
    (event["id"], event["lamport"], event["kind"], event["body"]) =
        (json!(id), json!(count + 1), json!(kind), body);
    world.piped(&["import", "-"], event.to_string()).ok();
    id
}

#[test]
fn a_task_in_an_unknown_status_is_not_taken_unawares() {
    let world = World::new();
    let id = world.create("Cancelled elsewhere", &[]);
    receive(
        &world,
        &id,
        "set",
        json!({ "field": "status", "value": "cancelled" }),
    );
    assert_eq!(world.ids(&["ready"]), [""; 0]);
    assert_has(&world.fails(&["start", &id]), &["--force"]);
    assert_has(&world.td(&["export", "--format", "events"]), &["cancelled"]);
}

#[test]
fn a_redaction_reaches_an_unknown_field() {
    let world = World::new();
    let id = world.create("Deploy", &[]);
    let event = receive(
        &world,
        &id,
        "set",
        json!({ "field": "notes", "value": "quokka-password" }),
    );
    receive(
        &world,
        &id,
        "redacted",
        json!({ "event": event, "paths": ["/value"] }),
    );
    assert_lacks(&world.td(&["export", "--format", "events"]), &["quokka"]);
}

#[test]
fn an_unknown_word_in_a_setting_stops_only_what_needs_it() {
    let world = World::new();
    let settings = "render.documents = ['roadmap', 'plan']\nreview.mode = 'quorum'\nredact.patterns = ['ACME-[0-9]+']\n";
    world.write(".td/config.toml", settings);
    let id = world.create("Use ACME-456", &[]);
    assert_eq!(world.show(&id)["title"], "Use [redacted custom]");
    assert_eq!(
        world.json(&["config", "get", "render.documents"])["value"],
        json!(["plan"])
    );
    world
        .sh(&format!("td start {id}; td handoff Done; td review"))
        .ok();
    assert_has(
        &world.as_agent("bob").fails(&["approve", &id]),
        &["review.mode must be"],
    );
    assert_has(&world.run(&["doctor"]).out, &["review.mode"]);

    world.write(
        ".td/config.toml",
        format!("{settings}sync.checkpoints = 'sometimes'\n"),
    );
    world.td(&["log", &id, "Again ACME-789"]);
    assert_lacks(&world.td(&["export", "--format", "events"]), &["ACME"]);
}
