//! Where the store is, and what happens when it cannot be used.

use std::fs;
use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::world::{Ran, TD, World, assert_has};

#[test]
fn only_a_write_that_succeeds_makes_the_store() {
    let world = World::new();
    assert_eq!(world.json(&["list"]), json!([]));
    world.td(&["usage"]);
    world.fails(&["log", "td-000000", "Lost"]);
    assert!(!world.exists(".td"));

    world.write("src/deep/file", "");
    world.commit("Add a folder");
    let id = world.at("src/deep").create("From below", &[]);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(
            &world.store_path().metadata().unwrap().permissions()
        ) & 0o077,
        0
    );
    for tidy in [&["clean", "-fdx"][..], &["clean", "-fdX"], &["stash", "-a"]] {
        world.git(tidy);
        world.td(&["log", &id, "Still here"]);
        world.git(&["add", "-A"]);
        assert_eq!(world.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn outside_git_init_says_where() {
    let world = World::bare_folder();
    assert_has(
        &world.fails(&["create", "Anywhere"]),
        &["database_error", "td init"],
    );
    world.td(&["init"]);
    world.write("below/file", "");
    let id = world.at("below").create("Found above", &[]);
    world.td(&["handoff", &id, "--done", "Without git"]);
    let elsewhere = world.with("TD_DIR", world.outside("other").to_str().unwrap());
    elsewhere.create("In another store", &[]);
    assert_eq!(world.at("..").ids(&["-w", "project", "list"]), [id]);
}

#[test]
fn the_worktrees_of_a_bare_repository_share_one_store() {
    let world = World::new();
    for bare in ["bare.git", "nested/.git"] {
        world
            .sh(&format!(
                "rm -rf ../one ../two; git clone -q --bare . ../{bare}; cd ../{bare}"
            ))
            .ok();
        let repository = world.at(world.outside(bare));
        let (one, two) = (repository.worktree("one"), repository.worktree("two"));
        let id = one.create("Shared work", &[]);
        repository.git(&["worktree", "remove", one.dir.to_str().unwrap()]);
        assert_eq!(
            (two.ids(&["list"]), repository.ids(&["list"])),
            (vec![id.clone()], vec![id])
        );
    }
}

/// Runs td as a user who owns the folder, and whom permissions bind even when the tests run as root.
pub fn unprivileged(world: &World, prepare: &str) -> impl Fn(&[&str]) -> Ran + use<> {
    let root = world.sh("id -u").ok().out == "0\n";
    let (copy, top) = (world.outside("td"), world.outside(""));
    let give_away = if root {
        format!("chown -R 65534 {}", top.display())
    } else {
        "true".into()
    };
    world
        .sh(&format!(
            "cp {TD} {}; {give_away}; {prepare}",
            copy.display()
        ))
        .ok();
    let world = world.clone();
    move |args| {
        let mut command = world.command(copy.to_str().unwrap());
        if root {
            command.uid(65534).gid(65534);
        }
        Ran::of(command.args(args).output().unwrap())
    }
}

#[test]
fn a_read_only_git_folder_stops_nothing() {
    let world = World::new();
    world.write("dirty.txt", "x");
    let td = unprivileged(&world, "chmod -R a-w .git");
    let id = td(&["create", "In a sandbox", "--json"]).ok().json()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    td(&["start", &id]).ok();
    td(&["log", "Works"]).ok();
    assert_eq!(
        td(&["handoff", "--done", "All", "--json"]).ok().json()["handoff"]["dirty_files"],
        json!(["dirty.txt"])
    );
    // Without the exclude line this would break `git add -A`.
    assert!(!world.exists(".td/local/.git/HEAD"));
    world.sh("chmod -R u+w .git").ok();
}

#[test]
fn a_read_only_store_can_be_read_and_says_how_to_write() {
    let world = World::new();
    let id = world.create("Look only", &[]);
    world.td(&["log", &id, "The newest entry"]);
    let td = unprivileged(&world.with("CODEX_THREAD_ID", "t"), "chmod -R a-w .td");
    assert_has(&td(&["context", &id]).ok().out, &["The newest entry"]);
    let refused = td(&["log", &id, "More"]);
    assert_eq!(refused.code, Some(1));
    assert_has(
        &refused.err,
        &["read-only", "writable_roots", "/.td/local\""],
    );
    world.sh("chmod -R u+w .td").ok();
}

#[test]
fn a_damaged_or_newer_store_is_left_as_it_is() {
    let world = World::new();
    world.create("Precious", &[]);
    world.db().pragma_update(None, "user_version", 999).unwrap();
    let newer = fs::read(world.store_path()).unwrap();
    for (bytes, wanted) in [
        (newer, "newer td"),
        (b"not a database".repeat(400), "damaged"),
        (Vec::new(), "damaged"),
    ] {
        fs::write(world.store_path(), &bytes).unwrap();
        for args in [&["list"][..], &["create", "Another"], &["init"]] {
            assert_has(&world.fails(args), &["database_error", wanted]);
        }
        assert_eq!(fs::read(world.store_path()).unwrap(), bytes);
    }
}

#[test]
fn a_write_that_the_disk_refuses_changes_nothing() {
    let world = World::new();
    let id = world.create("No room", &[]);
    world.write("long.txt", "word ".repeat(150_000));
    let events = world.event_count();
    let ran = world.sh(&format!("ulimit -f 400; td log {id} --json < long.txt"));
    assert_eq!(
        (ran.code, &ran.json()["error"]["code"]),
        (Some(1), &json!("database_error"))
    );
    assert_has(&ran.out, &["nothing was written", "free space"]);
    assert_eq!(world.event_count(), events);
    world.assert_sound();
}

#[test]
fn a_go_store_is_not_passed_over_in_silence() {
    let world = World::new();
    world.write(".todos/issues.db", "");
    for args in [
        &["list"][..],
        &["usage", "--new-session"],
        &["create", "A new task"],
    ] {
        assert_has(
            &world.fails(args),
            &[".todos/issues.db", "td import .todos", "td init"],
        );
    }
    world.td(&["init"]);
    world.create("A new task", &[]);
}

#[test]
fn a_rebuild_repairs_the_tables_and_keeps_unknown_events() {
    let world = World::new();
    let id = world.create("First title", &["-l", "a,b"]);
    world.td(&["update", &id, "--title", "Second title", "-l", "b,c"]);
    world.td(&["log", &id, "--blocker", "Stuck"]);
    let (before, db) = (world.show(&id), world.db());
    db.execute_batch(
        "INSERT INTO events SELECT NULL, randomblob(16), command, replica, 99, 99, at, session, subject, 'from_the_future', '[1]'
         FROM events WHERE kind = 'log'; DELETE FROM entries; UPDATE tasks SET status = 'closed'",
    )
    .unwrap();
    let events = world.event_count();
    assert_eq!(
        world.json(&["doctor", "--rebuild"])["rebuilt"],
        json!(["tasks", "entries"])
    );
    assert_eq!((world.show(&id), world.event_count()), (before, events));
}

#[test]
fn the_text_of_a_log_entry_is_stored_once_and_comes_back_exactly() {
    let world = World::new();
    let texts = ["Zanzibar \0 \"é\" \\u0041 \u{1f980}\n\tend", "123", "null"];
    let logs = texts.map(|text| serde_json::json!({ "type": "progress", "message": text }));
    let task = serde_json::json!({ "issue": { "id": "td-a1b2c3", "title": "Sail" }, "logs": logs });
    world.write("old.json", task.to_string());
    world.td(&["import", "old.json"]);
    let exported = &world.json(&["export"])[0]["logs"];
    assert_eq!(crate::world::column(exported, "message"), texts);
    assert_eq!(world.ids(&["query", "log.message ~ end"]), ["td-a1b2c3"]);
    let file = std::fs::read(world.dir.join(".td/local/td.db")).unwrap();
    assert_eq!(
        String::from_utf8_lossy(&file).matches("Zanzibar").count(),
        1
    );
}
