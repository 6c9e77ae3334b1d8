//! `td redact`: a text is gone from every byte of every store, and from the remote.

use serde_json::{Value, json};

use crate::sync::{clone, plant, project, sync_all};
use crate::world::{World, assert_has, assert_lacks};

const WORD: &str = "xylophonequagga";

fn store_holds_it(world: &World) -> bool {
    // The index keeps a word's end apart from a beginning that it shares with its neighbour.
    let files = std::fs::read_dir(world.dir.join(".td/local"))
        .unwrap()
        .filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    files.into_iter().any(|bytes| {
        bytes
            .windows(9)
            .any(|window| window == &WORD.as_bytes()[6..])
    })
}

#[test]
fn a_redacted_text_leaves_the_files_the_replicas_and_the_remote() {
    for branch in ["", "td-sync"] {
        let one = project();
        let two = clone(&one, "bob");
        [&one, &two]
            .iter()
            .for_each(|world| drop(world.td(&["config", "set", "sync.branch", branch])));
        let id = one.create("Rotate keys", &["-d", &format!("First {WORD}")]);
        one.td(&["update", &id, "-d", &format!("Then {WORD}")]);
        one.td(&["start", &id]);
        let entry = one.json(&["log", &format!("The password is {WORD}")])["log"]["id"]
            .as_str()
            .unwrap()
            .to_owned();
        one.td(&["log", "An innocent entry"]);
        one.piped(&["hook", "claude"], r#"{"hook_event_name":"PreCompact"}"#)
            .ok();
        one.td(&["sync", "--checkpoints"]);
        two.td(&["sync"]);
        two.td(&["log", &id, "Not yet sent"]);
        two.td(&[
            "comment",
            &id,
            &format!("You wrote: The password is {WORD}"),
        ]);
        one.fails(&["start", &format!("The password is {WORD}")]);
        one.fails(&["redact", WORD]);
        assert!(store_holds_it(&one) && store_holds_it(&two));

        assert_has(
            &one.td(&["redact", &entry]),
            &["REDACTED 2 texts", "Rotate the secret", "backups"],
        );
        one.td(&["redact", &id, "--field", "description"]);
        assert!(!store_holds_it(&one));
        one.td(&["sync", "--rewrite"]);
        sync_all(&[&two, &one]);
        let fresh = clone(&one, "carol");
        fresh.td(&["config", "set", "sync.branch", branch]);
        fresh.td(&["sync"]);
        for world in [&one, &two, &fresh] {
            assert!(!store_holds_it(world));
            assert_has(
                &world.td(&["context", &id]),
                &["[redacted]", "An innocent entry", "Not yet sent"],
            );
            assert_has(&world.td(&["search", "innocent"]), &[&id]);
            world.assert_sound();
        }
        let objects = one.at("../remote.git").sh(
            "git gc -q --prune=now; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'",
        );
        assert_has(&objects.out, &["An innocent entry"]);
        assert_lacks(&objects.out, &[WORD]);
        assert_has(&one.fails(&["redact", "lg-00000000"]), &["not_found"]);
    }
}

#[test]
fn a_checkpoint_with_a_likely_secret_is_sent_only_on_request() {
    let world = project();
    let id = world.create("Call the API", &[]);
    world.td(&["start", &id]);
    let token = format!("{}_{}", "ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    world.write("client.rs", format!("const TOKEN: &str = \"{token}\";\n"));
    let ran = world.run(&["handoff", &id, "Over to you", "--sync"]).ok();
    assert_has(&ran.err, &["client.rs", "likely secret", "--allow-secrets"]);
    assert_eq!(world.json(&["sync", "status"])["unsent_checkpoints"], 1);
    let saved = world.json(&["checkpoint", "list"])[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_has(&world.fails(&["redact", &saved]), &["never altered"]);
    world.td(&["sync", "--allow-secrets"]);
    assert_has(
        &clone(&world, "bob")
            .sh("td sync; td resume; cat client.rs")
            .ok()
            .out,
        &[&token],
    );
}

#[test]
fn unpushed_commits_and_the_projects_own_patterns_hold_work_back_too() {
    let world = project();
    world.write("old.rs", "corp-1111\n");
    world.sh("td config set redact.patterns 'corp-[0-9]{4}'; git add old.rs; git commit -qm Old; git push -q origin main").ok();
    let id = world.create("Call the API", &[]);
    let held_back = || {
        world
            .run(&["handoff", &id, "Over to you", "--sync"])
            .ok()
            .err
    };
    world.git(&["rm", "-q", "old.rs"]);
    world.commit("Take the key out");
    assert_lacks(&held_back(), &["likely secret"]);

    world.write(".gitattributes", "*.rs -diff\n");
    world.write("client.rs", "corp-2222\n");
    assert_has(&held_back(), &["client.rs", "(custom)"]);
    world.commit("Call it");
    world.write("client.rs", "from the environment\n");
    world.commit("Hide it");
    assert_has(&held_back(), &["an unpushed commit", "(custom)"]);
    let bob = clone(&world, "bob");
    bob.td(&["sync"]);
    assert_ne!(
        bob.sh(&format!(
            "git cat-file -e {}",
            world.git(&["rev-parse", "HEAD"])
        ))
        .code,
        Some(0)
    );
}

#[test]
fn words_are_erased_from_labels_and_checks_and_the_others_stay() {
    let one = project();
    let check = format!("true {WORD}");
    let id = one.create(
        "Migrate",
        &[
            "--labels",
            &format!("db,{WORD}"),
            "--check",
            &check,
            "--check",
            "true",
        ],
    );
    one.td(&["update", &id, "--labels", &format!("db,x{WORD},sql")]);
    one.sh(&format!(
        "td start {id}; td run -- {check}; td log 'Used {WORD} here'; td log Innocent"
    ))
    .ok();
    let two = clone(&one, "bob");
    sync_all(&[&one, &two]);

    assert_has(
        &one.fails(&["redact", &id, "--text", "short"]),
        &["at least 8"],
    );
    assert_has(
        &one.fails(&["redact", &id, "--text", "never written"]),
        &["not_found"],
    );
    assert_has(
        &one.piped(&["redact", &id, "--text", "-"], WORD).ok().err,
        &["labels", "checks", "was removed"],
    );
    sync_all(&[&one, &two]);
    for world in [&one, &two] {
        assert!(!store_holds_it(world));
        let task = world.show(&id);
        let mut labels: Vec<_> = task["labels"]
            .as_array()
            .unwrap()
            .iter()
            .map(Value::as_str)
            .collect();
        labels.sort();
        assert_eq!(
            (labels, task["checks"].as_array().unwrap().len()),
            (vec![Some("db"), Some("sql")], 1)
        );
        assert_has(&world.td(&["context", &id]), &["Innocent"]);
        world.assert_sound();
    }
}

#[test]
fn a_text_written_again_after_its_redaction_stays_on_a_new_replica() {
    let one = project();
    let id = one.create("Migrate", &["-d", "Erased by mistake"]);
    one.td(&["sync"]);
    one.td(&["redact", &id, "--field", "description"]);
    one.td(&["update", &id, "-d", "Erased by mistake"]);
    let two = clone(&one, "bob");
    sync_all(&[&one, &two]);
    assert_eq!(
        [&one, &two].map(|world| world.show(&id)["description"].clone()),
        ["Erased by mistake"; 2]
    );
}

#[test]
fn a_redaction_from_elsewhere_can_erase_only_texts() {
    let world = project();
    let id = world.create("Keep me", &["--type", "bug"]);
    world.td(&["sync"]);
    let events = world.td(&["export", "--format", "events"]);
    let mut event: Value = serde_json::from_str(
        events
            .lines()
            .find(|line| line.contains("Keep me"))
            .unwrap(),
    )
    .unwrap();
    event["body"] = json!({ "event": event["id"], "paths": ["/record", "/alias", "/fields/type", "/fields/title"] });
    (event["id"], event["kind"]) = (event["subject"].clone(), "redacted".into());
    plant(
        &world,
        "other",
        format!(
            "{}\n{event}\n",
            json!({ "td_sync": 1, "sender": event["id"] })
        )
        .as_bytes(),
    );
    world.td(&["sync"]);
    let task = world.show(&id);
    assert_eq!([&task["title"], &task["type"]], ["[redacted]", "bug"]);
}

#[test]
fn another_replica_erases_the_same_words_and_no_text_that_only_begins_alike() {
    let one = project();
    let (two, prose) = (clone(&one, "bob"), "The login page loops. ".repeat(12));
    let id = one.create(
        "Fix the login",
        &["-d", &format!("{prose}Password: {WORD}")],
    );
    let clean = format!("{prose}Password: see the vault");
    one.td(&["update", &id, "-d", &clean]);
    let guilty = one.json(&["log", &id, &format!("{prose}{WORD}")])["log"]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    one.td(&["log", &id, &format!("{prose}Innocent")]);
    sync_all(&[&one, &two]);
    two.td(&["comment", &id, &format!("I tried {WORD} and it works")]);
    one.td(&["redact", &guilty]);
    one.td(&["redact", &id, "--text", WORD]);
    sync_all(&[&one, &two]);
    for world in [&one, &two] {
        assert!(!store_holds_it(world));
        assert_eq!(world.show(&id)["description"], clean);
        assert_has(&world.td(&["context", &id]), &["Innocent"]);
    }
}

/// Recovery can find an older page of the log, and starts with no index.
#[test]
fn a_rebuild_erases_a_text_that_has_come_back() {
    let world = World::new();
    let id = world.create("Rotate keys", &[]);
    let logged = world.json(&["log", &id, WORD]);
    let body = "SELECT body FROM events WHERE kind = 'log'";
    let before: String = world.db().query_row(body, [], |row| row.get(0)).unwrap();
    world.td(&["redact", logged["log"]["id"].as_str().unwrap()]);

    let db = world.db();
    db.execute("UPDATE events SET body = ?1 WHERE kind = 'log'", [before])
        .unwrap();
    db.execute_batch("INSERT INTO search (search) VALUES ('delete-all')")
        .unwrap();
    drop(db);
    world.td(&["doctor", "--rebuild"]);
    assert_lacks(&world.td(&["export", "--format", "events"]), &[WORD]);
    assert_eq!(world.json(&["search", WORD]), json!([]));
    world.assert_sound();
}
