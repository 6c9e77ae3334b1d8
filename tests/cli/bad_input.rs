//! Wrong input gets one clear error and changes nothing; odd input is kept exactly.

use serde_json::json;

use crate::world::{Ran, TD, World, assert_has, assert_lacks, column};

#[test]
fn each_mistake_is_named_and_writes_nothing() {
    let world = World::new();
    let a = world.create("The parent", &["-d", "Keep this"]);
    let b = world.create("The child", &["--parent", &a]);
    world.td(&["start", &a]);
    world.write("big.txt", "x".repeat((1 << 20) + 1));
    world.write("latin.txt", b"caf\xe9");
    let events = world.event_count();
    let cases: &[(&[&str], &str)] = &[
        (&["close", "null"], "not_found"),
        (&["close", ""], "empty"),
        (&["close", &b, "td-000000"], "not found: td-000000"),
        (&["close", &a[..6]], "not_found"),
        (&["handoff", "null", "--done", "x"], "not found: null"),
        (&["handoff", "null"], "not found: null"),
        (&["log", "two", "words"], "quotes"),
        (&["log", "td-000000", "Some text"], "not_found"),
        (&["log", "  "], "empty"),
        (&["log", &b], "stdin has none"),
        (&["log", "too", "many", "words"], "quotes"),
        (&["log", "--tried", "--result", "x"], "cannot be used with"),
        (&["log", "--decison", "x"], "--decision"),
        (&["handoff", "--done", ""], "empty"),
        (&["handoff", "--done", "--remaining", "x"], "--done"),
        (&["create", ""], "empty"),
        (&["create", "todo"], "generic"),
        (&["create", &"x".repeat(201)], "limit of 200"),
        (&["create", "Some work", "--points", "4"], "1, 2, 3, 5"),
        (
            &["create", "Some work", "--parent", "td-000000"],
            "not_found",
        ),
        (&["create", "Some work", "--due", "soon"], "not a date"),
        (&["update", &a, "--parent", &b], "cycle"),
        (&["update", &a, "--parent", &a], "cycle"),
        (&["update", &a, "--description-file", "big.txt"], "1 MiB"),
        (
            &["update", &a, "--description-file", "latin.txt"],
            "not UTF-8",
        ),
        (
            &["update", &a, "--description-file", "absent.txt"],
            "cannot read",
        ),
        (&["update", &a, "--description-file", "-"], "stdin has none"),
        (
            &["list", "--filter", "stauts = open"],
            "did you mean `status`",
        ),
        (&["list", "--filter", "status = ("], "column 11"),
        (&["list", "--filter", "status = opne"], "not a status"),
        (&["list", "--parent", ""], "empty"),
        (&["resolve", "lg-00000000"], "not_found"),
        (&["config", "set", "review.mod", "strict"], "review.mode"),
        (
            &["config", "set", "review.required", "maybe"],
            "true or false",
        ),
        (&["hadnoff"], "td handoff"),
    ];
    for (args, wanted) in cases {
        assert_has(&world.fails(args), &[wanted]);
        let ran = world.run(args);
        assert_eq!((ran.code, ran.out.as_str()), (Some(1), ""), "{args:?}");
        assert_has(&ran.err, &["ERROR: ", "\nhint: "]);
    }
    assert_eq!(world.event_count(), events);
    assert_eq!(world.show(&a)["description"], "Keep this");
}

#[test]
fn ids_may_be_shortened_but_never_guessed() {
    let world = World::new();
    let (a, b) = (
        world.create("One of two", &[]),
        world.create("Two of two", &[]),
    );
    for typed in [a[3..].to_owned(), a.to_uppercase(), a[..8].to_owned()] {
        assert_eq!(world.show(&typed)["id"], a);
    }
    // As if another replica had made a task with the same alias.
    world
        .db()
        .execute("UPDATE events SET body = replace(body, ?1, ?2)", [&b, &a])
        .unwrap();
    world.td(&["doctor", "--rebuild"]);
    let longer = world.ids(&["list"]);
    assert!(
        longer[0] != longer[1]
            && longer
                .iter()
                .all(|id| id.len() > a.len() && id.starts_with(&a)),
        "{longer:?}"
    );
    assert_has(
        &world.fails(&["close", &a]),
        &["ambiguous", &longer[0], &longer[1]],
    );
    assert_eq!(world.show(&longer[1])["title"], "Two of two");
}

#[test]
fn obvious_spellings_work_and_text_may_begin_with_a_dash() {
    let world = World::new();
    let id = world.create(
        "- A bullet as a title",
        &["-d", "--force is ignored", "-p", "high", "-t", "story"],
    );
    world.td(&["log", &id, "- a bullet"]);
    world.td(&["log", "--verbose was the cause", &id]);
    world.td(&["log", &id, "--", "--flag"]);
    world.td(&["handoff", &id, "--done", "- first", "--remaining", "-x"]);
    world.td(&["close", &id, "--comment", "Once"]);
    assert_has(
        &world.run(&["close", &id, "-m", "Twice"]).ok().err,
        &["already closed"],
    );
    let task = world.show(&id);
    assert_eq!(
        column(&task["logs"], "message"),
        [
            "- a bullet",
            "--verbose was the cause",
            "--flag",
            "Closed: Once",
            "Twice"
        ]
    );
    assert_eq!(
        (&task["description"], &task["priority"], &task["type"]),
        (
            &json!("--force is ignored"),
            &json!("P1"),
            &json!("feature")
        )
    );
    assert_eq!(
        (&task["handoff"]["done"], &task["remaining"]),
        (&json!(["- first"]), &json!(["-x"]))
    );
    assert_eq!(
        world.run(&["list", "--format", "json"]).ok().json(),
        json!([])
    );
    assert_eq!(
        world.json(&["create", "bug: It crashes"])["issue"]["type"],
        "bug"
    );
}

#[test]
fn text_is_stored_exactly_and_shown_safely() {
    let world = World::new();
    let id = world.create("Title\u{1b}[2J\nwith codes", &[]);
    let text = "`a`, \"b\", 'c'; DROP TABLE tasks\0\u{1b}]0;x\u{7}\u{9b}\u{202e}\r\n  \
                - Forged entry\rSession ses_000000";
    world.piped(&["log", &id], text).ok();
    assert_eq!(world.show(&id)["logs"][0]["message"], text);
    for args in [
        &["context", &id][..],
        &["context", &id, "-m"],
        &["list"],
        &["usage"],
        &["show", &id, "--json"],
    ] {
        let shown = world.td(args);
        assert!(
            !shown.contains(|c: char| c.is_control() && c != '\n'),
            "{shown:?}"
        );
        assert_lacks(
            &shown,
            &["\n  - Forged", "\nSession ses_000000", "\nwith codes"],
        );
    }
    assert_lacks(&world.run(&["show", "\u{1b}[2J"]).err, &["\u{1b}"]);
}

#[test]
fn nothing_waits_for_a_person() {
    let world = World::new();
    let id = world.create("Never hang", &[]);
    let silent = |args: &[&str]| {
        let mut child = world.spawn(args);
        let _open = child.stdin.take();
        Ran::of(child.wait_with_output().unwrap())
    };
    silent(&["handoff", &id, "--done", "Stdin is not read"]).ok();
    assert_has(
        &silent(&["handoff", &id]).err,
        &["silent", "nothing was stored"],
    );
    world
        .sh(&format!("(sleep 1; echo 'done: Late') | td handoff {id}"))
        .ok();
    assert_eq!(world.show(&id)["handoff"]["done"], json!(["Late"]));
    assert_has(
        &world.sh(&format!("td handoff {id} <&-")).err,
        &["stdin has none"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_never_read_and_gets_a_table() {
    let world = World::new();
    let parent = world.create("The parent", &[]);
    world.create("The child", &["--parent", &parent]);
    let handoff = world.on_terminal(&["handoff", &parent]);
    assert_eq!(handoff.code, Some(1));
    assert_has(&handoff.out, &["no text was given"]);
    assert_has(
        &world
            .on_terminal(&["list", "--parent", &parent, "--filter", "not blocked"])
            .ok()
            .out,
        &["The child"],
    );
}

#[test]
fn lists_say_when_they_are_cut_and_a_closed_pipe_is_quiet() {
    let world = World::new();
    world.sh("for n in $(seq 53); do td create \"Task number $n\" -d 'A body' -l \"l$((n % 2))\"; done").ok();
    let table = world.td(&["list"]);
    assert_eq!(table.lines().count(), 51);
    assert_has(&table, &["50 of 53"]);
    assert_lacks(&table, &["A body"]);
    assert_eq!(
        (
            world.ids(&["list"]).len(),
            world.td(&["list", "--ids"]).lines().count()
        ),
        (53, 53)
    );
    assert_has(
        &world.run(&["list", "--json", "-n", "2"]).ok().err,
        &["2 of 53"],
    );
    assert_has(
        &world.td(&[
            "list",
            "-n",
            "3",
            "-f",
            "label = l1 and (priority <= P2 or type = bug)",
        ]),
        &["3 of 27"],
    );

    let first = world.ids(&["list"]).remove(0);
    world.td(&["close", &first]);
    assert_eq!(
        (
            world.ids(&["list"]).len(),
            world.ids(&["list", "--all"]).len()
        ),
        (52, 53)
    );
    assert_eq!(world.ids(&["list", "--filter", "status = closed"]), [first]);
    for args in [&["list"][..], &["list", "--json"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(
            world
                .command(TD)
                .args(args)
                .stdout(writer)
                .output()
                .unwrap(),
        );
        assert_eq!((ran.code, ran.err.as_str()), (Some(0), ""));
    }
}

#[test]
fn a_deferral_is_an_instant_in_any_time_zone() {
    for zone in ["WEST+8", "EAST-13"] {
        let world = World::new().with("TZ", zone);
        let task = world.json(&["create", "In an hour", "--defer", "+1h"])["issue"].clone();
        let time = |key: &str| {
            chrono::DateTime::parse_from_rfc3339(task[key].as_str().unwrap())
                .unwrap()
                .timestamp()
        };
        assert_eq!(time("defer_until") - time("created_at"), 3600);
        assert!(task["created_at"].as_str().unwrap().ends_with('Z'));
        let today = world.create("From today", &["--defer", "today"]);
        assert_eq!(world.ids(&["list", "ready"]), [today]);
    }
}

#[test]
fn settings_keep_the_rest_of_their_file() {
    let world = World::new();
    world.write(
        ".td/config.toml",
        "# Ours\n[title]\nmax_length = 30 # short\n[later]\nkey = 1\n",
    );
    world.td(&["config", "set", "title.max_length", "5"]);
    assert_eq!(
        world.read(".td/config.toml"),
        "# Ours\n[title]\nmax_length = 5 # short\n[later]\nkey = 1\n"
    );
    assert_eq!(world.td(&["config", "get", "title.max_length"]), "5\n");
    assert_eq!(world.json(&["config", "list"])["review.mode"], "trusted");
    assert_has(&world.fails(&["create", "Too long"]), &["limit of 5"]);
    world.write(".td/config.toml", "\n[title\n");
    assert_has(&world.fails(&["create", "Any"]), &["config.toml line 2"]);
}
