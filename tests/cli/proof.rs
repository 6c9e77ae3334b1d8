//! Evidence, required checks, and `verify`.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::world::{World, assert_has, assert_lacks, column};

fn started() -> (World, String) {
    let world = World::new();
    let id = world.create("Prove it", &[]);
    world.td(&["start", &id]);
    (world, id)
}

fn findings(world: &World) -> Vec<String> {
    let ran = world.run(&["verify", "--json"]);
    let kinds = column(&ran.json()["findings"], "kind");
    assert_eq!(
        (ran.code, &ran.json()["ok"]),
        (Some((!kinds.is_empty()).into()), &json!(kinds.is_empty()))
    );
    kinds
}

#[test]
fn run_passes_on_output_and_exit_code_and_keeps_the_end() {
    let (world, id) = started();
    let ran = world.piped(
        &[
            "run",
            "--",
            "sh",
            "-c",
            "cat; seq 5000; echo oops >&2; exit 3",
        ],
        "typed\n",
    );
    assert_eq!((ran.code, ran.out.lines().count()), (Some(3), 5001));
    assert_has(&ran.err, &["oops"]);
    let run = &world.show(&id)["evidence"][0];
    assert_eq!(
        (&run["exit_code"], &run["stale"]),
        (&json!(3), &json!(false))
    );
    assert_has(run["output"].as_str().unwrap(), &["…\n", "5000\n"]);
    assert_eq!(
        world.json(&["run", &id, "--", "echo", "--json", "a b"])["evidence"]["command"],
        "echo --json 'a b'"
    );
    assert_has(
        &world.fails(&["run", "--", "no-such-program"]),
        &["cannot run"],
    );
    world.td(&["run", "--", "sh", "-c", "sleep 20 & echo left"]);
}

#[test]
fn a_signal_reaches_the_command_and_is_recorded() {
    let (world, id) = started();
    let mut td = world.spawn(&["run", "--", "sh", "-c", "echo up; exec sleep 60"]);
    assert_eq!(
        BufReader::new(td.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        "up"
    );
    world.sh(&format!("kill -TERM {}", td.id())).ok();
    assert_eq!(td.wait().unwrap().code(), Some(143));
    assert_eq!(world.show(&id)["evidence"][0]["exit_code"], 143);
}

#[test]
fn evidence_is_stale_only_when_content_differs() {
    let (world, id) = started();
    world.td(&["change", "new", "proof", "--from", &id]);
    world
        .sh("git config core.autocrlf input; printf 'a\\r\\n' > 'odd\nname'; ln -s README.md link")
        .ok();
    world
        .sh("echo x > tool; chmod +x tool; echo /built > .gitignore; rm README.md")
        .ok();
    world.td(&["run", "--", "true"]);
    let stale = || world.show(&id)["evidence"][0]["stale"].as_bool().unwrap();
    for harmless in [
        "td render",
        "echo x > built",
        "git add -A",
        "git commit -qm Same",
    ] {
        world.sh(harmless).ok();
        assert!(!stale(), "{harmless}");
    }
    for (edit, back) in [
        ("echo y > tool", "echo x > tool"),
        ("echo > new", "rm new"),
        ("chmod -x tool", "chmod +x tool"),
    ] {
        world.sh(edit).ok();
        assert!(stale(), "{edit}");
        assert_lacks(&world.td(&["context"]), &["STALE", "fresh"]);
        assert_has(&world.td(&["resume"]), &["STALE"]);
        world.sh(back).ok();
        assert!(!stale(), "{back}");
    }
}

#[test]
fn a_run_that_leaves_files_behind_names_them() {
    let (world, _) = started();
    world.sh("touch -t 202001010000 earlier.txt").ok();
    let run = ["run", "--", "sh", "-c", "mkdir -p cache; echo $$ > cache/a"];
    let note = world.run(&run).ok().err;
    assert_has(&note, &["already stale", "cache/a", ".gitignore"]);
    assert_lacks(&note, &["earlier.txt"]);

    world.write(".gitignore", "cache\n");
    assert_lacks(&world.run(&run).ok().err, &["stale"]);
    assert_has(&world.td(&["context"]), &["may be stale"]);
    assert_has(&world.td(&["resume"]), &["fresh"]);
}

#[test]
fn a_check_guards_every_route_and_is_never_run_by_td() {
    let (world, id) = started();
    let check = "test -e ready && touch ../ran";
    world.td(&["update", &id, "--check", check]);
    let refused = |why: &str| {
        for route in [
            &["close"][..],
            &["review"],
            &["update", &id, "--status", "closed"],
            &["update", &id, "--status", "review"],
        ] {
            assert_has(&world.fails(route), &[why, "td run --task"]);
        }
    };
    world.td(&["run", "--", "true"]);
    world.write("sub/ready", "");
    world.at("sub").td(&["run", "--", "sh", "-c", check]);
    refused("has not been run");
    world.run(&["run", "--", "sh", "-c", check]);
    refused("is failing");
    world.write("ready", "");
    world.run(&["verify"]);
    assert!(!world.exists("../ran"));
    world.td(&["run", "--", "sh", "-c", check]);
    world.write("ready", "changed");
    refused("is stale");
    world.td(&["review", "--skip-check", "Only a comment changed"]);
    assert_has(
        &world.td(&["security"]),
        &["Skipped the check", "Only a comment changed"],
    );

    let other = world.create("Quoted differently", &["--check", "echo \"a b\""]);
    world.td(&["run", "--task", &other, "--", "echo", "a b"]);
    world.td(&["close", &other]);
}

#[test]
fn verify_names_each_way_that_the_record_can_be_wrong() {
    let (world, id) = started();
    assert_eq!(
        world.run(&["verify", "--json"]).json()["cold_read"]["next_step"],
        false
    );
    world.write("lib.rs", "one\n");
    assert_eq!(findings(&world), ["unrecorded_work"]);
    world.td(&[
        "handoff",
        "--remaining",
        "More",
        "--decision",
        "One file, because it is small",
    ]);
    world.td(&["log", "--tried", "Two files"]);
    assert_eq!(findings(&world), [""; 0]);
    assert_has(
        &world.td(&["verify"]),
        &["VERIFIED", "A cold reader learns"],
    );
    world.commit("The saved work");
    assert_eq!(findings(&world), [""; 0]);

    world.write("more.rs", "two\n");
    world.commit("Unreported");
    assert_eq!(findings(&world), ["unrecorded_work"]);
    world.td(&["handoff", "--done", "More"]);
    world.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!(
        findings(&world),
        ["unrecorded_work"],
        "the store keeps the commit that was amended"
    );
    world.td(&["handoff", "--done", "Rebased"]);
    world.td(&["link", &id, "lib.rs"]);
    world.td(&["run", "--", "true"]);
    world.run(&["run", "--", "false"]);
    world.write("lib.rs", "mine\n");
    world.td(&["checkpoint"]);
    assert_eq!(
        findings(&world),
        ["file_changed", "evidence_stale", "evidence_failing"]
    );
    world.td(&[
        "resolve",
        world.show(&id)["evidence"][1]["id"].as_str().unwrap(),
    ]);
    assert_eq!(findings(&world), ["file_changed", "evidence_stale"]);
    world.write("lib.rs", "theirs\n");
    world.commit("A clash");
    assert_lacks(&findings(&world).join(" "), &["checkpoint_conflict"]);
    assert_has(
        &world.worktree("other").run(&["verify", &id]).out,
        &["checkpoint_conflict"],
    );

    world.td(&["change", "new", "drift", "--from", &id]);
    world.td(&["render"]);
    assert_lacks(&findings(&world).join(" "), &["document_drift"]);
    world.create("A new box", &["--parent", &id]);
    assert_has(&findings(&world).join(" "), &["document_drift"]);
}

#[test]
fn a_pull_request_says_what_was_done_and_proved() {
    let (world, _) = started();
    world.td(&["run", "--", "true"]);
    world.td(&[
        "handoff",
        "--done",
        "The <script>lexer\n# Not a heading",
        "--decision",
        "By hand",
        "--remaining",
        "Docs",
    ]);
    let text = world.td(&["context", "--format", "pr"]);
    assert_has(
        &text,
        &[
            "# Prove it",
            "## What was done",
            "## Decisions\n\n- By hand",
            "- Passed: true",
            "## Not done",
        ],
    );
    assert_lacks(&text, &[" <script>", "\n# Not"]);
}
