//! `td setup` with no argument.

use crate::world::{World, assert_has, column};

/// Only git, the shell's own programs and the stand-ins in `../bin` are installed.
fn machine() -> World {
    let world = World::new();
    world
        .sh("mkdir ../bin; for program in git sh td; do ln -s $(command -v $program) ../bin; done")
        .ok();
    world.with("PATH", world.outside("bin").to_str().unwrap())
}

fn offered(world: &World) -> Vec<String> {
    column(&world.json(&["setup"])["offers"], "command")
}

#[test]
fn the_harnesses_in_use_are_set_up_and_those_only_installed_are_offered() {
    let world = machine();
    assert_eq!(offered(&world), ["td setup claude", "td setup git"]);
    assert_has(&world.td(&["setup"]), &["Nothing was set up"]);

    world.write("CLAUDE.md", "# House rules\n");
    world.write("opencode.json", "{}");
    world.write("AGENTS.md", "# Read by several harnesses\n");
    std::fs::copy(world.outside("bin/sh"), world.outside("bin/codex")).unwrap();
    let planned = world.json(&["setup", "--dry-run"]);
    assert_eq!(
        column(&planned["harnesses"], "harness"),
        ["claude", "opencode"]
    );
    assert!(!world.exists(".claude") && !world.exists(".td"));

    assert_eq!(offered(&world), ["td setup codex", "td setup git"]);
    world.td(&["setup", "claude", "--check"]);
    world.td(&["setup", "opencode", "--check"]);
    assert!(!world.exists(".codex"));
}

#[test]
fn each_offer_works_as_printed_and_is_then_not_made_again() {
    let world = machine();
    world.write("CLAUDE.md", "");
    world.write(
        ".beads/issues.jsonl",
        r#"{"id":"bd-1","title":"Old work","status":"open","issue_type":"task"}"#,
    );
    world.write("openspec/changes/add-export/tasks.md", "- [ ] 1.1 Export\n");
    world.write(
        "specs/001-search/spec.md",
        "# Feature Specification: Search\n",
    );
    world.write("specs/001-search/tasks.md", "- [ ] T001 Search\n");
    world.write(".kiro/specs/login/tasks.md", "- [ ] 1. Log in\n");
    world.write("deep folder/file", "");
    let below = world.at(world.dir.join("deep folder"));

    let offers = offered(&below);
    assert_eq!(offers.len(), 5, "{offers:?}");
    assert!(world.ids(&["list"]).is_empty());
    for command in offers {
        below.sh(&command).ok();
    }
    assert_has(
        &world.td(&["list"]),
        &["Old work", "Export", "Search", "Log in"],
    );
    assert_eq!(offered(&below), [""; 0]);
}

#[test]
fn one_broken_file_leaves_every_harness_untouched() {
    let world = machine();
    world.write("CLAUDE.md", "# House rules\n");
    world.write(".cursor/hooks.json", "{ broken");
    assert_has(&world.fails(&["setup"]), &[".cursor/hooks.json"]);
    assert!(!world.exists(".claude"));
    assert_eq!(world.read("CLAUDE.md"), "# House rules\n");
}
