//! Long work shows a bar with a total, on a terminal only.

use regex_lite::Regex;

use crate::sync::{clone, project};
use crate::world::World;

/// Runs a command with its bars shown at once, and checks that each of `bars` had a total.
#[track_caller]
pub fn assert_bars(world: &World, args: &[&str], bars: &[&str]) {
    let hurried = world.with("TD_TEST_BARS", "1").with("TERM", "xterm");
    let shown = hurried.on_terminal(args).ok().out;
    for bar in bars {
        let with_total = Regex::new(&format!(r"{bar} [█░]+ [\d.,]+( \w+)?/[1-9]")).unwrap();
        assert!(with_total.is_match(&shown), "no {bar:?} in {shown:?}");
    }
}

#[test]
fn backup_redact_import_and_both_halves_of_sync_have_bars() {
    let world = project();
    let id = world.create("Write the lexer", &[]);
    let log = world.json(&["log", &id, "The password is swordfish"]);
    let log = log["log"]["id"].as_str().unwrap();
    let indexing = ["Indexing events", "Indexing records"];

    let copying = ["Checking the store", "Copying the store"];
    assert_bars(&world, &["backup", "../copy.db"], &copying);
    assert_bars(&world, &["redact", log], &["Rewriting the store"]);
    assert_bars(&world, &["sync"], &["Sending events", "Packing events"]);
    let receiving = [&["Receiving events"], &indexing[..]].concat();
    assert_bars(&clone(&world, "other"), &["sync"], &receiving);
    world.td(&["export", "-o", "../tasks.json"]);
    let importing = [&["Reading records"], &indexing[..]].concat();
    assert_bars(
        &clone(&world, "third"),
        &["import", "../tasks.json"],
        &importing,
    );
}

#[test]
fn a_pipe_gets_no_bar() {
    let world = World::new().with("TD_TEST_BARS", "1");
    world.create("Write the lexer", &[]);
    assert_eq!(world.sh("td backup ../copy.db").err, "");
}
