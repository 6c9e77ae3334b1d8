//! The store stays small by itself, and never at the cost of a head.

use serde_json::json;

use super::{at_work, clone, project};
use crate::world::{World, assert_has, assert_lacks};

fn blobs(world: &World) -> i64 {
    world
        .db()
        .query_row("SELECT count(*) FROM blobs", [], |row| row.get(0))
        .unwrap()
}

#[test]
fn automatic_checkpoints_are_thinned_and_spare_what_others_need() {
    let (main, first, id) = at_work();
    first.tool("echo same > same.py");
    let other = main.create("Another", &[]);
    main.as_agent("bob")
        .sh(&format!(
            "td start {other}; echo same > same.py; td checkpoint"
        ))
        .ok();
    first.tool("echo precious > a.py");
    first.tool("git clean -fdq");
    (0..50).for_each(|n| first.tool(&format!("echo {n} > a.py")));
    let kept = first.json(&["checkpoint", "list"]);
    let kept = kept.as_array().unwrap();
    assert!(
        kept.len() <= 16 && blobs(&main) < 40,
        "{} checkpoints, {} blobs",
        kept.len(),
        blobs(&main)
    );
    let before_the_wipe = kept.last().unwrap()["id"].as_str().unwrap();
    assert_eq!(
        main.td(&["checkpoint", "cat", before_the_wipe, "a.py"]),
        "precious\n"
    );
    assert_eq!(main.td(&["checkpoint", "cat", &other, "same.py"]), "same\n");
    assert_eq!(
        (
            main.successor("carol", &id).0.read("a.py"),
            main.json(&["conflicts"])
        ),
        ("49\n".into(), json!([]))
    );
    main.assert_sound();
}

#[test]
fn gc_frees_space_after_a_plain_sync() {
    let (main, first, _) = at_work();
    let far = clone(&main, "far");
    first.sh("echo work > a.py; td handoff Over; td sync").ok();
    far.sh(&format!("td sync; td start {}", far.create("Own", &[])))
        .ok();
    far.sh("for n in $(seq 12); do echo $n > b.py; td checkpoint; done")
        .ok();
    let ran = far.run(&["gc", "--json"]).ok();
    assert!(
        ran.json()["freed_bytes"].as_i64() > Some(0) && ran.err.is_empty(),
        "{ran:?}"
    );
}

#[test]
fn a_file_that_was_sent_once_and_dropped_here_comes_again() {
    let (main, first, id) = at_work();
    let far = clone(&main, "far");
    first.sh("echo one > a.py; td handoff Over --sync").ok();
    far.td(&["resume", &id, "--sync"]);
    main.sh("td config set checkpoint.keep 0").ok();
    far.sh("echo two > a.py; td handoff Back --sync").ok();
    main.remove_without_trace("first");
    main.sh("td sync; td gc").ok();
    far.sh(&format!(
        "td resume {id}; echo one > a.py; td handoff 'As it was' --sync"
    ))
    .ok();
    main.td(&["sync"]);
    assert_eq!(main.successor("bob", &id).0.read("a.py"), "one\n");
}

#[test]
fn over_the_limit_a_bulk_folder_goes_whole_and_tracked_edits_stay() {
    for folder in ["node_modules", "app/cache"] {
        let (main, id) = project();
        main.td(&["config", "set", "checkpoint.max_total_mb", "1"]);
        (0..300)
            .for_each(|n| main.write(&format!("{folder}/p{}/{n}.js", n % 7), format!("{n:4000}")));
        main.write("app/main.js", "source");
        main.write("list", "x".repeat(100_000));
        main.td(&["start", &id]);
        let ran = main.run(&["handoff", "Over"]).ok();
        assert_has(&ran.err, &[&format!("{folder} (an untracked folder")]);
        assert_has(&ran.out, &["3 files, 1 skipped"]);
        assert_eq!(main.td(&["checkpoint", "cat", &id, "list"]).len(), 100_000);
    }
}

#[test]
fn an_exit_hands_off_and_frees_the_claim_before_it_asks_git() {
    let (main, first, id) = at_work();
    first.td(&["log", "Half done"]);
    let look = format!("td context {id} > {} #", main.outside("seen").display());
    main.git(&["config", "core.fsmonitor", &look]);
    first.write("a.py", "last");
    first.hook("SessionEnd");
    assert_has(&main.read("../seen"), &["automatic handoff"]);
    assert_lacks(&main.read("../seen"), &["held by", "checkpoint cp-"]);
    assert_eq!(main.td(&["checkpoint", "cat", &id, "a.py"]), "last");
}

#[test]
fn a_commit_is_stored_once_however_many_follow_it() {
    let (main, first, id) = at_work();
    first.tool("head -c 1000000 /dev/urandom > asset; git add -A; git commit -qm Asset");
    (0..12).for_each(|n| first.tool(&format!("echo {n} > other; git commit -qam {n}")));
    let bytes: i64 = main
        .db()
        .query_row("SELECT sum(length(data)) FROM blobs", [], |row| row.get(0))
        .unwrap();
    assert!(bytes < 1_100_000, "{bytes}");
    let tip = first.head();
    main.remove_without_trace("first");
    assert_eq!(main.successor("bob", &id).0.head(), tip);
}
