use serde_json::json;

use super::{entry_id, finished, recall};
use crate::mcp::Client;
use crate::sync::{clone, project, sync_all};
use crate::world::{World, assert_has, assert_lacks, column};

#[test]
fn every_kind_of_text_answers_a_question_in_other_forms_of_its_words() {
    let world = World::new();
    let cases = [
        (
            "decision",
            "td log --decision 'Queues are persisted in SQLite'",
            "why do we persist the queue",
        ),
        (
            "dead_end",
            "td log --tried 'Pooling sockets exhausted descriptors'",
            "should I pool the socket",
        ),
        (
            "dead_end",
            "td plan add 'Inline sprites'; td plan fail --reason 'Bundles tripled'",
            "inlining a sprite",
        ),
        (
            "finding",
            "td log --finding 'Proxies strip trailers'",
            "what strips the trailer",
        ),
        (
            "answer",
            "td resolve $(td log --question 'Which locale?' --json | jq -r .log.id) 'Norwegian everywhere'",
            "is it in norwegian",
        ),
        (
            "handoff",
            "td handoff --done 'Migrated invoices' --remaining Rest; td next --start",
            "invoice migration",
        ),
        (
            "comment",
            "td comment 'Auditors wanted signatures'",
            "what did the auditor want",
        ),
    ];
    let ids = cases.map(|(_, script, _)| finished(&world, "Some chores", script));
    for ((kind, _, question), id) in cases.iter().zip(ids) {
        let hits = recall(&world, &[question]);
        assert_eq!(hits.len(), 1, "{question}: {hits:?}");
        assert_eq!(
            (&hits[0]["task"], &hits[0]["kind"]),
            (&json!(id), &json!(kind))
        );
        assert!(
            hits[0]["entry"].is_string() && hits[0]["score"].is_f64() && hits[0]["stale"] == false
        );
    }
    let lesson = entry_id(&world, &["--lesson", "Fixtures regenerate nightly"]);
    let hit = &recall(&world, &["when is a fixture regenerated"])[0];
    assert_eq!(
        [&hit["task"], &hit["entry"], &hit["kind"]],
        [&json!(null), &json!(lesson), &json!("lesson")]
    );
    let text = world.td(&["recall", "why", "do", "we", "persist", "the", "queue"]);
    assert_has(
        &text,
        &[
            "[closed] Some chores: decision lg-",
            "s ago; words: ",
            "  Queues are persisted",
        ],
    );
}

#[test]
fn nothing_is_printed_when_nothing_fits() {
    let world = World::new();
    assert_eq!(world.td(&["recall", "anything at all"]), "");
    assert!(!world.store_path().exists());
    finished(
        &world,
        "Make the home page work",
        "td log --decision 'We use a cache'",
    );
    for question in [
        "how do I make sourdough bread at home",
        "the of and",
        "\"* OR (NEAR",
        "🙂",
    ] {
        let ran = world.run(&["recall", question]).ok();
        assert_eq!((ran.out.as_str(), ran.err.as_str()), ("", ""), "{question}");
        assert_eq!(world.json(&["recall", question]), json!([]));
    }
    assert_has(&world.fails(&["recall", " "]), &["no question"]);
    assert_has(
        &world.fails(&["recall", &"word ".repeat(1000)]),
        &["4096 bytes"],
    );
    assert_has(
        &world.run(&["search", "cache", "zebra"]).ok().err,
        &["td recall"],
    );
}

#[test]
fn the_best_comes_first_and_each_task_once() {
    let world = World::new();
    let most = finished(
        &world,
        "Uploads",
        "td log --tried 'Webhook retries flood'; td log --decision 'Webhook retries back off with jitter'",
    );
    let others = Vec::from_iter((0..6).map(|_| world.create("Count webhook retries", &[])));
    let hits = recall(&world, &["webhook retry jitter"]);
    assert_eq!(
        (hits.len(), &hits[0]["task"], &hits[0]["kind"]),
        (5, &json!(most), &json!("decision"))
    );
    assert!(
        hits[1..]
            .iter()
            .all(|hit| others.iter().any(|id| hit["task"] == **id))
    );
    assert_eq!(
        recall(&world, &["webhook retry jitter", "-n", "2"]).len(),
        2
    );
    assert_eq!(
        recall(&world, &["webhook retry jitter", "-n", "0"]).len(),
        7
    );
}

#[test]
fn a_superseded_decision_gives_way_to_the_one_that_stands() {
    let world = World::new();
    let [first, second] = ["Sessions", "Hosting"].map(|title| world.create(title, &[]));
    let old = entry_id(&world, &[&first, "--decision", "Keep tokens in memcached"]);
    let middle = entry_id(
        &world,
        &[&first, "--decision", "Move to redis", "--supersedes", &old],
    );
    let new = entry_id(
        &world,
        &[
            &second,
            "--decision",
            "Signed cookies",
            "--supersedes",
            &middle,
        ],
    );
    let hits = recall(&world, &["are tokens in memcached"]);
    let seen = ["task", "entry", "text", "replaces"].map(|key| hits[0][key].as_str().unwrap());
    assert_eq!(
        (hits.len(), seen),
        (1, [&second, &new, "Signed cookies", &old])
    );
    assert_lacks(&world.td(&["recall", "memcached"]), &["Keep tokens"]);
    world.td(&["delete", &second]);
    assert_eq!(world.td(&["recall", "memcached"]), "");
}

#[test]
fn only_what_a_text_says_now_is_recalled() {
    let world = World::new();
    let id = world.create("Tune the zeppelin", &[]);
    world.td(&["update", &id, "--title", "Tune the gondola"]);
    world.td(&["log", &id, "--decision", "Ballast is sand"]);
    world.td(&["undo"]);
    let secret = entry_id(
        &world,
        &[&id, "--finding", "Passphrases resemble marmalades"],
    );
    world.td(&["redact", &secret]);
    world.td(&["start", &id]);
    world.td(&["log", "--ephemeral", "Helium leaks"]);
    for gone in ["zeppelin", "ballast", "marmalade", "helium"] {
        assert_eq!(world.td(&["recall", gone]), "");
    }
    let bytes = std::fs::read(world.store_path()).unwrap();
    assert_lacks(&String::from_utf8_lossy(&bytes), &["marmalad", "passphras"]);
    assert_eq!(recall(&world, &["gondolas"])[0]["entry"], json!(null));
    world.assert_sound();
}

#[test]
fn other_scripts_and_identifiers_are_matched_by_their_parts() {
    let world = World::new();
    let cases = [
        ("Исправить ошибки разбора", "ошибка при разборе"),
        ("修复解析器的内存泄漏", "为什么有内存泄漏"),
        ("Rename parseHttpHeader", "parsing of http headers"),
    ];
    let ids = cases.map(|(title, _)| world.create(title, &[]));
    for ((_, question), id) in cases.iter().zip(ids) {
        assert_eq!(recall(&world, &[question])[0]["task"], json!(id));
    }
}

#[test]
fn a_file_narrows_the_answer_or_is_the_question() {
    let world = World::new();
    let work = |file: &str| {
        let script = format!(
            "mkdir -p src; echo x > {file}; git add -A; git commit -qm Work; td log --decision 'Timeouts double'"
        );
        finished(&world, "Some work", &script)
    };
    let (net, disk) = (work("src/net.rs"), work("src/disk.rs"));
    let tasks = |world: &World, args: &[&str]| column(&json!(recall(world, args)), "task");
    assert_eq!(
        tasks(&world, &["timeouts", "--file", "src/net.rs"]),
        [net.as_str()]
    );
    assert_eq!(
        tasks(&world.at("src"), &["--file", "disk.rs"]),
        [disk.as_str()]
    );
    assert_eq!(tasks(&world, &["--file", "src/*.rs"]).len(), 2);
    assert_eq!(tasks(&world, &["timeouts", "--file", "docs"]), [""; 0]);
    let mention = finished(
        &world,
        "Other work",
        "td log --finding 'See src/net.rs:12.'",
    );
    assert_eq!(tasks(&world, &["--file", "src/net.rs"]), [mention, net]);
}

#[test]
fn a_hit_is_stale_once_most_of_its_files_lines_have_changed() {
    let world = World::new();
    let is_stale = |question| recall(&world, &[question])[0]["stale"] == true;
    finished(
        &world,
        "Some work",
        "td log --decision 'Timeouts double'; seq 20 > net; git add -A; git commit -qm Work",
    );
    let reading = world.create("Reading", &[]);
    world.td(&["log", &reading, "--finding", "Checksums are lazy"]);
    world.td(&["link", &reading, "net"]);
    world.td(&["log", "--lesson", "Ports are scarce", "--file", "n*"]);
    let all = || ["timeouts", "checksums", "ports"].map(is_stale);
    for (change, expected) in [
        ("true", false),
        ("seq 24 > net; git commit -qam More", false),
        ("git mv net wire; git commit -qm Rename", false),
        (
            "git mv wire net; seq 18 50 > net; git commit -qam Rewrite",
            true,
        ),
        ("git rm -q net; git commit -qm Remove", true),
    ] {
        world.sh(change).ok();
        assert_eq!(all(), [expected; 3], "after {change}");
    }
    assert_has(&world.td(&["recall", "timeouts"]), &["STALE"]);
}

#[test]
fn work_that_has_not_been_merged_is_not_stale() {
    let world = World::new();
    world
        .sh("seq 5 > old; git add -A; git commit -qm Base")
        .ok();
    let script = "td log --decision 'Timeouts double'; seq 50 70 | tee old > new; git add -A; git commit -qm Work";
    finished(&world.worktree("side"), "Some work", script);
    assert_eq!(recall(&world, &["timeouts"])[0]["stale"], false);
}

#[test]
fn another_clone_recalls_it_over_mcp() {
    let here = project();
    let there = clone(&here, "there");
    let id = finished(
        &here,
        "Some work",
        "td log --decision 'Timeouts double'; td log --lesson 'Ports are scarce'",
    );
    sync_all(&[&here, &there]);
    assert_has(&there.td(&["usage"]), &["Ports are scarce"]);
    let mut client = Client::new(&there);
    let found = client.structured("recall", json!({ "text": "doubling a timeout" }));
    assert_eq!(found["items"][0]["task"], json!(id));
    assert_eq!(
        client.call("recall", json!({ "text": "zebra" })).unwrap(),
        "Nothing fits."
    );
    let lesson = json!({ "text": "Zebras bite", "type": "lesson", "files": ["*.rs"] });
    assert_has(&client.call("log", lesson).unwrap(), &["LOGGED nt-"]);
}

#[cfg(not(feature = "semantic"))]
#[test]
fn a_build_without_the_model_says_how_to_get_it() {
    assert_has(
        &World::new().fails(&["recall", "--index"]),
        &["--features semantic"],
    );
}

#[test]
fn a_task_that_answers_by_its_own_text_brings_what_it_knows() {
    let world = World::new();
    finished(
        &world,
        "Hash the passwords",
        "td log --decision 'Argon2id, for its cost'; td log Progress",
    );
    let text = world.td(&["recall", "how are passwords hashed"]);
    assert_has(&text, &["Hash the passwords", "  decision: Argon2id"]);
    assert_lacks(&text, &["Progress"]);
}
