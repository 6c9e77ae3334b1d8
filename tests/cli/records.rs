//! Comments, notes, linked files, work sessions and the upkeep of sessions.

use serde_json::json;

use crate::world::{World, assert_has, assert_lacks, column};

#[test]
fn linked_files_keep_their_hashes_and_stay_inside_the_repository() {
    let world = World::new();
    let id = world.create("Touch files", &[]);
    for path in ["src/a.rs", "src/b.rs", "src/deep/c.rs", "../secret"] {
        world.write(path, "a\n");
    }
    world.sh("ln -s ../secret escape").ok();
    for path in ["../secret", "escape", "/etc/passwd", "absent/../../secret"] {
        assert_has(
            &world.fails(&["link", &id, path]),
            &["outside the repository"],
        );
    }
    assert_has(
        &world.fails(&["link", &id, "absent.rs"]),
        &["no file matches"],
    );
    assert_eq!(
        world.at("src").json(&["link", &id, "*.rs"])["files"],
        json!(["src/a.rs", "src/b.rs"])
    );
    assert_eq!(
        world.json(&["link", &id, "src", "--recursive", "--role", "test"])["count"],
        3
    );
    assert_eq!(
        world.json(&["files", &id])[0]["linked_sha"],
        world.sh("sha256sum src/a.rs").ok().out[..64]
    );
    world.sh("echo b > src/a.rs; rm src/b.rs").ok();
    assert_eq!(
        column(&world.json(&["files", &id, "--changed"]), "state"),
        ["modified", "missing"]
    );
    assert_has(
        &world.td(&["files", &id, "-u"]),
        &["escape  -  [not linked]"],
    );
    assert_eq!(
        world.json(&["unlink", &id, "src/b.rs", "src/deep"])["count"],
        2
    );
    assert_eq!(world.ids(&["list", "linked_to(a.rs)"]), [id]);
}

#[test]
fn notes_are_kept_pinned_archived_and_restored() {
    let world = World::new();
    let add = |title| {
        world.json(&["note", "add", title, "-c", "Line one\nLine two"])["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (first, second) = (add("First"), add("Second"));
    world.td(&["note", "pin", &first]);
    world.td(&["note", "edit", &second, "-c", "Changed"]);
    assert_eq!(world.ids(&["note", "list"]), [first.as_str(), &second]);
    assert_eq!(
        world.ids(&["note", "ls", "-s", "CHANGED"]),
        [second.as_str()]
    );
    world.td(&["note", "archive", &second]);
    world.td(&["note", "delete", &first]);
    assert_eq!(
        (
            world.ids(&["note", "list"]).len(),
            world.ids(&["note", "list", "--archived"])
        ),
        (0, vec![second])
    );
    world.td(&["note", "restore", &first]);
    assert_eq!(
        world.json(&["note", "show", &first])["content"],
        "Line one\nLine two"
    );
}

#[test]
fn a_work_session_logs_and_hands_off_for_all_its_tasks() {
    let world = World::new();
    let (a, b) = (
        world.create("First fix", &[]),
        world.create("Second fix", &[]),
    );
    assert_has(&world.fails(&["ws", "log", "Too early"]), &["td ws start"]);
    let group = world.json(&["ws", "start", "Fixes"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    world.td(&["ws", "log", "Before any task"]);
    world.td(&["ws", "tag", &a, &b]);
    world.td(&["ws", "log", "--decision", "Shared choice"]);
    world.td(&["ws", "log", "Only the second", "--only", &b]);
    assert_lacks(&world.td(&["context", &a]), &["Only the second"]);
    world.td(&["ws", "handoff", "--continue", "--done", "Half"]);
    assert_eq!(world.run(&["check-handoff", "--quiet"]).code, Some(1));
    world.td(&["ws", "handoff", "--remaining", "The rest"]);
    world.td(&["check-handoff"]);
    for task in [&a, &b] {
        assert_has(
            &world.td(&["context", task]),
            &["Shared choice", "Half", "The rest", "free to start"],
        );
    }
    assert_eq!(
        column(&world.json(&["ws", "show", &group])["logs"], "message"),
        ["Before any task", "Shared choice", "Only the second"]
    );
    assert_eq!(world.json(&["ws", "current"])["work_session"], json!(null));
}

#[test]
fn stale_claims_and_idle_sessions_are_previewed_before_they_go() {
    let world = World::new();
    let (old, fresh) = (world.create("Abandoned", &[]), world.create("In hand", &[]));
    world.as_agent("bob").td(&["start", &old]);
    world.as_agent("dave").td(&["comment", &old, "Passing by"]);
    world
        .db()
        .execute("UPDATE events SET at = at - 30 * 86400 * 1000000000", [])
        .unwrap();
    world.as_agent("carol").td(&["start", &fresh]);
    let preview = world.json(&["session", "cleanup"]);
    assert_eq!(
        (&preview["count"], &preview["held_count"]),
        (&json!(1), &json!(1))
    );
    world.td(&["session", "cleanup", "--force"]);
    assert_lacks(&world.td(&["session", "list"]), &["dave"]);

    assert_eq!(
        world.json(&["unstart", "--stale", "2h"])["issues"],
        json!([old])
    );
    assert_eq!(world.show(&old)["status"], "in_progress");
    world.td(&["unstart", "--stale", "1d12h", "--force"]);
    assert_eq!(world.ids(&["list", "-s", "in_progress"]), [fresh.as_str()]);
    world.td(&[
        "unstart",
        "--session",
        world.show(&fresh)["holder_session"].as_str().unwrap(),
        "--force",
    ]);
    assert_eq!(world.ids(&["list", "--open"]).len(), 2);
}

#[test]
fn old_text_is_in_the_history_and_a_stale_update_fails() {
    let world = World::new();
    let id = world.create(
        "Evolving",
        &["-d", "The first wording", "--set", "team=core"],
    );
    let version = world.show(&id)["version"].to_string();
    world.as_agent("bob").td(&[
        "update",
        &id,
        "-d",
        "The second wording",
        "--if-version",
        &version,
    ]);
    assert_has(
        &world.fails(&["update", &id, "-d", "A third", "--if-version", &version]),
        &["conflict"],
    );
    world.td(&[
        "update", &id, "--append", "-d", "More", "--set", "team=", "--set", "url=a=b", "-m", "Why",
    ]);
    let task = world.show(&id);
    assert_eq!(
        (&task["description"], &task["metadata"]),
        (
            &json!("The second wording\n\nMore"),
            &json!({ "url": "a=b" })
        )
    );
    assert_has(
        &world.td(&["history", &id]),
        &[
            "The first wording -> The second wording",
            "metadata: removed team",
        ],
    );
    assert_eq!(column(&world.json(&["comments", &id]), "text"), ["Why"]);
    assert_has(&world.td(&["history", "-n", "2"]), &["2 of "]);
    assert_has(&world.td(&["errors"]), &["td update", "is at version"]);

    world.td(&["delete", &id, "-f", "--yes"]);
    assert_has(
        &world.fails(&["log", &id, "Anyone there?"]),
        &["td restore"],
    );
    assert_eq!(
        (world.ids(&["list", "--all"]).len(), world.ids(&["deleted"])),
        (0, vec![id.clone()])
    );
    world.td(&["restore", &id]);
    assert_eq!(
        (
            &world.show(&id)["comments"],
            &world.show(&id)["description"]
        ),
        (&task["comments"], &task["description"])
    );
}

#[test]
fn a_json_list_that_was_cut_says_so() {
    let world = World::new();
    for name in ["bob", "carol"] {
        let agent = world.as_agent(name);
        agent.td(&["review", &agent.create(&format!("Work by {name}"), &[])]);
        agent.td(&["note", "add", name]);
        agent.fails(&["close", "td-ffffff"]);
    }
    for list in [
        &["note", "list"][..],
        &["session", "list"],
        &["errors"],
        &["reviewable"],
    ] {
        assert_has(
            &world.run(&[list, &["--json", "-n", "1"]].concat()).ok().err,
            &["1 of 2"],
        );
        assert_eq!(world.run(&[list, &["--json"]].concat()).ok().err, "");
    }
}
