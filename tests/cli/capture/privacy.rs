//! Where captured text goes, and where it does not.

use serde_json::json;

use super::conversation::{Conversation, REQUEST, project};
use crate::world::{World, assert_has, assert_lacks};

/// Whether any file of the store has these bytes.
pub fn store_holds(world: &World, text: &str) -> bool {
    let files = std::fs::read_dir(world.store_path().parent().unwrap()).unwrap();
    let mut contents = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    contents.any(|bytes| {
        bytes
            .windows(text.len())
            .any(|window| window == text.as_bytes())
    })
}

/// Two clones of one remote.
fn clones() -> (World, World) {
    let first = project();
    first.sh("git clone -q --bare . ../remote.git && git remote add origin ../remote.git && git clone -q ../remote.git ../second").ok();
    let second = first.at(first.outside("second")).as_agent("second");
    (first, second)
}

#[test]
fn secrets_are_redacted_and_nothing_reaches_the_events_or_a_pull_request() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let url = "postgres://admin:s3cr3tPassw0rd@db.example.com/app";
    let agent = Conversation::begin(&world, "first", &format!("{REQUEST} Use {url}"));
    agent.run(&format!("td start {id}"));
    agent.run(&format!("echo cannot reach {url}; exit 1"));
    agent.say(&format!("I cannot reach {url}"));
    agent.end();
    assert_has(&world.td(&["context", &id]), &["[redacted url-password]"]);
    assert!(!store_holds(&world, "s3cr3tPassw0rd"));
    for words in [
        &["context", &id, "--format", "pr"][..],
        &["render", "--doc", "progress", &id],
        &["history", "--json"],
        &["export"],
        &["report"],
    ] {
        assert_lacks(&world.td(words), &["rounding", "cannot reach"]);
    }
}

#[test]
fn it_travels_only_with_checkpoints_and_an_erasure_follows_it() {
    let (first, second) = clones();
    let agent = Conversation::begin(
        &first,
        "first",
        &format!("{REQUEST}\nThe door code is quokka-4471."),
    );
    agent.write("total.py", "half\n");
    let id = agent.work();
    agent.end();
    first.td(&["sync"]);
    second.td(&["sync"]);
    assert!(!store_holds(&second, "rounding"));
    assert_has(&second.fails(&["resume"]), &["not_found"]);

    first.td(&["sync", "--checkpoints"]);
    second.td(&["sync"]);
    assert_has(&second.td(&["resume"]), &[REQUEST, "quokka-4471"]);
    assert_eq!(second.read("total.py"), "half\n");

    second.td(&["redact", &id, "--text", "quokka-4471"]);
    second.td(&["sync"]);
    first.td(&["sync"]);
    assert!(!store_holds(&first, "quokka") && !store_holds(&second, "quokka"));
    second.td(&["sync", "--checkpoints"]);
    first.td(&["sync"]);
    assert_has(&first.td(&["context", &id]), &["Do not commit"]);
    assert!(!store_holds(&first, "quokka"));

    first.td(&["redact", &id, "--field", "captured"]);
    assert!(!store_holds(&first, "rounding"));
}

#[test]
fn an_export_of_the_events_has_it_and_gc_drops_it_with_the_checkpoints() {
    let (first, second) = clones();
    let id = first.create("Round the totals", &[]);
    let agent = Conversation::begin(&first, "first", REQUEST);
    agent.run(&format!("td start {id}"));
    first.td(&["export", "--format", "events", "-o", "../events.jsonl"]);
    second.td(&["import", "../events.jsonl"]);
    second.td(&["config", "set", "checkpoint.keep_days", "0"]);
    second.td(&["gc"]);
    assert_eq!(second.show(&id)["captured"]["request"], REQUEST);
    second.td(&["close", &id]);
    second.td(&["gc"]);
    assert_eq!(second.show(&id).get("captured"), None);
}

#[test]
fn it_can_be_turned_off() {
    let world = project();
    world.td(&["config", "set", "capture.enabled", "false"]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.write("total.py", "half\n");
    assert_eq!(world.event_count(), 0);
    let id = world.create("Round the totals", &[]);
    agent.run(&format!("td start {id}"));
    agent.hook("StopFailure", json!({ "error": "rate_limit" }));
    assert_has(&world.as_agent("next").td(&["resume"]), &["rate_limit"]);
    assert!(!store_holds(&world, "rounding"));
    assert_has(
        &world.run(&["resume", "--from", "claude"]).err,
        &["capture.enabled"],
    );
}

#[test]
fn the_title_of_work_without_a_task_is_in_no_document_or_event() {
    let world = project();
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.write("total.py", "half\n");
    let id = agent.work();
    agent.run("td unstart");
    for words in [
        &["context", &id, "--format", "pr"][..],
        &["render", "--doc", "tasks", &id],
        &["render", "--doc", "progress", &id],
        &["report", &id],
        &["history", "--json"],
        &["list", "--all"],
    ] {
        assert_lacks(&world.td(words), &["rounding"]);
    }
    agent.end();
    assert_has(&world.as_agent("next").td(&["resume"]), &[REQUEST]);
}

#[test]
fn an_erased_text_does_not_come_back_from_lines_that_were_still_unread() {
    for how in [["--text", "quokka-4471"], ["--field", "captured"]] {
        let world = project();
        let id = world.create("Round the totals", &[]);
        let agent = Conversation::begin(&world, "first", "The door code is quokka-4471.");
        agent.run(&format!("td start {id}"));
        agent.say("I will try quokka-4471.");
        world.td(&["redact", &id, how[0], how[1]]);
        agent.run("true");
        assert_lacks(&world.td(&["context", &id]), &["quokka"]);
        assert!(!store_holds(&world, "quokka"), "{how:?}");
    }
}

#[test]
fn erasing_a_tasks_capture_reaches_what_its_conversation_took_to_later_work() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let agent = Conversation::begin(&world, "first", "The door code is quokka-4471.");
    agent.run(&format!("td start {id}"));
    agent.run("td close");
    agent.prompt("Now print the currency");
    world.td(&["redact", &id, "--field", "captured"]);
    agent.write("currency.py", "EUR\n");
    assert_has(
        &world.td(&["context", &agent.work()]),
        &["Now print the currency"],
    );
    assert!(!store_holds(&world, "quokka"));
}

#[test]
fn rewriting_the_remote_keeps_what_it_held_and_publishes_nothing_new() {
    let (first, second) = clones();
    let [sent, kept] =
        ["Round the totals", "Print the currency"].map(|title| first.create(title, &[]));
    let agent = Conversation::begin(
        &first,
        "first",
        &format!("{REQUEST}\nThe door code is quokka-4471."),
    );
    agent.run(&format!("td start {sent}"));
    agent.end();
    first.td(&["sync", "--checkpoints"]);
    Conversation::begin(&first, "other", "Use the wombat sign").run(&format!("td start {kept}"));
    first.td(&["redact", &sent, "--text", "quokka-4471"]);
    first.td(&["sync", "--rewrite"]);
    second.td(&["sync"]);
    assert_has(&second.td(&["context", &sent]), &[REQUEST]);
    assert!(!store_holds(&second, "quokka") && !store_holds(&second, "wombat"));
}
