//! The progress files, and documents that follow each write.

use serde_json::{Value, json};

use crate::world::{World, assert_has, assert_lacks};

#[test]
fn each_file_is_printed_for_a_tree_that_is_no_change() {
    let world = World::new();
    let root = world.create("Faster login", &[]);
    let (done, begun) = (
        world.create("Profile it", &["--parent", &root]),
        world.create("Add \"an\" index", &["--parent", &root]),
    );
    world.td(&["start", &done]);
    for (flag, text) in [
        ("--finding", "The query scans"),
        ("--error", "Timeout\n# at 30s"),
        ("--tried", "A cache"),
        ("--decision", "Index email"),
    ] {
        world.td(&["log", flag, text]);
    }
    world.td(&["run", "--", "true"]);
    world.td(&["close"]);
    world.td(&["start", &begun]);
    world.td(&["plan", "add", "Write the migration"]);
    world.td(&[
        "update",
        &begun,
        "--acceptance",
        "Under 50 ms",
        "-m",
        "Support asked for it",
    ]);
    let doc = |kind| world.td(&["render", "--doc", kind, &root]);
    let commit = world.git(&["rev-parse", "HEAD"]);
    assert_has(
        &doc("plan"),
        &[
            "Phase: in progress",
            "- [x] Profile it",
            "pending: Write the migration",
            "Index email",
            "Timeout",
        ],
    );
    assert_lacks(&doc("plan"), &["\n# at"]);
    assert_has(
        &doc("findings"),
        &["The query scans", "Index email", "A cache"],
    );
    assert_has(
        &doc("progress"),
        &[
            "1 of 3 done",
            &format!("commit {}", &commit[..7]),
            "Next: Write the migration",
            "- passed: true",
        ],
    );
    assert_has(
        &doc("changelog"),
        &[
            "Profile it: added",
            "acceptance criteria changed",
            "Why: Support asked for it",
            "## 20",
        ],
    );
    let features = || serde_json::from_str::<Value>(&doc("features")).unwrap()["features"].clone();
    assert_eq!(
        features()[0],
        json!({ "id": root, "status": "open", "tested": false, "commit": null })
    );
    assert_eq!(
        features()[1],
        json!({ "id": done, "status": "closed", "tested": true, "commit": commit.trim() })
    );
    world.write("edit.rs", "");
    assert_eq!(features()[1]["tested"], false);
}

#[test]
fn live_documents_follow_each_write_with_no_hook() {
    let world = World::new();
    assert_has(
        &world.fails(&["config", "set", "render.documents", "plan,diary"]),
        &["a list of plan"],
    );
    world.td(&["config", "set", "render.documents", "progress, features"]);
    world.td(&["config", "set", "render.live", "true"]);
    let change = world.json(&["change", "new", "live"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let (inside, outside) = (
        world.create("In the change", &["--parent", &change]),
        world.create("On its own", &[]),
    );
    world.td(&["render", &outside]);
    world.td(&["run", "--task", &outside, "--", "true"]);
    world.td(&["close", &inside]);
    assert_has(&world.read("openspec/changes/live/tasks.md"), &["- [x]"]);
    assert_has(
        &world.read("openspec/changes/live/progress.md"),
        &["complete, 1 of 1 done"],
    );
    assert_has(
        &world.read(&format!(".td/progress/{outside}/features.json")),
        &["\"tested\": true"],
    );
    world.td(&["render", "--check"]);

    world.write(".td/templates/progress.md", "\n{% for %}");
    assert_has(
        &world.run(&["reopen", &inside]).ok().err,
        &[".td/templates/progress.md:2"],
    );
    assert_has(&world.read("openspec/changes/live/tasks.md"), &["- [x]"]);
    world.td(&["config", "set", "render.documents", "features"]);
    world.td(&["render"]);
    assert!(!world.exists("openspec/changes/live/progress.md"));
}

#[test]
fn live_documents_follow_many_writers_at_once() {
    let w = World::new();
    let change = crate::documents::new_change(&w, "add-export", &[]);
    w.td(&["config", "set", "render.live", "true"]);
    let writer = format!("for n in 1 2 3; do td create \"Step $agent $n\" --parent {change}; done");
    let ran = w
        .sh(&format!(
            "for agent in 1 2 3 4 5 6 7 8; do ({writer}) & done; wait"
        ))
        .ok();
    assert_eq!(ran.err, "");
    assert_eq!(w.read(crate::documents::TASKS).matches("- [ ]").count(), 24);
}
