//! Checkpoints of store format 6, which have no parents and keep no commits.
//!
//! The fixture has two tasks. "Half committed" is held by alice, with `lib.rs` committed on the branch `half` and two
//! checkpoints of `use.rs`. "Committed in the end" has a checkpoint of a draft, and then a handoff on a clean tree.

use std::fs;

use serde_json::json;

use crate::durability::formats::fixture;
use crate::world::{World, assert_lacks};

fn path(name: &str) -> String {
    fixture(6, &format!("code.{name}")).to_str().unwrap().into()
}

/// The fixture's repository with these branches, on main.
fn repository(branches: &str) -> World {
    let world = World::bare_folder();
    let fetch = format!(
        "for b in {branches}; do git fetch -qu '{}' $b:$b; done",
        path("repo.bundle")
    );
    world
        .sh(&format!("git init -q; {fetch}; git reset -q --hard"))
        .ok();
    world
}

fn with_store() -> World {
    let world = repository("main half done");
    world.write(".td/local/td.db", fs::read(path("db")).unwrap());
    world.write(".git/info/exclude", ".td\n");
    world
}

fn task(world: &World, title: &str) -> String {
    world.ids(&["list", "--search", title]).remove(0)
}

fn assert_both_resume(world: &World) {
    world
        .sh("echo more >> list; git commit -qam 'Main moves'")
        .ok();
    let (half, page) = world.successor("bob", &task(world, "Half"));
    assert_lacks(&page, &["INCOMPLETE"]);
    assert_eq!(half.read("lib.rs") + &half.read("use.rs"), "lib\nv2\n");
    assert_eq!(
        world
            .successor("carol", &task(world, "in the end"))
            .0
            .read("done.rs"),
        "final\n"
    );
    half.tool("echo v3 > use.rs");
    assert_eq!(world.json(&["conflicts"]), json!([]));
    world.assert_sound();
}

#[test]
fn those_of_a_store_an_export_and_sync_refs_resume() {
    assert_both_resume(&with_store());

    let imported = repository("main half done");
    imported.td(&["import", &path("jsonl")]);
    assert_both_resume(&imported);

    let synced = repository("main");
    synced
        .sh("git clone -q --bare . ../remote.git; git remote add origin ../remote.git")
        .ok();
    synced
        .at("../remote.git")
        .git(&["fetch", "-q", &path("sync.bundle"), "refs/td/*:refs/td/*"]);
    synced.td(&["sync"]);
    assert_both_resume(&synced);
}

#[test]
fn work_that_is_under_way_at_the_upgrade_goes_on_as_one_head() {
    let world = with_store();
    world
        .db()
        .execute(
            "UPDATE worked SET worktree = ?1",
            [world.dir.to_str().unwrap()],
        )
        .unwrap();
    world.tool("git checkout -q half; echo v3 > use.rs");
    let (next, page) = world.successor("bob", &task(&world, "Half"));
    assert_lacks(&page, &["INCOMPLETE"]);
    assert_eq!(next.read("use.rs"), "v3\n");
}
